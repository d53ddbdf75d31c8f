"""A reviewer's decisions on pairs of rows, as the report saves them."""

import os
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._frames import as_frame
from textsim.errors import Note, UsageError
from textsim.linkage.column_names import check_key_names
from textsim.linkage.fields.cells import read_cells
from textsim.linkage.fields.words import clean_texts
from textsim.linkage.model.records import Records, Rows
from textsim.readers import read_table

COLUMNS = ("left", "right", "decision")
_IS_ACCEPTED = {"accept": True, "yes": True, "true": True, "1": True} | dict.fromkeys(
    ("reject", "no", "false", "0"), False
)

Decisions = list[tuple[str, str, bool]]  # two records' texts, and whether they are the same thing


class DecidedPairs(NamedTuple):
    left: Rows
    right: Rows
    is_accepted: NDArray[np.bool_]


def _key(text: str) -> str:
    """The same after a spreadsheet has had it, which trims cells and may drop a number's leading zeros."""
    return "".join(text.casefold().split()).lstrip("'0")


def read_decisions(source: object) -> Decisions:
    """From a file or a table. A blank decision is none."""
    if source is None:
        return []
    if isinstance(source, str | os.PathLike):
        table = read_table(source, COLUMNS)
        columns = [table[name] for name in COLUMNS]
    else:
        frame = as_frame(source, "decisions, unless it is a path,")
        columns = [
            frame.column(name) for name in check_key_names(COLUMNS, frame.names, "the table of decisions")
        ]
    lefts, rights, verdicts = (read_cells(*each).to_list() for each in zip(columns, COLUMNS, strict=True))
    decisions = []
    for left, right, verdict in zip(lefts, rights, verdicts, strict=True):
        if word := verdict.strip().casefold():
            if word not in _IS_ACCEPTED:
                raise UsageError(f"a decision must be accept or reject, not {verdict!r}")
            decisions.append((left, right, _IS_ACCEPTED[word]))
    return decisions


def named_records(decisions: Decisions, records: Records) -> dict[tuple[str, int], list[int]]:
    """By text and side. A text is a record's own, as a report saves it, or else its cells as typed."""
    texts = {text for decision in decisions for text in decision[:2]}
    spellings = {text: (text, " | ".join(clean_texts(text.split("|")))) for text in texts}
    alike: dict[str, list[int]] = {_key(each): [] for both in spellings.values() for each in both}
    for record in range(records.count if texts else 0):
        if (key := _key(records.text(record))) in alike:
            alike[key].append(record)

    def find(spelling: str, side: int) -> list[int]:
        found = [record for record in alike[_key(spelling)] if records.side[record] == side]
        # "mary ann" and "maryann" have one key, and a decision on one must not reach the other.
        return [
            record for record in found if records.text(record).split() == spelling.casefold().split()
        ] or found

    return {
        (text, side): find(saved, side) or find(typed, side)
        for text, (saved, typed) in spellings.items()
        for side in range(len(records.sizes))
    }


def find_decided(decisions: Decisions, records: Records, notes: list[Note]) -> DecidedPairs:
    """A later decision on a pair overrules an earlier one."""
    named = named_records(decisions, records)
    found: dict[tuple[int, int], bool] = {}
    unknown = 0
    for left, right, is_accepted in decisions:
        pairs = [
            (a, b) if records.is_link else (min(a, b), max(a, b))
            for a in named[left, 0]
            for b in named[right, int(records.is_link)]
            if a != b and records.block[a] == records.block[b] > 0
        ]
        unknown += not pairs
        found |= dict.fromkeys(pairs, is_accepted)
    if unknown:
        problem = (
            f"{unknown:,} of the {len(decisions):,} decisions name no pair of these rows, and are ignored"
        )
        notes.append(Note(f"{problem}: a decision holds while the compared columns and cells stay the same"))
    ends = np.array(list(found), np.int32).reshape(-1, 2)
    return DecidedPairs(ends[:, 0], ends[:, 1], np.array(list(found.values()), bool))


def with_decided(left: Rows, right: Rows, decided: DecidedPairs) -> tuple[NDArray[np.intp], Rows, Rows]:
    """Which of the sorted pairs are undecided, and then those pairs with the decided ones after them."""
    kept = np.arange(len(left))
    if len(decided.left):
        kept = kept[
            ~np.isin(left.astype(np.int64) << 32 | right, decided.left.astype(np.int64) << 32 | decided.right)
        ]
    return kept, np.append(left[kept], decided.left), np.append(right[kept], decided.right)
