"""Word and PowerPoint files, through office-oxide."""

from itertools import pairwise
from typing import Any

import office_oxide

from textsim.errors import InputError
from textsim.readers.document import Document, DocumentOptions, TextBlock, join_blocks
from textsim.readers.documents.runs import join_runs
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
    if kind == "doc":
        for section in tree["sections"]:
            _join_drop_caps(section.get("elements", []))
    blocks: list[TextBlock] = []
    _add_blocks(tree["sections"], blocks, has_titles=suffix == "doc")
    if any(_TRUNCATION_NOTICE in text for text, _ in blocks):
        raise InputError(source, "its content is nested too deeply")
    if tree["metadata"].get("text_truncated"):
        raise InputError(source, f"damaged {program} file (a part of its text is missing or unreadable)")
    return blocks


def _add_blocks(nodes: Any, blocks: list[TextBlock], has_titles: bool) -> None:
    for node in nodes if isinstance(nodes, list) else [nodes]:
        kind = node.get("type")
        if kind in ("paragraph", "heading"):
            if runs := node["content"]:
                blocks.append((_text(runs), kind == "heading" or (has_titles and _is_large(runs))))
        elif not _is_comment(node):
            for key in _CHILDREN:
                if node.get(key):
                    _add_blocks(node[key], blocks, has_titles)


def _text(runs: list[dict[str, Any]]) -> str:
    text = join_runs(
        [
            (
                "\n" if run["type"] == "line_break" else run.get("text", ""),
                run.get("vertical_align") == "superscript",
            )
            for run in runs
        ]
    )
    return text.replace("\0", "")  # which pads some fields in a .doc


def _is_large(runs: list[dict[str, Any]]) -> bool:
    for run in runs:
        if "text" in run and (run.get("font_size_half_pt") or 0) < _TITLE_HALF_POINTS:
            return False
    return True


def _join_drop_caps(elements: list[dict[str, Any]]) -> None:
    """The tree of a .doc does not mark one: it is a lone capital before a paragraph in lower case."""
    for first, second in pairwise(elements):
        if (
            first["type"] in ("paragraph", "heading")
            and second["type"] == "paragraph"
            and len(first["content"]) == 1
        ):
            letter = first["content"][0].get("text", "")
            if len(letter) == 1 and letter.isupper():
                start = _text(second["content"])[:1]
                if start.islower() and start != letter.lower():  # unlike a letter that heads an index
                    second["content"].insert(0, first["content"].pop())


def _is_comment(node: dict[str, Any]) -> bool:
    """office-oxide presents a comment as an endnote."""
    return node.get("type") == "endnote" and (node.get("marker") or "").lower().startswith("comment")
