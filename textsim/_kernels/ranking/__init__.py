"""Searches of a changing corpus: by BM25, and by the vector measures between one change and the next.

The documents are indexed in segments, each a run of rows with an inverted index of `sparse`. A segment's
weights are those of the moment it was built. They go stale as documents come and go, but within known
bounds, so a search filters by them and then scores what is left exactly. It skips the removed rows.
`textsim.documents.scorers.segments` says when segments are merged or built anew.

Files, in the order that they run:

    ranking.pyx    the entry points
    segment        one run of rows, its terms and its index
    saturation     BM25's factor for a term's count, and a segment of those
    stale_norms    bounds on the vectors' norms, which every added or removed document changes
    max_score      one query's candidates in one segment
    bm25           BM25's weights for a query, exact scores, and the loop over queries

Terms, beside those of `sparse`:

    length       a document's number of terms, repeats included
    saturation   count / (count + k1 * (1 - b + b * length / mean length)); from 0 to 1
    local term   a term's number within a segment, so that a small segment costs nothing for other terms

Papers:

    Robertson and Zaragoza (2009), The probabilistic relevance framework: BM25 and beyond.
    Turtle and Flood (1995), Query evaluation: strategies and optimizations.
    Bentley and Saxe (1980), Decomposable searching problems I: static-to-dynamic transformation.
"""
