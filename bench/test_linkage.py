"""`dedupe` beside Splink, which has settings written for each table; and a million rows."""

import pickle
import time
from functools import cache

import datasets
import pytest
import splink_settings
from linkage_sets import as_two_tables, pairs_in_groups, people, public, quality
from test_limits import on_linux, peak_bytes

from textsim import dedupe


def race_splink(race, job, labelled, name, **options):
    """Splink's tables are made, and its threshold is picked by the labels, off the clock."""
    settings, tables = splink_settings.SETTINGS[name], splink_settings.as_input(labelled)
    _, threshold = splink_settings.best_threshold(labelled, settings)

    def agree(*groupings):
        ours, theirs = (quality(pairs_in_groups(groups), labelled)[2] for groups in groupings)
        assert ours > theirs

    race(
        job,
        lambda: dedupe(labelled.left)["group"],
        {"Splink": lambda: splink_settings.dedupe(tables, settings, threshold)},
        agree=agree,
        rounds=3,
        **options,
    )


def test_historical_people(race):
    name = "historical_50k" if datasets.FOLDER else "people"
    labelled = public(name) if datasets.FOLDER else people(50_000)
    job = f"Deduplicating {len(labelled.left):,} records of people"
    race_splink(race, job, labelled, name, target=4, in_readme=True)


def test_generated_people(race):
    race_splink(
        race, "Deduplicating 200,000 generated records of people", people(200_000), "people", target=2
    )


@cache
def million_people():
    return people(1_000_000)


@on_linux
@pytest.mark.parametrize("function", ["dedupe", "link"])
def test_memory(limit, function):
    labelled = million_people() if function == "dedupe" else as_two_tables(million_people())
    code = f"import pickle, sys, textsim; textsim.{function}(*pickle.load(sys.stdin.buffer), workers=2)"
    peak = peak_bytes("-c", code, input=pickle.dumps(labelled.tables))
    limit(f"Memory for `{function}` of a million rows in all, with the tables", peak, 2e9, "bytes")


def seconds_a_row(table):
    start = time.perf_counter()
    dedupe(table)
    return (time.perf_counter() - start) / len(table)


def test_growth(limit):
    small = min(map(seconds_a_row, [people(100_000).left] * 3))
    job = "Time for each row in `dedupe` of a million rows"
    limit(job, seconds_a_row(million_people().left), 1.5 * small, "s")
