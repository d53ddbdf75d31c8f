"""Tables as people save them, recognised by content. Every cell stays text."""

from collections.abc import Sequence
from typing import NamedTuple

from textsim._table import ColumnsNotFound, Table, fold
from textsim.errors import InputError, UsageError
from textsim.readers import registry, streams
from textsim.readers.encoding import check_encoding


class TableOptions(NamedTuple):
    """What the caller asks for; see `read_table`. A reader uses those that apply to its format."""

    columns: Sequence[str] = ()
    header: bool = True
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    skip_titles: bool = False  # with no `columns` to find the header by, go by the rows' shapes
    ragged: bool = False  # with no header, the longest row sets the width
    workers: int | None = None


def is_separator(text: str) -> bool:
    return len(text) == 1 and text not in '"\r\n'


def parse_table(data: bytes, source: str, options: TableOptions) -> Table:
    """The whole table in `data`, with its cells as they were typed."""
    check_encoding(options.encoding)
    if (separator := options.separator) is not None and not is_separator(separator):
        raise UsageError(f"{separator!r} is no separator; give one character, other than a quote or line end")
    format = registry.identify(data, source)
    if format is registry.GZIP:
        data = streams.gunzip(data, source)
        format = registry.identify(data, source)
    if format is registry.TEXT:
        format = registry.CSV
    if not format.table:
        raise not_a_table(format, source)
    table: Table = format.load(format.table)(data, source, options)
    if not set(map(fold, options.columns)).issubset(map(fold, table.names)):
        raise ColumnsNotFound.among(source, options.columns, table.names)
    return table


def not_a_table(format: registry.Format, source: str) -> InputError:
    if format is registry.LOCKED_OFFICE:
        return InputError(source, "is locked; save it without a password")
    known = registry.list_names(registry.TABLE_FORMATS, "and")
    return InputError(source, f"{format.name} files are not read as tables; {known} are")
