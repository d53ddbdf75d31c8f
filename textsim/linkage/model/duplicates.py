"""Scores the candidates within one table, and groups its records.

Nothing competes here, since a thing may have any number of rows. So the evidence of the fields must speak
for itself, less what it overstates where they depend on each other, as a street and its town do.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._util.threads import map_blocks
from textsim.linkage.model import weights
from textsim.linkage.model.candidates import Candidates
from textsim.linkage.model.features import AGREES, Described, Describer, logistic, weighted_sum
from textsim.linkage.model.records import PAIRS_IN_BLOCK, Floats, Rows

_ROUNDS = 3
_EXCESS_IN_ROUNDS = 1.5
# By how the names compare: their rate among duplicates, over that of names that agree, until a table shows it.
_NAME_RATES, _PAIRS_ASSUMED = np.array([1, 1, 0.01]), 20
_BIRTHS_ASSUMED = np.array([1, 1, 0.05])


class DuplicateModel:
    def __init__(self, describer: Describer) -> None:
        self._describer, estimator = describer, describer.estimator
        level, rarity, seeds = estimator.comparisons.level, estimator.sample_rarity, describer.seeds
        self.evidence = describer.evidence
        # One field alone can never outweigh the prior, even where it is equal. Then only the features count.
        if_all_equal = (rarity * (level > 0)).sum(axis=0) + self.evidence.prior
        self.trust = float(np.clip(((seeds * if_all_equal).sum() / (seeds.sum() + 1e-9) - 4) / 6, 0, 1))
        self.excess = 0.0
        for turn in range(_ROUNDS + 1 if self.trust else 0):
            log_odds = self.log_odds(level, rarity)
            self.excess = estimator.excess(self.evidence, log_odds)
            if turn < _ROUNDS:
                self.evidence = estimator.estimate(logistic(log_odds - _EXCESS_IN_ROUNDS * self.excess))

    def log_odds(self, level: NDArray[np.uint8], rarity: Floats) -> Floats:
        return self.evidence.weigh(level, rarity).sum(axis=0) + np.float32(self.evidence.prior)  # type: ignore[no-any-return]

    def probability(self, features: dict[str, NDArray[Any]], log_odds: Floats) -> Floats:
        blend, smallness = weights.BLEND, self._describer.records.smallness
        of_evidence = (1 - smallness) * blend.share * self.trust
        of_features = 1 - smallness - of_evidence
        own = {
            name: smallness * each.small + of_features * each.dedupe for name, each in weights.WEIGHTS.items()
        }
        own["bias"] += of_evidence * (blend.bias + blend.excess * self.excess)
        own["crowd"] += of_evidence * blend.crowd
        return logistic(weighted_sum(features, own) + np.float32(of_evidence) * log_odds)

    def describe(self, pairs: Candidates) -> tuple[Described, Floats]:
        compared, rarity = self._describer.compare(pairs)
        return self._describer.describe(pairs, compared, rarity), self.log_odds(compared.level, rarity)

    def score(self, candidates: Candidates, workers: int | None, label: str | None) -> Floats:
        probability, identity = (
            np.empty(len(candidates.left), np.float32),
            np.empty(len(candidates.left), np.uint8),
        )

        def task(start: int, stop: int) -> None:
            described, log_odds = self.describe(candidates.take(slice(start, stop)))
            probability[start:stop] = self.probability(described.features, log_odds) * described.is_possible
            identity[start:stop] = described.identity

        map_blocks(task, len(probability), PAIRS_IN_BLOCK, workers, label)
        return without_relatives(probability, identity)


def without_relatives(probability: Floats, identity: NDArray[np.uint8]) -> Floats:
    """Lowers the pairs that may be relatives, or sibling products: alike in all but what is their own.

    Among duplicates, a wrong given name and a wrong date of birth are independent slips. So the pairs where one
    of the two agrees tell how many duplicates to expect where neither does. The rest are not duplicates.
    """
    seen = np.bincount(identity, probability, 9).reshape(3, 3)
    name_rates = (seen[:, AGREES] + _PAIRS_ASSUMED * _NAME_RATES) / (seen[AGREES, AGREES] + _PAIRS_ASSUMED)
    shares = np.minimum(1, np.outer(name_rates, seen[AGREES] + _BIRTHS_ASSUMED) / (seen + 1e-9))
    shares[AGREES] = shares[:, AGREES] = 1
    return probability * shares.astype(np.float32).take(identity)


def cluster(count: int, left: Rows, right: Rows, strength: Floats, min_probability: float) -> Rows:
    """For each record, one record of its group. The strongest pairs go first."""
    strong = np.flatnonzero((strength >= min_probability) & (strength > 0))
    order = strong[np.argsort(-strength[strong], kind="stable")]
    least = weights.BLEND.least_average * min_probability
    return kernels.linkage.average_link(count, left, right, strength, order, least)
