"""Prepares text for the state machine: Unicode normalisation, and the rules that need to look ahead.

Every rule sees no further than a chunk, so a text and its chunks give the same words.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from textsim._util.unicode import normal_form
from textsim.text.fsm import blank_all_but_words
from textsim.text.normalize import fold_case

_NORMALISED_AT_ONCE = 1 << 17  # characters

_PLAIN_SIGNS = dict(zip("−–‐‑－﹣＋＃♯＜＞≦≧⩽⩾", "------+##<>≤≥≤≥", strict=True))
# The characters that `settle_signs` or `split_clitics` may act on, but for "-" and those that NFKC changes.
MARKS_WITH_RULES = frozenset([*_PLAIN_SIGNS, *"⁻<>)'’‘"])
# Each pattern starts with a literal, which the engine finds at the speed of a search.
_COMPARISONS = {
    sign: re.compile(rf"{sign}(?:=?(?=[ \xa0\u2009\u202f]?[-$.€£]{{0,2}}\d)())?") for sign in "<>"
}
_SPELLINGS = {"<": " < ", ">": " > ", "<=": " ≤ ", ">=": " ≥ "}
# A minus that cannot be part of a number's word: 1.200,00- and AA-; -R$50 and -USD 50; (1,200.00).
_LONE_MINUS = re.compile(
    r"-(?:(?<=[0-9A-Z]-)(?![^\W_]|[-.]?[\d$€£])|(?<![^\W_]-)(?<!--)(?=[A-Z]{1,2}\$|[A-Z]{3}(?![^\W\d_])))"
)
_BRACKETED_AMOUNT = re.compile(r"\((?=[$€£]?[0-9]+(?:[.,][0-9]{2,3})+\))")
_RAISED_OR_FRACTION = re.compile("[²³¹⁰⁴-⁹⁻₀-₉¼-¾⅐-⅞](?<=[0-9].)")  # NFKC would make 102 of 10²

_ACCENT = "[\u0300-\u036f]"
_WORD_CHARACTER = rf"(?:[^\W_]|{_ACCENT})"
_ELIDED = (  # French, Italian and Catalan, by length
    "[cdjlmnst]",
    "qu|un",
    "all|agl",
    "dell|dall|nell|sull|degl|dagl|negl|sugl|quel|senz",
    "jusqu|quest|quell",
    "lorsqu|puisqu|quoiqu",
)
_AFTER_ELIDED = "|".join(f"(?<=(?<!{_WORD_CHARACTER})(?:{words})')" for words in _ELIDED)
_TURKISH_ENDINGS = "n?[ıiuü]n|n?[dt][ae](?:n|ki)?|[yn]?[aeıiuü]|y?l[ae]|[dt][ıiuü]r|l[ıiuü]|l[ae]r"
# An ending is English 's, or a Turkish one after a name: Ankara'da, but not l'a.
_ENDING = rf"(?<={_WORD_CHARACTER}')(?:s|(?!{_AFTER_ELIDED})(?:{_TURKISH_ENDINGS}))(?!{_WORD_CHARACTER})"
_CLITICS = {
    drop: re.compile(f"'(?:{_ENDING if drop else f'(?={_ENDING})'}|{_AFTER_ELIDED})", re.IGNORECASE)
    for drop in (False, True)
}


def settle_signs(text: str) -> str:
    """The text with its signs in the spelling that the state machine knows.

    < and > stay only before a number: elsewhere they are brackets, or quote an e-mail.
    """
    if not text.isascii():
        for sign, plain in _PLAIN_SIGNS.items():
            text = text.replace(sign, plain)
        if not unicodedata.is_normalized("NFKC", text):  # which is quicker to ask than to search
            text = _RAISED_OR_FRACTION.sub(r" \g<0>", text).replace("⁻", "-")
    for sign, pattern in _COMPARISONS.items():
        if sign in text:
            text = pattern.sub(lambda found: _SPELLINGS[found[0]] if found.lastindex else " ", text)
    return _BRACKETED_AMOUNT.sub(" − ", _LONE_MINUS.sub(" − ", text))


def split_clitics(text: str, drop_endings: bool) -> str:
    """The text with a space for the apostrophe of an elision or a possessive."""
    text = text.replace("’", "'").replace("‘", "'")
    return _CLITICS[drop_endings].sub(" ", text) if "'" in text else text


def _compose(text: str) -> str:
    is_composed = partial(unicodedata.is_normalized, "NFKC")
    if is_composed(text):
        return text
    # A line at a time, since normalising is quick only on a string that needs no change.
    return "\n".join([line if is_composed(line) else normal_form("NFKC", line) for line in text.split("\n")])


def normalise(text: str, lowercase: bool, keep_signs: bool = True) -> str:
    """The text with its words in NFKC, and case-folded if `lowercase`."""
    if text.isascii():
        return text.lower() if lowercase else text
    text = _compose(blank_all_but_words(text, keep_signs))
    folded = fold_case(text) if lowercase else text
    return text if folded == text else _compose(folded)


def normalise_lines(lines: str, lowercase: bool, keep_signs: bool) -> str:
    """`normalise` for many short lines. If most are ASCII, only the others take the slow Unicode path."""
    if lines.isascii():
        return normalise(lines, lowercase, keep_signs)
    codes = np.frombuffer(lines.encode("ascii", "replace"), np.uint8)  # no chunk has a "?" of its own
    starts = np.append(0, np.flatnonzero(codes == ord("\n")) + 1)
    foreign = np.flatnonzero(np.logical_or.reduceat(codes == ord("?"), starts[:-1]))
    if len(foreign) * 2 > len(starts):
        return normalise(lines, lowercase, keep_signs)
    cuts = [0, *np.column_stack([starts[foreign], starts[foreign + 1] - 1]).ravel().tolist(), len(lines)]
    parts = [lines[start:stop] for start, stop in pairwise(cuts)]
    parts[1::2] = normalise("\n".join(parts[1::2]), lowercase, keep_signs).split("\n")
    if lowercase:
        parts[::2] = map(str.lower, parts[::2])
    return "".join(parts)


def runs_of_lines(lines: str) -> Iterator[str]:
    """Parts that are short enough to normalise between two chances for Ctrl-C."""
    start = 0
    while start < len(lines):
        stop = lines.find("\n", start + _NORMALISED_AT_ONCE) + 1 or len(lines)
        yield lines[start:stop]
        start = stop
