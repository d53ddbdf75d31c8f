"""Read one document or table from a path or a URL."""

import os
from collections.abc import Callable, Sequence
from functools import partial

from textsim._table import distinct_names
from textsim._util import processes
from textsim._util.resource_limits import read_within_allowance, refuse_exceeded, table_memory
from textsim._util.validation import check_count
from textsim.errors import AnyPath, InputError, without_login
from textsim.readers import registry, streams
from textsim.readers.document import Claim, Document, DocumentOptions
from textsim.readers.documents.html import check_format, starts_as_html
from textsim.readers.encoding import check_encoding, decode_head
from textsim.readers.tables import TableOptions, parse_table


def read_text(
    path_or_url: AnyPath,
    format: str | None = None,
    encoding: str | None = None,
    workers: int | None = None,
    *,
    whole_page: bool = False,
    ocr: bool | str = False,
    isolate: bool = True,
) -> str:
    """Read a file or a URL, and return the text that textsim compares.

    The content decides the format: plain text, HTML, PDF, Word, PowerPoint, Excel, OpenDocument, RTF, EPUB,
    e-mail or a notebook. A file is HTML if it starts with a doctype or `<html`, is named `.html`, or has no
    extension and both opens and closes an HTML element. Source code and logs therefore keep their tags.

    A download is tried twice more after an answer of 429, 502, 503 or 504.

    Formats other than plain text, HTML and notebooks are parsed in a worker process, with limits on its
    time and memory. Several threads may read at once. The worker is reused, and ends with your program. On
    Linux it is a fork, which also ends after a few idle seconds. On other systems, or beside other threads
    as in Jupyter, it is a new interpreter, so the first call also waits for that to import textsim.

    Args:
        path_or_url: A path, or an `http` or `https` URL. A path may lead into a zip archive or a mailbox,
            as in `essays.zip/ann.docx`, `inbox.mbox/3` or `export.zip/inbox.mbox/3`.
        format: `"text"` or `"html"`, to overrule which of the two a file is taken for. `"text"` also
            gives the source of an e-mail or a notebook.
        encoding: The encoding of the text, to overrule the detected one.
        workers: How many processes share a PDF of 200 pages or more. The default is one for each core.
        whole_page: Whether to keep a web page's menus, site header, footer and cookie banner.
        ocr: `True` reads a PDF's scanned pages with the Tesseract program, in English. A string names
            Tesseract's languages, such as `"deu+eng"`.
        isolate: `False` parses the file in this process, without limits on time and memory. Use it only
            on files that you trust.

    Returns:
        The text, with a blank line between paragraphs. It is the text that `Corpus.add_file` and
        `Corpus.add_url` index.

    Raises:
        InputError: The input cannot be read. A whole zip archive or mailbox raises it too; give those to
            `read_documents`.
        ImportError: The format needs an extra that is not installed. The message names the extra.
        ValueError: `format` or `encoding` is unknown.

    Example:
        >>> textsim.read_text("examples/documents/harbour-news.html").splitlines()[0]
        'Harbour wall to be repaired in April'
    """
    options = DocumentOptions(format, encoding, workers, isolate, whole_page=whole_page, ocr=ocr)
    return read_document(path_or_url, options).text


class TableColumns(dict[str, list[str | None]]):
    """The result of `read_table`: a dict from each column's name to the list of its cells.

    `link`, `dedupe` and `fuzzy_join` accept it as it is. So do `pandas.DataFrame`, `polars.DataFrame` and
    `pyarrow.table`.

    Attributes:
        notes: What the reader guessed or skipped, such as an encoding or a title row. A command prints these
            on standard error.

    Example:
        >>> table = textsim.read_table("examples/customers.csv")
        >>> list(table)
        ['id', 'name', 'city']
        >>> table.notes
        []
    """

    notes: list[str]


def read_table(
    path_or_url: AnyPath,
    columns: str | Sequence[str] = (),
    *,
    header: bool = True,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
) -> TableColumns:
    """Read a CSV, TSV, JSON, JSON Lines, Excel, ODS or Parquet table as columns of text.

    The format, separator and encoding are detected from the content, which may be gzipped. The commands read
    tables by the same rules. Workbooks need the `[office]` extra, and Parquet needs pyarrow.

    Args:
        path_or_url: A file, or an http or https URL.
        columns: A name or names that the table must have, in any case and spacing. They locate the header and
            the sheet, and the result spells them your way. The other columns are read too.
        header: False if the first row is data. The columns are then named `"1"`, `"2"` and so on.
        sheet: A workbook's sheet, by name or by number from 1. The default is the first visible sheet that
            has the `columns`.
        encoding: The encoding of a text file. The default is UTF-8, or a guess if the file is not UTF-8.
        separator: The character between cells. By default a first line such as `sep=;` gives it, or it is
            detected among comma, semicolon, tab and `|`.

    Returns:
        A `TableColumns`, which is a dict of lists of strings. Cells are trimmed and in Unicode's NFC form.
        `007` and `NA` stay as they are. A blank cell, a null and NaN become None. A repeated column name ends
        in `_2`.

    Raises:
        InputError: The file cannot be read in full. For a bad row, the message names the line.
        ValueError: A column or sheet is missing, or the header or separator is in doubt.
        TypeError: `columns` is not a name or a list of names.

    Example:
        >>> customers = textsim.read_table("examples/customers.csv")
        >>> customers["id"][:2], customers["name"][:2]
        (['001', '002'], ['Harbour Light Bakery', 'Northfield Tool Hire'])

    **The header** is the first row that has all the `columns`, and the separator is the one that makes it so.
    Rows above the header are skipped, with a note. A row of data can happen to contain a column's name. If
    that row looks like the rows above it and is no fuller, the column counts as missing, and the error names
    the row.

    Without `columns`, the header is the first row that is not blank. A note says so if that row could also be
    data. It is an error if several separators fit, or if the row looks like a title: a blank row follows it,
    or only its first cell is filled. A table of one column is never split, so `Smith, John` stays one cell.

    **Rows.** Blank rows are skipped, and so are empty unnamed columns at the edges. A short row is filled up
    with blank cells. No other row is dropped.
    """
    wanted = [columns] if isinstance(columns, str) else list(columns)
    if not all(isinstance(name, str) for name in wanted):
        raise TypeError(f"columns must be a name or a list of names, not {columns!r}")
    data, source = streams.read_bytes(path_or_url), os.fsdecode(path_or_url)
    sheet = None if sheet is None else str(sheet)
    table = parse_table(data, source, TableOptions(wanted, header, sheet, encoding, separator))
    asked = {table.position(name): name for name in wanted}
    names = distinct_names([asked.get(at, name) for at, name in enumerate(table.names)])
    result = TableColumns({name: table.compared(at).to_list() for at, name in enumerate(names)})
    result.notes = list(map(str, table.notes))
    return result


def read_document(path_or_url: AnyPath, options: DocumentOptions) -> Document:
    """Read a file or a URL."""
    if streams.is_url(path_or_url):
        return read_url(str(path_or_url), options)
    return read_file(path_or_url, options)


def read_file(path: AnyPath, options: DocumentOptions) -> Document:
    """Read a file."""
    check_options(options)
    source = os.fsdecode(path)
    data = streams.read_path(source, partial(_refuse_by_head, source, options))
    if not data and registry.is_named_as_document(source) and registry.is_named_as_binary(source):
        raise InputError(source, "the file is empty")
    return parse_document(data, source, options._replace(claim=Claim.of_name(source)))


def read_url(url: str, options: DocumentOptions) -> Document:
    """Read a document over http or https."""
    from textsim.readers.web import download

    check_options(options)
    data, claim = download(url)
    return parse_document(data, without_login(url), options._replace(claim=claim))


def parse_document(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read a document of any format."""
    if options.isolate and not processes.is_worker and registry.format_of_head(data) is registry.ZIP:
        # Its index is a large part of a small file's cost, so only the worker reads it.
        read = partial(parse_document, source=source, options=options._replace(isolate=False))
        return processes.call_in_worker(read, data, partial(refuse_exceeded, source))
    format = registry.identify_document(data, source)
    if options.format and format in (registry.MIME, registry.MAILBOX, registry.NOTEBOOK):  # text, too
        format = registry.TEXT
    if not format.document:
        raise _not_a_document(format, source)
    parse: Callable[[bytes, str], Document] = partial(format.load(format.document), options=options)
    if format.is_text:  # its cost is bounded by its size
        return parse(data, source)
    more_memory = table_memory(len(data)) if format.table else 0
    return read_within_allowance(parse, data, source, options.isolate, more_memory)


def check_options(options: DocumentOptions) -> None:
    check_format(options.format)
    check_encoding(options.encoding)
    if options.workers is not None:
        check_count("workers", options.workers)


def _refuse_by_head(source: str, options: DocumentOptions, head: bytes, size: int) -> None:
    """Refuse a file that its first bytes rule out, so that a film is not read to its end."""
    format = registry.format_of_head(head)
    if not format.document and format not in (registry.ZIP, registry.OLE):
        raise _not_a_document(format, source)
    if format is registry.TEXT and options.encoding is None:
        text = decode_head(head, source)
        if options.format != "text" and starts_as_html(text):
            streams.check_markup_size(size, source, "is HTML")


def _not_a_document(format: registry.Format, source: str) -> InputError:
    if format is registry.LOCKED_OFFICE:
        return streams.LockedError(source)
    if format is registry.REPORT:
        return streams.OwnReportError(source, "is a textsim report, not a document")
    if format is registry.ZIP:
        return streams.SeveralDocumentsError.of(source, "a zip archive", "NAME")
    if format is registry.OLE:
        return streams.UnsupportedFormatError(source, "is a damaged or unknown kind of Office file")
    return streams.UnsupportedFormatError(source, f"{format.name} files are not read as documents")
