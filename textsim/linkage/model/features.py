"""What the logistic model knows of a pair of records. `weights.py` says what each feature means."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.linkage.model.candidates import Candidates, Neighbourhoods
from textsim.linkage.model.census import UNSEEN_ROWS
from textsim.linkage.model.evidence import Estimator, Evidence, Rarities
from textsim.linkage.model.field_roles import FieldRoles
from textsim.linkage.model.records import EQUAL, WHOLE, Comparisons, Flag, Floats, Records

AGREES, UNKNOWN, DIFFERS = range(3)
CENTRE = np.float32(0.6)  # is taken off shares and cosines, so that learning them does not move the bias

_PAIRS_ASSUMED = 3  # in a field's importance, before any is seen
_DAYS_APART = 100  # dates with a lower share than this are over nine days apart
_SAME_NAME = 0.45  # the share that an initial or a typing error leaves
_MOST_OWNERS = 20  # records; an e-mail address that more have is a stand-in
_SWITCHBOARD = 3.5  # records; a phone number that more have may be that of a firm's branches
_UNLIKE = 2  # the highest level at which two values have little in common
_ALIKE = 7  # the lowest level at which two values may be one, mistyped


class Described(NamedTuple):
    """By pair, but for `level`, which is by field and pair."""

    features: dict[str, NDArray[Any]]
    level: NDArray[np.uint8]
    is_possible: NDArray[np.bool_]  # the records have something in common
    identity: NDArray[np.uint8]  # 3 × how the names compare, + how the dates of birth do


def logistic(log_odds: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * log_odds))


def weighted_sum(features: dict[str, NDArray[Any]], weights: dict[str, float]) -> Floats:
    total = np.zeros(len(features["bias"]), np.float32)
    for name, weight in weights.items():
        total += np.float32(weight) * features[name]
    return total


class FieldWeights(NamedTuple):
    """How much each field tells."""

    evidence: Evidence
    importance: Floats
    roles: FieldRoles


class FirstGuess:
    """Learns the `FieldWeights` from a first guess: that records with a high cosine match."""

    def __init__(
        self, records: Records, found: Neighbourhoods, workers: int | None, share: float = 1
    ) -> None:
        """`found` has this `share` of all candidates."""
        self.estimator = estimator = Estimator(records, found.pairs, workers, share)
        left, right, cosine = estimator.sample
        closeness = np.minimum(cosine / np.maximum(found.best[left], found.best[right]), 1)
        # In two tables only the best of both records is a good guess. In one, a record has many duplicates.
        is_best = closeness > 0.998 if records.is_link else closeness**4
        self.seeds = logistic(10 * (cosine - CENTRE)) * is_best
        evidence, level = estimator.estimate(self.seeds), estimator.comparisons.level

        gained = (evidence.weigh(level, estimator.sample_rarity) * self.seeds).sum(axis=1)
        gained += _PAIRS_ASSUMED * estimator.rarities.usual() / 2
        importance = np.maximum(gained / (((level > 0) * self.seeds).sum(axis=1) + _PAIRS_ASSUMED), 0.05)
        weights = FieldWeights(
            evidence, importance, FieldRoles.of(records, importance, float(self.seeds.sum()))
        )
        self.describer = Describer(records, found.crowd, weights, estimator)


class Describer:
    def __init__(
        self, records: Records, crowd: Floats, weights: FieldWeights, estimator: Estimator | None = None
    ) -> None:
        """An `estimator` of the same records has done some of the work already."""
        self.records, self._crowd, self.weights, self._estimator = records, crowd, weights, estimator
        self.rarities = estimator.rarities if estimator else Rarities(records)

    def compare(self, pairs: Candidates) -> tuple[Comparisons, Floats]:
        """The last two arguments of `describe`, for a run of the candidates."""
        estimator = self._estimator
        if estimator and estimator.step == 1 and len(pairs.left) == len(estimator.sample.left):
            return estimator.comparisons, estimator.sample_rarity
        return self.records.compare(pairs.left, pairs.right), self.rarities.of(pairs.left, pairs.right)

    def describe(self, pairs: Candidates, compared: Comparisons, rarity: Floats) -> Described:
        (evidence, importance, roles), census = self.weights, self.records.census
        level, flags = compared.level, compared.flags
        is_filled, lesser = level > 0, np.minimum(compared.left, compared.right)
        total = importance @ is_filled + np.float32(1e-9)

        def pooled(by_field: NDArray[Any], unit: int = WHOLE) -> Floats:
            return np.asarray((importance / unit) @ by_field / total)

        def anywhere(fields: NDArray[np.bool_], wanted: int, unwanted: int = 0) -> NDArray[np.bool_]:
            return np.asarray((flags[fields] & (wanted | unwanted) == wanted).any(axis=0))

        has_name = is_filled[roles.name].any(axis=0)
        name_share = np.where(is_filled, lesser, WHOLE)[roles.name].min(axis=0) / np.float32(WHOLE)
        birth = level[roles.birth].max(axis=0, initial=0)
        is_own = rarity[roles.personal] > np.log(census.filled[roles.personal, None] / _MOST_OWNERS)
        has_personal_id = ((level[roles.personal] == EQUAL) & is_own).any(axis=0)
        is_vouched = (birth >= _ALIKE) | ((birth == 0) & has_personal_id)
        is_other_birth = (birth > 0) & ~is_vouched
        is_other_day = (is_filled & (lesser < _DAYS_APART))[roles.event].any(axis=0) & ~is_vouched
        is_other = anywhere(roles.short_given, Flag.FEW | Flag.CONFLICT) | anywhere(
            roles.variant, Flag.CONFLICT
        )
        is_sibling = is_other | anywhere(roles.given, Flag.FEW | Flag.CLASH)
        # A household shares a phone, so the number tells who someone is only together with the whole name.
        is_private = rarity[roles.phone] > np.log(
            (census.filled[roles.phone, None] + UNSEEN_ROWS) / _SWITCHBOARD
        )
        has_own_phone = ((level[roles.phone] == EQUAL) & is_private).any(axis=0) & roles.given.any()
        has_own_phone &= (level[roles.name] == EQUAL).all(axis=0) & ~(
            is_other | is_other_day | is_other_birth
        )
        shared = compared.shared.sum(axis=0, dtype=np.float32) / 4
        log_odds = evidence.log_odds(level, rarity)
        features = {
            "bias": np.ones(len(total), np.float32),
            "one_field": np.full(len(total), len(level) == 1),
            "cosine": pairs.cosine - CENTRE,
            "crowd": (self._crowd[pairs.left] + self._crowd[pairs.right] - CENTRE) / 2,
            "evidence": np.arcsinh(log_odds / 5),
            "shared": np.log(0.3 + shared / np.log(census.count + UNSEEN_ROWS, dtype=np.float32)),
            "greater": pooled(np.maximum(compared.left, compared.right)) - CENTRE,
            "lesser": pooled(lesser) - CENTRE,
            "left": pooled(compared.left) - CENTRE,
            "equal": pooled(level == EQUAL, 1),
            "clash": pooled(flags & Flag.CLASH, Flag.CLASH),
            "name": (name_share - CENTRE) * has_name,
            "name_start": anywhere(roles.name, Flag.SAME_START),
            "name_code": anywhere(roles.name, Flag.SHARED_CODE) & ~is_sibling,
            "name_extra": anywhere(roles.name, Flag.EXTRA),
            "name_prefixed": anywhere(roles.name, Flag.EXTRA, Flag.SAME_START),
            "name_stray": anywhere(roles.name, Flag.STRAY, Flag.CONFLICT),
            "name_conflict": anywhere(roles.name, Flag.CONFLICT),
            "name_swap": anywhere(roles.name, Flag.FEW | Flag.CONFLICT),
            "name_doubt": anywhere(roles.name, Flag.DOUBT),
            "name_clash": anywhere(roles.name, Flag.CLASH),
            "sibling": is_sibling & ~is_vouched,
            "other_clash": anywhere(roles.other, Flag.CLASH),
            "other_conflict": (is_filled & (level <= _UNLIKE))[roles.other].any(axis=0),
            "person": (birth == EQUAL) & has_name & (name_share > _SAME_NAME),
            "personal_id": has_personal_id | has_own_phone,
            "date_far": is_other_day | is_other_birth,
        }
        names = np.where(is_filled[roles.given].any(axis=0), AGREES, UNKNOWN)
        if not self.records.is_link:
            # Between two tables, the competition tells more of these than a rule does.
            is_other |= (
                is_sibling | anywhere(roles.given, Flag.FEW | Flag.STRAY) | is_other_day & roles.has_payments
            )
        names[is_other] = DIFFERS
        births = np.where(is_vouched, AGREES, np.where(is_other_birth, DIFFERS, UNKNOWN))
        is_possible = (shared > 0) | (level >= _ALIKE).any(axis=0)
        return Described(features, level, is_possible, (3 * names + births).astype(np.uint8))
