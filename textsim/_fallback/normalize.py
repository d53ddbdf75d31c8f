"""Cleans a column of strings, each by the definition."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from textsim._fallback.column import Column


class Normalizer:
    """`clean_characters` gives a text's cleaned pieces. `describe` only lets the kernel do that faster."""

    def __init__(
        self,
        clean_characters: Callable[[str], Iterable[str]],
        describe: Callable[[str], tuple[str | None, int, int]],
        splits: bool,
        sorts: bool,
    ) -> None:
        self._clean_characters = clean_characters
        self._splits, self._sorts = splits, sorts

    def normalize(self, column: Column) -> Column:
        return Column([None if text is None else self._clean_text(text) for text in column])

    def _clean_text(self, text: str) -> str:
        text = "".join(self._clean_characters(text))
        if self._sorts:
            return " ".join(sorted(text.split()))
        return " ".join(text.split()) if self._splits else text
