"""A field: columns that face each other, cleaned in one way."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.linkage.fields import formats, roles
from textsim.linkage.fields.cells import Cells, side_by_side, stack
from textsim.linkage.fields.characters import plain_texts
from textsim.linkage.fields.words import Cleaner

Columns = dict[Any, Cells]  # of one table, by name

_LONGEST_FORMAT = 60  # characters
_MOSTLY = 0.7  # the share of a field's texts that must be of a format
_OFTEN = 0.2  # the share that must show it plainly, by a decimal point or a phone number's layout
_PHONE_LAYOUT = re.compile(
    r"^(?!(?:\d{1,3}\.){3}\d{1,3}$).*?(?:^\+|\(|\d[-/. ]\d+[-. ]\d)"
)  # and no IP address
_AMOUNT_STEP = 0.003  # the relative difference of two amounts that counts like a day between two dates
_STEPS_IN_SPREAD = 1000  # at least, for measurements that lie close together, such as a town's coordinates


class Field(NamedTuple):
    names: list[list[Any]]  # of its columns, in each table
    kind: str  # "text", "date", "amount" or "phone"
    cells: Cells  # the left rows, and then the right ones
    positions: NDArray[np.float64]  # by text: where a date or an amount lies, in steps; else NaN
    headers: list[str]
    step: float  # of an amount's logarithm

    @property
    def label(self) -> str:
        return "+".join(map(str, self.names[0]))


def make_field(
    tables: Sequence[Columns], names: list[list[Any]], clean: Cleaner, like: Field | None = None
) -> Field:
    """`like` is the same field of other rows of these tables, and settles its kind and its scale."""
    sides = [side_by_side([table[name] for name in own]) for table, own in zip(tables, names, strict=True)]
    headers = [roles.header(name) for own in names for name in own]
    kind = like.kind if like else _kind_of([_short(side.sample()) for side in sides], headers)
    if kind == "text":
        cells = stack([Cells(side.rows, clean(side.texts)) for side in sides])
        return Field(names, kind, cells, np.full(len(cells.texts), np.nan), headers, 1)
    parsed = _read(kind, [_short(side.texts) for side in sides])
    valid = {text for texts in parsed for text in texts if text}
    for side, texts in zip(sides, parsed, strict=True):
        others = [at for at, text in enumerate(texts) if not text]
        for at, text in zip(others, clean([side.texts[at] for at in others]), strict=True):
            texts[at] = text
    cells = stack([Cells(side.rows, texts) for side, texts in zip(sides, parsed, strict=True)])
    positions = _positions(kind, cells.texts, valid)
    step = like.step if like else _amount_step(positions) if kind == "amount" else 1
    return Field(names, kind, cells, positions / step, headers, step)


def _short(texts: list[str]) -> list[str]:
    return plain_texts([text if len(text) <= _LONGEST_FORMAT else "text" for text in texts])


def _read(kind: str, columns: list[list[str]]) -> list[list[str]]:
    if kind == "date":
        return formats.read_dates(columns)
    return list(map(formats.read_amounts if kind == "amount" else formats.read_phones, columns))


def _kind_of(samples: list[list[str]], headers: list[str]) -> str:
    texts = [text for sample in samples for text in sample]
    if not texts or sum(not text.replace(" ", "").isalpha() for text in texts) < _MOSTLY * len(texts):
        return "text"

    def read(kind: str) -> list[str]:
        found = [text for column in _read(kind, samples) for text in column if text]
        return found if len(found) >= _MOSTLY * len(texts) else []

    if read("date"):
        return "date"
    laid_out = sum(map(bool, map(_PHONE_LAYOUT.search, texts)))
    if (roles.has_role(roles.PHONE, headers) or laid_out > _OFTEN * len(texts)) and read("phone"):
        return "phone"
    # Whole numbers are more often codes, years or counts, of which a near one is no better than any other.
    amounts = read("amount")
    is_measured = roles.has_role(roles.MONEY, headers) or sum("." in text for text in amounts) > _OFTEN * len(
        amounts
    )
    return "amount" if amounts and is_measured else "text"


def _positions(kind: str, texts: list[str], valid: set[str]) -> NDArray[np.float64]:
    if kind == "phone":
        return np.full(len(texts), np.nan)
    number = formats.day_number if kind == "date" else float
    positions = np.array([number(text) if text in valid else np.nan for text in texts])
    positions[np.isinf(positions)] = np.nan
    return positions if kind == "date" else np.arcsinh(positions * 100)


def _amount_step(logarithms: NDArray[np.float64]) -> float:
    known = np.sort(logarithms[~np.isnan(logarithms)])
    spread = known[-len(known) // 10] - known[len(known) // 10] if len(known) >= 50 else np.inf
    return float(min(_AMOUNT_STEP, spread / _STEPS_IN_SPREAD or _AMOUNT_STEP))
