"""The distance or similarity of one pair of strings.

Cell (i, j) of the edit matrix is the distance between the first i characters of one string, the pattern, and
the first j of the other, the text. No algorithm here stores that matrix. Myers' step computes 64 cells of a
column in a dozen word operations, and diagonal transition visits only the cells that few edits can reach.

Files, in the order in which a pair meets them:

    metrics              a metric's traits, and the formulas that turn counts into a score
    dispatch             `score_pair`, the entry for any metric
    edit_distance        picks the algorithm for an edit distance by the lengths
    workspace            one thread's tables and buffers
    affix                drops the common prefix and suffix
    myers_step           the bit-parallel step, written once for words and vectors of every width
    myers_avx2           patterns of up to 256 characters, with match masks from vector comparisons
    myers                patterns of up to 128, with match masks from a table
    diagonal_transition  long strings that are few edits apart
    alphabet, banded     other long strings: dense symbols, then Myers' step inside Ukkonen's band
    jaro_winkler         Jaro's matching, in one word or in linear time
    hamming              the positions that differ
    edit_weights         which count gives a weighted Levenshtein distance, and how
    weighted             that distance: from the count, or from a band of the matrix
    ratios               partial, token_sort, token_set and weighted_ratio: each the best of some indel scores
    words                a text's sorted words, and those that two texts share
    seaweed              the best window of a text for a shorter one, for one pair or for 16 at once
    hirschberg           the list of edits itself, for `textsim.edits`

Terms:

    measure     as an argument, the code of an edit distance: LEVENSHTEIN, OSA, INDEL or DAMERAU
    limit       the largest distance of interest; a larger one need only be known to be larger
    match mask  PM: for one character, the rows of the pattern that hold it, a bit each
    diagonal    the cells with the same j - i
    padded      of a text: whole vectors may be read that start before it (text/padded.h)

Papers:

    Myers (1999), A fast bit-vector algorithm for approximate string matching based on dynamic programming
    Hyyrö (2003), A bit-vector algorithm for computing Levenshtein and Damerau edit distances
    Hyyrö (2004), Bit-parallel LCS-length computation revisited
    Lowrance and Wagner (1975), An extension of the string-to-string correction problem
    Ukkonen (1985), Algorithms for approximate string matching
    Landau and Vishkin (1989), Fast parallel and serial approximate string matching
    Farrar (2007), Striped Smith-Waterman speeds database searches six times over other SIMD implementations
    Tiskin (2008), Semi-local string comparison: algorithmic techniques and applications
    Hirschberg (1975), A linear space algorithm for computing maximal common subsequences
"""
