"""Tables of any size, read a batch at a time, whose rows can then be copied unchanged."""

from contextlib import ExitStack

from textsim._util.optional import require
from textsim.errors import InputError
from textsim.readers import registry
from textsim.readers.documents.html import starts_as_html
from textsim.readers.encoding import check_encoding
from textsim.readers.streamed.base import StreamedTable, StreamOptions
from textsim.readers.streamed.csv import CsvTable
from textsim.readers.streamed.file import OTHER_PACKINGS, TableFile, unpacked_suffix
from textsim.readers.streamed.json_lines import JsonLinesTable
from textsim.readers.streamed.lines import TextFile
from textsim.readers.tables.json import is_json

_WHAT_IS_READ = "only JSON Lines, Parquet and CSV can be streamed, gzipped or not"


def open_table(name: str, options: StreamOptions, temporary: ExitStack) -> StreamedTable | None:
    """Recognise a file, or "-", and find its columns. None if it is empty.

    `temporary` holds the copy of a file that cannot be read twice.
    """
    check_encoding(options.encoding)
    file = TableFile(name, options.scratch, temporary)
    format = registry.format_of_head(file.head())
    if format.name == "Parquet":
        require("pyarrow", "reading Parquet files")
        from textsim.readers.streamed.parquet import ParquetTable

        return ParquetTable(file, options)
    if format is not registry.TEXT or registry.suffix_of(name) in OTHER_PACKINGS:
        kind = registry.suffix_of(name) or format.name
        raise InputError(file.source, f"{kind} files are not read here; {_WHAT_IS_READ}")
    text = TextFile(file, options.encoding)
    if not text.head.strip():
        return None
    if starts_as_html(text.head):
        raise InputError(file.source, f"is a web page; {_WHAT_IS_READ}")
    if not is_json(text.head) and unpacked_suffix(name) not in JsonLinesTable.suffixes:
        return CsvTable(text, options)
    if text.head.lstrip().startswith("["):
        raise InputError(file.source, f"is a JSON array, not an object a line; {_WHAT_IS_READ}")
    return JsonLinesTable(text, options)
