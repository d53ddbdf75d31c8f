"""Scores the candidates of two tables, and learns their weights from nothing but the tables.

Look-alikes come to a record at random, none or several, but true partners come one to a record. So the
candidates compete, and the logistic model is refitted to the outcome, in turns: expectation maximisation.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._util.threads import map_blocks
from textsim.linkage.model.candidates import Candidates
from textsim.linkage.model.competition import Contest, Drawn, Odds, Repeats, among_drawn, as_odds
from textsim.linkage.model.evidence import LEVELS
from textsim.linkage.model.features import CENTRE, Describer, weighted_sum
from textsim.linkage.model.records import PAIRS_IN_BLOCK, Floats, Records, Rows
from textsim.linkage.model.relatives import true_shares
from textsim.linkage.model.weights import FIXED, WEIGHTS

_LEARNT = [name for name in WEIGHTS if name not in FIXED]
_LEVEL_STEPS = np.array([1, 3, 5, 7, 9], np.uint8)  # a field learns a weight for reaching each of these
_MOST_FIELDS = 50  # that learn weights of their own
_HOPELESS = -10  # log odds
_NEAR, _MOSTLY_SAME, _SAME = 0.7, 0.9, 0.98  # shares
_FITTED_PAIRS = 60_000
_TURNS, _MOMENTUM, _LONGEST_STEP, _SETTLED = 16, 0.7, 3, 0.05
# The pull towards the starting weights: at least, for each match, and in a very small table.
_RIDGE, _RIDGE_PER_MATCH, _RIDGE_WHERE_SMALL = 0.3, 0.006, 20
_LEAST_IF_EQUAL, _LEAST_IF_SAME = 3, 1  # log odds
_FIRST_GAIN = 1.3
_SOFTENING = 0.3  # of the log odds. A model that is fitted to its own guesses grows too sure of them.
CERTAIN = 1e13  # odds


class Pairs(NamedTuple):
    """The candidates that have a chance."""

    left: Rows
    right: Rows
    start: Floats  # the log odds by the starting weights
    least: Floats  # below which learning may not take them
    features: NDArray[np.float16]  # by name in _LEARNT, and pair
    level: NDArray[np.uint8]  # by field and pair
    identity: NDArray[np.uint8]  # as in `Described`
    is_near: NDArray[np.bool_]  # they differ in nothing but spelling
    is_same: NDArray[np.bool_]  # or in nothing but weak words


def nearness(features: dict[str, NDArray[Any]]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """`Pairs.is_near` and `Pairs.is_same`."""
    differs = features["name_conflict"] | features["name_extra"] | (features["clash"] > 0)
    is_near = ~differs & (features["lesser"] > _NEAR - CENTRE)
    return is_near, is_near & (features["greater"] > _SAME - CENTRE)


def gather_pairs(describer: Describer, candidates: Candidates, workers: int, label: str | None) -> Pairs:
    smallness = describer.records.census.smallness
    weights = {name: each.link + smallness * (each.small - each.link) for name, each in WEIGHTS.items()}

    def task(start: int, stop: int) -> list[NDArray[Any]]:
        pairs = candidates.take(slice(start, stop))
        features, level, is_possible, identity = describer.describe(pairs, *describer.compare(pairs))
        log_odds = weighted_sum(features, weights)
        learnt = np.array([features[name] for name in _LEARNT], np.float16)
        is_near, is_same = nearness(features)
        # Where few rows have a partner, the bias sinks. It must not take rows that are equal down with it.
        is_whole = (level > 0)[describer.weights.roles.name].all(axis=0) & (
            features["lesser"] > _MOSTLY_SAME - CENTRE
        )
        least = np.where(features["equal"] > _SAME, _LEAST_IF_EQUAL, _LEAST_IF_SAME).astype(np.float32)
        least[~(is_same & is_whole)] = -np.inf
        log_odds = np.maximum(log_odds, least)
        kept = np.flatnonzero(is_possible & (log_odds > _HOPELESS))
        found = Pairs(pairs.left, pairs.right, log_odds, least, learnt, level, identity, is_near, is_same)
        return [array.take(kept, -1) for array in found]

    parts = map_blocks(task, len(candidates.left), PAIRS_IN_BLOCK, workers, label) or [task(0, 0)]
    return Pairs._make(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True))


class Fit(NamedTuple):
    """What `learn` has found out."""

    change: Floats  # to the starting weights: by name in _LEARNT, and then by field and level step
    gains: list[float]  # of the `Contest`
    shares: Floats  # see `true_shares`


def changed_log_odds(pairs: Pairs, change: Floats) -> Floats:
    """The pairs' log odds before they compete, without a design matrix of them all."""
    total = pairs.start.copy()
    for weight, feature in zip(change, pairs.features, strict=False):
        total += weight * feature.astype(np.float32)
    is_reached = _LEVEL_STEPS[:, None] <= np.arange(LEVELS)
    by_level = change[len(_LEARNT) :].reshape(-1, len(_LEVEL_STEPS)) @ is_reached
    for table, level in zip(by_level, pairs.level, strict=False):
        total += table.take(level)
    return np.maximum(total, pairs.least)


def softened(probability: Any, smallness: float) -> Any:
    """The probability to report. It takes an array, or a Spark column."""
    power = 1 - _SOFTENING * (1 - smallness)
    return probability**power / (probability**power + (1 - probability) ** power)


class _Regression:
    """The change to the starting weights, fitted on a sample of the `counted` pairs."""

    def __init__(self, pairs: Pairs, counted: NDArray[np.bool_] | slice, smallness: float) -> None:
        self._pairs, self._counted, self._smallness = pairs, counted, smallness
        self._step = len(pairs.left[counted]) // _FITTED_PAIRS + 1
        fields = len(pairs.level) * (1 < len(pairs.level) <= _MOST_FIELDS)
        features = self._sample(pairs.features)
        reached = self._sample(pairs.level)[:fields, None] >= _LEVEL_STEPS[:, None]
        rows = features, reached.reshape(fields * len(_LEVEL_STEPS), features.shape[1])
        self._design = np.concatenate(rows, dtype=np.float32)
        self.change, self.velocity = np.zeros((2, len(self._design)))

    def _sample(self, by_pair: NDArray[Any]) -> NDArray[Any]:
        return by_pair[..., self._counted][..., :: self._step]

    def refit(self, contest: Contest, odds: Odds, probability: Odds, momentum: float) -> None:
        """One step of Newton's method. Most of the truth is hidden from it, so it needs `momentum`."""
        design, sample, expected = self._design, self._sample, odds / (1 + odds)
        # A crowd of ties counts as one pair, or it would drag the cut-off up.
        crowds = np.maximum(*(np.bincount(ends, expected)[sample(ends)] for ends in contest.ends))
        counts, expected = self._step / np.maximum(crowds, 1), sample(expected)
        ridge = np.full(len(design), _RIDGE + _RIDGE_PER_MATCH * probability[self._counted].sum())
        ridge[0] /= 10  # the bias
        ridge += _RIDGE_WHERE_SMALL * self._smallness**2
        scaled = design * np.sqrt(counts * expected * (1 - expected), dtype=np.float32)
        slope = design @ (counts * (sample(probability) - expected)).astype(np.float32) - ridge * self.change
        newton = np.linalg.solve(scaled @ scaled.T + np.diag(ridge), slope)
        self.velocity = newton / max(1, np.abs(newton).max() / _LONGEST_STEP) + momentum * self.velocity
        self.change += self.velocity

    def log_odds(self) -> Floats:
        pairs, change = self._pairs, self.change.astype(np.float32)
        if self._design.shape[1] == len(pairs.left):
            return np.asarray(np.maximum(pairs.start + change @ self._design, pairs.least))
        return changed_log_odds(pairs, change)


def learn(
    records: Records, pairs: Pairs, repeats: Repeats, decided: NDArray[np.bool_], drawn: Drawn | None = None
) -> tuple[Floats, Fit]:
    """The pairs' probabilities, and what gave them. A reviewer has `decided` whether the last ones match."""
    census, counted = records.census, among_drawn(pairs.left, drawn)
    contest = Contest(pairs.left, pairs.right, repeats.by_pair(pairs.is_near, pairs.is_same, census))
    contest.gains = [_FIRST_GAIN] * 2
    regression, undecided = _Regression(pairs, counted, census.smallness), len(pairs.left) - len(decided)
    for turn in range(_TURNS):
        odds = as_odds(regression.log_odds())
        odds[undecided:] = decided * CERTAIN
        contest.sweep(odds)
        probability = contest.sweep(odds)
        shares = true_shares(pairs.identity[counted], probability[counted])
        probability *= shares.take(pairs.identity)
        if turn == _TURNS - 1 or (turn > 1 and np.abs(regression.velocity).max() < _SETTLED):
            break
        contest.expect(probability, repeats, census.sizes, drawn)
        regression.refit(contest, odds, probability, _MOMENTUM * (turn > 1))
    probability = softened(probability, census.smallness)
    probability[undecided:] = decided
    return probability.astype(np.float32), Fit(regression.change.astype(np.float32), contest.gains, shares)
