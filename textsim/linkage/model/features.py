"""What the logistic model knows of a pair of records. `weights.py` says what each feature means."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.linkage.fields import roles
from textsim.linkage.model import records as kernel
from textsim.linkage.model.candidates import Candidates, Neighbourhoods
from textsim.linkage.model.evidence import Estimator, name_fields
from textsim.linkage.model.records import EQUAL, UNSEEN_ROWS, WHOLE, Comparisons, Floats, Records

AGREES, UNKNOWN, DIFFERS = range(3)

_USUAL_SHARE = np.float32(
    0.6
)  # shares and cosines are centred on this, so that the bias stays put as they are learnt
_PAIRS_ASSUMED = 3  # in a field's importance, before any is seen
_SHORT_NAME = 3.5  # words, on average: such are people's names
_ALIKE = 7  # the lowest level at which two values may be one, mistyped


class Described(NamedTuple):
    """By pair, but for `level`, which is by field and pair."""

    features: dict[str, NDArray[Any]]
    level: NDArray[np.uint8]
    is_possible: NDArray[np.bool_]  # the records have something in common
    identity: NDArray[np.uint8]  # 3 × how the names compare, + how the dates of birth do


def logistic(log_odds: NDArray[Any]) -> NDArray[Any]:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)  # type: ignore[no-any-return]


class Describer:
    """Knows how much each field tells, from a first guess: that records with a high cosine match."""

    def __init__(self, records: Records, found: Neighbourhoods, workers: int | None) -> None:
        self.records, self._crowd = records, found.crowd
        self.estimator = estimator = Estimator(records, found.pairs, workers)
        left, right, cosine = estimator.sample
        closeness = np.minimum(cosine / np.maximum(found.best[left], found.best[right]), 1)
        # In two tables only the best of both records is a good guess. In one, a record has many duplicates.
        self.seeds = logistic(10 * (cosine - _USUAL_SHARE)) * (
            closeness > 0.998 if records.is_link else closeness**4
        )
        self.evidence = estimator.estimate(self.seeds)

        level = estimator.comparisons.level
        gained = (self.evidence.weigh(level, estimator.sample_rarity) * self.seeds).sum(axis=1)
        gained += _PAIRS_ASSUMED * estimator.usual_rarity() / 2
        self.importance = np.maximum(gained / (((level > 0) * self.seeds).sum(axis=1) + _PAIRS_ASSUMED), 0.05)

        fields = records.fields
        is_text, self._is_date = (
            np.array([field.kind == kind for field in fields]) for kind in ("text", "date")
        )
        self.is_name = name_fields(records)
        if not self.is_name.any():
            self.is_name[np.argmax(self.importance * np.where(is_text, 1, 1e-3))] = True
        self._is_other_text = is_text & ~self.is_name
        is_family, is_birth, self._is_personal = (
            np.array([roles.has_role(role, field.headers) for field in fields])
            for role in (roles.FAMILY_NAME, roles.BIRTH_DATE, roles.PERSONAL_ID)
        )
        self._is_given, self._is_birth = self.is_name & ~is_family, self._is_date & is_birth
        words = np.diff(records.value_words.offsets)
        is_short = np.array([words[span].mean() < _SHORT_NAME for span in records.value_spans])
        self._is_short_given = self._is_given & is_short & (len(fields) > 1)

    def describe(self, pairs: Candidates, compared: Comparisons, rarity: Floats) -> Described:
        level, flags, is_name = compared.level, compared.flags, self.is_name
        is_filled = level > 0
        total = self.importance @ is_filled + np.float32(1e-9)

        def pooled(by_field: NDArray[Any], unit: int = WHOLE) -> Floats:
            return (self.importance / unit) @ by_field / total  # type: ignore[no-any-return]

        def anywhere(fields: NDArray[np.bool_], wanted: int, unwanted: int = 0) -> NDArray[np.bool_]:
            return (flags[fields] & (wanted | unwanted) == wanted).any(axis=0)  # type: ignore[no-any-return]

        lesser = np.minimum(compared.left, compared.right)
        name_share = np.where(is_filled[is_name], lesser[is_name], WHOLE).min(axis=0) / np.float32(WHOLE)
        birth = level[self._is_birth].max(axis=0, initial=0)
        is_vouched = (birth >= _ALIKE) | ((birth == 0) & (level[self._is_personal] == EQUAL).any(axis=0))
        is_sibling = (
            anywhere(self._is_given, kernel.FEW | kernel.CLASH)
            | anywhere(self._is_given, kernel.FEW | kernel.STRAY)
            | anywhere(self._is_short_given, kernel.FEW | kernel.CONFLICT)
        )
        is_clashing = (flags & kernel.CLASH > 0) & (level < _ALIKE)
        shared = compared.shared.sum(axis=0, dtype=np.float32) / 4
        log_odds = self.evidence.weigh(level, rarity).sum(axis=0) + np.float32(self.evidence.prior)
        features = {
            "bias": np.ones(len(total), np.float32),
            "one_field": np.full(len(total), len(level) == 1),
            "cosine": pairs.cosine - _USUAL_SHARE,
            "crowd": (self._crowd[pairs.left] + self._crowd[pairs.right]) / 2 - _USUAL_SHARE / 2,
            "evidence": np.arcsinh(log_odds / 5),
            "shared": np.log(0.3 + shared / np.log(self.records.count + UNSEEN_ROWS, dtype=np.float32)),
            "greater": pooled(np.maximum(compared.left, compared.right)) - _USUAL_SHARE,
            "lesser": pooled(lesser) - _USUAL_SHARE,
            "left": pooled(compared.left) - _USUAL_SHARE,
            "equal": pooled(level == EQUAL, 1),
            "clash": pooled(flags & kernel.CLASH, kernel.CLASH),
            "name": (name_share - _USUAL_SHARE) * is_filled[is_name].any(axis=0),
            "name_start": anywhere(is_name, kernel.SAME_START),
            "name_code": anywhere(is_name, kernel.SHARED_CODE),
            "name_extra": anywhere(is_name, kernel.EXTRA),
            "name_stray": anywhere(is_name, kernel.STRAY, kernel.CONFLICT),
            "name_conflict": anywhere(is_name, kernel.CONFLICT),
            "name_swap": anywhere(is_name, kernel.FEW | kernel.CONFLICT),
            "name_clash": anywhere(is_name, kernel.CLASH),
            "sibling": is_sibling & ~is_vouched,
            "other_clash": is_clashing[self._is_other_text].any(axis=0),
            "date_far": (is_filled & (level < 3))[self._is_date].any(axis=0),
        }
        names = np.where(
            is_sibling, DIFFERS, np.where(is_filled[self._is_given].any(axis=0), AGREES, UNKNOWN)
        )
        births = np.where(is_vouched, AGREES, np.where(birth > 0, DIFFERS, UNKNOWN))
        is_possible = (shared > 0) | (level >= _ALIKE).any(axis=0)
        return Described(features, level, is_possible, (3 * names + births).astype(np.uint8))

    def compare(self, pairs: Candidates) -> tuple[Comparisons, Floats]:
        """The last two arguments of `describe`."""
        estimator = self.estimator
        if estimator.step == 1 and len(pairs.left) == len(estimator.sample.left):
            return estimator.comparisons, estimator.sample_rarity
        return self.records.compare(pairs.left, pairs.right), estimator.rarity(pairs)


def weighted_sum(features: dict[str, NDArray[Any]], weights: dict[str, float]) -> Floats:
    total = np.zeros(len(features["bias"]), np.float32)
    for name, weight in weights.items():
        if weight:
            total += np.float32(weight) * features[name]
    return total
