"""Which columns help, where the user has named none."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from textsim.errors import Note, Remedy, UsageError
from textsim.linkage.fields import roles
from textsim.linkage.fields.cells import distinct_rows
from textsim.linkage.fields.field import Field
from textsim.linkage.fields.source import Names, Source

_MOST_COLUMNS = 500
_NAME_THEM = Remedy("name the columns to compare with {}", "on")
_DAYS_IN_CALENDAR, _MONTH = 10**7, 31
_FEW_NAMES, _SELDOM = 5, 0.2
_SERIAL = re.compile(r"(\D*)(\d{1,18})")
_FEW_ROWS = 10  # with fewer, years or ages may well run in sequence


def helpful_columns(sources: Sequence[Source], exact: Names | None, notes: list[Note]) -> Names:
    if (widest := max(len(source.names) for source in sources)) > _MOST_COLUMNS:
        raise UsageError(f"a table has {widest:,} columns, and at most {_MOST_COLUMNS} are tried", _NAME_THEM)
    chosen, left_out = [], []
    for at, source in enumerate(sources):
        filled = [name for name in source.names if len(source.cells(name).texts) > 1]
        names = [name for name in filled if not exact or name not in exact[at]] or filled
        names = [name for name in names if not roles.BOOKKEEPING.search(roles.header(name))] or names
        others = [other for other in sources if other is not source]
        ids = [name for name in names if _identifies_rows(name, source, others) and source.is_unique(name)]
        ids = ids if len(ids) < len(names) else []
        chosen.append([name for name in names if name not in ids])
        left_out += ids
    if left_out:
        listed = " and ".join(map(repr, dict.fromkeys(left_out)))
        notes.append(Note(f"row numbers and ids are not compared: {listed}", _NAME_THEM))
    return chosen


def _identifies_rows(name: Any, source: Source, others: Sequence[Source]) -> bool:
    """Whether a column tells rows apart, not things: 1, 2, 3 or C101, C102, C104, or an id that never recurs.

    Two columns of row numbers would pair the rows off one to one, which is just what a match looks like.
    """
    cells, count, header = source.cells(name), source.total, roles.header(name)
    if len(cells.texts) <= source.count or roles.DOCUMENT.search(header):
        return False
    is_named = bool(roles.ROW_ID.search(header))
    if is_named and all(source.is_disjoint(other, name) for other in others if name in other.names):
        return True
    if not all(map(_SERIAL.fullmatch, cells.sample())):
        return False
    found = [serial for serial in map(_SERIAL.fullmatch, cells.texts) if serial]
    numbers = [int(serial[2]) for serial in found]
    prefixes = {serial[1] for serial in found}
    if len(prefixes) > 1 or max(numbers) - min(numbers) >= 2 * count:
        return False
    if is_named or roles.NUMBER.search(header):
        return True
    # Articles are numbered in sequence too, and between two tables theirs is the best key of all.
    is_code = sum(map(str.isalpha, prefixes.pop())) > 1
    if count < _FEW_ROWS:
        return not is_code and count > 1 and min(numbers) <= 1
    return not (is_code and others)


def without_unrelated_dates(fields: list[Field], left_count: int, notes: list[Note]) -> list[Field]:
    """An order's `date` and its customer's `date` share a header, and no more: equal names show that."""
    names = [field.cells.rows for field in fields if roles.has_role(roles.NAME, field.headers)]
    if not names or any(field.kind == "amount" for field in fields):  # a payment's date always counts
        return fields
    kept = []
    for field in fields:
        if field.kind == "date" and not roles.has_role(roles.BIRTH_DATE, field.headers):
            name = distinct_rows(names)[1] * _DAYS_IN_CALENDAR
            days = np.where(np.any(names, axis=0), name + field.positions[field.cells.rows], np.nan)
            lefts, rights = days[:left_count], np.sort(days[left_count:])
            after = np.searchsorted(rights, lefts).clip(max=len(rights) - 1)
            gaps = np.fmin(abs(rights[after] - lefts), abs(rights[after - 1] - lefts))
            gaps = gaps[gaps < _DAYS_IN_CALENDAR / 2]  # to the nearest date under the same name
            if len(gaps) >= _FEW_NAMES and np.mean(gaps < _MONTH) < _SELDOM:
                notes.append(
                    Note(f"{field.label!r} is not compared, since it differs where names agree", _NAME_THEM)
                )
                continue
        kept.append(field)
    return kept
