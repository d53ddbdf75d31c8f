"""Joins the runs of a paragraph, which are its stretches of one formatting."""

from collections.abc import Iterable

from textsim.readers.note_numbers import takes_note

Run = tuple[str, bool]
"""A text, and whether it is raised."""


def join_runs(runs: Iterable[Run]) -> str:
    """A raised note number is set apart from its word."""
    texts: list[str] = []
    was_raised = False
    for text, is_raised in runs:
        if text:
            if is_raised and not was_raised and text[0].isdigit() and takes_note("".join(texts[-3:])):
                texts.append(" ")
            texts.append(text)
            was_raised = is_raised
    return "".join(texts)
