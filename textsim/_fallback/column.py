"""A column of strings and missing values, as a plain list."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# As surrogateescape leaves them: the three bytes of a surrogate, or one stray byte.
_ESCAPED_BYTES = re.compile("\udced[\udca0-\udcbf][\udc80-\udcbf]|[\udc80-\udcff]")


class Column:
    """Strings and missing values. Made by `from_objects`, `from_arrow` or `from_utf8`."""

    def __init__(self, items: list[str | None]) -> None:
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, position: int) -> str | None:
        return self._items[position]

    def __iter__(self) -> Iterator[str | None]:
        return iter(self._items)

    def to_list(self) -> list[str | None]:
        return self._items.copy()

    def missing(self) -> NDArray[np.bool_]:
        return np.array([item is None for item in self._items], dtype=np.bool_)

    def has_missing(self) -> bool:
        return None in self._items

    def sizes(self) -> NDArray[np.int64]:
        """Return each row's number of code units, at least its length: an estimate of work."""
        return self.lengths()

    def lengths(self) -> NDArray[np.int64]:
        """Return each row's number of code points, 0 where it is missing."""
        return np.array([len(item or "") for item in self._items], dtype=np.int64)

    def initials(self) -> NDArray[np.uint8]:
        """Return each row's first code point: 128 for any beyond ASCII, and 0 where there is none."""
        return np.array([min(ord(item[0]), 128) if item else 0 for item in self._items], dtype=np.uint8)

    def take(self, positions: ArrayLike) -> Column:
        """Return the rows at `positions`, which count from 0."""
        taken = np.array(positions, dtype=np.int64)
        if (taken < 0).any():
            raise IndexError("column position out of range")
        return Column([self._items[position] for position in taken.tolist()])

    def part(self, start: int, stop: int) -> Column:
        if not 0 <= start <= stop <= len(self):
            raise IndexError("column position out of range")
        return Column(self._items[start:stop])


def from_objects(
    items: Sequence[object] | Column,
    check_missing: Callable[[int, object], None],
    start: int = 0,
    stop: int = sys.maxsize,
) -> Column:
    """Read a slice of a list, a tuple or a column.

    An item that is neither a string nor None goes to ``check_missing(position, item)``, and is
    missing unless that raises.
    """
    if isinstance(items, Column):
        return items if start == 0 and stop >= len(items) else items.part(start, stop)
    strings: list[str | None] = []
    for position, item in enumerate(items[start:stop], start):
        if isinstance(item, str):
            strings.append(str.__str__(item))  # a subclass may override any method
        else:
            if item is not None:
                check_missing(position, item)
            strings.append(None)
    return Column(strings)


def unpadded_strings(rows: NDArray[np.uint32]) -> list[str]:
    """Each row of one or more code points as a string, without the zeros at its end."""
    strings: list[str] = rows.view(f"U{rows.shape[1]}").ravel().tolist()
    return strings


def from_arrow(source: Any) -> Column | None:
    """Read an exporter of Arrow strings. Anything else gives None, and is read as objects.

    The kernel reads any exporter, in place. Here only pyarrow's own arrays are read, for their stray bytes.
    """
    pyarrow = sys.modules.get("pyarrow")
    if pyarrow is None or not isinstance(source, (pyarrow.Array, pyarrow.ChunkedArray)):
        return None
    has_keys = pyarrow.types.is_dictionary(source.type)
    kind = source.type.value_type if has_keys else source.type
    if kind not in (pyarrow.string(), pyarrow.large_string(), pyarrow.string_view()):
        return None
    rows: list[str | None] = []
    for chunk in getattr(source, "chunks", [source]):
        encoded = (chunk.dictionary if has_keys else chunk).cast(pyarrow.large_binary()).to_pylist()
        if has_keys:
            encoded = [None if key is None else encoded[key] for key in chunk.indices.to_pylist()]
        rows += (None if data is None else _decode(data) for data in encoded)
    return Column(rows)


def from_utf8(
    data: NDArray[np.uint8], offsets: NDArray[np.int64], missing: NDArray[np.bool_] | None = None
) -> Column:
    """Read row i from ``data[offsets[i]:offsets[i + 1]]``. Neither may be changed afterwards."""
    encoded = bytes(data)
    return Column(
        [
            None if missing is not None and missing[row] else _decode(encoded[start:stop])
            for row, (start, stop) in enumerate(pairwise(offsets.tolist()))
        ]
    )


def _decode(data: bytes) -> str:
    """Surrogates are characters, and each byte that starts no character is one U+FFFD."""

    def restore(escaped: re.Match[str]) -> str:
        found = escaped[0].encode("utf-8", "surrogateescape")
        return "\ufffd" if len(found) == 1 else found.decode("utf-8", "surrogatepass")

    return _ESCAPED_BYTES.sub(restore, data.decode("utf-8", "surrogateescape"))
