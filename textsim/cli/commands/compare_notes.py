"""What `textsim compare` says beside its result."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from textsim.cli.output import counted, note, note_error, with_flag
from textsim.documents.archive import Archive
from textsim.documents.collect import Collector, DocumentSet
from textsim.documents.comparison import DEFAULT_COPIES, NOT_OLD, Comparison
from textsim.documents.corpus import Corpus
from textsim.documents.ids import Id
from textsim.errors import InputError, Note, Remedy

_NAMES_SHOWN = 5


def first_few(names: Sequence[Any]) -> str:
    return ", ".join(map(str, names[:_NAMES_SHOWN])) + (", ..." if len(names) > _NAMES_SHOWN else "")


def summary(args: argparse.Namespace, found: Comparison) -> Iterator[str]:
    matches, identical = found.matches, np.count_nonzero(found.identical)
    reach = "above 0" if args.threshold is None else f"of {args.threshold:.12g} or more"
    result = counted(len(matches), "pair") if matches else f"no pair has a score {reach}"
    result += f", {identical:,} of them identical" if identical else ""
    against = f" with {matches.shape[1]:,}" if args.against else ""
    yield f"Compared {counted(matches.shape[0], 'document')}{against}: {result}."
    if found.lacks_copies:
        yield f"A document is listed with its first {DEFAULT_COPIES} copies; --threshold 1 lists them all."


def saved_before(saved: str, old: Archive, new: DocumentSet, found: Comparison) -> Iterator[str]:
    """Which of the new documents the corpus `saved` holds, as they are or as they were."""
    places = {place for _, place in old.origins}
    same, changed = [], []
    for id, (_, place), own in zip(new.ids, new.origins, found.own.tolist(), strict=True):
        if own != NOT_OLD:
            same.append(id)
        elif place in places:
            changed.append(id)
    if same:
        yield f"Already in {saved}, and not listed with themselves: {first_few(same)}"
    if changed:
        yield f"Changed since they were saved in {saved}: {first_few(changed)}"
    at_one = found.matches.positions.right[found.matches.score >= 1].tolist()
    if any(old.origins[position][1] is None for position in at_one):
        yield f"{saved} does not record where its documents came from, so one may be listed with itself."


def without_words(
    corpus: Corpus, added: DocumentSet, new: DocumentSet | None, found: Comparison
) -> Iterator[str]:
    """The documents that have no terms and no copy. Those of a saved corpus were named when it was saved."""
    matches = found.matches[found.matches.score > 0]
    empty: list[Id] = []
    if new is not None:  # only those that matched nothing need tokenizing again
        unmatched = np.setdiff1d(np.arange(len(new.ids)), matches.positions.left).tolist()
        texts, ids = [new.contents[row] for row in unmatched], [new.ids[row] for row in unmatched]
        empty = Corpus(texts, ids, corpus.tokenizer).empty
    if old := corpus.empty:
        copies = matches[matches.score >= 1]
        named = {*copies.right.tolist(), *(empty if new else copies.left.tolist())}
        empty += filter({*added.ids}.difference(named).__contains__, old)
    if empty:
        yield f"No words to compare in {counted(len(empty), 'document')}: {first_few(empty)}"


def note_reading(collector: Collector) -> None:
    """Say what the readers chose or noticed. Files share a line, and so does all past the first few lines."""
    by_remedy: dict[Remedy | None, list[tuple[str, list[str]]]] = {}
    for (problem, remedy), names in collector.notes.items():
        by_remedy.setdefault(remedy, []).append((problem, names))
    for remedy, lines in by_remedy.items():
        if remedy and (rest := [name for _, names in lines[_NAMES_SHOWN:] for name in names]):
            lines[_NAMES_SHOWN:] = [("more notes of this kind", rest)]
        for problem, names in lines:
            subject = f"{counted(len(names), 'file')} ({_listed(names)})" if len(names) > 1 else names[0]
            note(Note(f"{subject}: {problem}", remedy))


def note_unread(collector: Collector) -> None:
    """Name what was skipped and what failed. Many failures of one cause share a line."""
    if skipped := collector.skipped:
        note(f"Skipped {counted(len(skipped), 'file')} of kinds that are not read: {first_few(skipped)}")
    causes: dict[Note, list[InputError]] = {}
    for failure in collector.failures:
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
