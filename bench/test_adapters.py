"""Expressions and SQL functions, beside those that polars and DuckDB users have."""

import duckdb
import numpy as np
import polars as pl
import polars_ds
import pytest
from samples import pairs_of

import textsim.duckdb
import textsim.polars


def table_of(kind, count):
    return pl.DataFrame(dict(zip("ab", pairs_of(kind, count), strict=True)))


def test_polars(race):
    def case(kind):
        table = table_of(kind, 500_000).lazy()
        peer = polars_ds.str_leven("a", "b", parallel=True, return_sim=True)
        return {
            "ours": table.select(textsim.polars.similarity("a", "b")).collect,
            "peers": {"polars-ds": table.select(peer).collect},
            "agree": np.testing.assert_allclose,
        }

    cases = {kind: case(kind) for kind in ["names", "companies", "nonlatin"]}
    race.worst("A lazy polars query on 500,000 pairs, on two cores", cases, target=3)


@pytest.fixture
def connection():
    with duckdb.connect(config={"threads": 1}) as connection:
        textsim.duckdb.register(connection)
        yield connection


def test_duckdb(race, connection):
    # DuckDB's function counts bytes.
    pairs = table_of("companies", 500_000).filter(pl.concat_str("a", "b").str.contains("^[ -~]*$"))
    connection.from_arrow(pairs.to_arrow()).create("pairs")

    def total(call):
        return lambda: connection.sql(f"SELECT sum({call}) FROM pairs").fetchall()

    race(
        f"A DuckDB query on {len(pairs):,} pairs of company names",
        total("textsim_distance(a, b, 'levenshtein')"),
        {"built-in levenshtein": total("levenshtein(a, b)")},
        target=6,
        agree=lambda ours, theirs: ours == theirs,
        rounds=3,
    )
