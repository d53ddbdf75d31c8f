"""String measures as SQL functions of a DuckDB connection.

>>> import duckdb
>>> import textsim.duckdb
>>> connection = duckdb.connect()
>>> textsim.duckdb.register(connection)
>>> connection.sql("SELECT textsim_distance('kitten', 'sitting', 'levenshtein')").fetchall()
[(3,)]
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from textsim import distances, similarities
from textsim._util.optional import require

__all__ = ["register"]

_FUNCTIONS = {"textsim_similarity": (similarities, "DOUBLE"), "textsim_distance": (distances, "INTEGER")}


def register(connection: Any) -> None:
    """Add ``textsim_similarity(a, b, measure)`` and ``textsim_distance(a, b, measure)`` to `connection`.

    `measure` is one of `textsim.similarities`, and a NULL gives NULL. Pass the `duckdb` module itself for its
    default connection. A second call changes nothing.
    """
    arrow = require("pyarrow", "textsim.duckdb")
    known = connection.sql("SELECT function_name FROM duckdb_functions() WHERE function_name ^@ 'textsim_'")
    for name in _FUNCTIONS.keys() - {name for (name,) in known.fetchall()}:
        score, sql_type = _FUNCTIONS[name]
        connection.create_function(name, _on_batches(score, arrow), ["VARCHAR"] * 3, sql_type, type="arrow")


def _on_batches(score: Callable[..., Any], arrow: Any) -> Callable[[Any, Any, Any], Any]:
    def score_batch(a: Any, b: Any, measure: Any) -> Any:
        """DuckDB keeps back the rows that have a NULL, and has threads of its own."""
        if not len(measure):
            return a
        if measure[1:].equals(measure[:-1]):
            return score(a, b, measure=measure[0].as_py(), workers=1)
        names = measure.to_numpy()
        groups = {name: np.flatnonzero(names == name) for name in set(names)}
        parts = [score_batch(a.take(rows), b.take(rows), measure.take(rows)) for rows in groups.values()]
        return arrow.chunked_array(parts).take(np.concatenate(list(groups.values())).argsort())

    return score_batch
