"""Joins the words that are split at the end of a line, and keeps the hyphens of compounds."""

import re
import string
from collections.abc import Sequence
from itertools import pairwise

MARKS = "\ufffe\x02"  # pdfium's marks for a hyphen that ends a line, which it follows with no line break
MARK = MARKS[0]

LINE_ENDINGS = (*MARKS, "-", "\u2010", "\xad")

_UNMARKED = re.compile(r"[\u2010\xad](?<=[^\W_].) ?\r?\n ?(?=[^\W_])")
_FIRST_HALF = re.compile(r"[^\W_]*")  # matched on the reversed text
_SPLIT = re.compile(f"{MARK}\n?([^\\W_]*)")
_PUNCTUATION = string.punctuation.replace("-", "").encode()
_PUNCTUATION_TO_SPACE = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_LONGEST_HALF, _LONGEST_SYLLABLE = 40, 3  # letters
# "pre- and post-war" keeps its hyphen and its space.
_CONJUNCTIONS = frozenset(["and", "und", "oder", "bzw", "sowie", "och"])
# English words that keep a hyphen after or before them, and are hardly ever part of a solid word.
_COMPOUND_STARTS = frozenset(b"self well half full high low long short two three four five six".split())
_COMPOUND_ENDS = frozenset(
    b"based owned related oriented specific driven friendly term year month week scale level quality".split()
)
# Of "selfishness", "fourteen", "highway", "shortening" and the like.
_SOLID_ENDS = tuple(
    b"ish less ness teen tie fold en er age way light land cut com fall hand list itud".split()
)


def mark_every_hyphen(text: str) -> str:
    """Mark the hyphens that end the lines of a text that is not from pdfium."""
    return re.sub(r"-(?<=[^\W_]-)\n(?=[^\W_])", MARK, text)


def _marked(text: str) -> str:
    """Give one mark to all hyphens that end a line: pdfium has two, and overlooks U+2010."""
    text = text.replace(MARKS[1], MARK)
    return text if "\u2010" not in text and "\xad" not in text else _UNMARKED.sub(MARK, text)


def join_halves(texts: Sequence[str]) -> list[str]:
    """Resolve the marks in the parts of one text, going by how it spells each word elsewhere."""
    texts = list(map(_marked, texts))
    if not any(MARK in text for text in texts):
        return texts
    spelling = _Spelling("\n".join(texts))
    return [_SPLIT.sub(spelling.resolve, text) for text in texts]


def _halves(split: re.Match[str]) -> tuple[str, str]:
    before = split.string[max(0, split.start() - _LONGEST_HALF) : split.start()]
    return _FIRST_HALF.findall(before[::-1])[0][::-1], split[1]


class _Spelling:
    """The words and hyphenated compounds of a text, apart from those that are split."""

    def __init__(self, text: str) -> None:
        # As bytes, a text is cut up several times as fast.
        tokens = set(_key(text.replace(f"{MARK}\n", MARK)).translate(_PUNCTUATION_TO_SPACE).split())
        compounds = [token.split(b"-") for token in tokens if b"-" in token]
        self.words = tokens.union(*compounds)
        self.compounds = {pair for parts in compounds for pair in pairwise(parts)}
        # A word processor breaks lines only at the hyphens of compounds, unless it is told to hyphenate.
        self.is_hyphenated = any(
            _key("".join(_halves(split))) in self.words for split in _SPLIT.finditer(text)
        )

    def resolve(self, split: re.Match[str]) -> str:
        first, second = _halves(split)
        pair = _key(first), _key(second)
        if b"".join(pair) in self.words:
            return second
        if second in _CONJUNCTIONS and pair not in self.compounds:
            return f"- {second}"
        changes_kind = not (first[-1:] + second[:1]).isalpha() or first[-1:].isupper() != second[:1].isupper()
        is_compound = pair in self.compounds or changes_kind
        is_compound |= _is_english_compound(*pair)
        if pair[0] in self.words:
            is_in_chain = first.islower() and split.string.endswith(f"-{first}", 0, split.start())  # cut-and-
            is_no_syllable = len(first) > _LONGEST_SYLLABLE or pair[1] in self.words
            is_compound |= is_in_chain or (is_no_syllable and not self.is_hyphenated)
        return f"-{second}" if is_compound else second


def _is_english_compound(first: bytes, second: bytes) -> bool:
    if first in _COMPOUND_STARTS:
        return len(second) > _LONGEST_SYLLABLE and not second.startswith(_SOLID_ENDS)
    return len(first) == 1 or (second in _COMPOUND_ENDS and len(first) > _LONGEST_SYLLABLE + 1)


def _key(text: str) -> bytes:
    return text.lower().replace("\u2010", "-").encode(errors="replace")
