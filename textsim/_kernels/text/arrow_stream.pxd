"""Takes over the string arrays that an Arrow exporter hands out, and reads them as one run of rows.

Protocol: https://arrow.apache.org/docs/format/CDataInterface/PyCapsuleInterface.html
"""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdlib cimport free
from libc.string cimport memset, strchr, strcmp

from ..common.memory cimport reserve
from .arrow_array cimport (
    ArrowArray, ArrowArrayStream, ArrowLayout, ArrowSchema, has_nulls, is_valid, read_texts,
)
from .string_view cimport Text


cdef struct ArrowChunk:
    ArrowArray array
    Py_ssize_t start  # the position of its first row

cdef struct ArrowChunks:
    ArrowChunk* items
    Py_ssize_t count, capacity
    ArrowLayout layout


cdef inline int refuse_arrow(str message) except -1:
    from textsim.errors import UsageError  # a .pxd has no module-level imports
    raise UsageError(message)


cdef inline void release_chunks(ArrowChunks* chunks) noexcept:
    cdef Py_ssize_t i
    for i in range(chunks.count):
        if chunks.items[i].array.release != NULL:
            chunks.items[i].array.release(&chunks.items[i].array)
    free(chunks.items)


cdef inline ArrowArray* add_chunk(ArrowChunks* chunks) except NULL:
    """Return an empty array, which is ours to release once it is filled."""
    reserve(&chunks.items, &chunks.capacity, chunks.count + 1, sizeof(ArrowChunk))
    memset(&chunks.items[chunks.count], 0, sizeof(ArrowChunk))
    chunks.count += 1
    return &chunks.items[chunks.count - 1].array


cdef inline Py_ssize_t check_and_count_rows(ArrowChunks* chunks) except -1:
    """Check the chunks, give each its start, and return the number of rows."""
    cdef Py_ssize_t i, rows = 0
    for i in range(chunks.count):
        if not is_valid(&chunks.items[i].array, chunks.layout):
            refuse_arrow("the Arrow array is malformed: it points outside its own data")
        chunks.items[i].start = rows
        rows += chunks.items[i].array.length
    return rows


cdef inline bint may_have_nulls(const ArrowChunks* chunks) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(chunks.count):
        if chunks.items[i].array.length and (chunks.layout.keys or has_nulls(&chunks.items[i].array)):
            return True
    return False


cdef inline const ArrowChunk* chunk_of(const ArrowChunks* chunks, Py_ssize_t row) noexcept nogil:
    """Return the last chunk that starts at or before `row`, which skips empty ones."""
    cdef Py_ssize_t low = 0, high = chunks.count, middle
    while high - low > 1:
        middle = (low + high) >> 1
        if chunks.items[middle].start <= row:
            low = middle
        else:
            high = middle
    return &chunks.items[low]


cdef inline void read_rows(
    const ArrowChunks* chunks, Py_ssize_t row, Py_ssize_t count, Text* out
) noexcept nogil:
    cdef const ArrowChunk* chunk
    cdef Py_ssize_t taken
    while count:
        chunk = chunk_of(chunks, row)
        taken = min(count, chunk.start + chunk.array.length - row)
        read_texts(&chunk.array, chunks.layout, row - chunk.start, taken, out)
        row, count, out = row + taken, count - taken, out + taken


cdef inline ArrowLayout layout_of(const ArrowSchema* schema) noexcept:
    """Return how the schema stores strings; `strings` is 0 if it holds something else."""
    cdef ArrowLayout layout = ArrowLayout(strings=0, keys=0)
    if schema.dictionary != NULL:
        if not schema.format[0] or schema.format[1] or not strchr(b"cCsSiIlL", schema.format[0]):
            return layout
        layout.keys = schema.format[0]
        schema = schema.dictionary
    if not (strcmp(schema.format, b"u") and strcmp(schema.format, b"U")):
        layout.strings = schema.format[0]
    elif not strcmp(schema.format, b"vu"):
        layout.strings = b"v"
    return layout


cdef inline int check_stream(ArrowArrayStream* stream, int status) except -1:
    cdef const char* cause
    if status:
        cause = stream.get_last_error(stream)
        reason = f"error {status}" if cause == NULL else cause.decode("utf-8", "replace")
        refuse_arrow(f"the Arrow stream could not be read: {reason}")
    return 0


cdef inline bint take_stream(ArrowChunks* chunks, capsule) except -1:
    """Return False, and take nothing, if the stream holds something other than strings."""
    cdef ArrowArrayStream* stream = <ArrowArrayStream*>PyCapsule_GetPointer(capsule, b"arrow_array_stream")
    cdef ArrowSchema schema
    cdef ArrowArray* array
    if stream.release == NULL:
        refuse_arrow("the Arrow stream has been read already")
    check_stream(stream, stream.get_schema(stream, &schema))
    chunks.layout = layout_of(&schema)
    schema.release(&schema)
    while chunks.layout.strings:
        array = add_chunk(chunks)
        check_stream(stream, stream.get_next(stream, array))
        if array.release == NULL:
            chunks.count -= 1
            return True
    return False


cdef inline bint take_array(ArrowChunks* chunks, schema_capsule, capsule) except -1:
    """Like `take_stream`, for a single array."""
    cdef ArrowSchema* schema = <ArrowSchema*>PyCapsule_GetPointer(schema_capsule, b"arrow_schema")
    cdef ArrowArray* array = <ArrowArray*>PyCapsule_GetPointer(capsule, b"arrow_array")
    if schema.release == NULL or array.release == NULL:
        refuse_arrow("the Arrow array has been read already")
    chunks.layout = layout_of(schema)
    if not chunks.layout.strings:
        return False
    add_chunk(chunks)[0] = array[0]
    array.release = NULL  # the interface's way to say that the array has been moved
    return True
