"""The line that a fax machine writes. A letterhead has a fax number and a time too, so all parts must fit."""

import re

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DAY = r"(?:mon|tue|wed|thu|fri|sat|sun)"
_PARTS = {
    "t": rf"(?:{_DAY} )?(?:date: ?)?(?:(?:\d{{1,4}}|{_MONTH})[-/., ']{{1,2}}){{2}}\d{{2,4}}(?: {_DAY})?"
    r" (?:time: ?)?\d\d?:\d\d(?::\d\d)?(?: ?[ap]m?)?",
    "p": r"p\. ?\d{1,4}(?:/\d{1,4})?",
    "c": r"page:? ?\d{1,4}(?: ?(?:/|of) ?\d{1,4})?|\d{1,4}/\d{1,4}",
    "f": r"fax(?: no\.?)?:?|from:?|to:?",
    "n": r"(?:\+\d{1,3}[- ]?)?(?:\(\d{2,5}\) ?|(?:1-)?\d{2,5}[- ])?\d{3}[- ]\d{3,4}",
    "d": r"\+?\d{7,15}",
    "w": r"[^\W\d_]+(?:[-&.'][^\W\d_]+)*[.,]?|&",
}
_PART = re.compile(
    "(?i)" + "|".join(rf"(?P<{name}>{part})(?: |$|(?<=:))" for name, part in _PARTS.items()) + r"|\S+ ?"
)
# In the names of `_PARTS`: time, P.003 or another count, "fax" or "from", telephone number, digits and word.
_PARTY = r"(?:f[nd]w{0,5}|fw{1,5}n?|f|w{0,5}n|[nd]w{0,5})"
_HEADER = re.compile(
    rf"(?=.*[nd])(?=.*[fp])(?:t(?:w{{1,5}}(?=f))?{_PARTY}{{1,4}}[pc]|(?=f){_PARTY}{{1,4}}(?:t[pc]|[pc]t))"
)
_LONGEST = 160  # characters


def fax_header_names(line: str) -> list[str] | None:
    """The words that name the sender and receiver, or None if the line is no fax header."""
    if len(line) > _LONGEST:
        return None
    parts = list(_PART.finditer(" ".join(line.split())))
    if not _HEADER.fullmatch("".join(part.lastgroup or "?" for part in parts)):
        return None
    return [part["w"] for part in parts if part["w"]]
