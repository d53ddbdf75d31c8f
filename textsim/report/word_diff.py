"""Which words differ between two look-alike texts."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

from textsim.text.normalize import UNSPACED_SCRIPTS

# Signs and separators stay with their word, though the score ignores them: -5 is not 5.
# Scripts without spaces are compared character by character.
_UNSPACED = "".join(f"{first}-{last}" for first, last in UNSPACED_SCRIPTS)
WORD_PATTERN = f"([{_UNSPACED}]|[^\\s{_UNSPACED}]+)(\\s*)"  # the reports' scripts read it too
_WORD = re.compile(WORD_PATTERN)
_CONTEXT_WORDS = 5


class Change(NamedTuple):
    before: str
    old: str
    new: str
    after: str


def changed_words(old_text: str, new_text: str) -> list[Change]:
    """Each stretch of words that differs, with a few of its neighbours."""
    old, new = _WORD.findall(old_text), _WORD.findall(new_text)
    old_words, new_words = [word for word, _ in old], [word for word, _ in new]
    # Look-alikes share most of both ends, and the matcher is quadratic at worst.
    head = _shared_start(old_words, new_words)
    tail = _shared_start(old_words[head:][::-1], new_words[head:][::-1])
    old_middle, new_middle = old_words[head : len(old) - tail], new_words[head : len(new) - tail]
    matcher = SequenceMatcher(None, old_middle, new_middle, autojunk=len(new_middle) > 1000)

    def joined(words: list[tuple[str, str]], start: int, stop: int) -> str:
        return "".join(word + " " * bool(gap) for word, gap in words[max(head + start, 0) : head + stop])

    return [
        Change(
            joined(new, new_start - _CONTEXT_WORDS, new_start),
            joined(old, old_start, old_stop).rstrip(),
            joined(new, new_start, new_stop).rstrip(),
            joined(new, new_stop, new_stop + _CONTEXT_WORDS).rstrip(),
        )
        for kind, old_start, old_stop, new_start, new_stop in matcher.get_opcodes()
        if kind != "equal"
    ]


def _shared_start(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def unshared_words(text: str, other: str, clean: Callable[[list[str]], list[str]]) -> list[tuple[str, bool]]:
    """`text` in pieces, and whether each is a word that `other` lacks in any place, once both are cleaned."""
    words = _WORD.findall(text)
    theirs = set(" ".join(clean([other, *(word for word, _ in _WORD.findall(other))])).split())
    pieces = []
    for (word, gap), cleaned in zip(words, clean([word for word, _ in words]), strict=True):
        pieces += [(word, not theirs.issuperset(cleaned.split())), (" " * bool(gap), False)]
    return pieces
