"""A reviewer's decisions on pairs of rows, as the report saves them."""

import os
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._frames import as_frame
from textsim.errors import Note, UsageError
from textsim.linkage.column_names import check_key_names
from textsim.linkage.fields.cells import read_cells
from textsim.linkage.model.records import Records, Rows
from textsim.readers import read_table

COLUMNS = ("left", "right", "decision")
_IS_ACCEPTED = {"accept": True, "yes": True, "true": True, "1": True} | dict.fromkeys(
    ("reject", "no", "false", "0"), False
)

Decisions = dict[tuple[str, str], bool]  # by the two records' texts, as `_key` gives them


class DecidedPairs(NamedTuple):
    left: Rows
    right: Rows
    is_accepted: NDArray[np.bool_]


def _key(text: str) -> str:
    """The same after a spreadsheet has had it, which trims cells and may drop a number's leading zeros."""
    return "".join(text.casefold().split()).lstrip("'0")


def read_decisions(source: object) -> Decisions:
    """From a file or a table. A later decision on a pair overrules an earlier one, and a blank one is none."""
    if source is None:
        return {}
    if isinstance(source, str | os.PathLike):
        table = read_table(source, COLUMNS)
        columns = [table[name] for name in COLUMNS]
    else:
        frame = as_frame(source, "decisions, unless it is a path,")
        columns = [
            frame.column(name) for name in check_key_names(COLUMNS, frame.names, "the table of decisions")
        ]
    lefts, rights, verdicts = (read_cells(*each).to_list() for each in zip(columns, COLUMNS, strict=True))
    decisions = {}
    for left, right, verdict in zip(lefts, rights, verdicts, strict=True):
        if word := verdict.strip().casefold():
            if word not in _IS_ACCEPTED:
                raise UsageError(f"a decision must be accept or reject, not {verdict!r}")
            decisions[_key(left), _key(right)] = _IS_ACCEPTED[word]
    return decisions


def find_decided(decisions: Decisions, records: Records, notes: list[Note]) -> DecidedPairs:
    wanted: dict[str, list[int]] = {key: [] for pair in decisions for key in pair}
    for record in range(records.count if decisions else 0):
        if (key := _key(records.text(record))) in wanted:
            wanted[key].append(record)
    found: dict[tuple[int, int], bool] = {}
    unknown = 0
    for (left, right), is_accepted in decisions.items():
        pairs = [
            (a, b) if records.is_link else (min(a, b), max(a, b))
            for a in wanted[left]
            for b in wanted[right]
            if a != b and records.block[a] == records.block[b] > 0
            if not records.is_link or records.side[a] < records.side[b]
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
