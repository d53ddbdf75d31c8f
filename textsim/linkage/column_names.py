"""The columns that a join reads, and the names of those that it writes."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from textsim._table import added_names
from textsim.errors import UsageError

Names = str | Sequence[str]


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
