"""From the scored pairs of two tables' records to the matches of their rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._frames import NO_ROW
from textsim.errors import Note, Remedy, UsageError
from textsim.linkage.rows import JoinRows, join_rows
from textsim.linkage.scoring import RELATIONSHIPS, ModelOptions, Scored
from textsim.matches import MatchArrays
from textsim.text.ragged import offsets_of

Positions = NDArray[np.int64]

# Equal rows multiply: 100,000 on each side would be ten billion matches.
_MOST_MATCHES, _MOST_MATCHES_PER_ROW = 10_000_000, 20


class Links(NamedTuple):
    rows: JoinRows
    extra: dict[str, NDArray[np.float64]]  # the columns after the score
    pairs: Positions  # the scored pairs that became matches
    matched: int  # left rows
    notes: list[Note]


def link_rows(
    scored: Scored | None,
    counts: tuple[int, int],
    options: ModelOptions,
    how: str,
    k: int | None,
    explain: bool,
) -> Links:
    """`k` bounds the matches of a left row. Those come best first, and then in the right table's order."""
    if scored is None:
        none = np.zeros(0, np.int64)
        rows = join_rows(MatchArrays(none, none, np.zeros(0)), how, *counts)
        return Links(rows, {"runner_up": rows.score}, none, 0, [])
    pair, left, right = _matches(scored, options, how, k)
    score = scored.probability[pair].astype(np.float64)
    order = np.lexsort((right, -score, left))
    pair, left = pair[order], left[order]
    rows = join_rows(MatchArrays(left, right[order] - counts[0], score[order]), how, *counts)
    extra = {"runner_up": _runners_up(scored, rows)}
    if explain:
        for name, bits in scored.bits(scored.left[pair], scored.right[pair]).items():
            extra[name] = rows.spread(bits)
    pairs = np.unique(pair)
    return Links(rows, extra, pairs, len(np.unique(left)), _lost_decisions(scored, pairs))


def _lost_decisions(scored: Scored, pairs: Positions) -> list[Note]:
    is_accepted = scored.decided.is_accepted
    kept = np.count_nonzero(pairs >= len(scored.left) - len(is_accepted))
    if lost := np.count_nonzero(is_accepted) - kept:
        return [Note(f"{lost:,} of the accepted pairs are left out, since a row would have too many matches")]
    return []


def _runs(sizes: NDArray[Any]) -> tuple[Positions, Positions]:
    """For runs of these sizes, end to end: each item's run, and its place in that."""
    run = np.repeat(np.arange(len(sizes)), sizes)
    return run, np.arange(len(run)) - offsets_of(sizes)[run]


def _matches(
    scored: Scored, options: ModelOptions, how: str, k: int | None
) -> tuple[Positions, Positions, Positions]:
    """Each match's pair of records, and its two rows, which count through both tables."""
    records, probability = scored.records, scored.probability
    members, starts = np.argsort(records.of_row, kind="stable"), offsets_of(records.copies)
    pairs = np.flatnonzero((probability >= options.min_probability) & (probability > 0))
    pairs = pairs[np.argsort(-probability[pairs], kind="stable")]
    own, other = scored.left[pairs], scored.right[pairs]
    left_repeats, right_repeats = RELATIONSHIPS[options.relationship]
    if not (left_repeats or right_repeats):
        sizes, own_used, other_used = _pair_off(own, other, records.copies)
        at, place = _runs(sizes)
        return (
            pairs[at],
            members[(starts[own] + own_used)[at] + place],
            members[(starts[other] + other_used)[at] + place],
        )

    if not right_repeats:
        own, other = other, own
    most = (k if left_repeats and right_repeats else 1) or len(members)
    # The rows of `other` that each record of `own` takes, and then the same for each of its copies.
    by_record = np.argsort(own, kind="stable")
    pairs, own, other = pairs[by_record], own[by_record], other[by_record]
    before = offsets_of(records.copies[other])[:-1]
    sizes = np.clip(most - (before - before[np.searchsorted(own, own)]), 0, records.copies[other])
    if how == "anti" and right_repeats:  # one match shows that a left row has some
        sizes = np.minimum(sizes, 1)
    total = int(sizes @ records.copies[own])
    if total > max(_MOST_MATCHES, _MOST_MATCHES_PER_ROW * len(members)):
        problem = f"both tables repeat the same rows so often that there would be {total:,} matches"
        raise UsageError(
            problem, Remedy("keep one match for each left row with {}", "relationship", "many_to_one")
        )
    at, place = _runs(sizes * records.copies[own])
    rows = members[starts[own][at] + place // sizes[at]], members[starts[other][at] + place % sizes[at]]
    return (pairs[at], *rows) if right_repeats else (pairs[at], *rows[::-1])


def _pair_off(left: NDArray[Any], right: NDArray[Any], copies: Positions) -> Positions:
    """Uses each row once, strongest pair first. By pair: its matches, and each side's copies used before."""
    out = np.zeros((3, len(left)), np.int64)
    out[0] = np.minimum(copies[left], copies[right])
    uses = np.bincount(np.append(left, right), minlength=len(copies))
    used = np.zeros(len(copies), np.int64)
    for at in np.flatnonzero((uses[left] > 1) | (uses[right] > 1)).tolist():
        ends = [left[at], right[at]]
        out[:, at] = (copies[ends] - used[ends]).min(), *used[ends]
        used[ends] += out[0, at]
    return out


def _runners_up(scored: Scored, rows: JoinRows) -> NDArray[np.float64]:
    """The probability of each left row's best candidate besides the one that it is shown with."""
    records, probability = scored.records, scored.probability
    best, second = np.zeros((2, records.count), np.float32)
    np.maximum.at(best, scored.left, probability)
    is_best = probability == best[scored.left]
    np.maximum.at(second, scored.left[~is_best], probability[~is_best])
    is_tied = np.bincount(scored.left[is_best], records.copies[scored.right[is_best]], records.count) > 1
    record = records.of_row[rows.left]
    found = np.where((rows.score == best[record]) & ~is_tied[record], second[record], best[record])
    return np.where((found > 0) & (rows.left != NO_ROW), found, np.nan).astype(np.float64)
