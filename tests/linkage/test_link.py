"""The arguments of `link`, and the shape of its result."""

import random

import pandas as pd
import pytest
from linkage_samples import LEFT, RIGHT, columns, names, pairs, people, retyped, scored_pairs

from textsim import link

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("how", "left", "right"),
    [
        ("left", LEFT["name"], ["ACME Limited", None, "Globex"]),
        ("inner", ["Acme Ltd", "Globex Corp"], ["ACME Limited", "Globex"]),
        ("outer", [*LEFT["name"], None], ["ACME Limited", None, "Globex", "Hooli"]),
    ],
)
def test_how(table, how, left, right):
    result = link(table(LEFT), table(RIGHT), how=how)
    assert type(result) is type(table(LEFT))
    found = columns(result)
    assert list(found) == ["name", "city", "name_right", "city_right", "score", "runner_up"]
    assert (found["name"], found["name_right"]) == (left, right)
    for own, other, score in zip(left, right, found["score"], strict=True):
        assert 0.5 <= score <= 1 if own and other else score is None


def test_an_anti_join_has_only_the_left_columns(table):
    found = link(table(LEFT), table(RIGHT), how="anti", explain=True)
    assert columns(found) == {"name": ["Initech"], "city": ["Austin"]}


def test_only_the_named_columns_are_compared():
    left = pd.DataFrame({"buyer": ["Acme Ltd", "Hooli"], "seller": ["Hooli", "Acme Ltd"]})
    right = pd.DataFrame({"buyer": ["Acme", "Hooli"]})
    assert pairs(left, right, on="buyer") == [(0, 0), (1, 1)]
    assert pairs(left, right, left_on="seller", right_on="buyer") == [(0, 1), (1, 0)]


def test_columns_are_paired_by_their_contents():
    right = pd.DataFrame({"x": RIGHT["city"], "y": RIGHT["name"], "z": ["red", "green", "blue"]})
    found = link(pd.DataFrame(LEFT), right, explain=True)
    assert columns(found)["y"] == ["ACME Limited", None, "Globex"]
    assert set(found.filter(like="evidence")) == {"evidence_name", "evidence_city"}


@pytest.mark.parametrize("named", [{}, {"left_on": ["first", "last"], "right_on": "name"}])
def test_two_columns_may_face_one(named):
    left = pd.DataFrame({"first": ["Emily", "Noah", "Liam"], "last": ["Carter", "Bennett", "Ortiz"]})
    right = names("Bennett, Noah", "Emily Carter", "Mia Ortiz")
    assert pairs(left, right, **named) == [(0, 1), (1, 0)]
    assert "evidence_first+last" in link(left, right, explain=True, **named)


def test_row_numbers_are_not_compared():
    left, right = (pd.DataFrame({"id": [1, 2, 3], **side}) for side in (LEFT, RIGHT))
    with pytest.warns(UserWarning, match="not compared: 'id'") as caught:
        assert pairs(left, right) == [(0, 2), (2, 0)]
    assert caught[0].filename.endswith("linkage_samples.py")


def test_exact_columns_must_be_filled_and_equal_but_for_case_and_spacing():
    left = names("Acme", "Acme", "Acme", "Acme").assign(land=["UK", "FR", None, "N/A"])
    right = names("Acme", "Acme", "Acme", "Acme").assign(land=["N/A", None, "DE", " uk"])
    assert pairs(left, right, exact="land") == [(0, 3)]
    assert pairs(left, right.rename(columns={"land": "pays"}), exact={"land": "pays"}) == [(0, 3)]


def test_every_exact_column_counts():
    left = names("Acme").assign(land="UK", year=2020)
    right = names("Acme", "Acme", "Acme").assign(land=["UK", "FR", "UK"], year=[2021, 2020, 2020])
    assert pairs(left, right, exact=["land", "year"]) == [(0, 2)]


def test_min_probability_cuts_the_same_scores():
    rng = random.Random(1)
    left = people(rng, 30)[["name"]]
    right = retyped(rng, left, 0.5)
    every = scored_pairs(left, right, min_probability=0)
    cut = sorted(every.values())[len(every) // 2]
    kept = scored_pairs(left, right, min_probability=cut)
    assert kept == {pair: score for pair, score in every.items() if score >= cut} != every


def test_a_tie_shows_in_the_runner_up():
    found = link(names("Acme Ltd", "Hooli"), names("Acme Ltd", "Hooli", "ACME LTD."))
    assert found["name_right"].tolist() == ["Acme Ltd", "ACME LTD.", "Hooli"]
    assert found["runner_up"][:2].tolist() == found["score"][:2].tolist()
    assert not found["runner_up"][2] > 0.1


def test_the_runner_up_is_the_best_of_the_other_candidates():
    left = names("Harbour Light Bakery")
    right = names("Harbour Bakery", "Harbour Light Bakery", "Harbor Light Bakery")
    found = link(left, right, min_probability=0, relationship="many_to_many")
    best, second, third = found["score"]
    assert best > second > third
    assert found["runner_up"].tolist() == [second, best, best]


def test_an_unmatched_row_shows_how_near_it_came():
    left, right = names("Harbor Light Bakery"), names("Harbour Light Bakery")
    found = columns(link(left, right, min_probability=1))
    assert (found["score"], found["runner_up"]) == ([None], link(left, right)["score"].tolist())


def test_evidence_is_for_where_cells_agree_and_against_where_they_differ(table):
    left = people(random.Random(2), 20)
    right = left.copy()
    right.loc[0, "address"], right.loc[1, "address"] = "Flat C Quixby", ""
    extra = pd.DataFrame([["Zed Quux", "", "", ""]], columns=left.columns)
    sides = [table(columns(side)) for side in (pd.concat([left, extra]), right)]
    found = columns(link(*sides, explain=True))
    differs, missing, agrees, *_, unmatched = found["evidence_address"]
    assert differs < missing == 0 < agrees
    assert unmatched is None
    assert found["evidence_name"][2] > found["evidence_town"][2] > 0
    assert found["score"] == columns(link(*sides))["score"]


@pytest.mark.parametrize(
    "synonyms",
    [
        {"Big Blue": "IBM"},
        {"ibm": ["Armonk", "BIG BLUE"]},
        [["Big Blue", "Armonk"], ("Armonk", "I.B.M.")],
    ],
)
def test_synonyms(synonyms):
    left, right = names("Big Blue Ltd", "Big Red Ltd"), names("IBM")
    assert pairs(left, right) == []
    assert pairs(left, right, synonyms=synonyms) == [(0, 0)]


def test_taken_names_are_not_overwritten():
    found = link(pd.DataFrame(LEFT).assign(score=7, runner_up=8), pd.DataFrame(RIGHT), on="name")
    assert list(found)[-2:] == ["score_2", "runner_up_2"]
    assert found["score"].tolist() == [7, 7, 7]


def test_columns_may_be_named_by_integers():
    left, right = (pd.DataFrame(side).set_axis([1, 0], axis=1) for side in (LEFT, RIGHT))
    for options in ({}, {"on": 0}, {"on": 1, "exact": 0}):
        assert pairs(left, right, **options) == [(0, 2), (2, 0)]


def test_an_index_is_kept_and_compared_only_if_named():
    left = pd.DataFrame(LEFT, index=["Globex", "Hooli", "x"])
    found = columns(link(left, pd.DataFrame(RIGHT)))
    assert (found["index"], found["name_right"]) == (
        ["Globex", "Hooli", "x"],
        ["ACME Limited", None, "Globex"],
    )
    found = columns(link(left.rename_axis("key"), pd.DataFrame(RIGHT), left_on="key", right_on="name"))
    assert found["name_right"] == ["Globex", "Hooli", None]
