from libc.stdint cimport int64_t, uint16_t, uint64_t


cdef extern from "string_index/bitsliced.h" nogil:
    enum:
        TILE
        TILE_WORDS
        HALF_ROWS
        COLUMN_ROWS
        LONGEST_SLICED
        SIFT_STEP
        MOST_SIFTED_MISSES

    ctypedef struct Lanes:
        uint64_t* word

    ctypedef struct Letter:
        uint16_t low, high

    ctypedef struct Counter:
        pass

    ctypedef struct Comparison:
        const Letter* query
        int query_length
        const Lanes* columns
        int shortest, longest
        Lanes* workspace

    ctypedef struct JaroCounts:
        Counter unmatched, out_of_order, prefix

    int read_counter(const Counter* counter, int lane)
    uint64_t sift(
        int level, const Lanes** rows, int row_count, int misses, int64_t first, int tiles, Lanes* kept
    )
    void slice_distances(
        int level, int measure, const Comparison* job, int limit, Lanes* kept, Counter* errors
    )
    int read_distance(int measure, const Comparison* job, const Counter* errors, int lane, int length)
    void slice_jaro(
        int level, const Comparison* job, int least, int most_prefix, Lanes* kept, JaroCounts* counts
    )
