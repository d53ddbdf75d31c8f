"""Recognises an amended document: it keeps its own number, and has another total, date or account.

On a template, the few words that were changed are rare ones, and would outweigh the rest.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

REVISION_SCORE = 0.9  # at most
MOST_CHANGED_CHARACTERS = 60

_MOST_CHANGED_WORDS = 6  # as a quantity, its amount, the sum, the tax, the total and the date
_MOST_VERSIONS = 4  # a number on more pages is not one document's own
_NUMBER = re.compile(r"[A-Za-z#:/_-]*\d{3}[\w/-]*[,;]?|[A-Za-z#][\w#:/-]*\d{3}[,;]?")
_DATE = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d[-/]\d\d)?[,;]?")


class Revisions:
    def __init__(self, bodies: Sequence[str]) -> None:
        self._bodies = bodies

    def score(self, a: int, b: int) -> float:
        """The share of words that two of the bodies have in common, or 0 if neither amends the other."""
        one, other = Counter(self._bodies[a].split()), Counter(self._bodies[b].split())
        removed, added = one - other, other - one
        changed = max(removed.total(), added.total())
        if changed > _MOST_CHANGED_WORDS or not (removed and added and self._has_own_number(one & other)):
            return 0.0
        if self._has_own_number(removed) and self._has_own_number(added):  # two invoices to one customer
            return 0.0
        return min(1 - changed / max(one.total(), other.total()), REVISION_SCORE)

    def _has_own_number(self, words: Iterable[str]) -> bool:
        return any(self._pages_with[number] <= _MOST_VERSIONS for number in _numbers(words))

    @cached_property
    def _pages_with(self) -> Counter[str]:
        return Counter(number for body in self._bodies for number in _numbers(set(body.split())))


def _numbers(words: Iterable[str]) -> list[str]:
    """Those that can name a document, unlike an amount or a date."""
    return [word for word in filter(_NUMBER.fullmatch, words) if not _DATE.fullmatch(word)]
