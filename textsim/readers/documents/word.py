"""Word documents (.docx and .doc), through office-oxide."""

from collections.abc import Iterator
from typing import Any

import office_oxide

from textsim.errors import InputError
from textsim.readers.document import Document, DocumentOptions, TextBlock, join_blocks
from textsim.readers.streams import LockedError

# The keys under which office-oxide's tree holds blocks, in reading order.
_CHILDREN = (
    *("first_page_header", "header", "even_page_header"),
    *("elements", "rows", "cells", "items", "content", "nested"),
    *("first_page_footer", "footer", "even_page_footer"),
)
_TRUNCATION_NOTICE = "not shown — document truncated]"  # what it puts in the place of the rest
_TITLE_HALF_POINTS = 40  # its tree does not name the Title style, so large type has to tell


def parse_word(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read the body, tables, text boxes, notes, headers and footers, without reviewers' comments."""
    try:
        with office_oxide.Document.from_bytes(data, "docx" if data.startswith(b"PK") else "doc") as file:
            sections = file.to_ir()["sections"]
    except office_oxide.OfficeOxideError as error:
        if "encrypt" in str(error).lower():
            raise LockedError(source) from error
        raise InputError(source, f"damaged or unsupported Word file ({error})") from error
    document = join_blocks(_blocks(sections))
    if _TRUNCATION_NOTICE in document.text:
        raise InputError(source, "its content is nested too deeply")
    return document


def _blocks(node: Any) -> Iterator[TextBlock]:
    if isinstance(node, list):
        for child in node:
            yield from _blocks(child)
    elif node.get("type") in ("paragraph", "heading"):
        runs = node["content"]
        text = "".join(["\n" if run["type"] == "line_break" else run.get("text", "") for run in runs])
        sizes = (run.get("font_size_half_pt") or 0 for run in runs if "text" in run)
        yield text, node["type"] == "heading" or min(sizes, default=0) >= _TITLE_HALF_POINTS
    elif not _is_comment(node):
        for key in _CHILDREN:
            if node.get(key):
                yield from _blocks(node[key])


def _is_comment(node: dict[str, Any]) -> bool:
    """office-oxide presents a comment as an endnote."""
    return node.get("type") == "endnote" and (node.get("marker") or "").lower().startswith("comment")
