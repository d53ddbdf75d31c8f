"""Applies the `ignore=` rules to a column, a whole string at a time."""

import re
from collections.abc import Callable

from textsim._fallback.column import Column

_PHONE_DIGITS = 9  # the fewest
# The end of a decimal or a time, which starts no phone number; 555.123.4567; or groups of digits.
_DIGIT_GROUPS = re.compile(r"(?<=\d[.,:])\d+|\d{3}\.\d{3}\.\d{4}(?!\d)|\d+(?:(?:[-/]| +)\d{2,})*", re.ASCII)

_LETTER, _ALNUM, _MARK = r"[^\W\d_]", r"[^\W_]", r"[#',\-./:]"
_NO_GAP = r"[\w#',\-./:]"
# What a mark becomes: the first rule that fits it decides.
_MARK_RULES = (
    (r"(?<=\d)[,'](?=[0-9]{3}(?![0-9]))", ""),  # 1,000
    (r"(?<=\d)[.,](?=\d)", "."),  # 0.5 and 0,5
    (rf"(?<=\d){_MARK}(?=\d)", "-"),  # 1/2 and 10:30, which sorting must not turn round
    (rf"(?<={_ALNUM})[-'](?={_ALNUM})", ""),  # Wal-Mart, O'Neil
    (rf"(?<={_LETTER})(?<!{_ALNUM}{_LETTER})\.(?={_LETTER}(?!{_ALNUM}))", ""),  # I.B.M
    (rf"(?:(?<!{_NO_GAP})|(?<={_MARK})(?<!{_NO_GAP}{_MARK}))[-.](?=\d)", None),  # -5, .5
    (rf"(?<!{_NO_GAP})-(?=\.\d)", None),  # -.5
    (rf"(?<={_LETTER})#(?!{_ALNUM})", None),  # C#
    (_MARK, " "),
)
_ANY_MARK = re.compile("|".join(f"({pattern})" for pattern, _ in _MARK_RULES))


def _join_phone_number(groups: re.Match[str]) -> str:
    digits = "".join(filter(str.isdigit, groups[0]))
    return digits if len(digits) >= _PHONE_DIGITS else groups[0]


def _resolve_mark(mark: re.Match[str]) -> str:
    result = next(result for (_, result), found in zip(_MARK_RULES, mark.groups(), strict=True) if found)
    return mark[0] if result is None else result


class Normalizer:
    """Applies `normalize_characters`. Then it joins phone numbers and applies `_MARK_RULES` if
    `resolves_marks`, single-spaces the words if `splits`, and sorts them if `sorts`.

    `describe` only lets the kernel do the first step faster.
    """

    def __init__(
        self,
        normalize_characters: Callable[[str], str],
        describe: Callable[[str], tuple[str | None, int, int]],
        resolves_marks: bool,
        splits: bool,
        sorts: bool,
    ) -> None:
        self._normalize_characters = normalize_characters
        self._resolves_marks, self._splits, self._sorts = resolves_marks, splits or sorts, sorts

    def normalize(self, column: Column) -> Column:
        return Column([None if text is None else self._normalize_text(text) for text in column])

    def _normalize_text(self, text: str) -> str:
        text = self._normalize_characters(text)
        if self._resolves_marks:
            text = " ".join(text.split()) if self._splits else text
            text = _ANY_MARK.sub(_resolve_mark, _DIGIT_GROUPS.sub(_join_phone_number, text))
        if self._sorts:
            return " ".join(sorted(text.split()))
        return " ".join(text.split()) if self._splits else text
