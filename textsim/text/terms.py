"""Terms as the kernels hold them. A large vocabulary costs more to turn into Python strings than to find."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, cast

from textsim._backend import kernels
from textsim._columns import Column, as_column

Vocabulary = kernels.vocabulary.Vocabulary


class Terms(Sequence[str]):
    """The strings of a column, which are made only once one is read, and then any `more`."""

    def __init__(self, column: Column, more: Sequence[str] = ()) -> None:
        self.column, self.more = column, more

    @cached_property
    def _strings(self) -> list[str]:
        return [*strings_of(self.column), *self.more]

    def __len__(self) -> int:
        return len(self.column) + len(self.more)

    def __getitem__(self, position: Any) -> Any:
        return self._strings[position]

    def __iter__(self) -> Iterator[str]:
        return iter(self._strings)


def strings_of(terms: Column) -> list[str]:
    """The strings of a column that has no missing value."""
    return cast("list[str]", terms.to_list())


def column_of(terms: Sequence[str]) -> Column:
    return terms.column if isinstance(terms, Terms) and not terms.more else as_column(terms)
