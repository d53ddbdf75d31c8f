"""Applies the `ignore=` rules to a column, a whole string at a time."""

from collections.abc import Callable

from textsim._fallback.column import Column


class Normalizer:
    """Applies `normalize_characters`, then single-spaces the words if `splits`, and sorts them if `sorts`.

    `describe` only lets the kernel do the first step faster.
    """

    def __init__(
        self,
        normalize_characters: Callable[[str], str],
        describe: Callable[[str], tuple[str | None, int, int]],
        splits: bool,
        sorts: bool,
    ) -> None:
        self._normalize_characters = normalize_characters
        self._splits, self._sorts = splits, sorts

    def normalize(self, column: Column) -> Column:
        return Column([None if text is None else self._normalize_text(text) for text in column])

    def _normalize_text(self, text: str) -> str:
        text = self._normalize_characters(text)
        if self._sorts:
            return " ".join(sorted(text.split()))
        return " ".join(text.split()) if self._splits else text
