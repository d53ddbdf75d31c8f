"""What every streamed table does."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from textsim._columns import Column
from textsim._table import Table, fold
from textsim.errors import InputError, Note
from textsim.readers.streamed.file import TableFile

BATCH_SIZE = 1 << 24  # characters, or bytes
BATCH_ROWS = 1 << 17


class StreamOptions(NamedTuple):
    text_columns: Sequence[str]  # several are joined
    id_column: str | None = None  # None takes the one named "id", if there is one
    with_ids: bool = False
    encoding: str | None = None
    separator: str | None = None
    scratch: Path | None = None  # the folder for temporary files, if not the system's


class Batch(NamedTuple):
    texts: Column
    ids: Sequence[str | None]  # all None unless they are asked for


class StreamedTable(ABC):
    """Read all its `batches` once, and then `write` any of its rows."""

    format: ClassVar[str]
    suffixes: tuple[str, ...]  # that a file of its rows may have

    def __init__(self, file: TableFile, options: StreamOptions) -> None:
        self.file, self.options = file, options
        self.notes: list[Note] = []

    def _locate(self, names: list[str]) -> tuple[list[int], int | None]:
        """The positions of the text columns, and of the ids if they are wanted and there are any."""
        header, options = Table(self.file.source, names, []), self.options
        texts = list(dict.fromkeys(map(header.position, options.text_columns)))
        has_ids = options.id_column or list(map(fold, names)).count("id") == 1
        ids = header.position(options.id_column or "id") if has_ids else None
        return texts, ids if options.with_ids else None

    def check_follows(self, first: "StreamedTable") -> None:
        """Refuse a table whose rows cannot go into one file with those of the `first`."""
        if difference := self._difference(first) if isinstance(first, type(self)) else "format":
            cause = f"differs from {first.file.source} in its {difference}, so they cannot make one output"
            raise InputError(self.file.source, cause)

    @abstractmethod
    def _difference(self, other: Self) -> str | None: ...

    @abstractmethod
    def batches(self) -> Iterator[Batch]: ...

    @classmethod
    @abstractmethod
    def write(cls, parts: Sequence[tuple[Self, NDArray[np.bool_]]], out: BinaryIO) -> None:
        """Make one file of some tables, each with the rows that its array marks."""


def as_text(value: Any) -> str | None:
    """A list or an object, such as several cells or the turns of a chat, gives the values in it."""
    if value is None or type(value) is str:
        return value
    parts, waiting = [], [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, dict | list | tuple):
            waiting += reversed(each.values() if isinstance(each, dict) else each)
        elif each is not None:
            parts.append(str(each))
    return "\n".join(parts)
