"""The arguments of `dedupe`, its groups and the rows that it keeps."""

import random
from itertools import permutations

import pandas as pd
import pytest
from linkage_samples import LEFT, RIGHT, columns, groups, mistyped, names, people, retyped

from textsim import dedupe

pytestmark = pytest.mark.filterwarnings("error")

BOTH = {name: LEFT[name] + RIGHT[name] for name in LEFT}


def test_the_table_comes_back_in_order(table):
    result = dedupe(table(BOTH))
    assert type(result) is type(table(BOTH))
    found = columns(result)
    assert list(found) == ["name", "city", "group", "score", "keep"]
    assert found["name"] == BOTH["name"]
    assert found["group"] == [1, 2, 3, 3, 4, 1]
    assert found["keep"] == [False, True, True, False, True, True]
    assert [score and score >= 0.5 for score in found["score"]] == [True, None, True, True, None, True]


def test_explain(table):
    found = columns(dedupe(table(BOTH), explain=True))
    assert list(found)[-3:] == ["keep", "evidence_name", "evidence_city"]
    assert [bits and bits > 0 for bits in found["evidence_name"]] == [True, None, True, True, None, True]


def test_on_exact_and_synonyms():
    table = names("Acme", "Acme Ltd", "Acme", "Ajax").assign(land=["UK", "UK", "FR", "FR"])
    assert groups(table, on="name") == [1, 1, 1, 2]
    assert groups(table, exact="land") == [1, 1, 2, 3]
    assert groups(table, exact="land", synonyms={"Ajax": "Acme"}) == [1, 1, 2, 2]


def test_equal_rows_share_a_group_at_any_probability():
    table = names("Acme", "Acme Ltd", "ACME", "x", "x")
    assert groups(table) == [1, 1, 1, 2, 2]
    found = columns(dedupe(table, min_probability=1))
    assert (found["group"], found["score"]) == ([1, 2, 1, 3, 3], [1, None, 1, 1, 1])


def test_blank_rows_stand_alone():
    found = dedupe(names(None, "", "N/A", "N/A", "Acme", None))
    assert found["group"].tolist() == [1, 2, 3, 4, 5, 6]
    assert found["keep"].all()


@pytest.mark.parametrize("blank", [None, "", "N/A", " ", "\u200b"])
def test_the_row_with_most_filled_cells_is_kept(blank):
    table = names("Acme Limited", "Acme", "Acme Limited").assign(city=[blank, "Leeds", blank])
    assert dedupe(table, on="name")["keep"].tolist() == [False, True, False]


def test_the_kept_row_does_not_depend_on_the_order():
    for order in permutations(["ACME LTD", "Acme Ltd", "Acme"]):
        assert dedupe(names(*order)).query("keep")["name"].tolist() == ["Acme Ltd"]


def test_of_equal_rows_the_first_is_kept():
    assert dedupe(names("Acme", "Acme").assign(n=[1, 2]), on="name")["keep"].tolist() == [True, False]


def test_small_steps_do_not_chain():
    rng = random.Random(1)
    steps = [people(rng, 1).iloc[0].tolist()[:3]]
    for at in range(30):
        steps.append(
            [mistyped(rng, cell) if place == at % 3 else cell for place, cell in enumerate(steps[-1])]
        )
    table = pd.DataFrame(steps, columns=["name", "address", "town"])
    assert all(groups(table[at : at + 2]) == [1, 1] for at in range(30))
    found = groups(table)
    assert found[0] != found[-1]


def test_a_vague_row_does_not_join_two_that_clash():
    _, first, second = groups(names("John Smith", "John A Smith", "John B Smith"))
    assert first != second


def test_the_index_stays_and_taken_names_are_not_overwritten():
    found = dedupe(names("Acme", "Acme Ltd").assign(group="x").set_axis([7, 7]), on="name")
    assert list(found) == ["name", "group", "group_2", "score", "keep"]
    assert found.index.tolist() == [7, 7]


def test_made_up_people_are_grouped_and_one_of_each_is_kept():
    rng = random.Random(3)
    distinct = people(rng, 40)
    found = dedupe(pd.concat([distinct, retyped(rng, distinct[:15]), distinct[:5]]))
    assert (found["group"] == found.index + 1).mean() >= 0.95
    assert (found.groupby("group")["keep"].sum() == 1).all()


def test_the_kept_row_has_the_spellings_that_its_group_repeats():
    right = ("Northfield Tool Hire", "12 Canal Street")
    for order in permutations([right, ("Northfeild Tool Hire", right[1]), (right[0], "12 Cannal Street")]):
        kept = dedupe(pd.DataFrame(order, columns=["name", "address"])).query("keep")
        assert kept[["name", "address"]].to_numpy().tolist() == [list(right)]


@pytest.mark.parametrize(
    ("moved", "is_same"),
    [({}, True), ({"name": "James Carter"}, False), ({"phone": "07700 900138"}, False)],
)
def test_an_equal_name_and_phone_outweigh_a_new_address(moved, is_same):
    old = {"name": "Emily Carter", "address": "39 Elm Road", "town": "Brighton", "phone": "07700 900739"}
    first, second = groups(pd.DataFrame([old, old | {"address": "8 Sea Lane", "town": "Hove"} | moved]))
    assert (first == second) == is_same


def test_the_branches_of_a_firm_stay_apart_despite_one_phone():
    places = {
        "address": ["39 Elm Road", "8 Sea Lane", "71 High Street", "2 Mill Way"],
        "town": ["Brighton", "Hove", "Leeds", "York"],
    }
    assert groups(pd.DataFrame({"name": "Pizza Palace", "phone": "01632 960111", **places})) == [1, 2, 3, 4]
