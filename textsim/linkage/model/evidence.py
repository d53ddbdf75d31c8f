"""Fellegi and Sunter's weights: each field's evidence is ln(m / u) for its level of agreement.

m is the level's rate among matches, counted from guesses at which pairs match. u is its rate among all pairs.
An equal value earns more the rarer it is, and no other level earns more than that.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.linkage.fields import lexicon
from textsim.linkage.model.candidates import Candidates
from textsim.linkage.model.census import UNSEEN_ROWS
from textsim.linkage.model.field_roles import named_by_header
from textsim.linkage.model.records import EQUAL, Floats, Records, Rows

LEVELS = EQUAL + 1
_SAMPLED_CANDIDATES = 50_000
_RANDOM_PAIRS = 20_000
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # whose multiples spread evenly over the unit interval

# By level from 1: what is assumed before any pair is seen, as so many pairs.
_MATCHES_ASSUMED = 10 * np.array([0.02, 0.02, 0.03, 0.04, 0.05, 0.07, 0.1, 0.12, 0.55])
_OTHERS_ASSUMED = 30 * np.array([0.85, 0.08, 0.03, 0.015, 0.008, 0.004, 0.002, 0.001, 0.001])
# By level: the most that it earns of an equal value's evidence. Within one table nothing else would keep
# long lists that overlap in part from counting as equal.
_PARTIAL_SHARES = np.array([0, 0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 1, 1], np.float32)
_NATS_PER_LETTER = 0.25  # the most that a town or a category is assumed to tell; a name or a code tells 1
_BINS_PER_NAT = 4


class Evidence(NamedTuple):
    by_level: Floats  # by field and level; under EQUAL, what is added to the value's rarity
    shares: Floats  # by level
    prior: float  # the log odds that a random pair matches

    def weigh(self, level: NDArray[np.uint8], rarity: Floats) -> Floats:
        """The evidence in nats. It and both arguments are by field and pair."""
        out = np.empty(level.shape, np.float32)
        for field, weights in enumerate(self.by_level):
            levels, if_equal = level[field].astype(np.intp), rarity[field] + weights[EQUAL]
            if_unequal = np.minimum(weights.take(levels), np.maximum(if_equal, 0) * self.shares.take(levels))
            out[field] = np.where(levels == EQUAL, if_equal, if_unequal)
        return out

    def log_odds(self, level: NDArray[np.uint8], rarity: Floats) -> Floats:
        """By pair: that it matches, if the fields are independent."""
        return self.weigh(level, rarity).sum(axis=0) + np.float32(self.prior)  # type: ignore[no-any-return]


class Rarities:
    """How rare each record's values are, in nats."""

    def __init__(self, records: Records) -> None:
        self._rarity, self._filled = _rarities(records)[records.cells], records.filled

    def of(self, left: Rows, right: Rows) -> Floats:
        """By field and pair: that of the commoner of the two values."""
        return np.minimum(self._rarity.take(left, axis=0), self._rarity.take(right, axis=0)).T

    def usual(self) -> Floats:
        """By field."""
        return np.asarray(self._rarity.sum(axis=0) / np.maximum(self._filled, 1).astype(np.float32))


class Estimator:
    """Holds a sample of the candidates and one of all pairs, and estimates the weights from them."""

    def __init__(self, records: Records, candidates: Candidates, workers: int | None, share: float) -> None:
        """The `candidates` are this `share` of all."""
        self._records, self._share, self.rarities = records, share, Rarities(records)
        self.step = len(candidates.left) // _SAMPLED_CANDIDATES + 1
        self._weight = self.step / share  # the candidates that one of the sample stands for
        self.sample = candidates.take(slice(None, None, self.step))
        self.comparisons = records.compare(self.sample.left, self.sample.right, workers)
        self.sample_rarity = self.rarities.of(self.sample.left, self.sample.right)
        self._seen = _count_levels(self.comparisons.level) * self._weight

        sizes, padding = records.census.sizes, UNSEEN_ROWS / len(records.sizes)
        self._pairs, self._pairs_at_hand = _pair_count(sizes), _pair_count(records.sizes)
        self._padded_pairs = (sizes[0] + padding) * (sizes[-1] + padding) / (1 if records.is_link else 2)
        first, last = records.sizes[0], records.sizes[-1]
        lefts, rights = (
            np.flatnonzero(records.side == side).astype(np.int32) for side in (0, records.is_link)
        )
        steps = np.arange(min(_RANDOM_PAIRS, 4 * first * last))
        left, right = (
            lefts[steps * first // len(steps)],
            rights[(steps * _GOLDEN_RATIO % 1 * last).astype(int)],
        )
        self._chance = _count_levels(
            records.compare(left[left != right], right[left != right], workers).level
        )

    def estimate(self, guesses: Floats) -> Evidence:
        """`guesses` has, for each pair of the sample, the probability that it matches."""
        matches = _count_levels(self.comparisons.level, guesses)[:, 1:] * self._weight
        m = matches + _MATCHES_ASSUMED
        m /= m.sum(axis=1, keepdims=True)

        drawn = max(self._chance[0].sum(), 1)
        self._fill = np.maximum(self._chance[:, 1:].sum(axis=1, keepdims=True), 1) / drawn
        # Some of the random pairs are matches, and a level that was drawn once may be far rarer.
        drawn_matches = matches * self._share * min(1, drawn / max(self._pairs_at_hand, 1))
        others = np.maximum(
            self._chance[:, 1:] * min(1, self._pairs / drawn) - np.maximum(drawn_matches, 1), 0
        )
        others += _OTHERS_ASSUMED * self._records.census.smallness
        near_misses = (self._seen[:, 1:] - matches + 1) / (self._padded_pairs * self._fill)
        self._u = np.maximum(others / others.sum(axis=1, keepdims=True), near_misses)

        by_level = np.zeros((len(m), LEVELS), np.float32)
        by_level[:, 1:], by_level[:, EQUAL] = np.log(m / self._u), np.log(m[:, -1])
        prior = np.log((guesses.sum(dtype=float) * self._weight + UNSEEN_ROWS / 4) / self._padded_pairs)
        shares = np.ones(LEVELS, np.float32) if self._records.is_link else _PARTIAL_SHARES
        return Evidence(by_level, shares, float(prior))

    def excess(self, evidence: Evidence, log_odds: Floats) -> float:
        """ln of how many times more near misses there are than independent fields would give.

        `evidence` is the latest estimate, and `log_odds` what it gives for the sample.
        """
        records, chances, lowest = self._records, np.ones(1), 0
        for field, (weights, u, fill) in enumerate(
            zip(evidence.by_level, self._u, self._fill[:, 0], strict=True)
        ):
            span, filled = records.value_spans[field], records.census.filled[field]
            records_by_count = np.bincount(records.value_totals[span], records.value_counts[span])[2:]
            counts = np.arange(2, len(records_by_count) + 2)
            if_unequal = np.minimum(weights[:EQUAL], evidence.shares[:EQUAL] * np.log(filled))
            nats = np.concatenate([if_unequal, weights[EQUAL] + np.log(filled / counts)])
            equal = records_by_count / max(records.filled[field], 1) * ((counts - 1) / filled)
            bins = np.rint(nats * _BINS_PER_NAT).astype(int)
            own = np.bincount(bins - bins.min(), np.concatenate([[1 - fill], fill * u[:-1], fill * equal]))
            chances, lowest = np.convolve(chances, own / own.sum()), lowest + bins.min()
        scale = (np.arange(len(chances)) + lowest) / _BINS_PER_NAT + evidence.prior
        is_near = (scale > -3) & (scale <= 0)
        expected = self._pairs * (chances[is_near] * (1 + np.exp(scale[is_near]))).sum()
        seen = np.count_nonzero((log_odds > -3) & (log_odds <= 0)) * self._weight
        return max(0.0, float(np.log((seen + 3) / (expected + 3))))


def _pair_count(sizes: list[int]) -> float:
    return sizes[0] * sizes[1] if len(sizes) == 2 else sizes[0] * (sizes[0] - 1) / 2


def _count_levels(level: NDArray[np.uint8], weights: Floats | None = None) -> NDArray[np.float64]:
    return np.array([np.bincount(levels, weights, LEVELS) for levels in level], np.float64)


def _rarities(records: Records) -> Floats:
    """By value. Where a table is too small to show that a value is common, its length limits its rarity."""
    words = records.words
    nats = words["size"] * np.where(words["kind"] & lexicon.HAS_DIGIT, 1, _NATS_PER_LETTER)
    most = np.append(0, np.add.reduceat(nats, records.value_words.offsets[1:-1]))
    rarity = np.zeros(len(most), np.float32)
    for span, filled, is_name in zip(
        records.value_spans, records.census.filled, named_by_header(records), strict=True
    ):
        unseen = np.minimum(np.log1p(UNSEEN_ROWS / filled), most[span] / (_NATS_PER_LETTER if is_name else 1))
        rarity[span] = np.log(filled / records.value_totals[span]) + unseen
    return rarity
