"""Runs the model on tables of any kind, from their columns to a probability for each candidate pair."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textsim._table import distinct_names
from textsim._util.threads import worker_count
from textsim._util.validation import check_choice, check_threshold
from textsim.errors import Note, Remedy, UsageError
from textsim.linkage.decisions import DecidedPairs, Decisions, find_decided, read_decisions, with_decided
from textsim.linkage.fields.choice import choose_fields
from textsim.linkage.fields.field import Field
from textsim.linkage.fields.source import Names, Source
from textsim.linkage.fields.synonyms import Synonyms, cleaner
from textsim.linkage.fields.words import Cleaner
from textsim.linkage.model.candidates import MOST_RECORDS, find_candidates
from textsim.linkage.model.competition import Drawn, Repeats, detect_repeats
from textsim.linkage.model.duplicates import DuplicateModel, without_relatives
from textsim.linkage.model.evidence import Evidence
from textsim.linkage.model.features import Describer, FirstGuess
from textsim.linkage.model.learning import Pairs, gather_pairs, learn
from textsim.linkage.model.records import Floats, Records, Rows

# Whether a left row may have several partners, and whether a right row may.
RELATIONSHIPS = {
    "auto": (True, True),
    "one_to_one": (False, False),
    "many_to_one": (False, True),
    "one_to_many": (True, False),
    "many_to_many": (True, True),
}
_DECLARED_REPEATS = 0.05  # the least for a side that is declared to have them; at 1 nothing would be learnt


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


def evidence_names(fields: Sequence[Field]) -> list[str]:
    """The columns that `explain` adds."""
    return [f"evidence_{label}" for label in distinct_names([field.label for field in fields])]


class Scored(NamedTuple):
    """The pairs of records that have a chance. The last ones are those that a reviewer has `decided`."""

    describer: Describer
    evidence: Evidence
    left: Rows
    right: Rows
    probability: Floats
    strength: Floats  # in clustering, where it is negative for records that plainly differ
    decided: DecidedPairs

    @property
    def records(self) -> Records:
        return self.describer.records

    def bits(self, left: Rows, right: Rows) -> dict[str, Floats]:
        """By `evidence_names`: log2 of how much likelier each pair's agreement is for a match."""
        level, rarity = self.records.compare(left, right).level, self.describer.rarities.of(left, right)
        bits = self.evidence.weigh(level, rarity) / np.float32(np.log(2))
        return dict(zip(evidence_names(self.records.fields), bits, strict=True))


def score_pairs(
    sources: Sequence[Source], on: Names | None, exact: Names | None, options: ModelOptions, notes: list[Note]
) -> Scored | None:
    """None if there is nothing to compare. What the user should know is added to `notes`."""
    counts = [source.count for source in sources]
    if sum(counts) > MOST_RECORDS:
        raise UsageError(f"{sum(counts):,} rows are more than the limit of {MOST_RECORDS:,}")
    fields, blocks, choice_notes = choose_fields(sources, on, exact, options.clean)
    notes += choice_notes
    return score_records(Records(fields, counts, blocks), options, notes) if fields else None


def score_records(records: Records, options: ModelOptions, notes: list[Note]) -> Scored:
    workers = options.workers
    decided = find_decided(options.decisions, records, notes)
    found = find_candidates(records, workers, "Finding candidates" if options.progress else None)
    guess, label = FirstGuess(records, found, workers), "Comparing" if options.progress else None
    describer = guess.describer
    if records.is_link:
        pairs = gather_pairs(describer, found.pairs, workers, label)
        del found
        left, right, probability = _compete(records, pairs, options.relationship, decided, notes)
        return Scored(describer, describer.weights.evidence, left, right, probability, probability, decided)
    model = DuplicateModel(guess)
    kept, left, right = with_decided(found.pairs.left, found.pairs.right, decided)
    probability, strength = (
        np.concatenate([each[kept], decided.is_accepted], dtype=np.float32)
        for each in without_relatives(model.score(describer, found.pairs, workers, label))
    )
    return Scored(describer, model.evidence, left, right, probability, strength, decided)


def choose_repeats(
    records: Records, pairs: Pairs, relationship: str, notes: list[Note], drawn: Drawn | None = None
) -> Repeats:
    """Those that the pairs show, as far as the `relationship` allows."""
    repeats = detect_repeats(pairs.left, pairs.right, pairs.start, drawn)
    if relationship == "auto":
        return repeats
    notes += _contradictions(records, pairs, relationship, repeats)
    allowed = zip(RELATIONSHIPS[relationship], repeats, strict=True)
    return Repeats(*(may * max(found, _DECLARED_REPEATS) for may, found in allowed))


def _compete(
    records: Records, pairs: Pairs, relationship: str, decided: DecidedPairs, notes: list[Note]
) -> tuple[Rows, Rows, Floats]:
    repeats = choose_repeats(records, pairs, relationship, notes)
    if len(decided.left):
        kept, left, right = with_decided(pairs.left, pairs.right, decided)
        padding = [(0, 0), (0, len(decided.left))]
        padded = (np.pad(each[..., kept], padding[-each.ndim :]) for each in pairs[2:])
        pairs = Pairs._make([left, right, *padded])
    return pairs.left, pairs.right, learn(records, pairs, repeats, decided.is_accepted)[0]


def _contradictions(records: Records, pairs: Pairs, relationship: str, repeats: Repeats) -> list[Note]:
    notes = []
    is_sure = pairs.is_near & (pairs.start > 0)
    ends = pairs.left[is_sure], pairs.right[is_sure]
    for side, (name, other) in enumerate([("left", "right"), ("right", "left")]):
        partners = np.bincount(ends[side], records.copies[ends[1 - side]], records.count)
        # One to one, equal rows pair off. In a large table, a few look-alikes are no contradiction.
        surplus = np.count_nonzero(partners > (records.copies if relationship == "one_to_one" else 1))
        if not RELATIONSHIPS[relationship][side] and (
            repeats[side] or surplus > 0.03 * np.count_nonzero(partners)
        ):
            problem = (
                f"the relationship is declared {relationship}, but {name} rows match several {other} rows"
            )
            notes.append(Note(f"{problem}, so matches are lost", Remedy("try {}", "relationship", "auto")))
    return notes
