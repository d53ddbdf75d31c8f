"""String measures as SQL functions of a DuckDB connection."""

from collections.abc import Callable
from typing import Any

from textsim import distances, similarities
from textsim._util.optional import require
from textsim.strings.row_measures import score_by_row

__all__ = ["register"]

_FUNCTIONS = {"textsim_similarity": (similarities, "DOUBLE"), "textsim_distance": (distances, "INTEGER")}


def register(connection: Any) -> None:
    """Add two SQL functions to a DuckDB connection. Calling it again changes nothing.

    `textsim_similarity(a, b, measure)` gives a DOUBLE from 0 to 1, as `textsim.similarities` does.
    `textsim_distance(a, b, measure)` gives an INTEGER, as `textsim.distances` does. All three arguments are
    required, and a NULL in any of them gives NULL.

    Args:
        connection: A DuckDB connection, or the `duckdb` module itself for its default connection.

    Raises:
        ModuleNotFoundError: pyarrow is not installed.

    Example:
        >>> import duckdb
        >>> import textsim.duckdb
        >>> connection = duckdb.connect()
        >>> textsim.duckdb.register(connection)
        >>> connection.sql("SELECT textsim_distance('kitten', 'sitting', 'levenshtein')").fetchall()
        [(3,)]
    """
    require("pyarrow", "textsim.duckdb")
    known = connection.sql("SELECT function_name FROM duckdb_functions() WHERE function_name ^@ 'textsim_'")
    for name in _FUNCTIONS.keys() - {name for (name,) in known.fetchall()}:
        score, sql_type = _FUNCTIONS[name]
        connection.create_function(name, _of_three_columns(score), ["VARCHAR"] * 3, sql_type, type="arrow")


def _of_three_columns(score: Callable[..., Any]) -> Callable[[Any, Any, Any], Any]:
    """DuckDB counts a function's parameters."""
    return lambda a, b, measure: score_by_row(score, a, b, measure)
