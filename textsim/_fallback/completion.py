"""Completes a prefix by comparing it with the start of every string."""

from textsim._fallback.column import Column


def _prefix_distance(prefix: str, text: str, swaps: bool) -> int:
    """The fewest edits between `prefix` and any start of `text`."""
    older = before = list(range(len(prefix) + 1))
    fewest = len(prefix)
    for j, character in enumerate(text):
        if min(before) >= fewest:
            break
        column = [j + 1]
        for i, typed in enumerate(prefix):
            edits = min(column[i] + 1, before[i + 1] + 1, before[i] + (typed != character))
            if swaps and i and j and (prefix[i - 1], typed) == (character, text[j - 1]):
                edits = min(edits, older[i - 1] + 1)
            column.append(edits)
        older, before, fewest = before, column, min(fewest, column[-1])
    return fewest


class Completer:
    def __init__(self, choices: Column) -> None:
        self._choices = choices

    def complete(self, prefix: Column, max_distance: int, k: int, swaps: bool) -> list[tuple[int, int]]:
        """The `k` best rows that start within `max_distance` edits of the one string in `prefix`.

        Return each with its edits: fewest first, then the earlier row. With `swaps`, exchanging two
        neighbours is one edit, as in OSA.
        """
        (typed,) = prefix
        if typed is None:
            return []
        rows = ((row, text) for row, text in enumerate(self._choices) if text is not None)
        ranked = sorted((_prefix_distance(typed, text, swaps), row) for row, text in rows)
        return [(row, edits) for edits, row in ranked[:k] if edits <= max_distance]
