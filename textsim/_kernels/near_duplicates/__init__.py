"""Finds near-duplicates exactly, by the Jaccard index of their sets of shingles.

Most texts have no near-duplicate, and show it by having many shingles that no other text has. A filter finds
those in one pass. The texts that survive it are joined by prefix filtering: with all shingles in one order,
two sets that reach the threshold share one of their first few. Only kept texts are indexed, so a large group
of copies costs one comparison for each.

Any order gives the right answer, and the rarest first gives it soonest. So the counts need only come from a
sample. Shingles that the same texts of the sample have, such as those of one paragraph, share one list.

Files, in the order that they run:

    near_duplicates.pyx  the entry points, which `textsim.duplicates` drives
    word_hashes          hashes words as they are read, and leaves the doubtful chunks to the tokenizer
    hash_set             a set over an array of hashes, which is emptied at no cost
    shingles             from a text's words to its distinct shingles
    screening            marks shingles in the repeat filter, and finds the survivors
    prefixes             each survivor's first shingles
    prefix_index         the lists of kept texts, and the search for the first that matches

Terms:

    shingle    the 64-bit hash of a run of neighbouring words
    digest     the hash of a text's set of shingles
    lone       a shingle that only one text has
    survivor   a text with few enough lone shingles to have a near-duplicate
    common     a shingle that two texts of the sample have; one that is neither lone nor common is rare
    token      the number of a class of common shingles that the same texts of the sample have
    prefix     a text's first shingles in the order lone, rare, common: one more than it may lack of a match
    signature  64 bits that stand for a text's tokens of several shingles
    sketch     256 bits, of which each common shingle of a text flips one
    member     a text in the index

Papers:

    Broder (1997), On the resemblance and containment of documents.
    Chaudhuri, Ganti and Kaushik (2006), A primitive operator for similarity joins in data cleaning.
    Xiao, Wang, Lin and Yu (2008), Efficient similarity joins for near duplicate detection.
"""
