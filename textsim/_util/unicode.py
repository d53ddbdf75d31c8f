"""Unicode's normal forms, in time that is linear in the text."""

import re
import unicodedata
from itertools import groupby
from typing import Literal

Form = Literal["NFC", "NFKC"]

_LONG_RUN = 256
# No mark is a word character, but for the two half-width sound marks that NFKC makes marks of.
_MAYBE_MARK = r"(?:[^\w\x00-\xff]|[\uff9e\uff9f])"
_RUN_THAT_MAY_BE_MARKS = re.compile(rf"(?<!{_MAYBE_MARK}){_MAYBE_MARK}{{{_LONG_RUN},}}")


def normal_form(form: Form, text: str) -> str:
    """`unicodedata.normalize`, whose insertion sort of a run of marks is quadratic unless it is in order."""
    if len(text) < _LONG_RUN:
        return unicodedata.normalize(form, text)
    if unicodedata.is_normalized(form, text):
        return text
    decomposed: Literal["NFD", "NFKD"] = "NFD" if form == "NFC" else "NFKD"

    def in_canonical_order(run: re.Match[str]) -> str:
        parts = "".join(unicodedata.normalize(decomposed, character) for character in run[0])
        groups = groupby(parts, lambda character: unicodedata.combining(character) > 0)
        return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)

    return unicodedata.normalize(form, _RUN_THAT_MAY_BE_MARKS.sub(in_canonical_order, text))
