import datetime
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from rapidfuzz import distance as peer
from sklearn.feature_extraction.text import TfidfVectorizer

from textsim import fuzzy_join
from textsim.cli import main
from textsim.linkage import fuzzy_group
from textsim.linkage.column_names import joined_names
from textsim.linkage.keys import MEASURES
from textsim.strings.metrics import METRICS, Metric

KINDS = {
    "pandas": lambda columns: pa.table(columns).to_pandas(),
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "polars": pl.DataFrame,
    "arrow": pa.table,
}


@pytest.fixture(params=KINDS)
def frame(request):
    return KINDS[request.param]


def cells(table):
    if isinstance(table, pd.DataFrame):
        return table.astype(object).where(table.notna(), None).to_dict("list")
    return pa.table(table).to_pydict()


def test_a_left_join_keeps_every_row_and_type(frame):
    day = datetime.date(2024, 2, 1)
    left = frame({"name": ["Acme  corp", None, "Zeta", " ", "Globex"], "score": [1, 2, 3, 4, 5]})
    right = frame(
        {
            "name": [None, "Globez", "", "ACME Corp"],
            "id": [0, 2**62 + 1, 2, 3],
            "open": [True, False, True, True],
            "since": [day] * 4,
        }
    )
    before = cells(left), cells(right)
    joined = fuzzy_join(left, right, on="name")
    assert type(joined) is type(left)
    assert list(cells(joined).items()) == [
        *cells(left).items(),
        ("name_right", ["ACME Corp", None, None, None, "Globez"]),
        ("id", [3, None, None, None, 2**62 + 1]),
        ("open", [True, None, None, None, False]),
        ("since", [day, None, None, None, day]),
        ("score_2", [1.0, None, None, None, 5 / 6]),
    ]
    assert (cells(left), cells(right)) == before
    assert cells(fuzzy_join(left, right, on="name", how="inner", ignore=None))["score"] == [5]


@pytest.mark.parametrize("measure", MEASURES)
def test_an_empty_side(frame, measure):
    full = frame({"name": ["a"]})
    empty = full[:0]
    assert cells(fuzzy_join(full, empty, "name", measure=measure)) == {
        "name": ["a"],
        "name_right": [None],
        "score": [None],
    }
    for right in (full, empty):
        assert cells(fuzzy_join(empty, right, "name", measure=measure))["name_right"] == []


def test_several_key_columns_are_one_text(frame):
    left = frame({"first": ["Ann", None, None], "last": ["Lee", "Cher", None]})
    right = frame({"full": ["cher", "ann lee", ""]})
    joined = fuzzy_join(left, right, left_on=["first", "last"], right_on="full", threshold=1)
    assert cells(joined)["full"] == ["ann lee", "cher", None]


def test_a_pandas_index_does_not_move_rows():
    left = pd.DataFrame({0: ["b", "a", "q"]}, index=[7, 7, 0])
    right = pd.DataFrame({0: pd.Categorical(["a", "b"])}, index=[1, -1])
    joined = fuzzy_join(left, right, on=0)
    assert cells(joined) == {0: ["b", "a", "q"], "0_right": ["b", "a", None], "score": [1.0, 1.0, None]}
    assert list(joined.index) == [0, 1, 2]
    assert cells(fuzzy_join(left, right, on=0, threshold=0, k=None))["0_right"] == [*"baabab"]


def test_a_named_pandas_index_is_kept_as_a_column():
    left = pd.DataFrame({"id": [7], "name": ["kite"]}).set_index("id")
    right = pd.DataFrame({"id": [9], "name": ["kite"]}).set_index(["id", "name"])
    joined = fuzzy_join(left, right, on="name")
    assert cells(joined) == {
        "id": [7],
        "name": ["kite"],
        "id_right": [9],
        "name_right": ["kite"],
        "score": [1],
    }


def test_an_arrow_table_from_polars_joins():
    nested = {"tags": [["x"], []], "about": [{"raw": b"1"}, {"raw": b"2"}]}
    table = pa.table(pl.DataFrame({"name": ["a", "b"], **nested}, schema_overrides={"name": pl.Categorical}))
    joined = cells(fuzzy_join(table, table[1:], "name"))
    assert (joined["tags_right"], joined["about_right"]) == ([None, []], [None, {"raw": b"2"}])


def test_changing_the_result_leaves_the_inputs_alone():
    left = pd.DataFrame({"name": ["a"], "n": [1]})
    joined = fuzzy_join(left, left, "name")
    joined.loc[0, ["n", "n_right"]] = 2
    assert cells(left) == {"name": ["a"], "n": [1]}


def test_arrow_fields_keep_their_metadata_and_may_become_null():
    schema = pa.schema([pa.field("name", pa.string(), nullable=False, metadata={"unit": "x"})])
    joined = fuzzy_join(pa.table([["a"]], schema=schema), pa.table([["b"]], schema=schema), "name")
    field = joined.field("name_right")
    assert (field.metadata, field.nullable, cells(joined)["name_right"]) == ({b"unit": b"x"}, True, [None])


def test_a_repeated_name_loses_no_column_but_cannot_be_the_key():
    table = pd.DataFrame([["a", 1, 2]], columns=["name", "x", "x"])
    joined = fuzzy_join(table, table, "name")
    assert list(joined.columns) == ["name", "x", "x", "name_right", "x_right", "x_right_2", "score"]
    assert joined.iloc[0].tolist() == ["a", 1, 2, "a", 1, 2, 1]
    with pytest.raises(ValueError, match="several columns named 'x'"):
        fuzzy_join(table, table, "x")


def test_renaming_never_takes_a_name_that_exists():
    assert joined_names(["a", "a_right", "score"], ["a", "score_2", "a_right_2"]) == [
        *["a", "a_right", "score"],
        *["a_right_3", "score_2", "a_right_2"],
        "score_3",
    ]


def all_scores(measure, keys):
    """Each pair's score from a peer, for keys that are already clean."""
    if measure == "ngram":
        padded = [f" {key} " for key in keys]
        vectors = TfidfVectorizer(analyzer="char", ngram_range=(3, 3)).fit_transform(padded)
        return (vectors @ vectors.T).toarray().round(12)

    def score(a, b):
        if measure == "jaro_winkler":
            return peer.JaroWinkler.similarity(a, b)
        span = len(a) + len(b) if measure == "indel" else max(len(a), len(b))
        scorer = {"levenshtein": peer.Levenshtein, "osa": peer.OSA, "indel": peer.Indel}[measure]
        return (span - scorer.distance(a, b)) / span

    return np.array([[score(a, b) for b in keys] for a in keys])


def random_keys(rng, count):
    words = ["the", "fund", "fnud", "2020", "2025", "acme", "acne", "é", "bank"]
    return [" ".join(rng.choices(words, k=rng.randint(1, 3))) for _ in range(count)]


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(("threshold", "k"), [(0.8, 1), (0.5, 3), (0.75, None), (None, 2), (0, None)])
def test_the_join_equals_scoring_every_pair(measure, threshold, k):
    rng = random.Random(3)
    left, right = random_keys(rng, 40), random_keys(rng, 60)
    expected, expected_scores = [], []
    for row, scores in enumerate(all_scores(measure, left + right)[: len(left), len(left) :]):
        ranked = sorted(range(len(right)), key=lambda other: -scores[other])
        kept = [other for other in ranked if scores[other] >= (threshold or 0) and (scores[other] or not k)]
        expected += [(row, other) for other in kept[:k]] or [(row, None)]
        expected_scores += [scores[other] for other in kept[:k]] or [None]

    # Blank keys in front shift every position, and must not count as documents.
    left, right = (
        pl.DataFrame({"key": [None, " ", *map(str.upper, keys)], "row": range(-2, len(keys))})
        for keys in (left, right)
    )
    joined = fuzzy_join(left, right, "key", threshold=threshold, k=k, measure=measure)
    assert joined.select("row", "row_right").rows() == [(-2, None), (-1, None), *expected]
    assert joined["score"].to_list()[2:] == pytest.approx(expected_scores, abs=1e-11)


@pytest.mark.parametrize("measure", MEASURES)
def test_groups_equal_the_rule_applied_row_by_row(measure):
    keys = random_keys(random.Random(4), 120)
    scores = all_scores(measure, keys)
    expected = []
    for row in range(len(keys)):
        firsts = [other for other in range(row) if expected[other] == other and scores[row, other] >= 0.7]
        expected.append(max(firsts, key=scores[row].__getitem__, default=row))
    grouped = fuzzy_group(pl.DataFrame({"key": [None, *keys]}), "key", threshold=0.7, measure=measure)
    numbers = {first: number for number, first in enumerate(sorted(set(expected)), 2)}
    assert grouped["group"].to_list() == [1, *map(numbers.get, expected)]
    in_groups = [
        scores[row, first] if expected.count(first) > 1 else None for row, first in enumerate(expected)
    ]
    assert grouped["score"].to_list() == pytest.approx([None, *in_groups], abs=1e-11)


def test_grouping_keeps_every_row_or_lists_the_duplicates(frame):
    table = frame(
        {"name": ["Acme corp", "Globex", None, "Zeta", "globez", "ACME Corp"], "group": [*"abcdef"]}
    )
    grouped = fuzzy_group(table, "name")
    assert type(grouped) is type(table)
    assert list(cells(grouped).items()) == [
        *cells(table).items(),
        ("group_2", [1, 2, 3, 4, 2, 1]),
        ("score", [1.0, 1.0, None, None, 5 / 6, 1.0]),
    ]
    duplicates = cells(fuzzy_group(table, ["name"], how="inner"))
    assert (duplicates["group"], duplicates["group_2"]) == ([*"afbe"], [1, 1, 2, 2])
    assert cells(fuzzy_group(table[:0], "name", how="inner")) == {name: [] for name in cells(grouped)}
    with pytest.raises(ValueError, match="the table has no column 'nam'"):
        fuzzy_group(table, "nam")


@pytest.mark.parametrize("measure", ["osa", "jaro_winkler"])
def test_a_metric_with_no_traits_joins_and_groups(monkeypatch, tmp_path, measure):
    known = METRICS[measure]
    monkeypatch.setitem(METRICS, measure, Metric(measure, known.code, known.has_distance, known.span))
    test_the_join_equals_scoring_every_pair(measure, 0.5, 3)
    test_groups_equal_the_rule_applied_row_by_row(measure)
    names, result = tmp_path / "names.csv", tmp_path / "groups.csv"
    names.write_text("name\nKatherine\nBob\nKahterine\n")
    assert main(["match", str(names), "--on", "name", "--measure", measure, "-o", str(result)]) == 0
    assert pl.read_csv(result)["group"].to_list() == [1, 2, 1]


@pytest.mark.compiled
@pytest.mark.parametrize("measure", MEASURES)
def test_copies_of_one_key_are_not_scored_pair_by_pair(measure):
    table = pl.DataFrame({"name": ["Acme Corp"] * 200_000}).with_row_index("row")
    assert fuzzy_join(table, table, "name", k=2, measure=measure)["row_right"].to_list() == [0, 1] * len(
        table
    )
    with pytest.raises(MemoryError, match="threshold= or k="):
        fuzzy_join(table, table, "name", k=None, measure=measure)


TABLE = pl.DataFrame({"name": ["a"], "id": [7]})


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"on": "nam"}, ValueError, "left table has no column 'nam'; its columns are 'name', 'id'"),
        ({"on": None}, ValueError, "name the key column"),
        ({"on": None, "left_on": "name"}, ValueError, "both left_on= and right_on="),
        ({"right_on": "name"}, ValueError, "both left_on= and right_on="),
        ({"on": []}, ValueError, "at least one"),
        ({"on": "id"}, TypeError, "column 'id' must hold strings.*position 0"),
        ({"threshold": 80}, ValueError, "did you mean 0.8"),
        ({"threshold": None, "k": None}, ValueError, "give threshold or k"),
        ({"k": 0}, ValueError, "k must be at least 1"),
        ({"how": "outer"}, ValueError, "choose from left, inner"),
        ({"measure": "cosine"}, ValueError, "jaro_winkler, ngram"),
        ({"right": ["a"]}, TypeError, "right must be a pandas, polars or Arrow table, not list"),
        ({"left": TABLE.lazy()}, TypeError, "collect it first"),
        ({"right": TABLE.to_arrow()}, TypeError, "of one kind"),
    ],
)
def test_a_wrong_call_names_its_cause(arguments, error, message):
    with pytest.raises(error, match=message):
        fuzzy_join(**{"left": TABLE, "right": TABLE, "on": "name"} | arguments)
