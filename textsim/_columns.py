"""Turns whatever holds the user's strings into the one column type that the kernels read."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._backend import kernels
from textsim._util.optional import require

if TYPE_CHECKING:
    from textsim._fallback.column import Column
else:
    Column = kernels.column.Column

__all__ = ["Column", "Source", "as_column", "as_source", "is_missing", "missing_check", "read_part", "sample"]

Source = Column | Sequence[object]

_FEW_TO_EXPORT = 32  # polars makes a list of so many strings sooner than an Arrow stream


def as_column(values: object, name: str = "texts") -> Column:
    """Return `values` as a column that later changes to them do not reach.

    `name` is what error messages call the argument.
    """
    source = values if type(values) is list else as_source(values, name)
    return kernels.column.from_objects(source, missing_check(name))


def as_source(values: object, name: str) -> Source:
    """Return `values` in a form that has a length and that `read_part` takes."""
    source = _READERS[type(values)](values)
    return _as_objects(values, name) if source is None else source


def read_part(source: Source, name: str, start: int, stop: int) -> Column:
    """Return some rows as a column. Python strings are read fastest in parts that stay in the cache."""
    column = kernels.column.from_objects(source, missing_check(name), start, stop)
    if len(column) != stop - start:
        raise RuntimeError(f"{name} changed size while it was being read")
    return column


def sample(source: Source, count: int) -> Column:
    """Return about `count` evenly spaced rows, in which anything but a string is missing."""
    step = len(source) // count + 1
    if isinstance(source, Column):
        return source.take(np.arange(0, len(source), step))
    return kernels.column.from_objects(source[::step], lambda position, value: None)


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


@lru_cache(maxsize=64)
def missing_check(name: str) -> Callable[[int, object], None]:
    """What `from_objects` calls with each value of the argument `name` that is no string."""

    def check(position: int, value: object) -> None:
        if not is_missing(value):
            raise TypeError(
                f"{name} must hold strings or missing values, "
                f"but position {position} holds {type(value).__name__} {value!r:.40}"
            )

    return check


def _check_shape(values: object, name: str) -> None:
    kind = type(values).__name__
    if isinstance(values, (str, bytes, bytearray)):
        raise TypeError(f"{name} must be a column of strings, not a single {kind}")
    if isinstance(values, Mapping):
        raise TypeError(f"{name} must be a column of strings, not a {kind}: pass its .values()")
    shape = getattr(values, "shape", None)
    if isinstance(shape, tuple) and len(shape) != 1:
        raise TypeError(f"{name} must be one column of strings, not a {kind} of shape {shape}")


class _Readers(dict[type, Callable[[Any], Source | None]]):
    """The quick way to read each type of column. It gives None for a value that must go the general way."""

    def __missing__(self, kind: type) -> Callable[[Any], Source | None]:
        if any(base.__module__.partition(".")[0] == "pandas" for base in kind.__mro__):
            self[kind] = _from_pandas
        elif kind is getattr(sys.modules.get("polars"), "Series", None):
            self[kind] = _from_polars
        else:
            self[kind] = kernels.column.from_arrow
        return self[kind]


def _from_numpy(values: Any) -> Source | None:
    return values.tolist() if values.ndim == 1 else None


def _from_polars(values: Any) -> Source | None:
    return values.to_list() if len(values) <= _FEW_TO_EXPORT else kernels.column.from_arrow(values)


def _from_pandas(values: Any) -> Source | None:
    """Read the storage of a pandas column, whose own Arrow export converts and may fail."""
    # The public ways to it take longer than scoring ten rows. Without it, the general way is still right.
    values = getattr(values, "_values", values)
    if type(values) is np.ndarray:
        return _from_numpy(values)
    pandas = sys.modules["pandas"]
    if isinstance(values, pandas.arrays.ArrowExtensionArray):
        return kernels.column.from_arrow(values.__arrow_array__())
    if isinstance(values, pandas.api.extensions.ExtensionArray):
        return _from_numpy(np.asarray(values, dtype=object))
    return None


_READERS = _Readers({np.ndarray: _from_numpy} | dict.fromkeys([list, tuple, Column], lambda values: values))


def _as_objects(values: Any, name: str) -> Source:
    _check_shape(values, name)
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return getattr(values, method)()  # type: ignore[no-any-return]
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        pyarrow = require("pyarrow", f"reading a {type(values).__name__}")
        return as_source(pyarrow.chunked_array(values), name)
    if not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a column of strings, not {type(values).__name__}")
    return list(values)
