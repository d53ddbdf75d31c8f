"""From the scored pairs of one table's records to the groups of its rows."""

from bisect import bisect_left
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim.errors import Note
from textsim.linkage.fields.cells import Cells, distinct_rows
from textsim.linkage.fields.source import Source
from textsim.linkage.model.duplicates import cluster
from textsim.linkage.model.records import Rows
from textsim.linkage.rows import has_duplicate, number_groups
from textsim.linkage.scoring import Scored
from textsim.text.normalize import drop_invisible

# The strength of a pair that a reviewer has decided. It outweighs all others, and a rejection outweighs it.
_ACCEPTED, _REJECTED = 1e9, -1e18


def group_rows(
    scored: Scored | None, source: Source, min_probability: float, explain: bool, notes: list[Note]
) -> dict[str, NDArray[Any]]:
    """The columns that `dedupe` adds."""
    rows = np.arange(source.count)
    if scored is None:
        return {"group": rows + 1, "score": np.full(len(rows), np.nan), "keep": np.ones(len(rows), bool)}
    records = scored.records
    heads = _heads(scored, min_probability, notes)
    # Rows with nothing to compare are equal, but need not be the same thing.
    is_blank = np.count_nonzero(records.cells, axis=1)[records.of_row] == 0
    labels = np.where(is_blank, records.count + rows, heads[records.of_row])
    first = np.full(records.count + len(rows), len(rows))
    np.minimum.at(first, labels, rows)
    group = number_groups(first[labels])
    is_alone = ~has_duplicate(group)

    partner, score = _strongest_links(scored, heads)
    columns = {"group": group, "score": np.where(is_alone, np.nan, score[records.of_row])}
    columns["keep"] = _most_complete(scored, source, group, is_alone)
    if explain:
        for name, bits in scored.bits(np.arange(records.count, dtype=np.int32), partner).items():
            columns[name] = np.where(is_alone, np.nan, bits[records.of_row].astype(np.float64))
    return columns


def _heads(scored: Scored, min_probability: float, notes: list[Note]) -> Rows:
    strength, decided = scored.strength.copy(), scored.decided
    strength[len(strength) - len(decided.left) :] = np.where(decided.is_accepted, _ACCEPTED, _REJECTED)
    heads = cluster(
        scored.records.copies, scored.left, scored.right, scored.probability, strength, min_probability
    )
    if apart := np.count_nonzero(decided.is_accepted & (heads[decided.left] != heads[decided.right])):
        notes.append(
            Note(f"{apart:,} of the accepted pairs stay apart, since they would join a rejected pair")
        )
    return heads


def _strongest_links(scored: Scored, heads: Rows) -> tuple[Rows, NDArray[np.float64]]:
    """By record: the likeliest other of its group, and that probability. An equal row is certain."""
    records = scored.records
    inside = np.flatnonzero(heads[scored.left] == heads[scored.right])
    ends = np.append(scored.left[inside], scored.right[inside])
    others, probability = np.roll(ends, len(inside)), np.tile(scored.probability[inside], 2)
    best = (records.copies > 1).astype(np.float32)
    np.maximum.at(best, ends, probability)
    partner = np.arange(records.count, dtype=np.int32)
    is_best = (probability == best[ends]) & (records.copies[ends] == 1)
    partner[ends[is_best]] = others[is_best]
    return partner, best.astype(np.float64)


def _most_complete(
    scored: Scored, source: Source, group: NDArray[np.int64], is_alone: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """One row of each group: the fullest, then the most frequent, the most agreed with, and the longest.

    Spelling settles a tie, so the order of the rows counts only where their compared cells are equal.
    """
    keep, rows = is_alone.copy(), np.flatnonzero(~is_alone)
    if len(rows):
        record = scored.records.of_row[rows]
        filled = np.sum([_is_filled(source.cells(name), rows) for name in source.names], axis=0)
        compared = [source.cells(field.names[0][0]).rows[rows] for field in scored.records.fields]
        lengths, copies = scored.records.lengths(), scored.records.copies
        spelling = distinct_rows(compared)[1]
        votes = sum(_votes(values, group[rows]) for values in scored.records.cells[record].T)
        merits = spelling, lengths[record], votes, copies[record], filled
        ranked = rows[np.lexsort((*map(np.negative, merits), group[rows]))]
        keep[ranked[np.append(True, np.diff(group[ranked]) > 0)]] = True
    return keep


def _votes(values: Rows, group: NDArray[np.int64]) -> NDArray[np.int64]:
    """By row: how many rows of its group have its value. A typing error is seldom made twice."""
    places = distinct_rows([group, values])[1]
    return np.bincount(places)[places] * (values > 0)


def _is_filled(cells: Cells, rows: NDArray[np.int64]) -> NDArray[np.bool_]:
    # The texts are sorted, and one that starts with a visible ASCII character shows.
    texts, shows = cells.texts, np.ones(len(cells.texts), bool)
    for at in chain(range(bisect_left(texts, "!")), range(bisect_left(texts, "\x7f"), len(texts))):
        shows[at] = texts[at][:1].isalnum() or bool(drop_invisible(texts[at]).strip())
    return shows[cells.rows[rows]]
