"""How `textsim search` shows a hit's passage."""

import re
import shutil
import sys
from collections.abc import Iterator
from itertools import chain, groupby, pairwise

from textsim._util.files import STANDARD_OUTPUT, naming_errors
from textsim.documents.excerpts import Excerpt
from textsim.documents.text_search import Hit
from textsim.writers.terminal import BOLD_RED, MAGENTA, coloured, display_width, visible, wants_colour

_MARK = "**"
_INDENT = "    "
_WIDEST = 120
# What a line does not break within: a word and its space, or one character of a script without spaces.
_UNBROKEN = re.compile(r"[^ \u0e00-\u0eff\u3000-\u9fff]{1,40} ?|. ?")


def in_plain_marks(excerpt: Excerpt) -> str:
    return "".join(f"{_MARK}{text}{_MARK}" if is_marked else text for text, is_marked in _pieces(excerpt))


def show_hits(hits: list[Hit]) -> None:
    """On a terminal: a line for each hit, and its passage under it."""
    in_colour, lines = wants_colour(sys.stdout), []
    for number, hit in enumerate(hits, 1):
        name = coloured(visible(str(hit.id)), MAGENTA) if in_colour else visible(str(hit.id))
        lines.append(f"{number:>2}. {name}{f', page {hit.page}' if hit.page else ''}  ({hit.score:.2f})")
        if hit.excerpt:
            lines += [*_wrapped(hit.excerpt, in_colour), ""]
    encoding = sys.stdout.encoding  # which may lack some of the characters
    with naming_errors(STANDARD_OUTPUT):
        sys.stdout.writelines(
            f"{line}\n".encode(encoding, "backslashreplace").decode(encoding) for line in lines
        )
        sys.stdout.flush()


def _pieces(excerpt: Excerpt) -> Iterator[tuple[str, bool]]:
    """A passage on one line, in parts, with whether each is marked."""
    edges = [0, *chain.from_iterable(excerpt.marks), len(excerpt.text)]
    yield "…" * excerpt.is_cut[0], False
    for number, (start, end) in enumerate(pairwise(edges)):
        yield re.sub(r"\s+", " ", excerpt.text[start:end]), number % 2 == 1
    yield "…" * excerpt.is_cut[1], False


def _wrapped(excerpt: Excerpt, in_colour: bool) -> Iterator[str]:
    pieces = _pieces(excerpt) if in_colour else [(in_plain_marks(excerpt), False)]
    characters = [(character, is_marked) for text, is_marked in pieces for character in visible(text)]
    text = "".join(character for character, _ in characters)
    width = min(shutil.get_terminal_size().columns, _WIDEST) - len(_INDENT)
    breaks = [0]
    for word in _UNBROKEN.finditer(text):
        if word.start() > breaks[-1] and display_width(text[breaks[-1] : word.end()]) > width:
            breaks.append(word.start())
    for start, end in pairwise([*breaks, len(text)]):
        line = _INDENT
        for is_marked, run in groupby(characters[start:end], key=lambda each: each[1]):
            part = "".join(character for character, _ in run)
            line += coloured(part, BOLD_RED) if is_marked else part
        yield line.rstrip()
