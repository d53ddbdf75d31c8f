"""String measures as polars expressions, for eager, lazy and streaming queries."""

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
    """Make a polars expression that scores `a` against `b` in each row, from 0 to 1.

    Args:
        a, b: Column names or expressions. Write one text for all rows as `pl.lit("text")`.
        measure: As in `textsim.similarity`.
        ignore: As in `textsim.similarity`. A function is called on polars' threads, once for each distinct
            string of a batch.

    Returns:
        A Float64 expression named "similarity". It is null where `a` or `b` is null.

    Raises:
        ValueError: The measure or an `ignore` rule is unknown. This is raised at once, not when the query
            runs.

    Example:
        >>> import polars as pl
        >>> import textsim.polars
        >>> places = pl.DataFrame({"typed": ["Bern", None], "known": ["Berne", "Basel"]})
        >>> places.select(textsim.polars.similarity("typed", "known")).rows()
        [(0.8,), (None,)]
    """
    return _expression(similarities, a, b, measure, ignore)


def distance(
    a: str | pl.Expr, b: str | pl.Expr, *, measure: str = "levenshtein", ignore: Ignore = None
) -> pl.Expr:
    """Make a polars expression that counts the edits between `a` and `b` in each row.

    Args:
        a, b, ignore: As in `textsim.polars.similarity`.
        measure: "levenshtein", "osa", "damerau", "indel" or "hamming".

    Returns:
        An Int32 expression named "distance". It is null where `a` or `b` is null.

    Raises:
        ValueError: The measure is not an edit distance, or an `ignore` rule is unknown.

    Example:
        >>> import polars as pl
        >>> import textsim.polars
        >>> places = pl.DataFrame({"typed": ["Bern", None], "known": ["Berne", "Basel"]})
        >>> places.select(textsim.polars.distance("typed", "known")).rows()
        [(1,), (None,)]
    """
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
