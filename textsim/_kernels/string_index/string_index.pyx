"""The entry points of the string search. `_fallback/string_index.py` documents their arguments."""

cimport cython
from cpython.object cimport PyObject
from cpython.pythread cimport PyThread_allocate_lock, PyThread_free_lock
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport free

from ..common.arena cimport release
from ..common.memory cimport free_buffers, reserve, resize, zeroed
from ..common.topk cimport Hit, write_in_order
from ..distance.metrics cimport Metric, normalized_similarity, read_metric
from ..distance.ratios cimport is_ratio
from ..distance.workspace cimport free_workspace, new_workspace
from ..text.column cimport Column
from ..text.string_view cimport MISSING, Text, make_text, text_length
from . cimport cost_model, expand
from .bounds cimport with_usable_traits
from .distinct cimport NO_ITEM, DistinctStrings, decoded_length, find_distinct, first_position
from .length_buckets cimport BucketIndex, fill_tiles, free_index, lay_out_buckets
from .pass_join_index cimport SegmentTable, build_segments
from .planner cimport search_chunk
from .query cimport (
    CHEAPEST, COUNT_FILTER, PASS_JOIN, SEARCH_BUFFERS, Round, SearchParams, SearchState, StringQuery,
    edits_of_rank,
)
from .ratio_tables cimport RatioTables, build_ratio_tables
from .rounds cimport MOST_ROUNDS, list_rounds

import os
from threading import RLock

import numpy as np

cdef enum:
    # A chunk of queries is searched together. It is smaller when each may hold many matches.
    SMALLEST_CHUNK = 64
    LARGEST_CHUNK = 1024
    CHUNK_HITS = 1 << 20
    MOST_QUERY_BLOCKS = 512
    BLOCK_CHARACTERS = 1 << 18  # of the choices, for one thread to enter in the tables
    SAMPLED_CHOICES = 32
    HITS_BETWEEN_CHECKS = 1 << 16  # of the result's size
    LONGEST_LOOKUP = 256  # characters of a query whose work arrays are kept for the next
    UNCHECKED_HITS = 64  # until the result is made

# Pairs of characters that a block of queries may have to compare: about 10 ms if no filter helps.
cdef double BLOCK_CELLS = 2e9
cdef double QUERY_SETUP_CHARACTERS = 1e4  # each query costs as much as if the choices had so many more
cdef Py_ssize_t ANY_DISTANCE = 1LL << 40  # beyond any strings, and exact as a rank
cdef uint64_t SEED = int.from_bytes(os.urandom(8), "little")

ROUTES = None, "linear_scan", "matrix", "count_filter", "bit_sliced", "pass_join"


cdef class _DistinctColumn:
    cdef DistinctStrings strings
    cdef Column column

    def __cinit__(self, Column column not None):
        self.column = column
        with nogil:
            find_distinct(&self.strings, column, SEED)

    def __dealloc__(self):
        release(&self.strings.arena)


def first_occurrences(Column column not None):
    cdef _DistinctColumn distinct = _DistinctColumn(column)
    cdef int64_t[::1] firsts = np.empty(column.count, np.int64)
    cdef Py_ssize_t row, item
    for row in range(column.count):
        item = distinct.strings.item_at[row]
        firsts[row] = row if item == NO_ITEM else first_position(&distinct.strings, item)
    return firsts.base


cdef class _SearchTables:
    """The distinct choices, and their length buckets or ratio tables if the metric can use them."""

    cdef _DistinctColumn choices
    cdef BucketIndex index
    cdef RatioTables ratios
    cdef bint has_columns

    def __cinit__(self, _DistinctColumn choices not None, StringSearcher searcher not None, bint has_columns):
        self.choices, self.has_columns = choices, has_columns
        if is_ratio(searcher.metric.code):
            with nogil:
                build_ratio_tables(&self.ratios, &choices.strings, searcher.metric.code)
        if not searcher.metric.length_bound:
            return
        self.index.lock = PyThread_allocate_lock()
        if self.index.lock == NULL:
            raise MemoryError
        with nogil:
            lay_out_buckets(&self.index, &choices.strings, has_columns)
        cdef Py_ssize_t tiles = self.index.tile_count
        block = tiles // (choices.strings.characters // BLOCK_CHARACTERS + 1) + 1
        searcher.parallel_for(self.fill, tiles, block)

    def __dealloc__(self):
        release(&self.ratios.arena)
        free_index(&self.index)
        if self.index.lock != NULL:
            PyThread_free_lock(self.index.lock)

    cdef void lend_to(self, SearchState* state) noexcept:
        state.choices, state.index = &self.choices.strings, &self.index
        state.ratios = &self.ratios if is_ratio(state.params.metric.code) else NULL

    def fill(self, Py_ssize_t start, Py_ssize_t stop):
        with nogil:
            fill_tiles(&self.index, &self.choices.strings, start, stop)


cdef class StringSearcher:
    cdef Column column
    cdef Metric metric
    cdef object score_block, parallel_for, check_size
    cdef Py_ssize_t mean_length
    cdef double cycles_lost  # by searches without tables
    cdef _SearchTables tables  # None until they pay
    cdef _Lookup spare_lookup
    cdef dict locks  # one for each process, since a fork may copy one that is held

    def __cinit__(self, Column choices not None, metric, score_block, parallel_for, check_size):
        cdef Py_ssize_t i, samples = min(choices.count, <Py_ssize_t>SAMPLED_CHOICES)
        self.column, self.metric, self.locks = choices, with_usable_traits(read_metric(metric)), {}
        self.score_block, self.parallel_for, self.check_size = score_block, parallel_for, check_size
        for i in range(samples):
            self.mean_length += choices.text(choices.count // samples * i).size
        self.mean_length //= max(samples, 1)

    cdef bint tables_pay(self, const SearchParams* params, const DistinctStrings* queries) noexcept:
        """The ski-rental rule: build once the searches, with this one, have lost what building costs."""
        if params.route != CHEAPEST:
            return params.route >= COUNT_FILTER
        if is_ratio(params.metric.code):  # its tables cost less than scoring one query's pairs
            return True
        cdef Py_ssize_t rows = self.column.count, n = self.mean_length
        cdef Py_ssize_t m = queries.characters // max(queries.count, 1)
        self.cycles_lost += cost_model.cycles_saved_by_tables(params, queries.count, m, rows, n)
        return self.cycles_lost > cost_model.building_cycles(rows, n)

    cdef build_tables(self, _DistinctColumn choices, bint has_columns):
        """Unless another thread has meanwhile. `choices` may be None."""
        with self.locks.setdefault(os.getpid(), RLock()):
            if self.tables is None or has_columns > self.tables.has_columns:
                choices = _DistinctColumn(self.column) if choices is None else choices
                self.tables = _SearchTables(choices, self, has_columns)

    def find(self, Column queries, threshold, max_distance, k, show_ties, by_edits, label, route):
        job = self.search(queries, threshold, max_distance, k, show_ties, label, route, by_edits)
        return job.matches(), [ROUTES[i] for i in range(len(ROUTES)) if job.routes_taken >> i & 1]

    def best(self, Column query not None, double threshold, max_distance, route, bint by_edits):
        cdef Text text = query.text(0) if query.count == 1 else make_text(NULL, 0, MISSING)
        cdef Hit hit = Hit(0, NO_ITEM)
        cdef bint has_fixed_width = not decoded_length(&text) and text.kind != MISSING
        if has_fixed_width and route is None and self.tables is not None and self.tables.has_columns:
            # While it is taken, another thread makes its own.
            lookup, self.spare_lookup = self.spare_lookup or _Lookup.__new__(_Lookup), None
            self.set_limits(&(<_Lookup>lookup).params, threshold, max_distance, by_edits)
            hit = (<_Lookup>lookup).run(self.tables, query, self.column, text)
            self.spare_lookup = lookup if text.size <= LONGEST_LOOKUP else None
        else:
            job = self.search(query, threshold, max_distance, 1, False, None, route, by_edits)
            if job.queries.strings.count and job.found[0].count:
                hit = job.found[0].hits[0]
        if hit.position == NO_ITEM:
            return None
        return hit.position, self.score_of_rank(text, hit) if by_edits else hit.score, hit.score

    cdef double score_of_rank(self, Text query, Hit hit) noexcept:
        """Return the score of a hit that is ranked by its edits."""
        cdef Py_ssize_t m = text_length(query), n = text_length(self.column.text(hit.position))
        return normalized_similarity(&self.metric, edits_of_rank(hit.score), m, n)

    cdef set_limits(self, SearchParams* params, double threshold, max_distance, bint by_edits):
        params.metric, params.score_block = self.metric, <PyObject*>self.score_block
        params.max_distance = ANY_DISTANCE if max_distance is None else min(max_distance, ANY_DISTANCE)
        params.threshold, params.by_edits = threshold, by_edits

    cdef _StringSearch search(
        self, Column queries, double threshold, max_distance, k, bint show_ties, label, route, bint by_edits
    ):
        if not (0 <= threshold <= 1 and (k is None or k > 0)):
            raise ValueError("the threshold or k is out of range")
        cdef _StringSearch job = _StringSearch(self)
        cdef SearchParams* params = &job.params
        cdef Py_ssize_t rows = self.column.count
        if queries is not None:
            job.mode, job.queries = expand.EVERY_MATCH, _DistinctColumn(queries)
        else:
            job.mode = expand.LATER_ONLY if k is None else expand.OTHERS_ONLY
            job.queries = _DistinctColumn(self.column) if self.tables is None else self.tables.choices
        self.set_limits(params, threshold, max_distance, by_edits)
        params.k = rows + 1 if k is None else min(k, rows) + (job.mode == expand.OTHERS_ONLY)
        params.show_ties = show_ties and k is not None and queries is not None and rows > 0
        params.k += params.show_ties
        params.route = CHEAPEST if route is None else ROUTES.index(route)
        cdef bint needs_columns = cost_model.needs_columns(params, rows, self.mean_length)
        if self.tables is None:
            if self.tables_pay(params, &job.queries.strings):
                self.build_tables(job.queries if queries is None else None, needs_columns)
        elif needs_columns and not self.tables.has_columns:
            self.build_tables(self.tables.choices, True)
        job.tables = self.tables
        job.run(label)
        return job


@cython.final
cdef class _Lookup:
    """Finds one query's best match in the tables. It is reused, as making its arrays takes about as long."""

    cdef SearchParams params
    cdef SearchState state
    cdef StringQuery query

    def __cinit__(self):
        self.params.k, self.params.route = 1, CHEAPEST
        self.state.params, self.state.workspace = &self.params, new_workspace()

    def __dealloc__(self):
        free(self.query.topk.hits)
        free_buffers(self.state.buffers, SEARCH_BUFFERS)
        free_workspace(self.state.workspace)

    cdef Hit run(self, _SearchTables tables, Column asked, Column choices, Text text) except *:
        cdef Round[MOST_ROUNDS] rounds
        cdef StringQuery* query = &self.query
        cdef int i, count = list_rounds(&self.params, tables.choices.strings.count, text.size, rounds)
        tables.lend_to(&self.state)
        query.text, query.position, query.after, query.topk.count = text, 0, -1, 0
        with nogil:
            for i in range(count):
                self.params.round = rounds[i]
                search_chunk(&self.state, asked, choices, &query, 1)
                if query.topk.count:
                    return query.topk.hits[0]
        return Hit(0, NO_ITEM)


@cython.final
cdef class _StringSearch:
    """One call of `find`."""

    cdef StringSearcher searcher
    cdef _SearchTables tables  # None for a search without them, even if another thread builds them meanwhile
    cdef _DistinctColumn queries
    cdef SearchParams params
    cdef expand.ReportMode mode
    cdef SegmentTable* segments  # one for each length bucket, or NULL
    cdef Py_ssize_t segment_tables
    cdef expand.QueryHits* found  # for each distinct query; none until a round settles it
    cdef int64_t* unsettled  # the distinct queries of this round, or NULL for all
    cdef list hit_buffers  # which `found` points into
    cdef Py_ssize_t held  # hits in all of those
    cdef int routes_taken

    def __cinit__(self, StringSearcher searcher not None):
        self.searcher, self.hit_buffers = searcher, []

    def __dealloc__(self):
        self.free_segments()
        free(self.found)
        free(self.unsettled)

    cdef void free_segments(self) noexcept:
        cdef Py_ssize_t i
        for i in range(self.segment_tables):
            release(&self.segments[i].arena)
        free(self.segments)
        self.segments, self.segment_tables = NULL, 0

    cdef inline Py_ssize_t query_item(self, Py_ssize_t i) noexcept nogil:
        return i if self.unsettled == NULL else self.unsettled[i]

    cdef run(self, label):
        cdef const DistinctStrings* queries = &self.queries.strings
        cdef Round[MOST_ROUNDS] rounds
        cdef Py_ssize_t item, count, characters
        cdef Py_ssize_t choices = 0 if self.tables is None else self.tables.choices.strings.count
        self.found = <expand.QueryHits*>zeroed(queries.count, sizeof(expand.QueryHits))
        if not queries.count:
            return
        cdef Py_ssize_t longest = queries.texts[queries.count - 1].size
        cdef int i, round_count = list_rounds(&self.params, choices, longest, rounds)
        if round_count == 1:
            self.params.round = rounds[0]
            return self.run_round(queries.count, queries.characters, label)
        resize(&self.unsettled, queries.count * sizeof(int64_t))
        for i in range(round_count):
            self.params.round = rounds[i]
            count = characters = 0
            for item in range(queries.count):
                if not self.found[item].count and queries.texts[item].size >= rounds[i].shortest:
                    self.unsettled[count] = item
                    count += 1
                    characters += queries.texts[item].size
            if count:
                self.run_round(count, characters, label)

    cdef run_round(self, Py_ssize_t count, Py_ssize_t query_characters, label):
        cdef SearchParams* params = &self.params
        cdef Py_ssize_t rows = self.searcher.column.count
        cdef double characters = <double>rows * self.searcher.mean_length
        if self.tables is not None:
            characters = self.tables.choices.strings.characters
            is_large = params.route == CHEAPEST and count > LARGEST_CHUNK
            if params.metric.pass_join and (is_large or params.route == PASS_JOIN):
                self.plan_segments(count)
        cdef double share = BLOCK_CELLS / ((characters + QUERY_SETUP_CHARACTERS) * (query_characters + 1))
        # Without tables, each block would read a long column again, which only scoring every pair repays.
        cdef bint reads_once = self.tables is None and rows > LARGEST_CHUNK and params.metric.length_bound
        if share >= 1 or count == 1 or reads_once:
            self.search_block(0, count)
        else:
            block = <Py_ssize_t>(count * max(share, 1.0 / MOST_QUERY_BLOCKS)) + 1
            self.searcher.parallel_for(self.search_block, count, block, label=label)
        self.free_segments()

    cdef plan_segments(self, Py_ssize_t count):
        """Build a segment table for each length bucket on which these queries will repay it."""
        cdef const BucketIndex* index = &self.tables.index
        cdef double[::1] of_length = np.zeros(cost_model.QUERY_LENGTHS)
        cdef Py_ssize_t i, length, planned = 0
        for i in range(count):
            length = self.queries.strings.texts[self.query_item(i)].size
            if length < cost_model.QUERY_LENGTHS:
                of_length[length] += 0.5 if self.mode == expand.LATER_ONLY else 1
        self.segments = <SegmentTable*>zeroed(index.count, sizeof(SegmentTable))
        self.segment_tables = index.count
        for i in range(index.count):
            bucket = index.buckets + i
            self.segments[i].count = cost_model.best_segment_count(&self.params, bucket, &of_length[0])
            planned += self.segments[i].count
        if planned:
            self.searcher.parallel_for(self.fill_segments, index.count, 1)

    def fill_segments(self, Py_ssize_t start, Py_ssize_t stop):
        cdef const DistinctStrings* choices = &self.tables.choices.strings
        cdef Py_ssize_t i
        buckets = self.tables.index.buckets
        with nogil:
            for i in range(start, stop):
                if self.segments[i].count:
                    build_segments(self.segments + i, choices, buckets + i, &self.params.metric)

    cpdef search_block(self, Py_ssize_t start, Py_ssize_t stop):
        cdef Py_ssize_t chunk = max(CHUNK_HITS // max(self.params.k, 1), SMALLEST_CHUNK)
        cdef _BlockWorker block = _BlockWorker(self, min(stop - start, chunk, LARGEST_CHUNK))
        check = block.check_size
        block.state.workspace.work.check = <PyObject*>check
        with nogil:
            block.run(start, stop)
        block.check_size()
        self.hit_buffers.append(block.kept)
        self.routes_taken |= block.state.routes_taken

    cdef matches(self):
        cdef Py_ssize_t total = expand.count_matches(&self.queries.strings, self.found, self.mode)
        self.searcher.check_size(total)
        arrays = np.empty(total, np.int64), np.empty(total, np.int64), np.empty(total)
        cdef int64_t[::1] left = arrays[0], right = arrays[1]
        cdef double[::1] score = arrays[2]
        with nogil:
            expand.write_matches(&self.queries.strings, self.found, self.mode, left, right, score)
        if not self.params.by_edits:
            return arrays
        ranks = arrays[2].copy()
        cdef Py_ssize_t i
        for i in range(total):
            score[i] = self.searcher.score_of_rank(self.queries.column.text(left[i]), Hit(score[i], right[i]))
        return (*arrays, ranks)


cdef class _HitBuffer:
    """The hits of one block of queries."""

    cdef Hit* hits
    cdef Py_ssize_t count, capacity

    def __dealloc__(self):
        free(self.hits)


cdef class _BlockWorker:
    """Searches for one block of queries on one thread, a chunk at a time."""

    cdef _StringSearch job
    cdef SearchState state
    cdef Py_ssize_t chunk
    cdef StringQuery* queries  # shape (chunk,)
    cdef StringQuery** waiting  # shape (chunk,)
    cdef _HitBuffer kept
    cdef Py_ssize_t counted  # how many of those are in the job's `held`

    def __cinit__(self, _StringSearch job not None, Py_ssize_t chunk):
        self.job, self.kept = job, _HitBuffer()
        resize(&self.waiting, chunk * sizeof(StringQuery*))
        self.queries = <StringQuery*>zeroed(chunk, sizeof(StringQuery))
        self.chunk = chunk
        self.state.workspace = new_workspace()
        self.state.params, self.state.segments = &job.params, job.segments
        if job.tables is not None:
            job.tables.lend_to(&self.state)

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.chunk):
            free(self.queries[i].topk.hits)
        free(self.queries)
        free(self.waiting)
        free_buffers(self.state.buffers, SEARCH_BUFFERS)
        free_workspace(self.state.workspace)

    cpdef check_size(self):
        """Stop if the search has outgrown memory. Also called at each check for Ctrl-C, within a chunk."""
        cdef Py_ssize_t i, pending = 0
        for i in range(self.chunk):
            pending += self.queries[i].topk.count
        self.job.held += self.kept.count - self.counted
        self.counted = self.kept.count
        if self.job.held + pending > UNCHECKED_HITS:
            self.job.searcher.check_size(self.job.held + pending)

    cdef int run(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef const DistinctStrings* distinct = &self.job.queries.strings
        cdef expand.QueryHits* found = self.job.found
        cdef StringQuery* query
        cdef Py_ssize_t i, item, count, done = start, offset = 0
        while done < stop:
            count = min(self.chunk, stop - done)
            for i in range(count):
                query, item = self.queries + i, self.job.query_item(done + i)
                self.waiting[i] = query
                query.text, query.position = distinct.texts[item], first_position(distinct, item)
                query.after = query.position if self.job.mode == expand.LATER_ONLY else -1
            search_chunk(&self.state, self.job.queries.column, self.job.searcher.column, self.waiting, count)
            for i in range(count):
                found[self.job.query_item(done + i)].count = self.keep_hits(self.queries + i)
            done += count
        resize(&self.kept.hits, self.kept.count * sizeof(Hit))
        for i in range(start, stop):
            item = self.job.query_item(i)
            found[item].hits = self.kept.hits + offset
            offset += found[item].count
        return 0

    cdef Py_ssize_t keep_hits(self, StringQuery* query) except -1 nogil:
        """Move a query's hits, sorted, to those of the block. Return how many: 0 if it is unsettled."""
        cdef const SearchParams* params = self.state.params
        if query.topk.count < params.k - params.show_ties and not params.round.is_last:
            query.topk.count = 0
        cdef Py_ssize_t size = query.topk.count
        if size:
            reserve(&self.kept.hits, &self.kept.capacity, self.kept.count + size, sizeof(Hit))
            write_in_order(&query.topk, 1.0, self.kept.hits + self.kept.count)
            if params.show_ties and size == query.topk.k:
                last_two = self.kept.hits + self.kept.count + size - 2
                size -= last_two[1].score < last_two[0].score
            self.kept.count += size
            query.topk.count = 0
            if self.kept.count - self.counted > HITS_BETWEEN_CHECKS:
                with gil:
                    self.check_size()
        return size
