"""What `textsim compare` says beside its result."""

import argparse
from collections.abc import Iterator

import numpy as np

from textsim.cli.document_notes import first_few
from textsim.cli.output import counted
from textsim.documents.archive import Archive
from textsim.documents.collect import DocumentSet
from textsim.documents.comparison import DEFAULT_COPIES, Comparison
from textsim.documents.corpus import Corpus
from textsim.documents.ids import Id
from textsim.documents.origins import NOT_OLD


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
