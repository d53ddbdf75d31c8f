from libc.stdint cimport int64_t, uint16_t, uint64_t


cdef extern from "string_index/bitsliced.h" nogil:
    enum:
        TILE_ITEMS
        TILE_WORDS
        NIBBLE_ROWS
        COLUMN_ROWS
        LONGEST_SLICED
        BITMAP_STEP
        MOST_COUNTED_MISSES

    ctypedef struct TileBits:
        uint64_t* word

    ctypedef struct ClassRows:
        uint16_t low, high

    ctypedef struct SlicedCounter:
        pass

    ctypedef struct TileJob:
        const ClassRows* query
        int query_length
        const TileBits* columns
        int shortest, longest
        TileBits* workspace

    ctypedef struct JaroCounts:
        SlicedCounter unmatched, out_of_order, prefix

    int read_counter(const SlicedCounter* counter, int lane)
    uint64_t filter_by_count "WIDEST(filter_by_count)"(
        const TileBits** rows, int row_count, int misses, int64_t first, int tiles, TileBits* kept
    )
    void slice_distances "WIDEST(slice_distances)"(
        int code, const TileJob* job, int limit, TileBits* kept, SlicedCounter* errors
    )
    int read_distance(int code, const TileJob* job, const SlicedCounter* errors, int lane, int length)
    void slice_jaro "WIDEST(slice_jaro)"(
        const TileJob* job, int least, int most_prefix, TileBits* kept, JaroCounts* counts
    )
