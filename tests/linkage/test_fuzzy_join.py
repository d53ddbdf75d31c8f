import datetime
import random
import sys
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from rapidfuzz import distance as peer
from sklearn.feature_extraction.text import TfidfVectorizer

from textsim import fuzzy_join, link, similarity
from textsim._frames import as_frame
from textsim.cli import main
from textsim.linkage import fuzzy_group
from textsim.linkage.column_names import joined_names
from textsim.linkage.keys import MEASURES
from textsim.linkage.rows import join_rows, joined_frame
from textsim.matches import MatchArrays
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


FUNDS = pl.DataFrame({"name": ["Alder Growth Fund II", "Globex Ltd"]})
LISTED = pl.DataFrame({"name": ["Alder Growth Fund III", "GLOBEX Limited", "GLOBEX Limited"]})


def test_the_model_is_the_default():
    joined = fuzzy_join(FUNDS, LISTED)
    assert joined.columns == ["name", "name_right", "score", "runner_up"]
    assert joined["name_right"].to_list() == [None, "GLOBEX Limited"]
    assert fuzzy_join(FUNDS, LISTED, "name", k=None).equals(link(FUNDS, LISTED))
    assert len(fuzzy_join(FUNDS, LISTED, k=2, how="inner")) == 2
    with pytest.raises(ValueError, match="k must be at least 1"):
        fuzzy_join(FUNDS, LISTED, k=0)


def test_the_models_warnings_point_at_the_caller():
    with pytest.warns(UserWarning, match="blank") as seen:
        fuzzy_join(FUNDS, pl.DataFrame({"name": [" "]}), "name")
    assert seen[0].filename == __file__


@pytest.mark.parametrize(
    "given", [{"threshold": 0.8}, {"threshold": None}, {"measure": "levenshtein"}, {"ignore": None}], ids=str
)
def test_any_option_of_the_exact_join_chooses_it(given):
    joined = fuzzy_join(FUNDS[:1], LISTED, "name", **given)
    assert joined.rows() == [("Alder Growth Fund II", "Alder Growth Fund III", 20 / 21)]
    assert fuzzy_join(FUNDS[:1], LISTED, "name", None, None, 0.8).equals(joined)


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
    joined = fuzzy_join(left, right, on="name", threshold=0.8)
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
    joined = fuzzy_join(left, right, on=0, threshold=0.8)
    assert cells(joined) == {
        "index": [7, 7, 0],
        0: ["b", "a", "q"],
        "index_right": [-1, 1, None],
        "0_right": ["b", "a", None],
        "score": [1.0, 1.0, None],
    }
    assert list(joined.index) == [0, 1, 2]
    assert cells(fuzzy_join(left, right, on=0, threshold=0, k=None))["0_right"] == [*"baabab"]


def test_a_named_pandas_index_is_kept_as_a_column():
    left = pd.DataFrame({"id": [7], "name": ["kite"]}).set_index("id")
    right = pd.DataFrame({"id": [9], "name": ["kite"]}).set_index(["id", "name"])
    joined = fuzzy_join(left, right, on="name", threshold=0.8)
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
    joined = cells(fuzzy_join(table, table[1:], "name", threshold=0.8))
    assert (joined["tags_right"], joined["about_right"]) == ([None, []], [None, {"raw": b"2"}])


def test_changing_the_result_leaves_the_inputs_alone():
    left = pd.DataFrame({"name": ["a"], "n": [1]})
    joined = fuzzy_join(left, left, "name", threshold=0.8)
    joined.loc[0, ["n", "n_right"]] = 2
    assert cells(left) == {"name": ["a"], "n": [1]}


def test_arrow_fields_keep_their_metadata_and_may_become_null():
    schema = pa.schema([pa.field("name", pa.string(), nullable=False, metadata={"unit": "x"})])
    joined = fuzzy_join(
        pa.table([["a"]], schema=schema), pa.table([["b"]], schema=schema), "name", threshold=0.8
    )
    field = joined.field("name_right")
    assert (field.metadata, field.nullable, cells(joined)["name_right"]) == ({b"unit": b"x"}, True, [None])


def test_a_repeated_name_loses_no_column_but_cannot_be_the_key():
    table = pd.DataFrame([["a", 1, 2]], columns=["name", "x", "x"])
    joined = fuzzy_join(table, table, "name", threshold=0.8)
    assert list(joined.columns) == ["name", "x", "x", "name_right", "x_right", "x_right_2", "score"]
    assert joined.iloc[0].tolist() == ["a", 1, 2, "a", 1, 2, 1]
    with pytest.raises(ValueError, match="several columns named 'x'"):
        fuzzy_join(table, table, "x", threshold=0.8)


def test_renaming_never_takes_a_name_that_exists():
    assert joined_names(["a", "a_right", "score"], ["a", "score_2", "a_right_2"]) == [
        *["a", "a_right", "score"],
        *["a_right_3", "score_2", "a_right_2"],
        "score_3",
    ]


PEER_DISTANCES = {"levenshtein": peer.Levenshtein, "osa": peer.OSA, "indel": peer.Indel}


def all_scores(measure, keys):
    """Each pair's score from a peer, for keys that are already clean."""
    if measure == "ngram":
        padded = [f" {key} " for key in keys]
        vectors = TfidfVectorizer(analyzer="char", ngram_range=(3, 3)).fit_transform(padded)
        scores = (vectors @ vectors.T).toarray().round(12)
        return np.where(np.equal.outer(keys, keys), scores, scores.clip(max=0.9999))

    def score(a, b):
        if measure in PEER_DISTANCES:
            span = len(a) + len(b) if measure == "indel" else max(len(a), len(b))
            return (span - PEER_DISTANCES[measure].distance(a, b)) / span
        return similarity(a, b, measure=measure)  # which tests/strings checks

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
        ranked = sorted(range(len(right)), key=lambda other: (-scores[other], right[other] != left[row]))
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
        original = keys.index(keys[row])
        own = max(firsts, key=scores[row].__getitem__, default=row)
        expected.append(expected[original] if original < row else own)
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
        ({"how": "cross"}, ValueError, "choose from left, inner, anti, outer"),
        ({"measure": "cosine"}, ValueError, "weighted_ratio, ngram"),
        ({"right": ["a"]}, TypeError, "right must be a pandas, .* or a dict of columns, not list"),
        ({"right": TABLE.to_arrow()}, TypeError, "of one kind"),
    ],
)
def test_a_wrong_call_names_its_cause(arguments, error, message):
    with pytest.raises(error, match=message):
        fuzzy_join(**{"left": TABLE, "right": TABLE, "on": "name", "threshold": 0.8} | arguments)


def test_anti_and_outer_joins(frame):
    big = 2**62 + 1
    left = frame({"name": ["Acme", "Zeta", None], "id": [big, 2, 3], "open": [True, False, True]})
    right = frame({"name": ["Globex", "acme", None, "Initech"], "n": [5, big, 7, 8]})
    anti = fuzzy_join(left, right, "name", how="anti", threshold=0.8)
    assert cells(anti) == {"name": ["Zeta", None], "id": [2, 3], "open": [False, True]}
    assert cells(fuzzy_join(left, right, "name", how="outer", threshold=0.8)) == {
        "name": ["Acme", "Zeta", None, None, None, None],
        "id": [big, 2, 3, None, None, None],
        "open": [True, False, True, None, None, None],
        "name_right": ["acme", None, None, "Globex", None, "Initech"],
        "n": [big, None, None, 5, 7, 8],
        "score": [1.0, None, None, None, None, None],
    }
    assert cells(fuzzy_join(left[:0], right, "name", how="outer", threshold=0.8))["n"] == [5, big, 7, 8]
    assert cells(fuzzy_join(left, right[:0], "name", how="anti", threshold=0.8)) == cells(left)
    with pytest.raises(ValueError, match=r"choose from left, inner$"):
        fuzzy_group(left, "name", how="anti")


def test_further_columns_follow_the_score(frame):
    left, right = as_frame(frame({"odds": [1, 2]}), "left"), as_frame(frame({"b": [3, 4]}), "right")
    rows = join_rows(MatchArrays(np.array([1]), np.array([1]), np.array([0.5])), "outer", 2, 2)
    assert list(cells(joined_frame(left, right, rows, {"odds": rows.spread(np.array([9.0]))})).items()) == [
        ("odds", [1, 2, None]),
        ("b", [None, 4, 3]),
        ("score", [None, 0.5, None]),
        ("odds_2", [None, 9.0, None]),
    ]
    added = cells(left.with_columns({"keep": np.array([True, False]), "n": np.array([2**62 + 1, 0])}))
    assert added == {"odds": [1, 2], "keep": [True, False], "n": [2**62 + 1, 0]}
    assert added["keep"][0] is True


@pytest.mark.parametrize(
    ("index", "columns"),
    [
        (pd.Index([0, 1]), {}),
        (pd.RangeIndex(1, 3), {"index_2": [1, 2]}),
        (pd.Index(["x", "y"], name="id"), {"id": ["x", "y"]}),
        (pd.Index(["a", "b"], name="index"), {}),
        (pd.MultiIndex.from_tuples([(5, 6), (7, 8)], names=["id", None]), {"id": [5, 7], "level_1": [6, 8]}),
    ],
)
def test_a_pandas_index_is_not_lost(index, columns):
    table = pd.DataFrame({"index": ["a", "b"]}, index=index)
    assert as_frame(table, "table").index_names == list(columns)
    assert cells(fuzzy_join(table, table[:0], "index", how="anti", threshold=1)) == columns | cells(table)
    grouped = fuzzy_group(table, "index")
    pd.testing.assert_index_equal(grouped.index, index)
    assert list(grouped.columns) == ["index", "group", "score"]


VIEW = pa.string_view()
VIEWS = pa.array(["x", "y"], VIEW)


@pytest.mark.parametrize(
    "column",
    [
        pa.array([["x"], ["y", None]], pa.list_(VIEW)),
        pa.array([[[b"x"]], [[b"y"]]], pa.list_(pa.large_list(pa.binary_view()))),
        pa.array([["x"], ["y"]], pa.list_view(VIEW)),
        pa.array([[("a", ["x"])], [("b", ["y"])]], pa.map_(VIEW, pa.list_(VIEW))),
        pa.StructArray.from_arrays([pa.DictionaryArray.from_arrays([0, 1], VIEWS), VIEWS], ["a", "b"]),
        pa.StructArray.from_arrays([pa.array([["x"], ["y"]], pa.list_view(VIEW)), VIEWS], ["a", "b"]),
        pa.DictionaryArray.from_arrays([0, 1], VIEWS),
        pa.UnionArray.from_sparse(pa.array([0, 0], pa.int8()), [VIEWS]),
        pa.RunEndEncodedArray.from_arrays([1, 2], VIEWS),
        pa.ExtensionArray.from_storage(pa.opaque(VIEW, "note", "vendor"), VIEWS),
    ],
    ids=lambda column: str(column.type),
)
def test_arrow_views_at_any_depth(column):
    left, right = pa.table({"name": ["b", "q", "a"]}), pa.table({"name": ["a", "b"], "c": column})
    first, second = column.to_pylist()
    assert fuzzy_join(left, right, "name", threshold=1)["c"].to_pylist() == [second, None, first]


def best(key, choices, **options):
    joined = fuzzy_join(pl.DataFrame({"key": [key]}), pl.DataFrame({"key": choices}), "key", **options)
    return joined.select("key_right", "score").rows()


@pytest.mark.parametrize("measure", MEASURES)
def test_equal_keys_share_a_group(measure):
    keys = ["Jon Smyth", "John Smith", "John Smithe", "JOHN  Smith", "***", "***"]
    for threshold in np.arange(0.05, 1, 0.05):
        grouped = fuzzy_group(pl.DataFrame({"key": keys}), "key", threshold=threshold, measure=measure)
        rows = grouped.select("group", "score").rows()
        assert (rows[1][0], rows[4][0]) == (rows[3][0], rows[5][0])


@pytest.mark.parametrize(
    ("key", "other"),
    [
        ("Galaxy S24", "Galaxy S24+"),
        ("C", "C#"),
        ("Temp 5", "Temp -5"),
        ("5 mg", ".5 mg"),
        ("1000100", "1001000"),
    ],
)
def test_only_equal_keys_score_one_by_ngram(key, other):
    (first, one), *others = best(key, [other, other, key], measure="ngram", threshold=0, k=None)
    assert (first, one) == (key, 1) and all(score < 1 for _, score in others)
    assert best(key, [other, other, other, key], measure="ngram") == [(key, 1)]
    assert best(key, [other], measure="ngram", threshold=1) == [(None, None)]
    grouped = fuzzy_group(pl.DataFrame({"key": [other, key, key]}), "key", measure="ngram", threshold=1)
    assert grouped["group"].to_list() == [1, 2, 2]


@pytest.mark.parametrize("ignore", [None, "case,spacing", "punctuation"])
def test_placeholders_are_missing_but_names_like_them_are_not(ignore):
    for key in ("N/A", " n/a\u200b", "-", "NULL", "null", "NaN", "None", "Not  Available"):
        assert best(key, [key], threshold=0, ignore=ignore) == [(None, None)]
    for key in ("Null", "Nan", "NA", "N/A Ltd", "0"):
        assert best(key, [key], threshold=0, ignore=ignore) == [(key, 1)]


def test_a_placeholder_is_left_out_of_a_key_of_several_columns():
    table = pl.DataFrame({"a": ["Cher", "Cher", "N/A", "N/A"], "b": ["N/A", None, "-", "-"]})
    assert fuzzy_group(table, ["a", "b"])["group"].to_list() == [1, 1, 2, 3]


@pytest.mark.parametrize("measure", MEASURES)
def test_ties_that_k_cuts_are_counted_in_one_warning(measure, recwarn):
    left = pl.DataFrame({"key": ["abc 1", "Oslo", "Oslo", "Bern"]})
    right = pl.DataFrame({"key": ["abc 2", "abc 3", "oslo", "OSLO", "Bern", "Berne"]})
    join = partial(fuzzy_join, left, right, "key", threshold=0.3, measure=measure)
    for options in ({"k": 2}, {"k": sys.maxsize}, {"k": None}, {"how": "anti"}):
        join(**options)
    assert not recwarn
    assert join()["key_right"].to_list() == ["abc 2", "oslo", "oslo", "Bern"]
    [warning] = recwarn
    assert str(warning.message).startswith("3 left rows have more equally good matches")
    assert warning.filename == __file__


@pytest.mark.parametrize("measure", ["partial", "token_sort", "token_set", "weighted_ratio"])
@pytest.mark.parametrize("k", [1, 2, 3, None])
def test_an_equal_key_wins_among_scores_of_one(measure, k, recwarn):
    rng = random.Random(0)
    lefts, rights = (
        [" ".join(rng.choices(["acme", "Acme", "ltd", "co"], k=rng.randint(1, 3))) for _ in range(30)]
        for _ in range(2)
    )
    expected, tied = [], 0
    for at, key in enumerate(map(str.lower, lefts)):
        ranks = [(-similarity(key, other, measure=measure), key != other) for other in map(str.lower, rights)]
        ranked = sorted((rank, row) for row, rank in enumerate(ranks) if rank[0] <= -0.8)
        expected += [(at, row) for _, row in ranked[:k]]
        tied += k is not None and len(ranked) > k and ranked[k][0] == ranked[k - 1][0]
    left, right = (pl.DataFrame({"key": keys}).with_row_index() for keys in (lefts, rights))
    joined = fuzzy_join(left, right, "key", measure=measure, k=k, how="inner")
    assert joined.select("index", "index_right").rows() == expected
    assert [int(str(warning.message).split()[0]) for warning in recwarn] == ([tied] if tied else [])
