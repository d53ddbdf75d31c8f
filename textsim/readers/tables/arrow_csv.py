"""Large CSV files that hold nothing doubtful, through pyarrow, which splits them several times as fast.

pyarrow forgives what `csv.py` refuses or mends. So it gets only UTF-8 in which every line is one full row.
"""

import codecs
from importlib.util import find_spec
from typing import Any

import numpy as np

from textsim._backend import kernels
from textsim._columns import Column, as_column
from textsim._table import check_size
from textsim._util.threads import map_blocks

SMALLEST_BYTES = 2**22  # a smaller file gains little, after the import of pyarrow
BLOCK_BYTES = 2**20
_QUOTE, _LF, _CR = b'"\n\r'


class NotClean(Exception):
    """The file needs the careful reader."""


def is_worth_trying(data: bytes) -> bool:
    return len(data) > SMALLEST_BYTES and find_spec("pyarrow") is not None


def read_clean_rows(
    data: bytes, source: str, separator: str, skip_lines: int, width: int, workers: int | None
) -> list[Column]:
    """The columns of the rows that are not blank, below the first lines."""
    import pyarrow as arrow
    from pyarrow import csv

    first = len(codecs.BOM_UTF8) * data.startswith(codecs.BOM_UTF8)
    for _ in range(skip_lines):
        first = data.find(b"\n", first) + 1 or len(data)
    if not separator.isascii() or first == len(data) or _has_lone_cr(data, 0, first):
        raise NotClean
    names = list(map(str, range(width)))
    options = (
        # Its own threads would outlive the call, and ignore the caller's cap.
        csv.ReadOptions(column_names=names, use_threads=False, block_size=2 * BLOCK_BYTES),
        csv.ParseOptions(delimiter=separator),
        csv.ConvertOptions(column_types=dict.fromkeys(names, arrow.string())),
    )
    heights: list[int] = []

    def read_block(*edges: int) -> Any:
        start, stop = (data.find(b"\n", first + at) + 1 or len(data) if at else first for at in edges)
        if start == stop:
            return None
        if not _is_clean(data, start, stop, ord(separator)):
            raise NotClean
        try:
            table = _without_blank_rows(csv.read_csv(arrow.py_buffer(data)[start:stop], *options))
        except arrow.ArrowInvalid:  # such as a row of another length
            raise NotClean from None
        heights.append(len(table))
        check_size(source, sum(heights), width)
        return table

    blocks = map_blocks(read_block, len(data) - first, BLOCK_BYTES, workers)
    return list(map(as_column, arrow.concat_tables(each for each in blocks if each is not None).columns))


def _has_lone_cr(data: bytes, start: int, stop: int) -> bool:
    if data.find(b"\r", start, stop) < 0:
        return False
    block = np.frombuffer(data, np.uint8, stop - start, start)
    return bool((block.take(np.flatnonzero(block == _CR) + 1, mode="clip") != _LF).any())


def _is_clean(data: bytes, start: int, stop: int, separator: int) -> bool:
    """Whether these lines end in LF or CR LF, and their quotes enclose whole cells within a line."""
    # pyarrow would drop a byte-order mark, and ISO-2022-JP is told from ASCII by its escapes.
    if data.startswith(codecs.BOM_UTF8, start) or data.find(b"\x1b", start, stop) >= 0:
        return False
    if _has_lone_cr(data, start, stop):
        return False
    if data.find(b'"', start, stop) < 0:
        return True
    block = np.frombuffer(data, np.uint8, stop - start, start)
    quotes = np.flatnonzero(block == _QUOTE)
    if len(quotes) % 2 or np.logical_or.reduceat(block == _LF, quotes)[::2].any():
        return False
    # A doubled quote closes and opens. At either end of the block, clipping finds the quote itself.
    neighbours = block.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    return bool(np.isin(neighbours, [separator, _QUOTE, _LF, _CR]).all())


def _without_blank_rows(table: Any) -> Any:
    initials = as_column(table[0]).initials()
    blank = np.flatnonzero((initials <= ord(" ")) | (initials > 127))
    for column in table.columns:
        if len(blank):
            blank = blank[kernels.table_cells.tidy(as_column(column).take(blank)).missing()]
    return table.take(np.delete(np.arange(len(table)), blank)) if len(blank) else table
