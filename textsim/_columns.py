"""Turns whatever holds the user's strings into the one column type that the kernels read."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._backend import kernels
from textsim._optional import require

if TYPE_CHECKING:
    from textsim._fallback.column import Column
else:
    Column = kernels.column.Column

__all__ = ["Column", "as_column", "is_missing"]


def as_column(values: object, name: str = "texts") -> Column:
    """Return `values` as a column that later changes to them do not reach.

    `name` is what error messages call the argument.
    """
    if isinstance(values, Column):
        return values
    if type(values) is not list and type(values) is not tuple:
        _check_shape(values, name)
        values = _unwrap_pandas(values)
        if _exports_arrow(values) and (column := kernels.column.from_arrow(values)) is not None:
            return column
        values = _as_objects(values, name)
    return kernels.column.from_objects(values, partial(_check_missing, name))


def is_missing(value: object) -> bool:
    """Tell whether `value` is None, a NaN or one of the null markers of NumPy and pandas."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    if value is None:
        return True
    # A marker can only come from a library that is loaded already.
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return True
    return bool((masks := sys.modules.get("numpy.ma")) and value is masks.masked)


def _check_missing(name: str, position: int, value: object) -> None:
    if not is_missing(value):
        raise TypeError(
            f"{name} must hold strings or missing values, "
            f"but position {position} holds {type(value).__name__} {value!r:.40}"
        )


def _check_shape(values: object, name: str) -> None:
    kind = type(values).__name__
    if isinstance(values, str | bytes | bytearray):
        raise TypeError(f"{name} must be a column of strings, not a single {kind}")
    if isinstance(values, Mapping):
        raise TypeError(f"{name} must be a column of strings, not a {kind}: pass its .values()")
    shape = getattr(values, "shape", None)
    if isinstance(shape, tuple) and len(shape) != 1:
        raise TypeError(f"{name} must be one column of strings, not a {kind} of shape {shape}")


def _exports_arrow(values: object) -> bool:
    return hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__")


def _unwrap_pandas(values: Any) -> Any:
    """Return the storage of a pandas column, whose own Arrow export converts and may fail."""
    pandas = sys.modules.get("pandas")
    if pandas is None:
        return values
    if isinstance(values, pandas.Series | pandas.Index):
        values = values.array
    if isinstance(values, pandas.arrays.ArrowExtensionArray):
        return values.__arrow_array__()
    if isinstance(values, pandas.api.extensions.ExtensionArray):
        return np.asarray(values, dtype=object)
    return values


def _as_objects(values: Any, name: str) -> Sequence[object]:
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return getattr(values, method)()  # type: ignore[no-any-return]
    if _exports_arrow(values):
        pyarrow = require("pyarrow", f"reading a {type(values).__name__}")
        return pyarrow.chunked_array(values).to_pylist()  # type: ignore[no-any-return]
    if not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a column of strings, not {type(values).__name__}")
    return list(values)
