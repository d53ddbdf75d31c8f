"""The approximate occurrences of a pattern in a text.

In Sellers' edit matrix the top row is all zeros, so a cell of the last row is the least distance between the
pattern and any substring that ends there. A vector filter first flags where a prefix of the pattern
may lie, and that row is computed only for the windows around the flags.

Files, in the order of a search:

    find        the entry points
    spans       a list of spans
    characters  what the `ignore=` rules make of each character, learnt from Python as it is met
    windows     where occurrences may lie, by one of the two filters in filters.h
    sellers     Myers' step down a pattern of any length, with Ukkonen's cutoff
    selection   the best of the occurrences that overlap, and their starts and ends
    offsets     from a span of the normalised text back to the original

Terms:

    limit   the largest distance of interest
    simple  of a character: the `ignore=` rules make one character of it, whatever its neighbours
    span    a start, an end and a distance
    window  a span that may hold occurrences. No occurrence lies partly in one

Papers:

    Sellers (1980), The theory and computation of evolutionary distances: pattern recognition
    Ukkonen (1985), Finding approximate patterns in strings
    Wu and Manber (1992), Fast text searching allowing errors, for the pigeonhole filter
    Myers (1999), A fast bit-vector algorithm for approximate string matching based on dynamic programming
    Beeloo and Groot Koerkamp (2025), Sassy: searching short DNA strings in the 2020s, for bits along the text
"""
