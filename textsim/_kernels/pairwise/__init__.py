"""Scores for many pairs of strings: two columns row by row, or a matrix of all pairs.

Each of Myers' steps waits for the one before, so a single pair cannot fill a vector. Here every lane of a
vector works on a different pair, and all take the step of ``distance/myers_step_impl.h`` together. A metric
that is not `bit_parallel`, a processor without vectors, and a pair that suits no lane all go to
`dispatch.score_pair` instead. ``strings/scheduling.py`` cuts the job into blocks, one for each call.

Files, in the order in which they run:

    pairwise.pyx   the entry points, and the working memory that they reuse
    paired         row i against row i: sorts pairs into batches of one shape
    cdist          a matrix: for each tile of columns, for each group of rows
      cdist_plan     chooses the group's rows, and the width of their lanes
      cdist_columns  decodes the tile
      cdist_rows     builds the group's match masks, and scores it against each column
    cdist_ratios   a matrix of one of the ratios, which splits each string into words once
    lanes          what both share: the vector loops' declarations, and the path for a single pair
      lanes_u64_impl.h        up to 16 short rows, or 4 long ones, in 64-bit lanes
      lanes_u16_impl.h        64 rows or pairs in 16-bit lanes; also Jaro, Hamming and any weights
      lanes_bitsliced_impl.h  256 rows, one in each bit
      lanes_transpose_impl.h  moves strings into lanes, and counts out of them as scores

Terms:

    lane   the part of a vector that holds one string's rows of the edit matrix
    word   as many of those rows as a lane has bits; a longer string takes several, one below the other
    batch  up to 64 pairs of the same character width, number of words and number of columns
    group  the rows of a matrix that are scored together
    tile   up to 1,024 columns of a matrix
    slot   a character's number among those of a group; it indexes the match masks

Paper: Hyyrö, Fredriksson and Navarro (2005), Increased bit-parallelism for approximate and multiple string
matching, which packs several patterns into one word.
"""
