"""Keeps a Parquet file to the limit on unpacked size, before it is unpacked.

The sizes that a file states are those of its encoded values. A few bytes can repeat a long string, or a
number in a list, a billion times.
"""

from typing import Any

import pyarrow as arrow
from pyarrow import compute, parquet

from textsim._table import check_size
from textsim.readers import streams

_ROWS_AT_ONCE = 1 << 16


def check_unpacked(source: str, size: int) -> None:
    if size > streams.MAX_UNPACKED_BYTES:
        raise streams.too_large(source, streams.MAX_UNPACKED_BYTES, "unpacks to a size")


def safe_batch_rows(data: bytes, about: Any, source: str) -> int:
    """Refuse a file that unpacks past the limit. Return how many of its rows may be read at once.

    `about` is its metadata. The size of strings stored as shared prefixes shows only as they are read.
    """
    limit = streams.MAX_UNPACKED_BYTES
    chunks = [
        (group, at, about.row_group(group).column(at))
        for group in range(about.num_row_groups)
        for at in range(about.num_columns)
    ]
    check_size(source, sum(chunk.num_values for *_, chunk in chunks), 1)
    check_unpacked(source, sum(chunk.total_uncompressed_size for *_, chunk in chunks))
    size, rows = 0, limit
    for group, at, chunk in chunks:
        stated = chunk.total_uncompressed_size
        if chunk.physical_type != "BYTE_ARRAY":
            size += chunk.num_values * max(about.schema.column(at).length, 1)
        elif "DELTA_BYTE_ARRAY" in chunk.encodings:
            rows = min(rows, limit // max(stated * about.num_columns, 1))
        elif any("DICTIONARY" in each for each in chunk.encodings):
            # A chunk that cannot pass its share of the limit need not be measured.
            share = limit // len(chunks)
            if stated * chunk.num_values > share:
                size += _repeated_size(data, about, group, chunk, share)
        check_unpacked(source, size)
    return max(rows, 1)


def _repeated_size(data: bytes, about: Any, group: int, chunk: Any, share: int) -> int:
    """The bytes in the strings of a dictionary-encoded chunk, or 0 if they are surely within `share`."""
    paths = [chunk.path_in_schema]
    file = parquet.ParquetFile(arrow.BufferReader(data), metadata=about, read_dictionary=paths)
    size = 0
    for batch in file.iter_batches(_ROWS_AT_ONCE, [group], paths, use_threads=False):
        for strings in _dictionary_arrays(batch.columns):
            lengths = compute.binary_length(strings.dictionary)
            if 0 < (compute.max(lengths).as_py() or 0) * chunk.num_values <= share:
                return 0
            size += compute.sum(lengths.take(strings.indices)).as_py() or 0
    return size


def _dictionary_arrays(arrays: list[Any]) -> list[Any]:
    found = []
    for array in arrays:
        if isinstance(array, arrow.DictionaryArray):
            found.append(array)
        elif isinstance(array, arrow.ExtensionArray):
            found += _dictionary_arrays([array.storage])
        elif arrow.types.is_nested(array.type):
            found += _dictionary_arrays(
                array.flatten() if arrow.types.is_struct(array.type) else [array.values]
            )
    return found
