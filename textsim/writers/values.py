"""The columns that every writer takes, and their values as text."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import as_column
from textsim._table import Cells

Values: TypeAlias = "Cells | Sequence[Any] | NDArray[Any]"


def spell(values: Values, spell_float: Callable[[float], str] = repr) -> Cells:
    """Each value as text. None, NaN and masked entries are missing."""
    if isinstance(values, Cells):
        return values
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "biuf":
            return _spell_array(values, {"f": spell_float, "b": json.dumps}.get(values.dtype.kind, str))
        values = values.tolist()
    with suppress(TypeError):  # not only text
        return Cells(as_column(values))

    def spelled(value: Any) -> str | None:
        if value is None or value != value:
            return None
        if type(value) in (str, int):
            return str(value)
        return spell_float(value) if type(value) is float else json.dumps(value, ensure_ascii=False)

    plain = [each.item() if isinstance(each, np.generic) else each for each in values]
    return Cells(as_column(list(map(spelled, plain))), np.array([type(each) is not str for each in plain]))


def _spell_array(values: NDArray[Any], spell_one: Callable[[Any], str]) -> Cells:
    # Distances and scores take few distinct values, and printing a float is slow.
    numbers = np.asarray(values)
    wide = numbers.astype(np.float64 if numbers.dtype.kind == "f" else np.int64, order="C", copy=False)
    firsts, which = kernels.table_cells.factorize(wide.view(np.int64))
    which[is_absent(values)] = len(firsts)
    packer = kernels.table_cells.Packer()
    packer.extend([*map(spell_one, numbers[firsts].tolist()), None])
    return Cells(packer.column().take(which), np.ones(len(which), np.bool_))


def is_absent(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Which entries of an array of numbers or truth values are NaN or masked."""
    return np.asarray(np.isnan(np.asarray(values)) | getattr(values, "mask", False))


def encode(text: str) -> bytes:
    """UTF-8, in which a lone surrogate, as of an undecodable file name, becomes JSON's escape for it."""
    return text.encode("utf-8", "backslashreplace")
