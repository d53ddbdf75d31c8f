"""A metric is its row in the table: without traits it is scored pair by pair, with the same answers."""

import json
import random

import numpy as np
import pyarrow as pa
import pytest
from string_samples import ALPHABETS, DISTANCES, MEASURES, expected_similarity, random_pair

from textsim import distance_matrix, distances, similarities, similarity_matrix
from textsim.cli import main
from textsim.strings.metrics import METRICS, Metric

ENCODABLE = [alphabet.replace("\ud800", "") for alphabet in ALPHABETS]


@pytest.fixture(params=MEASURES)
def measure(request, monkeypatch):
    """The name of a metric that the table now also has as "plain", with no trait that speeds it up."""
    row = METRICS[request.param]
    monkeypatch.setitem(METRICS, "plain", Metric("plain", row.code, row.has_distance, row.span))
    return row.name


def columns(count):
    rng = random.Random(1)
    pairs = [random_pair(rng, [0, 1, 7, 12, 40, 70, 300], ENCODABLE) for _ in range(count)]
    return [a for a, _ in pairs], [b for _, b in pairs]


@pytest.mark.parametrize("kind", [list, pa.array])
def test_columns_without_traits_match_rapidfuzz(measure, kind):
    left, right = columns(80)
    both = kind([*left, None] * 20), kind([*right, "a"] * 20)  # enough pairs for the batches
    expected = [expected_similarity(measure, a, b) for a, b in zip(left, right, strict=True)]
    np.testing.assert_array_equal(similarities(*both, measure="plain"), [*expected, np.nan] * 20)
    if measure in DISTANCES:
        assert (
            distances(*both, measure="plain").tolist() == [*map(DISTANCES[measure], left, right), None] * 20
        )


@pytest.mark.parametrize("kind", [list, pa.array])
def test_matrices_without_traits_match_rapidfuzz(measure, kind):
    left, right = columns(70)
    both = kind(left), kind([*right[:9], None])
    expected = [[*(expected_similarity(measure, a, b) for b in right[:9]), np.nan] for a in left]
    np.testing.assert_array_equal(similarity_matrix(*both, measure="plain"), expected)
    if measure in DISTANCES:
        expected = [[*(DISTANCES[measure](a, b) for b in right[:9]), None] for a in left]
        assert distance_matrix(*both, measure="plain").tolist() == expected


def test_the_commands_offer_each_row(measure, capsys):
    assert main(["distance", "martha", "marhta", "--measure", "plain", "--format", "json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    expected = 100 * expected_similarity(measure, "martha", "marhta")
    assert row["distance_similarity"] == pytest.approx(expected, abs=0.01)
    assert ("distance" in row) == (measure in DISTANCES)


@pytest.mark.compiled
@pytest.mark.parametrize(
    ("bit_parallel", "message"), [(False, "no metric has the code 99"), (True, "no bit-parallel loops")]
)
def test_an_unknown_code_is_not_scored_as_another_metric(monkeypatch, bit_parallel, message):
    monkeypatch.setitem(METRICS, "new", Metric("new", 99, has_distance=True, bit_parallel=bit_parallel))
    for function in (distances, distance_matrix):
        with pytest.raises(ValueError, match=message):
            function(["a"] * 100, ["b"] * 100, measure="new")
