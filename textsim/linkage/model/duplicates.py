"""Scores the candidates within one table, and groups its records.

Nothing competes here, since a thing may have any number of rows. So the evidence of the fields must speak
for itself, less what it overstates where they depend on each other, as a street and its town do.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._util.threads import map_blocks
from textsim.linkage.model import weights
from textsim.linkage.model.candidates import Candidates
from textsim.linkage.model.features import Described, Describer, FirstGuess, logistic, weighted_sum
from textsim.linkage.model.records import PAIRS_IN_BLOCK, Floats, Rows
from textsim.linkage.model.relatives import true_shares

_ROUNDS = 3
_EXCESS_IN_ROUNDS = 1.5
_TERSE, _WORDY = 5, 9  # words in a name, on average


class Judged(NamedTuple):
    """By pair."""

    probability: Floats
    objection: Floats  # from 0 to 1: how plainly the records differ
    identity: NDArray[np.uint8]


class DuplicateModel:
    def __init__(self, guess: FirstGuess) -> None:
        describer, estimator = guess.describer, guess.estimator
        self._smallness = describer.records.census.smallness
        level, rarity, seeds = estimator.comparisons.level, estimator.sample_rarity, guess.seeds
        self.evidence = describer.weights.evidence
        # One field alone can never outweigh the prior, even where it is equal. Then only the features count.
        if_all_equal = (rarity * (level > 0)).sum(axis=0) + self.evidence.prior
        self.trust = float(np.clip(((seeds * if_all_equal).sum() / (seeds.sum() + 1e-9) - 4) / 6, 0, 1))
        # Short names with nothing beside them are judged as strictly as a few rows are: each word tells.
        terseness = np.clip((_WORDY - describer.weights.roles.words_in_name) / (_WORDY - _TERSE), 0, 1)
        self.strictness = max(self._smallness, float(terseness) * (1 - self.trust))
        self.excess = 0.0
        for turn in range(_ROUNDS + 1 if self.trust else 0):
            log_odds = self.evidence.log_odds(level, rarity)
            self.excess = estimator.excess(self.evidence, log_odds)
            if turn < _ROUNDS:
                self.evidence = estimator.estimate(logistic(log_odds - _EXCESS_IN_ROUNDS * self.excess))

    def _probability(self, features: dict[str, NDArray[Any]], log_odds: Floats) -> Floats:
        blend, strictness = weights.BLEND, self.strictness
        of_evidence = (1 - strictness) * blend.share * self.trust
        of_features = 1 - strictness - of_evidence
        own = {
            name: strictness * each.small + of_features * each.dedupe
            for name, each in weights.WEIGHTS.items()
        }
        own["bias"] += of_evidence * (blend.bias + blend.excess * self.excess)
        own["bias"] += (strictness - self._smallness) * blend.long_list
        own["crowd"] += of_evidence * blend.crowd
        return logistic(weighted_sum(features, own) + np.float32(of_evidence) * log_odds)

    def describe(self, describer: Describer, pairs: Candidates) -> tuple[Described, Floats]:
        compared, rarity = describer.compare(pairs)
        return describer.describe(pairs, compared, rarity), self.evidence.log_odds(compared.level, rarity)

    def judge(self, described: Described, log_odds: Floats) -> Judged:
        features, strictness = described.features, self.strictness
        differs = features["name_conflict"] | features["other_clash"] | features["date_far"]
        objection = np.maximum(
            np.float32(strictness) * differs, np.float32(weights.BLEND.objection) * features["name_clash"]
        )
        return Judged(
            self._probability(features, log_odds) * described.is_possible, objection, described.identity
        )

    def score(
        self, describer: Describer, candidates: Candidates, workers: int | None, label: str | None
    ) -> Judged:
        def task(start: int, stop: int) -> Judged:
            return self.judge(*self.describe(describer, candidates.take(slice(start, stop))))

        parts = map_blocks(task, len(candidates.left), PAIRS_IN_BLOCK, workers, label) or [task(0, 0)]
        return Judged._make(map(np.concatenate, zip(*parts, strict=True)))


def without_relatives(judged: Judged, shares: Floats | None = None) -> tuple[Floats, Floats]:
    """Each pair's probability, and its strength for `cluster`. Some pairs need the `true_shares` of all."""
    share = (true_shares(judged.identity, judged.probability) if shares is None else shares).take(
        judged.identity
    )
    probability = judged.probability * share
    # A pair that plainly differs pulls the other way, or a vaguer row between the two would join them.
    return probability, probability - np.maximum(judged.objection, 1 - share) * (1 - probability) ** 2


def cluster(
    copies: NDArray[np.int64],
    left: Rows,
    right: Rows,
    probability: Floats,
    strength: Floats,
    min_probability: float,
) -> Rows:
    """For each record, one record of its group. The strongest pairs go first."""
    strong = np.flatnonzero((probability >= min_probability) & (probability > 0))
    order = strong[np.argsort(-strength[strong], kind="stable")]
    least = weights.BLEND.least_average * min_probability
    return kernels.linkage.average_link(copies, left, right, strength, order, least)
