"""Finds the strings that start with a prefix, give or take a few edits. See `_fallback/completion.py`.

A depth-first walk of the trie fills one column of the edit matrix for each character on its path, within
Ukkonen's band. It leaves a branch when neither its edits nor its first row could enter the best k.
"""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdlib cimport free

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport reserve, resize, zeroed
from ..common.simd cimport prefetch
from ..common.topk cimport Hit, TopK, add_hit, beats, set_least_score, write_in_order
from ..text.column cimport Column
from ..text.string_view cimport MISSING, Text, code_points, point_at
from .trie cimport ENDED, LEAF_ROWS, Trie, TrieNode, build_trie, character_bit, free_trie

# A column of the edit matrix, in cells. Those of the band follow, between two that are over the limit.
cdef enum:
    CHARACTER  # of the path, at this column
    FEWEST  # edits between the prefix and this much of the path, or less of it
    LEAST_CELL  # no later column has a lower cell
    FREE_CHARACTERS  # the `character_bit` of each after which the next column may have as low a cell
    BAND = FREE_CHARACTERS + 2

cdef struct Branch:  # the children of one node that are still to visit
    int64_t start, stop
    Py_ssize_t depth


cdef class Completer:
    cdef Column column
    cdef Trie trie

    def __cinit__(self, Column choices not None):
        self.column = choices
        with nogil:
            build_trie(&self.trie, choices)

    def __dealloc__(self):
        free_trie(&self.trie)

    def complete(self, Column prefix not None, Py_ssize_t max_distance, k, bint swaps):
        if len(prefix) != 1 or max_distance < 0 or k < 1:
            raise ValueError("there must be one prefix, and limits in range")
        if prefix.text(0).kind == MISSING or not self.trie.node_count:
            return []
        cdef _Walk walk = _Walk.__new__(_Walk)
        walk.trie, walk.swaps = &self.trie, swaps
        walk.topk.k, walk.topk.work = min(k, self.column.count), &walk.work
        with nogil:
            walk.run(prefix.text(0), max_distance)
        return [(hit.position, <Py_ssize_t>-hit.score) for hit in walk.ordered[:walk.topk.count]]


@cython.final
cdef class _Walk:
    """One call of `complete`. A hit's score is minus its edits."""

    cdef const Trie* trie
    cdef uint32_t* prefix
    cdef Py_ssize_t m, limit
    cdef bint swaps
    cdef int64_t* columns  # shape (m + limit + 1, column_size)
    cdef Py_ssize_t column_size
    cdef Branch* branches
    cdef Py_ssize_t branch_capacity
    cdef TopK topk
    cdef Hit* ordered
    cdef WorkCounter work

    def __dealloc__(self):
        free(self.prefix)
        free(self.columns)
        free(self.branches)
        free(self.topk.hits)
        free(self.ordered)

    cdef int run(self, Text prefix, Py_ssize_t max_distance) except -1 nogil:
        """By iterative deepening, since the exact completions are often enough, and by far the cheapest."""
        self.prefix = <uint32_t*>zeroed(prefix.size, sizeof(uint32_t))
        self.m = code_points(prefix, self.prefix)
        while True:
            self.topk.count = 0
            set_least_score(&self.topk, -self.limit)
            self.start_columns()
            self.walk()
            if self.topk.count == self.topk.k or self.limit == max_distance:
                break
            self.limit = min(max(2 * self.limit, 1), max_distance)
        resize(&self.ordered, self.topk.count * sizeof(Hit))
        return write_in_order(&self.topk, 0, self.ordered)

    cdef int start_columns(self) except -1 nogil:
        cdef Py_ssize_t cell, row, limit = self.limit
        self.column_size = BAND + 2 * limit + 2
        cdef Py_ssize_t count = min(self.m + limit, self.trie.longest) + 2
        resize(&self.columns, count * self.column_size * sizeof(int64_t))
        for cell in range(-1, 2 * limit + 2):
            row = cell - limit
            self.columns[BAND + cell] = row if 0 <= row <= self.m else limit + 1
        self.columns[FEWEST], self.columns[LEAST_CELL] = min(self.m, limit + 1), 0
        self.columns[FREE_CHARACTERS] = <int64_t>character_bit(self.prefix[0])
        return 0

    cdef inline const int64_t* column_at(self, Py_ssize_t depth) noexcept nogil:
        return self.columns + depth * self.column_size

    cdef inline void add_column(self, Py_ssize_t depth, uint32_t character) noexcept nogil:
        """Fill the column after `depth`. Cell c of column j is for the first j + c - limit of the prefix."""
        cdef const int64_t* before = self.column_at(depth)
        cdef int64_t* column = self.columns + (depth + 1) * self.column_size
        cdef Py_ssize_t cell, row, limit = self.limit
        cdef int64_t edits, over = limit + 1, least = over
        column[CHARACTER], column[FEWEST] = character, before[FEWEST]
        column[BAND - 1] = column[BAND + 2 * limit + 1] = over
        for cell in range(2 * limit + 1):
            row = depth + 1 + cell - limit
            if row <= 0 or row > self.m:
                edits = depth + 1 if row == 0 else over
            else:
                edits = min(before[BAND + cell + 1], column[BAND + cell - 1]) + 1
                edits = min(edits, before[BAND + cell] + (self.prefix[row - 1] != character))
                if self.swaps and depth and row > 1 and self.prefix[row - 2] == character:
                    if self.prefix[row - 1] == <uint32_t>before[CHARACTER]:
                        edits = min(edits, self.column_at(depth - 1)[BAND + cell] + 1)
            column[BAND + cell] = edits
            least = min(least, edits)
            if row == self.m:
                column[FEWEST] = min(column[FEWEST], edits)
        cdef uint64_t free_characters = 0
        for cell in range(2 * limit + 1):
            row = depth + 1 + cell - limit
            if column[BAND + cell] == least and 0 <= row < self.m:
                free_characters |= character_bit(self.prefix[row])
            if column[BAND + cell] == least and self.swaps and 0 < row <= self.m:
                free_characters |= character_bit(self.prefix[row - 1])
        column[LEAST_CELL], column[FREE_CHARACTERS] = least, <int64_t>free_characters

    cdef inline bint is_decided(self, Py_ssize_t depth) noexcept nogil:
        """Tell whether every string that goes on from here has the column's FEWEST edits, or too many."""
        return self.column_at(depth)[LEAST_CELL] >= self.column_at(depth)[FEWEST]

    cdef inline bint may_enter(self, Py_ssize_t depth, int64_t row) noexcept nogil:
        cdef const int64_t* column = self.column_at(depth)
        return beats(Hit(-min(column[FEWEST], column[LEAST_CELL]), row), self.topk.kth_best)

    cdef inline bint is_dead_end(self, Py_ssize_t depth, uint64_t characters, int64_t row) noexcept nogil:
        """A quick test for a path that goes on with one of these characters, and has no edit to spare."""
        cdef const int64_t* column = self.column_at(depth)
        if characters & <uint64_t>column[FREE_CHARACTERS]:
            return False
        return not beats(Hit(-min(column[FEWEST], column[LEAST_CELL] + 1), row), self.topk.kth_best)

    cdef Py_ssize_t follow(self, int64_t row, Py_ssize_t depth, Py_ssize_t stop) except -1 nogil:
        """Add the columns of a row's characters up to `stop`, while they matter. Return the last."""
        while depth < stop and not self.is_decided(depth) and self.may_enter(depth, row):
            self.add_column(depth, point_at(self.trie.texts[row], depth))
            depth += 1
            poll_interrupt(&self.work, self.column_size)
        return depth

    cdef int visit_leaf(self, const TrieNode* leaf, Py_ssize_t depth) except -1 nogil:
        cdef int64_t row
        cdef Hit hit
        cdef Py_ssize_t stop = min(leaf.stop, leaf.start + LEAF_ROWS)
        for row in self.trie.rows[leaf.start:stop]:
            prefetch(self.trie.texts[row].data)
        for row in self.trie.rows[leaf.start:leaf.stop]:
            if not self.may_enter(depth, row):
                break
            hit = Hit(-self.column_at(self.follow(row, depth, self.trie.texts[row].size))[FEWEST], row)
            if beats(hit, self.topk.kth_best):
                add_hit(&self.topk, hit)
            elif leaf.label == ENDED and leaf != self.trie.nodes:
                break  # the rest are later copies
        return 0

    cdef int walk(self) except -1 nogil:
        cdef const TrieNode* node = self.trie.nodes
        cdef Branch* branch
        cdef Py_ssize_t depth = 0, count = 0
        cdef bint is_open = True
        while True:
            if is_open and self.may_enter(depth, node.first_row):
                depth = self.follow(node.first_row, depth, node.depth)
                if not node.has_children:
                    self.visit_leaf(node, depth)
                elif self.may_enter(depth, node.first_row):
                    reserve(&self.branches, &self.branch_capacity, count + 1, sizeof(Branch))
                    self.branches[count] = Branch(node.start, node.stop, depth)
                    count += 1
            while count:
                branch = self.branches + count - 1
                if branch.start < branch.stop:
                    node, depth = self.trie.nodes + branch.start, branch.depth
                    branch.start += 1
                    if self.is_dead_end(depth, character_bit(node.label - 1), node.first_row):
                        continue
                    if self.may_enter(depth, node.first_row):
                        break
                count -= 1
            else:
                return 0
            poll_interrupt(&self.work, self.column_size)
            # The label spares most branches a read of their strings.
            is_open = True
            if node.label != ENDED and not self.is_decided(depth):
                self.add_column(depth, node.label - 1)
                depth += 1
                is_open = not self.is_dead_end(depth, node.next_characters, node.first_row)
