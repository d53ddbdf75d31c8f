"""String measures as polars expressions, for eager, lazy and streaming frames.

>>> import polars as pl
>>> import textsim.polars
>>> names = pl.DataFrame({"a": ["kitten", None], "b": ["sitting", "x"]})
>>> names.select(textsim.polars.distance("a", "b")).to_series().to_list()
[3, None]
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from textsim import distances, similarities
from textsim._util.optional import require
from textsim.text.normalize import Ignore, check_ignore

if TYPE_CHECKING:
    import polars as pl
else:
    pl = require("polars", "textsim.polars")

__all__ = ["distance", "similarity"]


def similarity(
    a: str | pl.Expr, b: str | pl.Expr, *, measure: str = "levenshtein", ignore: Ignore = None
) -> pl.Expr:
    """The similarity, from 0 to 1, of `a` and `b` in each row: a Float64 column named "similarity".

    Each is a column's name or an expression; write one text for all rows as ``pl.lit("text")``. A null gives
    null. `measure` and `ignore` are those of `textsim.similarities`.
    """
    return _expression(similarities, a, b, measure, ignore)


def distance(
    a: str | pl.Expr, b: str | pl.Expr, *, measure: str = "levenshtein", ignore: Ignore = None
) -> pl.Expr:
    """The edit distance of `a` and `b` in each row: an Int32 column named "distance". See `similarity`."""
    return _expression(distances, a, b, measure, ignore)


def _expression(
    score: Callable[..., Any], a: str | pl.Expr, b: str | pl.Expr, measure: str, ignore: Ignore
) -> pl.Expr:
    options = {"measure": measure, "ignore": check_ignore(ignore), "workers": pl.thread_pool_size()}

    def score_batch(sides: Sequence[pl.Series]) -> Any:
        left, right = sides
        # A literal comes as one row.
        if len(left) == 1:
            left = left.new_from_index(0, len(right))
        elif len(right) == 1:
            right = right.new_from_index(0, len(left))
        return score(left, right, **options)

    # Scoring no rows refuses a wrong option now, and not when the query runs.
    empty = score_batch([pl.Series(dtype=pl.String)] * 2)
    scores = pl.map_batches([a, b], score_batch, empty.dtype, is_elementwise=True)
    return scores.name.map(lambda _: str(empty.name))  # `join_where` refuses an alias
