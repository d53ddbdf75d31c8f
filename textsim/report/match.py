"""The page that shows what the linkage model has learnt, and on which a user decides its doubtful pairs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._table import Table, distinct_names
from textsim.errors import AnyPath
from textsim.linkage.decisions import COLUMNS
from textsim.linkage.fields.source import Names
from textsim.linkage.model.records import EQUAL, ONE_EDIT
from textsim.linkage.scoring import ModelOptions, Scored
from textsim.report.match_pairs import PairCards, csv_line
from textsim.report.render import write_report

_BINS = 20
_DOUBTFUL_ON_EACH_SIDE = 150
_FEWEST_PAIRS = 10  # are shown however sure the model is, since it has little to go on in a small table
_SURE = 0.96  # of the way from the cut-off to 0 or 1. At a cut-off of 50%, pairs from 2% to 98% are doubtful.
_MOST_DECIDED = 1000
_LEVELS = (EQUAL, ONE_EDIT, 1)  # equal, nearly equal, and with nothing in common
_WORDS_FROM_BITS = ((8, "very strongly"), (4, "strongly"), (2, "clearly"), (0.5, "a little"))


class _Bin(NamedTuple):
    start: float
    stop: float
    pairs: int
    height: float  # from 0 to 1


class _Weight(NamedTuple):
    bits: float
    words: str
    length: float  # of its bar, from 0 to 1


class _Lesson(NamedTuple):
    names: list[list[Any]]
    kind: str
    share: float  # of all fields' importance
    weights: list[_Weight]  # for each of _LEVELS


def write_match_report(
    target: AnyPath,
    tables: Sequence[Table],
    exact: Names | None,
    scored: Scored | None,
    options: ModelOptions,
    is_match: NDArray[np.bool_],
    summary: str,
) -> None:
    """`is_match` tells, for each scored pair, whether the result has it."""
    undecided = scored.probability[: len(scored.left) - len(scored.decided.left)] if scored else np.zeros(0)
    doubtful, decided, used = [], [], [exact[at][:] if exact else [] for at in range(len(tables))]
    is_doubtful = _is_doubtful(undecided, options.min_probability)
    if scored:
        cards = PairCards(tables, scored, is_match, options.clean)
        doubtful = cards.of(_nearest(undecided, is_doubtful, options.min_probability))
        decided = cards.of(np.arange(len(undecided), len(scored.left))[:_MOST_DECIDED])
        for field in scored.records.fields:
            used = [own + names for own, names in zip(used, field.names, strict=True)]
    write_report(
        target,
        "match/report.html",
        tables=tables,
        summary=summary,
        cut_off=options.min_probability,
        undecided=len(undecided),
        bins=_histogram(undecided),
        lessons=_lessons(scored) if scored else [],
        exact=exact[0] if exact else [],
        unused=[
            [name for name in distinct_names(table.names) if name not in own]
            for table, own in zip(tables, used, strict=True)
        ],
        doubtful=doubtful,
        doubtful_count=np.count_nonzero(is_doubtful),
        decided=decided,
        decided_count=len(scored.decided.left) if scored else 0,
        header=csv_line(COLUMNS),
        earlier=[(csv_line(texts), is_accepted) for *texts, is_accepted in options.decisions],
    )


def _is_doubtful(probability: NDArray[Any], cut_off: float) -> NDArray[np.bool_]:
    return (probability > (1 - _SURE) * cut_off) & (probability <= cut_off + _SURE * (1 - cut_off))


def _nearest(probability: NDArray[Any], is_doubtful: NDArray[np.bool_], cut_off: float) -> NDArray[np.int64]:
    """The doubtful pairs, or else the few nearest the cut-off, from both sides and the nearest first."""
    distance, is_above = np.abs(probability - cut_off), probability >= cut_off
    sides = []
    for side in (is_above, ~is_above):
        pairs = np.flatnonzero(side & (probability > 0))
        if len(pairs) > _DOUBTFUL_ON_EACH_SIDE:
            pairs = pairs[np.argpartition(distance[pairs], _DOUBTFUL_ON_EACH_SIDE)[:_DOUBTFUL_ON_EACH_SIDE]]
        sides.append(pairs)
    pairs = np.sort(np.concatenate(sides))
    pairs = pairs[np.argsort(distance[pairs], kind="stable")]
    return pairs[is_doubtful[pairs] | (np.arange(len(pairs)) < _FEWEST_PAIRS)]


def _histogram(probability: NDArray[Any]) -> list[_Bin]:
    counts, edges = np.histogram(probability, _BINS, (0, 1))
    # Nearly all pairs lie at the two ends, and the few between them matter most.
    heights = np.log1p(counts) / np.log1p(max(counts.max(), 1))
    return list(map(_Bin, edges.tolist(), edges[1:].tolist(), counts.tolist(), heights.tolist()))


def _lessons(scored: Scored) -> list[_Lesson]:
    """The most important field first. The weights are those of a value of the usual rarity."""
    fields, describer = scored.records.fields, scored.describer
    levels = np.tile(np.array(_LEVELS, np.uint8), (len(fields), 1))
    rarity = describer.rarities.usual()[:, None].repeat(len(_LEVELS), axis=1)
    bits = scored.evidence.weigh(levels, rarity) / np.log(2)
    longest = max(float(np.abs(bits).max()), _WORDS_FROM_BITS[0][0])
    shares = describer.weights.importance / describer.weights.importance.sum()
    lessons = [
        _Lesson(field.names, field.kind, share, [_Weight(x, _in_words(x), abs(x) / longest) for x in row])
        for field, share, row in zip(fields, shares.tolist(), bits.tolist(), strict=True)
    ]
    return sorted(lessons, key=lambda lesson: -lesson.share)


def _in_words(bits: float) -> str:
    strength = next((words for least, words in _WORDS_FROM_BITS if abs(bits) >= least), None)
    return f"{strength} {'for' if bits > 0 else 'against'}" if strength else "hardly counts"
