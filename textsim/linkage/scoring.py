"""Runs the model on tables of any kind, from their columns to a probability for each candidate pair."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._util.threads import worker_count
from textsim._util.validation import check_choice, check_threshold
from textsim.errors import Note, Remedy, UsageError
from textsim.linkage.decisions import DecidedPairs, Decisions, find_decided, read_decisions, with_decided
from textsim.linkage.fields.choice import Names, Source, choose_fields
from textsim.linkage.fields.words import Cleaner, Synonyms, cleaner
from textsim.linkage.model import competition
from textsim.linkage.model.candidates import MOST_RECORDS, Candidates, find_candidates
from textsim.linkage.model.duplicates import DuplicateModel
from textsim.linkage.model.evidence import Evidence
from textsim.linkage.model.features import Describer
from textsim.linkage.model.records import Floats, Records, Rows

# Whether a left row may have several partners, and whether a right row may.
RELATIONSHIPS = {
    "auto": (True, True),
    "one_to_one": (False, False),
    "many_to_one": (False, True),
    "one_to_many": (True, False),
    "many_to_many": (True, True),
}
_DECIDED_LOG_ODDS = 30


class ModelOptions(NamedTuple):
    """`checked` makes them from a user's arguments."""

    relationship: str
    min_probability: float
    clean: Cleaner
    decisions: Decisions
    workers: int
    progress: bool

    @classmethod
    def checked(
        cls,
        relationship: object = "auto",
        min_probability: object = 0.5,
        synonyms: Synonyms = None,
        decisions: object = None,
        workers: int | None = None,
        progress: bool = False,
    ) -> "ModelOptions":
        return cls(
            check_choice("relationship", relationship, RELATIONSHIPS),
            check_threshold(min_probability, "min_probability"),
            cleaner(synonyms),
            read_decisions(decisions),
            worker_count(workers),
            progress,
        )


class Scored(NamedTuple):
    """The pairs of records that have a chance. The last ones are those that a reviewer has `decided`."""

    describer: Describer
    evidence: Evidence
    left: Rows
    right: Rows
    probability: Floats
    decided: DecidedPairs

    @property
    def records(self) -> Records:
        return self.describer.records

    def bits(self, left: Rows, right: Rows) -> dict[str, Floats]:
        """Each field's evidence on these pairs of records: log2 of how much likelier it is for a match."""
        pairs = Candidates(left, right, np.zeros(len(left), np.float32))
        level, rarity = self.records.compare(left, right).level, self.describer.estimator.rarity(pairs)
        bits = self.evidence.weigh(level, rarity) / np.float32(np.log(2))
        return {field.label: row for field, row in zip(self.records.fields, bits, strict=True)}


def score_pairs(
    sources: Sequence[Source], on: Names | None, exact: Names | None, options: ModelOptions, notes: list[Note]
) -> Scored | None:
    """None if there is nothing to compare. What the user should know is added to `notes`."""
    counts, workers = [source.count for source in sources], options.workers
    if sum(counts) > MOST_RECORDS:
        raise UsageError(f"{sum(counts):,} rows are more than the limit of {MOST_RECORDS:,}")
    fields, blocks, choice_notes = choose_fields(sources, on, exact, options.clean)
    notes += choice_notes
    if not fields:
        return None
    records = Records(fields, counts, blocks)
    decided = find_decided(options.decisions, records, notes)
    found = find_candidates(records, workers, "Finding candidates" if options.progress else None)
    describer, label = Describer(records, found, workers), "Comparing" if options.progress else None
    if records.is_link:
        pairs = competition.gather_pairs(describer, found.pairs, workers, label)
        del found
        left, right, probability = _compete(records, pairs, options.relationship, decided, notes)
        evidence = describer.evidence
    else:
        model = DuplicateModel(describer)
        kept, left, right = with_decided(*found.pairs[:2], decided)
        probability = np.append(model.score(found.pairs, workers, label)[kept], decided.is_accepted)
        evidence = model.evidence
    return Scored(describer, evidence, left, right, probability.astype(np.float32), decided)


def _compete(
    records: Records, pairs: competition.Pairs, relationship: str, decided: DecidedPairs, notes: list[Note]
) -> tuple[Rows, Rows, NDArray[np.float64]]:
    repeats = competition.detect_repeats(pairs)
    if len(decided.left):
        kept, left, right = with_decided(pairs.left, pairs.right, decided)
        padding = [(0, 0), (0, len(decided.left))]
        pairs = competition.Pairs(
            left, right, *(np.pad(each[..., kept], padding[-each.ndim :]) for each in pairs[2:])
        )
    fixed = np.full(len(pairs.left), np.nan, np.float32)
    fixed[len(fixed) - len(decided.left) :] = np.where(
        decided.is_accepted, _DECIDED_LOG_ODDS, -_DECIDED_LOG_ODDS
    )
    if not len(fixed):
        return pairs.left, pairs.right, np.zeros(0)
    by_pair = competition.lenient(repeats, pairs, records)
    if relationship != "auto":
        allowed = RELATIONSHIPS[relationship]
        notes += _contradictions(records, pairs, relationship, repeats)
        repeats = competition.Repeats(*map(float, allowed))
        by_pair = repeats
    probability = competition.learn(records, pairs, competition.Contest(*pairs[:2], by_pair), repeats, fixed)
    return pairs.left, pairs.right, np.where(np.isnan(fixed), probability, fixed > 0)


def _contradictions(
    records: Records, pairs: competition.Pairs, relationship: str, repeats: competition.Repeats
) -> list[Note]:
    notes = []
    sure = np.flatnonzero(pairs.is_near & (pairs.start > 0))
    for side, (name, other) in enumerate([("left", "right"), ("right", "left")]):
        own, partners = pairs[side][sure], pairs[1 - side][sure]
        rows = np.bincount(own, records.copies[partners], records.count)
        # In a large table, a few look-alikes are no contradiction.
        is_common = np.count_nonzero(rows > records.copies) > 0.03 * np.count_nonzero(rows)
        if not RELATIONSHIPS[relationship][side] and (repeats[side] or is_common):
            problem = (
                f"the relationship is declared {relationship}, but {name} rows match several {other} rows"
            )
            notes.append(Note(f"{problem}, so matches are lost", Remedy("try {}", "relationship", "auto")))
    return notes
