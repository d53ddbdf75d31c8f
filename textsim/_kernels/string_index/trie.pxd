"""A path-compressed trie over the rows of a column, made by a most-significant-digit radix sort.

Invariant: the rows of a leaf ascend, and a node's children are in the order of their first rows. So a search
meets the early rows, which win ties, first.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from ..common.arena cimport Arena, allocate, release
from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport reserve
from ..common.simd cimport prefetch
from ..distance.affix cimport equal_run
from ..text.column cimport Column
from ..text.string_view cimport CODE_POINTS, LATIN1, MISSING, UCS2, Text, part_of, point_at
from .distinct cimport decode_text, decoded_length

cdef enum:
    LEAF_ROWS = 8  # at most, unless they are copies
    READ_AHEAD = 8  # rows
    ENDED = 0  # the label of strings that end at the parent's depth; any other is a code point plus one

cdef struct TrieNode:
    uint32_t label  # of the first character after the parent's depth
    bint has_children
    uint64_t next_characters  # the `character_bit` of each that follows the label in one of its strings
    int64_t first_row
    int64_t start, stop  # of its children in `nodes`, or for a leaf of its rows in `rows`
    Py_ssize_t depth  # characters that its strings share; those of a leaf may share more

cdef struct Trie:
    Text* texts  # shape (column.count,), of fixed width
    int64_t* rows  # those that are not missing
    TrieNode* nodes  # the root first; none if there are no rows
    Py_ssize_t node_count, capacity
    Py_ssize_t longest
    Arena arena

# The work arrays of a build.
cdef struct TrieSorter:
    uint32_t* child_of  # by label, from 1; all zero between nodes
    uint32_t* children  # of each row of the node
    int64_t* sorted_rows


cdef inline uint64_t character_bit(uint32_t point) noexcept nogil:
    """ASCII has half of the bits to itself, so that most words pass over the other scripts."""
    return 1ULL << (point % 32 + (32 if point >= 128 else 0))


cdef inline void free_trie(Trie* trie) noexcept nogil:
    release(&trie.arena)
    free(trie.nodes)


cdef inline int add_node(Trie* trie, uint32_t label, int64_t first_row, Py_ssize_t depth) except -1 nogil:
    reserve(&trie.nodes, &trie.capacity, trie.node_count + 1, sizeof(TrieNode))
    trie.nodes[trie.node_count] = TrieNode(label, False, 0, first_row, 0, 0, depth)
    trie.node_count += 1
    return 0


cdef inline Py_ssize_t shared_depth(const Trie* trie, const TrieNode* node) noexcept nogil:
    """In steps that double, so that no row is read far past the answer."""
    cdef Text other, first = trie.texts[node.first_row]
    cdef Py_ssize_t i, shared, depth = node.depth, width = 8
    while True:
        shared = min(width, first.size - depth)
        for i in range(node.start + 1, node.stop):
            other = trie.texts[trie.rows[i]]
            shared = equal_run(part_of(first, depth, depth + shared), part_of(other, depth, other.size))
            if not shared:
                return depth
        depth += shared
        if shared < width:
            return depth
        width *= 2


cdef inline int split_leaf(Trie* trie, TrieSorter* sorter, Py_ssize_t number) except -1 nogil:
    """Give a leaf children, by a stable counting sort on the first character in which its rows differ."""
    cdef Py_ssize_t i, depth = shared_depth(trie, trie.nodes + number), first_child = trie.node_count
    cdef int64_t start = trie.nodes[number].start, count = trie.nodes[number].stop - start
    cdef int64_t* rows = trie.rows + start
    cdef uint32_t label
    cdef Text text
    cdef TrieNode* child
    for i in range(count):
        prefetch(trie.texts + rows[min(i + 2 * READ_AHEAD, count - 1)])
        prefetch(trie.texts[rows[min(i + READ_AHEAD, count - 1)]].data)
        text = trie.texts[rows[i]]
        label = point_at(text, depth) + 1 if depth < text.size else ENDED
        if not sorter.child_of[label]:
            add_node(trie, label, rows[i], depth + (label != ENDED))
            sorter.child_of[label] = trie.node_count - first_child
        sorter.children[i] = sorter.child_of[label] - 1
        child = trie.nodes + first_child + sorter.children[i]
        child.stop += 1
        if depth + 1 < text.size:
            child.next_characters |= character_bit(point_at(text, depth + 1))
    cdef int64_t place = start
    for i in range(first_child, trie.node_count):
        child = trie.nodes + i
        sorter.child_of[child.label] = 0
        child.start, place = place, place + child.stop
        child.stop = child.start  # grows to its end again below
    for i in range(count):
        child = trie.nodes + first_child + sorter.children[i]
        sorter.sorted_rows[child.stop - start] = rows[i]
        child.stop += 1
    memcpy(rows, sorter.sorted_rows, count * sizeof(int64_t))
    trie.nodes[number].has_children, trie.nodes[number].depth = True, depth
    trie.nodes[number].start, trie.nodes[number].stop = first_child, trie.node_count
    return 0


cdef inline int build_trie(Trie* trie, Column column) except -1 nogil:
    """Fill a zeroed struct, which is valid for as long as the column lives."""
    cdef Py_ssize_t i, size, count = 0, points = 0
    cdef int widest = LATIN1
    trie.texts = <Text*>allocate(&trie.arena, column.count * sizeof(Text))
    trie.rows = <int64_t*>allocate(&trie.arena, column.count * sizeof(int64_t))
    column.texts(0, column.count, trie.texts)
    for i in range(column.count):
        points += decoded_length(trie.texts + i)
    decoded = <uint32_t*>allocate(&trie.arena, points * sizeof(uint32_t))
    for i in range(column.count):
        decoded = decode_text(trie.texts + i, decoded)
        widest, trie.longest = max(widest, trie.texts[i].kind), max(trie.longest, trie.texts[i].size)
        trie.rows[count] = i
        count += trie.texts[i].kind != MISSING
    if not count:
        return 0
    add_node(trie, ENDED, trie.rows[0], 0)
    trie.nodes[0].stop = count

    cdef Arena temporary = Arena(NULL)
    cdef WorkCounter work = WorkCounter(0, NULL)
    cdef TrieSorter sorter
    try:
        size = 1 + (0x100 if widest == LATIN1 else 0x10000 if widest == UCS2 else CODE_POINTS)
        sorter.child_of = <uint32_t*>allocate(&temporary, size * sizeof(uint32_t))
        sorter.children = <uint32_t*>allocate(&temporary, count * sizeof(uint32_t))
        sorter.sorted_rows = <int64_t*>allocate(&temporary, count * sizeof(int64_t))
        i = 0
        while i < trie.node_count:
            size = trie.nodes[i].stop - trie.nodes[i].start
            if size > LEAF_ROWS and (i == 0 or trie.nodes[i].label != ENDED):
                split_leaf(trie, &sorter, i)
                poll_interrupt(&work, 4 * size)
            i += 1
    finally:
        release(&temporary)
    return 0
