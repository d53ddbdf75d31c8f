"""The index of the prefix filter: each row's prefix and bucket norms, and posting lists of the prefixes.

With a row's terms ordered from rare to common, its suffix norm at a term is its norm from that term on. Its
prefix is the terms whose suffix norm reaches `limit`. The documents are indexed in parts, so that threads can
share the work, and a search of later documents can skip the earlier parts.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from ..common.arena cimport Arena, allocate
from .csr cimport CsrRows, unit_scale


cdef extern from "sparse/prefix_filter_simd.h" nogil:
    enum:
        MOST_BUCKETS
        SQUARE_STEPS  # fixed point: the steps in a squared weight of 1

    void write_bucket_norms "WIDEST(write_bucket_norms)"(int32_t* squares, int64_t buckets, uint8_t* norms)


cdef enum:
    RARITIES = 64  # terms fall into this many classes, four to an octave and the commonest first
    SUFFIX_STEPS = 256  # in a squared suffix norm of 1
    WEIGHT_STEPS = 65000  # in a weight, or a sum, of 1
    MOST_PARTS = 16


cdef struct RankedTerm:
    float factor  # of its weights; 0 for a term that is in no pair
    int32_t rarity


cdef struct PrefixEntry:  # in a prefix, `key` is the term; in a posting list, the document
    int32_t key
    uint16_t weight  # rounded up
    uint16_t suffix_norm  # squared, and rounded up


cdef struct Prefix:
    PrefixEntry* entries
    int64_t size


cdef struct PrefixPart:
    Py_ssize_t start, stop  # its documents
    uint32_t* starts  # by term; a list falls by suffix norm, and ends at one of 0
    PrefixEntry* lists
    Arena arena


cdef struct PrefixIndex:
    float limit
    Py_ssize_t buckets, part_count
    RankedTerm* terms
    Prefix* prefixes  # by document
    uint8_t* bucket_norms  # shape (documents, buckets)
    PrefixPart parts[MOST_PARTS]


cdef inline int32_t quarter_octave(float value) noexcept nogil:
    cdef int32_t bits
    memcpy(&bits, &value, 4)
    return bits >> 21


cdef inline int open_prefix_index(
    PrefixIndex* index, Arena* arena, const CsrRows* rows, const int64_t* frequencies, int64_t fewest
) except -1 nogil:
    """Open an index whose first three fields are set. Terms with a frequency under `fewest` are left out."""
    cdef Py_ssize_t i
    cdef int64_t highest = 0
    index.terms = <RankedTerm*>allocate(arena, rows.term_count * sizeof(RankedTerm))
    index.prefixes = <Prefix*>allocate(arena, rows.count * sizeof(Prefix))
    index.bucket_norms = <uint8_t*>allocate(arena, rows.count * index.buckets)
    for i in range(rows.term_count):
        highest = max(highest, frequencies[i])
    for i in range(rows.term_count):
        index.terms[i].factor = <float>rows.by_term[i] * (frequencies[i] >= fewest)
        index.terms[i].rarity = min(quarter_octave(highest) - quarter_octave(frequencies[i]), RARITIES - 1)
    for i in range(index.part_count):
        index.parts[i].start = rows.count * i // index.part_count
        index.parts[i].stop = rows.count * (i + 1) // index.part_count
    return 0


cdef inline int64_t write_prefix(
    PrefixEntry* entries, uint8_t* bucket_norms, int32_t* squares, const PrefixIndex* index,
    const CsrRows* rows, Py_ssize_t row,
) noexcept nogil:
    """Write a row's prefix and bucket norms, and return the prefix's size. `entries` has room for the row.

    squares: work array of shape (buckets,), all zero on entry and on return.
    """
    cdef int32_t suffix_norms[RARITIES]
    cdef const int32_t* terms = rows.terms + rows.offsets[row]
    cdef const int32_t* counts = rows.counts + rows.offsets[row]
    cdef const double* by_count = rows.by_count
    cdef const RankedTerm* ranked = index.terms
    cdef int64_t i, size = rows.offsets[row + 1] - rows.offsets[row], kept = 0
    cdef float scale = <float>(unit_scale(rows, row) * 1.000002), unit  # float32 must not round down
    cdef int32_t least = <int32_t>(index.limit * index.limit * SQUARE_STEPS), mask = index.buckets - 1
    cdef int32_t total = 0, square, rarity, steps
    memset(suffix_norms, 0, sizeof(suffix_norms))
    for i in range(size):
        unit, rarity = <float>by_count[counts[i]] * scale * ranked[terms[i]].factor, ranked[terms[i]].rarity
        square, steps = <int32_t>(unit * unit * SQUARE_STEPS) + 1, <int32_t>(unit * WEIGHT_STEPS) + 1
        suffix_norms[rarity] += square
        squares[terms[i] & mask] += square
        entries[kept].key, entries[kept].weight, entries[kept].suffix_norm = terms[i], steps, rarity
        kept += unit > 0
    write_bucket_norms(squares, index.buckets, bucket_norms)
    for i in range(RARITIES):
        total += suffix_norms[i]
        suffix_norms[i] = total
    size, kept = kept, 0
    for i in range(size):
        total = suffix_norms[entries[i].suffix_norm]
        entries[kept] = entries[i]
        steps = <uint32_t>total // (SQUARE_STEPS // SUFFIX_STEPS)
        entries[kept].suffix_norm = min(steps, SUFFIX_STEPS - 1) + 1
        kept += total >= least
    return kept


cdef struct TermPosting:
    int32_t term
    PrefixEntry posting


cdef inline int build_part(
    const PrefixIndex* index, PrefixPart* part, Arena* temporary, const CsrRows* rows
) except -1 nogil:
    cdef int32_t squares[MOST_BUCKETS]
    cdef int64_t norm_starts[SUFFIX_STEPS + 2]
    cdef int64_t i, count = 0, size = rows.offsets[part.stop] - rows.offsets[part.start]
    cdef PrefixEntry* entries = <PrefixEntry*>allocate(&part.arena, size * sizeof(PrefixEntry))
    cdef uint32_t* starts = <uint32_t*>allocate(&part.arena, rows.term_count * sizeof(uint32_t))
    cdef uint32_t end = 0
    cdef Py_ssize_t row
    cdef PrefixEntry entry
    memset(squares, 0, sizeof(squares))
    for row in range(part.start, part.stop):
        size = write_prefix(
            entries + count, index.bucket_norms + row * index.buckets, squares, index, rows, row
        )
        index.prefixes[row] = Prefix(entries + count, size)
        count += size

    # Two counting sorts: by suffix norm, then by term.
    cdef TermPosting* by_norm = <TermPosting*>allocate(temporary, count * sizeof(TermPosting))
    memset(norm_starts, 0, sizeof(norm_starts))
    for i in range(count):
        norm_starts[entries[i].suffix_norm + 1] += 1
        starts[entries[i].key] += 1
    for i in range(SUFFIX_STEPS):
        norm_starts[i + 1] += norm_starts[i]
    for row in range(part.start, part.stop):
        for i in range(index.prefixes[row].size):
            entry = index.prefixes[row].entries[i]
            by_norm[norm_starts[entry.suffix_norm]] = TermPosting(
                entry.key, PrefixEntry(<int32_t>row, entry.weight, entry.suffix_norm)
            )
            norm_starts[entry.suffix_norm] += 1
    for i in range(rows.term_count):  # empty lists share the first end mark
        end += starts[i] + (starts[i] > 0)
        starts[i] = end * (starts[i] > 0)
    part.starts, part.lists = starts, <PrefixEntry*>allocate(&part.arena, (end + 1) * sizeof(PrefixEntry))
    for i in range(count):
        starts[by_norm[i].term] -= 1
        part.lists[starts[by_norm[i].term]] = by_norm[i].posting
    return 0
