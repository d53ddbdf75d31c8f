"""Finds the pages whose content is lost, through pikepdf."""

from __future__ import annotations

import io
import re
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from textsim._util.optional import require
from textsim.errors import InputError

if TYPE_CHECKING:
    import pikepdf
else:
    pikepdf = require("pikepdf", "reading a PDF", "pdf")

_LOST_OBJECT = re.compile("not found in file|unknown token|EOF|treating (stream|object) as|object stream")
_CONTENTS = re.compile(rb"/Contents\s*(\d{1,9}) 0 R")
_ZLIB_HEADER_BYTES = 2
_FLUSHED = b"\0\0\xff\xff"  # some writers end a whole stream so, without a last block


def refuse_lost_pages(data: bytes, source: str) -> None:
    """Raise InputError unless the content of every page is there and unpacks whole."""
    where = "the PDF"
    try:
        with pikepdf.open(io.BytesIO(data), conversion_mode="implicit") as pdf:
            if "/Collection" in pdf.Root:  # its one page only tells the reader to install Acrobat
                raise InputError(source, "is a PDF portfolio; save the files in it first")
            # qpdf shows a reference to a missing object as if there were none.
            has_lost_content = any(
                pdf.get_object(int(number), 0) is None for number in _CONTENTS.findall(data)
            )
            seen: set[tuple[int, int]] = set()
            for number, page in enumerate(pdf.pages, 1):
                where = f"page {number}"
                pdf.get_warnings()  # forgets those that are not about this page
                is_whole = all(_is_whole(stream, pdf) for stream in _streams(page.obj, seen))
                contents = page.obj.get("/Contents")
                is_gone = (
                    None in list(contents)
                    if isinstance(contents, pikepdf.Array)
                    else contents is None and has_lost_content
                )
                if is_gone or not is_whole or any(map(_LOST_OBJECT.search, pdf.get_warnings())):
                    raise InputError(source, f"{where} is damaged")
    except (pikepdf.PdfError, pikepdf.PasswordError, pikepdf.DataDecodingError, zlib.error) as error:
        raise InputError(source, f"{where} is damaged") from error


def _streams(page: Any, seen: set[tuple[int, int]]) -> Iterator[Any]:
    """What a page's text comes from: its contents, its form XObjects and its fonts."""
    contents = page.get("/Contents")
    yield from contents if isinstance(contents, pikepdf.Array) else [contents]
    pending = [page]
    while pending:
        resources = _new_entry(pending.pop(), "/Resources", seen)
        for font in _members(_new_entry(resources, "/Font", seen), seen):
            yield _new_entry(font, "/ToUnicode", seen)
            parts = _new_entry(font, "/DescendantFonts", seen)
            for part in parts if isinstance(parts, pikepdf.Array) else [font]:
                yield from _members(_new_entry(part, "/FontDescriptor", seen), seen)
        for item in _members(_new_entry(resources, "/XObject", seen), seen):
            if isinstance(item, pikepdf.Stream) and item.get("/Subtype") == "/Form":
                pending.append(item)
                yield item


def _members(holder: Any, seen: set[tuple[int, int]]) -> list[Any]:
    # Not by key: one that is not UTF-8 cannot be looked up.
    return (
        [_if_new(value, seen) for _, value in holder.items()]
        if isinstance(holder, pikepdf.Dictionary)
        else []
    )


def _new_entry(holder: Any, key: str, seen: set[tuple[int, int]]) -> Any:
    """`holder[key]`, or None if that is missing or was seen before: pages share their resources."""
    return _if_new(holder.get(key), seen) if isinstance(holder, pikepdf.Dictionary | pikepdf.Stream) else None


def _if_new(value: Any, seen: set[tuple[int, int]]) -> Any:
    if isinstance(value, pikepdf.Object) and value.is_indirect:
        if value.objgen in seen:
            return None
        seen.add(value.objgen)
    return value


def _is_whole(stream: Any, pdf: pikepdf.Pdf) -> bool:
    if not isinstance(stream, pikepdf.Stream):
        return True
    named: Any = stream.get("/Filter")
    *outer, last = list(named) if isinstance(named, pikepdf.Array) and len(named) else [named]
    if last != "/FlateDecode":
        stream.read_bytes(pikepdf.StreamDecodeLevel.specialized)
        return True
    # qpdf ignores the checksum, which is often the only sign of damage.
    packed = stream.read_raw_bytes()
    if outer:
        packed = pdf.make_stream(packed, Filter=outer).read_bytes(pikepdf.StreamDecodeLevel.specialized)
    checked, unchecked = zlib.decompressobj(), zlib.decompressobj(-zlib.MAX_WBITS)
    checked.decompress(packed)
    if checked.eof or not packed.strip() or packed.endswith(_FLUSHED):
        return True
    unchecked.decompress(packed[_ZLIB_HEADER_BYTES:])  # others leave out the checksum
    return unchecked.eof
