"""The columns that a join reads, and the names of those that it writes."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from textsim._table import added_names
from textsim.errors import UsageError

Names = str | Sequence[str]
Chosen = list[list[str]] | None  # the columns of each table, if the user has named any


def key_names(
    on: Names | None, left_on: Names | None, right_on: Names | None, left: Sequence[Any], right: Sequence[Any]
) -> tuple[list[str], list[str]]:
    """The key columns of each side, given the columns that each side has."""
    if (on is None) == (left_on is None) or (left_on is None) != (right_on is None):
        raise UsageError("name the key column with on=, or with both left_on= and right_on=")
    if on is not None:
        left_on = right_on = on
    left_keys = check_key_names(left_on, left, "the left table")
    return left_keys, check_key_names(right_on, right, "the right table")


def link_columns(
    named: tuple[Names | None, Names | None, Names | None],
    exact: Names | Mapping[str, str] | None,
    left: Sequence[Any],
    right: Sequence[Any],
) -> tuple[Chosen, Chosen]:
    """The columns to compare, from `on`, `left_on` and `right_on`, and those that must be equal."""
    on = None if all(each is None for each in named) else list(key_names(*named, left, right))
    sides = (list(exact), list(exact.values())) if isinstance(exact, Mapping) else (exact, exact)
    equal = None if _is_empty(exact) else list(key_names(None, *sides, left, right))
    if on is None:
        _refuse_repeated(left, right)
    return on, equal


def dedupe_columns(on: Names | None, exact: Names | None, names: Sequence[Any]) -> tuple[Chosen, Chosen]:
    """`link_columns` for one table."""
    if on is None:
        _refuse_repeated(names)
    named = None if on is None else [check_key_names(on, names, "the table")]
    return named, None if _is_empty(exact) else [check_key_names(exact, names, "the table")]


def _is_empty(names: object) -> bool:
    return names is None or (isinstance(names, list | tuple | Mapping) and not names)


def _refuse_repeated(*tables: Sequence[Any]) -> None:
    for names in filter(None, tables):
        check_key_names(names, names, "a table")


def check_key_names(wanted: Any, names: Sequence[Any], table: str) -> list[str]:
    """`wanted` as a list, each of which is once among `names`. `table` is what messages call their table."""
    keys = list(wanted) if isinstance(wanted, (list, tuple)) else [wanted]
    if not keys:
        raise UsageError("name at least one key column")
    for key in keys:
        if key.__hash__ is None:
            raise TypeError(f"a key is a column's name or a list of names, not {type(key).__name__}")
        if key not in names:
            listed = ", ".join(map(repr, names))
            raise UsageError(f"{table} has no column {key!r}; its columns are {listed}")
        if names.count(key) > 1:
            raise UsageError(f"{table} has several columns named {key!r}")
    return keys


def joined_names(
    left: Sequence[Any],
    right: Sequence[Any],
    fold: Callable[[Any], Hashable] = lambda name: name,
    extra: Sequence[str] = (),
) -> list[Any]:
    """The left's names, the right's, the score and `extra`. Names clash if `fold` makes them equal."""
    on_left = set(map(fold, left))
    names = [*left, *right]
    if clashes := [at for at in range(len(left), len(names)) if fold(names[at]) in on_left]:
        renamed = added_names(names, [f"{names[at]}_right" for at in clashes], fold)
        for at, name in zip(clashes, renamed, strict=True):
            names[at] = name
    return names + added_names(names, ["score", *extra], fold)
