"""Large CSV files that hold nothing doubtful, through pyarrow, which splits them ten times as fast.

pyarrow forgives what `csv.py` refuses or mends. So it gets only files in which every line is one full row.
"""

from importlib.util import find_spec

import numpy as np

from textsim._backend import kernels
from textsim._columns import Column, as_column
from textsim._table import check_size

SMALLEST_BYTES = 2**21  # a smaller file is read before pyarrow is imported
_QUOTE, _LF, _CR = b'"\n\r'
_BYTES_AT_ONCE = 2**18  # few enough to stay in the cache


def read_clean_rows(
    utf8: bytes, source: str, separator: str, skip_lines: int, width: int
) -> list[Column] | None:
    """The columns below the first lines. None if the file is small or not clean, or pyarrow is absent."""
    if len(utf8) < SMALLEST_BYTES or not separator.isascii() or not find_spec("pyarrow"):
        return None
    start = 0
    for _ in range(skip_lines):
        start = utf8.find(b"\n", start) + 1
    if (skip_lines and not start) or (lines := _count_clean_lines(utf8, start, ord(separator))) is None:
        return None
    import pyarrow as arrow
    from pyarrow import csv

    names = list(map(str, range(width)))
    check_size(source, min(lines, len(utf8) // width), width)
    try:
        table = csv.read_csv(
            arrow.BufferReader(arrow.py_buffer(utf8)[start:]),
            # Its threads would outlive the call, and ignore the caller's cap on workers.
            csv.ReadOptions(column_names=names, use_threads=False),
            csv.ParseOptions(delimiter=separator),
            csv.ConvertOptions(column_types=dict.fromkeys(names, arrow.string()), check_utf8=False),
        )
    except arrow.ArrowInvalid:  # such as a row of another length
        return None
    return _without_blank_rows(list(map(as_column, table.columns)))


def _count_clean_lines(utf8: bytes, start: int, separator: int) -> int | None:
    """None unless all lines end in LF or CR LF, and below `start` quotes enclose whole cells of one line."""
    if b"\r" in utf8 and utf8.count(b"\r") != utf8.count(b"\r\n"):
        return None
    if utf8.startswith(b"\xef\xbb\xbf", start):  # pyarrow would drop it
        return None
    is_edge = np.zeros(256, np.bool_)
    is_edge[[separator, _QUOTE, _LF, _CR]] = True
    count = 0
    while start < len(utf8):
        stop = utf8.find(b"\n", start + _BYTES_AT_ONCE) + 1 or len(utf8)
        block = np.frombuffer(utf8, np.uint8, stop - start, start)
        is_end = block == _LF
        count += np.count_nonzero(is_end)
        if utf8.find(b'"', start, stop) >= 0:
            quotes = np.flatnonzero(block == _QUOTE)
            if len(quotes) % 2 or (np.searchsorted(quotes, np.flatnonzero(is_end)) & 1).any():
                return None
            # At either end of the block, clipping finds the quote itself.
            neighbours = block.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
            if not is_edge[neighbours].all():
                return None
        start = stop
    return int(count)


def _without_blank_rows(columns: list[Column]) -> list[Column]:
    initials = columns[0].initials()
    blank = np.flatnonzero((initials <= ord(" ")) | (initials > 127))
    for column in columns:
        blank = blank[kernels.table_cells.tidy(column.take(blank)).missing()]
    if not len(blank):
        return columns
    kept = np.delete(np.arange(len(initials)), blank)
    return [column.take(kept) for column in columns]
