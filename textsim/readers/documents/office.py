"""Word and PowerPoint files, through office-oxide."""

from collections.abc import Iterator
from typing import Any

import office_oxide

from textsim.errors import InputError
from textsim.readers.document import Document, DocumentOptions, TextBlock, join_blocks
from textsim.readers.streams import LockedError

# The keys under which office-oxide's tree holds blocks, in reading order.
_CHILDREN = (
    *("first_page_header", "header", "even_page_header"),
    *("elements", "rows", "cells", "items", "content", "nested", "speaker_notes"),
    *("first_page_footer", "footer", "even_page_footer"),
)
_TRUNCATION_NOTICE = "not shown — document truncated]"  # what it puts in the place of the rest
_TITLE_HALF_POINTS = 40  # its tree does not name Word's Title style, so large type has to tell


def parse_powerpoint(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read each slide's text, tables and speaker's notes."""
    return join_blocks(office_blocks(data, source, "PowerPoint", "ppt"))


def office_blocks(data: bytes, source: str, program: str, suffix: str) -> list[TextBlock]:
    """The paragraphs of a file. `suffix` is that of the program's format before 2007."""
    kind: Any = f"{suffix}x" if data.startswith(b"PK") else suffix
    try:
        with office_oxide.Document.from_bytes(data, kind) as file:
            tree = file.to_ir()
    except office_oxide.OfficeOxideError as error:
        if "encrypt" in str(error).lower():
            raise LockedError(source) from error
        raise InputError(source, f"damaged or unsupported {program} file ({error})") from error
    blocks = list(_blocks(tree["sections"], has_titles=suffix == "doc"))
    if any(_TRUNCATION_NOTICE in text for text, _ in blocks):
        raise InputError(source, "its content is nested too deeply")
    if tree["metadata"].get("text_truncated"):
        raise InputError(source, f"damaged {program} file (a part of its text is missing or unreadable)")
    return blocks


def _blocks(node: Any, has_titles: bool) -> Iterator[TextBlock]:
    if isinstance(node, list):
        for child in node:
            yield from _blocks(child, has_titles)
    elif node.get("type") in ("paragraph", "heading"):
        runs = node["content"]
        text = "".join(["\n" if run["type"] == "line_break" else run.get("text", "") for run in runs])
        text = text.replace("\0", "")  # which pads some fields in a .doc
        sizes = (run.get("font_size_half_pt") or 0 for run in runs if "text" in run)
        yield text, node["type"] == "heading" or (has_titles and min(sizes, default=0) >= _TITLE_HALF_POINTS)
    elif not _is_comment(node):
        for key in _CHILDREN:
            if node.get(key):
                yield from _blocks(node[key], has_titles)


def _is_comment(node: dict[str, Any]) -> bool:
    """office-oxide presents a comment as an endnote."""
    return node.get("type") == "endnote" and (node.get("marker") or "").lower().startswith("comment")
