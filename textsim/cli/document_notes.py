"""What the commands that read documents say about the reading."""

import sys
from collections.abc import Sequence
from typing import Any, Protocol

from textsim.cli.output import counted, note, note_error, with_flag
from textsim.errors import InputError, Note, Remedy

_NAMES_SHOWN = 5


class Reading(Protocol):
    """What has read some files, as a `Collector` has."""

    notes: dict[Note, list[str]]
    failures: list[InputError]
    skipped: list[str]


def first_few(names: Sequence[Any]) -> str:
    return ", ".join(map(str, names[:_NAMES_SHOWN])) + (", ..." if len(names) > _NAMES_SHOWN else "")


def note_reading(reading: Reading) -> None:
    """Say what the readers chose or noticed. Files share a line, and so does all past the first few lines."""
    by_remedy: dict[Remedy | None, list[tuple[str, list[str]]]] = {}
    for (problem, remedy), names in reading.notes.items():
        by_remedy.setdefault(remedy, []).append((problem, names))
    for remedy, lines in by_remedy.items():
        if remedy and (rest := [name for _, names in lines[_NAMES_SHOWN:] for name in names]):
            lines[_NAMES_SHOWN:] = [("more notes of this kind", rest)]
        for problem, names in lines:
            subject = f"{counted(len(names), 'file')} ({_listed(names)})" if len(names) > 1 else names[0]
            note(Note(f"{subject}: {problem}", remedy))


def note_unread(reading: Reading) -> None:
    """Name what was skipped and what failed. Many failures of one cause share a line."""
    if skipped := reading.skipped:
        note(f"Skipped {counted(len(skipped), 'file')} of kinds that are not read: {first_few(skipped)}")
    causes: dict[Note, list[InputError]] = {}
    for failure in reading.failures:
        causes.setdefault(Note(failure.cause, failure.remedy), []).append(failure)
    for cause, failures in causes.items():
        if len(failures) > _NAMES_SHOWN:
            names = _listed([failure.source for failure in failures])
            note(f"textsim: {counted(len(failures), 'file')} not read ({with_flag(cause)}): {names}")
        else:
            for failure in failures:
                note_error(failure)


def _listed(names: list[str]) -> str:
    """A log gets every name; a terminal would be flooded."""
    return first_few(names) if sys.stderr.isatty() else ", ".join(names)
