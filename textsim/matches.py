"""What every search returns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain, repeat
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from textsim._util.optional import require
from textsim._util.threads import map_blocks, stop_if_abandoned
from textsim._util.validation import check_result_size

# Two positions and a score, held once in blocks and once joined.
BYTES_PER_MATCH = 48
SCORE_TOLERANCE = 1e-6  # scores that are closer than this differ only by rounding
ROWS_SHOWN = 10
_ROWS_PER_BATCH = 4096


def format_score(score: float) -> str:
    """Four decimals, of which only a true 1 shows as 1."""
    return f"{score if score >= 1 else min(score, 0.9999):.4f}"


def _title(name: str, count: int) -> str:
    shown = f", the first {ROWS_SHOWN} shown" if count > ROWS_SHOWN else ""
    return f"{name}: {count:,} pair{'' if count == 1 else 's'}{shown}"


def preview(name: str, count: int, rows: list[tuple[str, ...]]) -> str:
    """A result of `count` pairs as a prompt shows it, from its header and its first rows."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        [_title(name, count), *("  ".join(map(str.rjust, row, widths)) for row in rows if count)]
    )


class PairSimilarity(NamedTuple):
    """One row of `Matches`.

    Attributes:
        left: The position of the query, or the position or id of the pair's first item.
        right: The position or id of the match.
        score: The score of the pair.

    Example:
        >>> textsim.StringIndex(["Basel", "Berne"]).search("Bern")[0]
        PairSimilarity(left=0, right=1, score=0.8)
    """

    left: Any
    right: Any
    score: float


class MatchArrays(NamedTuple):
    """The arrays of `Matches` by position, even where a corpus has ids. `Matches.positions` holds them.

    Attributes:
        left: The left positions, as int64.
        right: The right positions, as int64.
        score: The scores, as float64.

    Example:
        >>> corpus = textsim.Corpus(["red kite", "leek soup", "a red kite"], ids=["a", "b", "c"])
        >>> corpus.pairs(threshold=0.9).positions
        MatchArrays(left=array([0]), right=array([2]), score=array([1.]))
    """

    left: NDArray[np.int64]
    right: NDArray[np.int64]
    score: NDArray[np.float64]

    def take(self, rows: NDArray[Any] | slice) -> MatchArrays:
        """These rows.

        :meta private:
        """
        return MatchArrays(self.left[rows], self.right[rows], self.score[rows])

    def ordered(self, k: int | None = None) -> MatchArrays:
        """In the order of `Matches`, and cut to the `k` best of each left item.

        :meta private:
        """
        found = self.take(np.lexsort((self.right, -self.score, self.left)))
        return found if k is None else found.take(~found.after_best(k))

    def after_best(self, k: int) -> NDArray[np.bool_]:
        """Which of these matches, in the order of `Matches`, come after their left item's first `k`.

        :meta private:
        """
        is_after = np.zeros(len(self.left), bool)
        is_after[k:] = self.left[k:] == self.left[:-k]
        return is_after

    def each_pair_once(self) -> NDArray[np.intp]:
        """The rows to keep, in order of pair: (b, a) goes if (a, b) came before it with the same score.

        :meta private:
        """
        earlier, later = np.minimum(self.left, self.right), np.maximum(self.left, self.right)
        pairs = earlier * (later.max(initial=0) + 1) + later
        rows = np.argsort(pairs, kind="stable")
        repeats = (np.diff(pairs[rows]) == 0) & (np.abs(np.diff(self.score[rows])) < SCORE_TOLERANCE)
        return np.delete(rows, np.flatnonzero(repeats) + 1)

    @staticmethod
    def joined(parts: list[MatchArrays]) -> MatchArrays:
        """The rows of all the parts.

        :meta private:
        """
        if len(parts) == 1:
            return parts[0]
        if not parts:
            return MatchArrays(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
        return MatchArrays(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def find_in_steps(
    search: Callable[[int, int], tuple[Any, Any, Any, int]],
    total: int,
    block: int,
    workers: int | None = None,
    label: str | None = None,
) -> MatchArrays:
    """`map_blocks` for a search: joins the blocks' matches, and stops before they outgrow memory.

    `search(start, stop)` may pause when it has done enough: after its matches it gives the row to go on from.
    """
    count = 0

    def search_block(start: int, stop: int) -> list[MatchArrays]:
        nonlocal count
        parts = []
        while start < stop:
            stop_if_abandoned()
            left, right, score, start = search(start, stop)
            parts.append(MatchArrays(left, right, score))
            count += score.size
            check_result_size(count, BYTES_PER_MATCH)
        return parts

    blocks = map_blocks(search_block, total, block, workers, label)
    return MatchArrays.joined([part for parts in blocks for part in parts])


class Matches:
    """The scored pairs that a `StringIndex` or a `Corpus` found.

    The rows are ordered by left position, then by best score, then by right position. The `counts` of a
    `StringIndex` can change the order within one query. `len` counts the rows. Iterating, or indexing with a
    number, gives `PairSimilarity` tuples. Indexing with a slice, a mask or an array of numbers gives those
    rows as `Matches`. A notebook shows the result as a table.

    Attributes:
        left: A NumPy array. After `search` it has the position of each query. After `pairs` it has the
            position of a string, or the id of a document.
        right: A NumPy array with the position of each matching string, or the id of each matching document.
        score: A NumPy array of the scores.
        positions: The same three arrays as `MatchArrays`, with positions in place of any ids.
        shape: The number of items on the left, and the number on the right.

    Example:
        >>> matches = textsim.StringIndex(["Berne", "Bonn"]).search("Bern")
        >>> matches.score
        array([0.8, 0.5])
        >>> list(matches[matches.score > 0.6])
        [PairSimilarity(left=0, right=0, score=0.8)]
    """

    __slots__ = ("left", "positions", "right", "score", "shape")

    def __init__(
        self,
        positions: MatchArrays,
        shape: tuple[int, int],
        left_ids: NDArray[Any] | None = None,
        right_ids: NDArray[Any] | None = None,
    ) -> None:
        self.positions = positions
        self.shape = shape
        self.left: NDArray[Any] = positions.left if left_ids is None else left_ids[positions.left]
        self.right: NDArray[Any] = positions.right if right_ids is None else right_ids[positions.right]
        self.score: NDArray[np.float64] = positions.score

    def __len__(self) -> int:
        return len(self.score)

    @overload
    def __getitem__(self, rows: int) -> PairSimilarity: ...
    @overload
    def __getitem__(self, rows: slice | NDArray[Any]) -> Matches: ...
    def __getitem__(self, rows: Any) -> PairSimilarity | Matches:
        """One row; or the rows that a slice, a mask or an array of numbers picks."""
        if isinstance(rows, int | np.integer):
            row = int(rows)
            return PairSimilarity(self.left.item(row), self.right.item(row), self.score.item(row))
        picked = Matches(self.positions.take(rows), self.shape)
        picked.left, picked.right = self.left[rows], self.right[rows]
        return picked

    def __iter__(self) -> Iterator[PairSimilarity]:
        return chain.from_iterable(map(self._batch, range(0, len(self.score), _ROWS_PER_BATCH)))

    def _batch(self, start: int) -> Iterator[PairSimilarity]:
        rows = slice(start, start + _ROWS_PER_BATCH)
        values = zip(
            self.left[rows].tolist(), self.right[rows].tolist(), self.score[rows].tolist(), strict=True
        )
        return map(tuple.__new__, repeat(PairSimilarity), values)  # which skips a Python call for each row

    def to_pandas(self) -> Any:
        """Convert the matches to pandas.

        Returns:
            A DataFrame with the columns left, right and score.

        Example:
            >>> matches = textsim.StringIndex(["Berne", "Bonn"]).search("Bern")
            >>> matches.to_pandas()
               left  right  score
            0     0      0    0.8
            1     0      1    0.5
        """
        return require("pandas", "to_pandas()").DataFrame(self._columns())

    def to_polars(self) -> Any:
        """Convert the matches to polars.

        Returns:
            A DataFrame with the columns left, right and score. If the ids mix numbers and strings, they
            all become strings.

        Example:
            >>> matches = textsim.StringIndex(["Berne", "Bonn"]).search("Bern")
            >>> matches.to_polars().rows()
            [(0, 0, 0.8), (0, 1, 0.5)]
        """
        polars = require("polars", "to_polars()")
        return polars.DataFrame(self._typed_columns(lambda ids: polars.Series(ids, dtype=polars.String)))

    def to_arrow(self) -> Any:
        """Convert the matches to pyarrow.

        Returns:
            A Table with the columns left, right and score. If the ids mix numbers and strings, they
            all become strings.

        Example:
            >>> matches = textsim.StringIndex(["Berne", "Bonn"]).search("Bern")
            >>> matches.to_arrow().to_pydict()
            {'left': [0, 0], 'right': [0, 1], 'score': [0.8, 0.5]}
        """
        arrow = require("pyarrow", "to_arrow()")
        columns = self._typed_columns(lambda ids: arrow.array(ids, arrow.string()))
        return arrow.Table.from_arrays(list(columns.values()), list(columns))

    def to_sparse(self) -> Any:
        """Convert the matches to a sparse matrix.

        Returns:
            A SciPy CSR matrix of size `shape`, with each score at its left and right position.

        Example:
            >>> matches = textsim.StringIndex(["Berne", "Bonn"]).search("Bern")
            >>> matches.to_sparse().toarray()
            array([[0.8, 0.5]])
        """
        left, right, score = self.positions
        return require("scipy.sparse", "to_sparse()").csr_matrix((score, (left, right)), shape=self.shape)

    def _columns(self) -> dict[str, NDArray[Any]]:
        return {"left": self.left, "right": self.right, "score": self.score}

    def _typed_columns(self, strings: Callable[[list[str]], Any]) -> dict[str, Any]:
        """A column has one type, so ids that mix numbers and strings all become strings."""
        return {
            name: strings(list(map(str, column))) if column.dtype == object else column
            for name, column in self._columns().items()
        }

    def _first_rows(self) -> list[tuple[str, ...]]:
        shown = ((repr(left), repr(right), format_score(score)) for left, right, score in self[:ROWS_SHOWN])
        return [PairSimilarity._fields, *shown]

    def __repr__(self) -> str:
        return preview("Matches", len(self), self._first_rows())

    def _repr_html_(self) -> str:
        from html import escape

        title, rows = _title("Matches", len(self)), self._first_rows() if len(self) else []
        lines = (
            "".join(f"<td>{escape(cell)}</td>" if number else f"<th>{cell}</th>" for cell in row)
            for number, row in enumerate(rows)
        )
        return f"<table><caption>{title}</caption>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"
