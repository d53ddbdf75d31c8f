"""Turns whatever holds the user's strings into the one column type that the kernels read."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, cast

import numpy as np

from textsim._backend import kernels
from textsim._util.optional import require

Column = kernels.column.Column

__all__ = ["Column", "Source", "as_column", "as_source", "is_missing", "missing_check", "read_part", "sample"]

Source = Column | Sequence[object]  # a column, or a list or tuple whose items are not yet checked


def as_column(values: object, name: str = "texts") -> Column:
    """Return `values` as a column that later changes to them do not reach.

    `name` is what error messages call the argument.
    """
    return kernels.column.from_objects(as_source(values, name), missing_check(name))


def as_source(values: object, name: str) -> Source:
    """Return `values` in a form that has a length and that `read_part` takes."""
    if type(values) in (list, tuple, Column):
        return cast("Source", values)
    _check_shape(values, name)
    values = _storage_of_pandas(values)
    column = kernels.column.from_arrow(values)
    return _as_objects(values, name) if column is None else column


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
        raise TypeError(f"{name} must be a column of strings, not a {kind}: pass its .keys() or .values()")
    shape = getattr(values, "shape", None)
    if isinstance(shape, tuple) and len(shape) != 1:
        raise TypeError(f"{name} must be one column of strings, not a {kind} of shape {shape}")


def _storage_of_pandas(values: Any) -> Any:
    """The Arrow or NumPy array in a pandas column, whose own Arrow export converts and may fail.

    Any other value is returned as it is.
    """
    if (pandas := sys.modules.get("pandas")) is None:
        return values
    if isinstance(values, pandas.Series | pandas.Index) and not isinstance(values, pandas.MultiIndex):
        values = values.array
    if isinstance(values, pandas.arrays.ArrowExtensionArray):
        return values.__arrow_array__()
    if isinstance(values, pandas.api.extensions.ExtensionArray):
        return np.asarray(values, dtype=object)
    return values


def _as_objects(values: Any, name: str) -> Source:
    """Read what holds no Arrow strings as Python objects."""
    if type(values) is np.ndarray and values.dtype.kind == "U" and values.itemsize:
        # NumPy's own conversion is slow to skip the padding, which is most of such an array.
        points = np.require(values, values.dtype.newbyteorder("="), ["C", "A"]).view(np.uint32)
        return kernels.column.unpadded_strings(points.reshape(-1, values.itemsize // 4))
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return getattr(values, method)()  # type: ignore[no-any-return]
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        pyarrow = require("pyarrow", f"reading a {type(values).__name__}")
        return as_source(pyarrow.chunked_array(values), name)
    if not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a column of strings, not {type(values).__name__}")
    return list(values)
