"""The phrase measure: a weighted sum of the phrase coverage and the cosine, and exact search by it.

The coverage of two documents is the share of their weight that lies in phrases which both have. A suffix
automaton gives it for one pair in linear time. A search first bounds every document's score from an index of
terms and bigrams, and then scores only those whose bound is high enough.

Files, in the order that they run:

    phrase.pyx        the entry points
    sentences         splits text into sentences, and defines the marked row
    bigram_index      the Document Index Graph: a posting list for each term and each bigram
    searcher          a batch of queries from start to end, through the next four
    query_lists       a query's posting lists
    candidates        upper bounds on the scores, from those
    suffix_automaton  the automaton of the query's row
    coverage          the exact covered weight of the query and of one candidate

The cosine, and the rules for which matches to keep, come from `textsim._kernels.sparse`.

Terms:

    marked row      a document as its sentences' term numbers, with an end mark after each sentence
    item            one number in a marked row
    phrase          two or more items in a row, within one sentence
    edge            a bigram: a phrase of two items
    covered weight  what shared phrases cover of one document; a longer phrase covers each term more fully
    common          a term or edge whose posting list is long, as those of boilerplate are
    dense           a long posting list kept as a byte for each document; a pass that bounds every document
    common score    the most that a document can score through common terms and edges alone
    floor           the score that a match must reach; it rises as the best k are found

Papers:

    Hammouda and Kamel (2004), Efficient phrase-based document indexing for web document clustering.
    Blumer and others (1985), The smallest automaton recognizing the subwords of a text.
    Turtle and Flood (1995), Query evaluation: strategies and optimizations.
"""
