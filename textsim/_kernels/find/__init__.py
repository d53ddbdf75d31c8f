"""The approximate occurrences of a pattern in a text.

In Sellers' edit matrix the top row is all zeros, so a cell of the last row is the least distance between the
pattern and any substring that ends there. A vector filter computes that row for the start of the pattern
alone, in many stretches of the text at once. Only the windows that pass are searched for the whole pattern.

Files, in the order of a search:

    find        the entry points
    spans       a list of spans
    characters  what the `ignore=` rules make of each character, learnt from Python as it is met
    windows     the filter: where occurrences may lie. Its vector loops are in prefix_filter.h
    sellers     Myers' step down a pattern of any length, with Ukkonen's cutoff
    selection   the best of the occurrences that overlap, and their starts and ends
    offsets     from a span of the normalised text back to the original

Terms:

    limit   the largest distance of interest
    span    a start, an end and a distance
    window  a span that may hold occurrences. No occurrence lies partly in one

Papers:

    Sellers (1980), The theory and computation of evolutionary distances: pattern recognition
    Ukkonen (1985), Finding approximate patterns in strings
    Myers (1999), A fast bit-vector algorithm for approximate string matching based on dynamic programming
    Beeloo and Groot Koerkamp (2025), Sassy: searching short DNA strings in the 2020s, for bits along the text
"""
