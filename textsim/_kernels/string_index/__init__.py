"""Exact similarity search over a column of strings, by filter and verify.

A filter rules out most choices with a cheap bound on their score, and the rest are scored. A query's cutoff
is the threshold, or its k-th best score so far. Every route gives the same matches, so a cost model chooses:

    linear_scan   bounds each pair by its lengths and signatures; needs no tables
    matrix        scores every pair in vector lanes, where the bounds rule out too few
    count_filter  drops 256 choices at a time that have too few characters in common with the query
    bit_sliced    the same, but also scores the 256 at once, where many remain
    pass_join     finds the candidates in a hash table of segments, for many queries and few edits

A metric's traits (strings/metrics.py) say which routes it may take. With none, it gets a linear scan that
scores every pair. The ratios have a count filter of their own, since a string of any length may match.

Files, in the order in which they run:

    string_index.pyx     the entry point: builds tables once they pay, and cuts the queries into blocks
    distinct             finds the distinct queries and choices, and sorts them by length
    length_buckets       the tables of the choices, over the alphabet of char_classes
    rounds               plans the cutoffs at which the best k are looked for, the highest first
    pass_join_index      the segment tables, built for one round and cut by segment_cuts
    query                the state of a search, of one thread and of one query
    planner              picks the route for a chunk of queries, by cost_model
    linear_scan          with signature, upper_bounds.h and matrix
    count_filter         visits the length buckets, with bounds, pass_join_probe and signature_scan.h
    ratio_search         the ratios' count filter, over ratio_tables, with ratio_bounds.h
    verify               scores the candidates, one by one or with bitsliced.h
    expand               copies each distinct query's hits to all of its positions

Completing a prefix is a search apart: completion.pyx walks the trie that trie.pxd builds.

Terms:

    position       a row of the user's column
    item           a distinct string, which stands at one or more positions
    length bucket  the items of one length, or of a few near lengths
    tile           256 items of a bucket. A bit-sliced quantity has one bit, or lane, for each
    count bitmap   the items that have at least n characters of one class
    signature      a string's character counts, hashed into one word
    rank           what orders a query's matches: their score, or a number that falls with their edits
    m, n           the lengths of the query and of a choice

Papers: Gravano et al. 2001, "Approximate string joins in a database (almost) for free", for the length and
count filters; Li, Deng, Wang and Feng 2011, "Pass-Join"; Myers 1999, Hyyrö 2003 and Ukkonen 1985 for the
bit-sliced distances.
"""
