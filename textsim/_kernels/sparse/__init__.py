"""Exact similarity search over sparse term vectors: cosine, and the measures that the cosine bounds.

A search filters, then verifies. A route bounds each pair's cosine cheaply and keeps the documents that may
match. Those are then scored with correctly rounded sums, so the route changes the time and never the answer.
`textsim.documents.scorers.sparse` picks the route, and `ties` beside it leaves out copies that
cannot win.

Files, in the order that they run:

    sparse.pyx           the entry points
    csr, measures        weighted rows and their exact dot product; the formulas that make a score of it
    matches, searcher    which matches to keep; the loop over batches of queries
    query                one query's state, and the route with no index, a scan
    inverted_index,
      term_at_a_time     the general route: single queries, and very sparse or very long documents
    prefix_index,
      prefix_filter      the route for many queries and a high threshold
    quantize, first_floors, tile_index,
      blocked_matmul     the route for many queries and the best k, or a low threshold
    candidates,
      duplicate_rows     what every route fills; copies that cannot win a tie stay out
    rescore              verification
    shared_terms,
      batched_dot        its dot products, for one query or for 16 at once
    gram_matrix,
      sparse_gram        no search: the dense matrix of all scores; the same where most are 0
    dense_block          the vector loops of batched_dot and gram_matrix

Terms:

    entry      one term of one row, with its weight
    posting    an entry as an inverted index lists it, under its term
    closeness  the dot product over a mean of the two squared norms; at most the cosine
    floor      the closeness that a match must reach; it rises as the best k are found
    common     a term that so many documents have that a dense array beats a list; the others are rare
    tile       a run of documents whose sums, or whose index, fit the cache
    strip      the 256 documents of a tile whose columns lie together
    lane       one element of a SIMD vector

Papers:

    Turtle and Flood (1995), Query evaluation: strategies and optimizations.
    Anastasiu and Karypis (2014), L2AP: fast cosine similarity search with prefix L-2 norm bounds.
    Ogita, Rump and Oishi (2005), Accurate sum and dot product.
"""
