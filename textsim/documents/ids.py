"""The ids of a corpus's documents."""

from collections.abc import Iterable
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim.errors import UsageError

Id = int | str


def check_id(id: object) -> Id:
    if type(id) is int:
        return id
    if isinstance(id, str):
        return str.__str__(id)
    if isinstance(id, Integral) and not isinstance(id, bool):
        return int(id)
    raise TypeError(f"an id is an int or a string, not {type(id).__name__} {id!r:.60}")


def check_ids(ids: Any, count: int | None = None) -> list[Id]:
    """Distinct ids, one for each of `count` texts, from any kind of column."""
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        raise TypeError(f"ids must be a column of ints or strings, not {type(ids).__name__}")
    to_list = getattr(ids, "to_pylist", None) or getattr(ids, "tolist", None)
    checked = to_list() if to_list else list(ids)
    if not set(map(type, checked)) <= {int, str}:
        checked = list(map(check_id, checked))
    if count not in (None, len(checked)):
        raise UsageError(f"there are {count:,} texts but {len(checked):,} ids")
    if len(set(checked)) != len(checked):
        seen = set()
        for id in checked:
            if id in seen:
                raise UsageError(f"the id {id!r} is given twice")
            seen.add(id)
    return checked


def id_array(ids: list[Id]) -> NDArray[Any]:
    """int64 where that holds them all, and objects otherwise."""
    if set(map(type, ids)) <= {int}:
        with suppress(OverflowError):
            return np.array(ids, np.int64)
    return np.array(ids, object)


class IdColumn:
    """An `id_array` that grows at the cost of the new ids. What it has handed out stays as it was."""

    def __init__(self) -> None:
        self.count = 0
        self._array = id_array([])

    def extend(self, ids: list[Id]) -> NDArray[Any]:
        added, stop = id_array(ids), self.count + len(ids)
        dtype = np.promote_types(self._array.dtype, added.dtype)
        if stop > len(self._array) or dtype != self._array.dtype:
            self._array = np.concatenate([self._array[: self.count], added, np.zeros(self.count, dtype)])
        self._array[self.count : stop], self.count = added, stop
        return self._array[:stop]
