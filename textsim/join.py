"""Fuzzy joins of tables.

Everything above `fuzzy_join` works on names and key columns alone, so that the command line and Spark
join by the same rules as data frames do.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from textsim._checks import check_choice, check_count, check_threshold
from textsim._columns import Column, as_column
from textsim._groups import Leaders
from textsim.documents import Corpus, Tokenizer
from textsim.matches import Found
from textsim.strings.ignore import Ignore, apply_ignore, check_ignore
from textsim.strings.index import StringIndex
from textsim.strings.measures import MEASURES as STRING_MEASURES

if TYPE_CHECKING:
    from numpy.typing import NDArray

Frame = TypeVar("Frame")
Names = str | Sequence[str]

MEASURES = (*STRING_MEASURES, "ngram")
HOWS = ("left", "inner")
DEFAULT_THRESHOLD = 0.8
DEFAULT_IGNORE = ("case", "spacing")
UNMATCHED = -1


@dataclass(frozen=True)
class JoinRules:
    """The options of a join. `checked` makes them from a user's arguments."""

    threshold: float | None
    k: int | None
    how: str
    measure: str
    ignore: tuple[str, ...]

    @classmethod
    def checked(cls, threshold: object, k: object, how: object, measure: object, ignore: Ignore) -> JoinRules:
        if threshold is None and k is None:
            raise ValueError("give threshold or k: without either, every row would match every row")
        return cls(
            None if threshold is None else check_threshold(threshold),
            None if k is None else check_count("k", k),
            check_choice("how", how, HOWS),
            check_choice("measure", measure, MEASURES),
            check_ignore(ignore),
        )


def key_names(
    on: Names | None, left_on: Names | None, right_on: Names | None, left: Sequence[Any], right: Sequence[Any]
) -> tuple[list[str], list[str]]:
    """The key columns of each side, given the columns that each side has."""
    if (on is None) == (left_on is None) or (left_on is None) != (right_on is None):
        raise ValueError("name the key column with on=, or with both left_on= and right_on=")
    if on is not None:
        left_on = right_on = on
    return _existing(left_on, left, "left"), _existing(right_on, right, "right")


def _existing(wanted: Any, names: Sequence[Any], side: str) -> list[str]:
    keys = list(wanted) if isinstance(wanted, list | tuple) else [wanted]
    if not keys:
        raise ValueError("name at least one key column")
    for key in keys:
        if not isinstance(key, Hashable):
            raise TypeError(f"a key is a column's name or a list of names, not {type(key).__name__}")
        if key not in names:
            listed = ", ".join(map(repr, names))
            raise ValueError(f"the {side} table has no column {key!r}; its columns are {listed}")
    return keys


def added_names(
    theirs: Iterable[Any], ours: Iterable[str], fold: Callable[[Any], Hashable] = lambda name: name
) -> list[str]:
    """Names for the columns that we add to a table: where one is taken, ours ends in _2."""
    taken = set(map(fold, theirs))
    names = []
    for wish in ours:
        name, copy = wish, 1
        while fold(name) in taken:
            copy += 1
            name = f"{wish}_{copy}"
        taken.add(fold(name))
        names.append(name)
    return names


def joined_names(
    left: Sequence[Any], right: Sequence[Any], fold: Callable[[Any], Hashable] = lambda name: name
) -> list[Any]:
    """The result's columns: the left's, the right's and the score. Names clash if `fold` makes them equal."""
    on_left = set(map(fold, left))
    clashing = [f"{name}_right" for name in right if fold(name) in on_left]
    renamed = iter(added_names([*left, *right], clashing, fold))
    names = [*left, *(next(renamed) if fold(name) in on_left else name for name in right)]
    return names + added_names(names, ["score"], fold)


def combine_keys(columns: Sequence[Any], names: Sequence[str]) -> Column:
    """One key a row: its cells in these columns, with spaces between. Missing cells are left out."""
    parts = [as_column(column, f"column {name!r}") for column, name in zip(columns, names, strict=True)]
    if len(parts) == 1:
        return parts[0]
    rows = zip(*(part.to_list() for part in parts), strict=True)
    return as_column([" ".join(filter(None, row)) for row in rows])


def clean_keys(keys: object, ignore: Sequence[str]) -> tuple[Column, NDArray[np.int64]]:
    """The keys after `ignore`, without those that are missing or blank, and the rows that they come from."""
    column = apply_ignore(as_column(keys), ignore)
    trimmed = column if "spacing" in ignore else apply_ignore(column, "spacing")
    rows = np.flatnonzero((trimmed.sizes() > 0) & ~trimmed.missing())
    return (column if len(rows) == len(column) else column.take(rows)), rows


class KeyIndex:
    """The right side's keys, to be matched with any number of left sides by any measure but "ngram"."""

    def __init__(self, keys: object, rules: JoinRules, workers: int | None = None) -> None:
        self._rules = rules
        choices, self._rows = clean_keys(keys, rules.ignore)
        self._index = StringIndex(choices, measure=rules.measure, workers=workers)

    def match(self, keys: object, progress: bool = False) -> Found:
        """The matches alone, whatever `how` says."""
        queries, rows = clean_keys(keys, self._rules.ignore)
        found = self._index.search(queries, self._rules.k, self._rules.threshold, progress=progress).positions
        return Found(rows[found.left], self._rows[found.right], found.score)


def ngram_tokenizer() -> Tokenizer:
    # Case is left to `ignore`. Numbers and small words tell a fund from its siblings.
    return Tokenizer(lowercase=False, stop_words=None, keep_numbers=True, char_ngrams=3)


def _ngram_corpus(columns: Iterable[Column], workers: int | None) -> Corpus:
    corpus = Corpus(tokenizer=ngram_tokenizer(), workers=workers)
    for column in columns:
        corpus.add_many(column, format="text")
    return corpus


def _match_ngrams(
    left: Column, right: Column, rules: JoinRules, workers: int | None, progress: bool
) -> Found:
    (queries, left_rows), (choices, right_rows) = (clean_keys(keys, rules.ignore) for keys in (left, right))
    space = _ngram_corpus([queries, choices], workers).space
    items, among = np.split(np.arange(len(space)), [len(queries)])
    found = space.match(items, among, rules.threshold, rules.k, "Searching" if progress else None)
    return Found(left_rows[found.left], right_rows[found.right], found.score)


def match_keys(
    left: Column, right: Column, rules: JoinRules, workers: int | None = None, progress: bool = False
) -> Found:
    """The rows of the join, in order: two row numbers and a score. Unmatched rows have UNMATCHED and NaN."""
    if rules.measure == "ngram":
        found = _match_ngrams(left, right, rules, workers, progress)
    else:
        found = KeyIndex(right, rules, workers).match(left, progress)
    return with_unmatched(found, len(left)) if rules.how == "left" else found


def with_unmatched(found: Found, left_count: int) -> Found:
    """`found` with a row, in its place, for each left row that it lacks."""
    matches = np.bincount(found.left, minlength=left_count)
    left = np.repeat(np.arange(left_count), np.maximum(matches, 1))
    right, score = np.full(len(left), UNMATCHED), np.full(len(left), np.nan)
    matched = matches[left] > 0
    right[matched], score[matched] = found.right, found.score
    return Found(left, right, score)


def group_keys(keys: Column, rules: JoinRules, workers: int | None = None, progress: bool = False) -> Leaders:
    """The groups of duplicates among one table's keys. A missing or blank key stays alone."""
    present, rows = clean_keys(keys, rules.ignore)
    items = (
        _ngram_corpus([present], workers)
        if rules.measure == "ngram"
        else StringIndex(present, measure=rules.measure, workers=workers)
    )
    among_present = items.leaders(check_threshold(rules.threshold), progress=progress)
    leaders = Leaders(np.arange(len(keys)), np.ones(len(keys)))
    leaders.leader[rows], leaders.score[rows] = rows[among_present.leader], among_present.score
    return leaders


def fuzzy_join(
    left: Frame,
    right: Frame,
    on: Names | None = None,
    left_on: Names | None = None,
    right_on: Names | None = None,
    threshold: float | None = DEFAULT_THRESHOLD,
    k: int | None = 1,
    how: str = "left",
    *,
    measure: str = "levenshtein",
    ignore: Ignore = DEFAULT_IGNORE,
    workers: int | None = None,
    progress: bool = False,
) -> Frame:
    """Join each row of `left` to the `k` rows of `right` whose key is most like its own.

    The tables are pandas, polars or Arrow, and so is the result: the left's columns, the right's (a
    clashing name ends in ``_right``) and ``score``. A list of key columns is compared as one text.
    `k=None` keeps every match that reaches `threshold`; `how="inner"` drops rows without a match.
    A key that is missing, or blank after `ignore`, matches nothing.
    """
    import narwhals as nw

    rules = JoinRules.checked(threshold, k, how, measure, ignore)
    frames = _as_frame(left, "left"), _as_frame(right, "right")
    if frames[0].implementation != frames[1].implementation:
        kinds = " and ".join(str(frame.implementation) for frame in frames)
        raise TypeError(f"left and right must be tables of one kind, not {kinds}")
    columns = frames[0].columns, frames[1].columns
    left_keys, right_keys = (
        combine_keys([frame.get_column(name).to_native() for name in names], names)
        for frame, names in zip(frames, key_names(on, left_on, right_on, *columns), strict=True)
    )
    found = match_keys(left_keys, right_keys, rules, workers, progress)

    *names, score_name = joined_names(*columns)
    renamed = frames[1].rename(dict(zip(columns[1], names[len(columns[0]) :], strict=True)))
    score = nw.new_series(score_name, found.score, nw.Float64, backend=frames[0].implementation)
    parts = [_take(frames[0], found.left), _take(renamed, found.right), score.fill_nan(None).to_frame()]
    joined: Frame = nw.concat(parts, how="horizontal").to_native()
    return joined


def _as_frame(table: Any, side: str) -> Any:
    import narwhals as nw

    frame = nw.from_native(table, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        hint = "; collect it first" if isinstance(frame, nw.LazyFrame) else ""
        raise TypeError(f"{side} must be a pandas, polars or Arrow table, not {type(table).__name__}{hint}")
    return frame


def _take(frame: Any, rows: NDArray[np.int64]) -> Any:
    """These rows of a narwhals frame, with nulls for UNMATCHED, which narwhals itself cannot gather."""
    import narwhals as nw

    native, library = frame.to_native(), nw.get_native_namespace(frame)
    unmatched = rows == UNMATCHED
    if frame.implementation.is_pyarrow():
        plain = library.schema([_without_views(library, field) for field in native.schema])
        return nw.from_native(native.cast(plain).take(library.array(rows, mask=unmatched)))
    if frame.implementation.is_polars():
        return nw.from_native(
            native.select(library.all().gather(library.Series(rows).replace(UNMATCHED, None)))
        )
    native = native.reset_index(drop=True)
    if unmatched.any():
        # With NaN in it, a column of whole numbers would turn to floats, and long ids would change.
        for name, kind in native.dtypes.items():
            if isinstance(kind, np.dtype) and kind.kind in "biu":
                native[name] = native[name].convert_dtypes()
    return nw.from_native(native.reindex(rows).reset_index(drop=True))


def _without_views(arrow: Any, field: Any) -> Any:
    """The field with large strings for string views, which polars exports and pyarrow cannot gather."""
    kind = field.type
    if arrow.types.is_struct(kind):
        return field.with_type(arrow.struct([_without_views(arrow, member) for member in kind]))
    if arrow.types.is_large_list(kind):
        return field.with_type(arrow.large_list(_without_views(arrow, kind.value_field)))
    if arrow.types.is_fixed_size_list(kind):
        return field.with_type(arrow.list_(_without_views(arrow, kind.value_field), kind.list_size))
    plain = {"string_view": arrow.large_string(), "binary_view": arrow.large_binary()}
    return field.with_type(plain.get(str(kind), kind))
