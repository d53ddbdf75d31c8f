"""What holds for any input: declared relationships, no lost row, and one answer in any order."""

import random
import warnings
from collections import Counter

import pandas as pd
import pytest
from linkage_samples import names, pairs, people, retyped, scored_pairs

from textsim import dedupe, link

pytestmark = pytest.mark.filterwarnings("error")

# Whether a left row has at most one match, and whether a right row has.
IS_SINGLE = {
    "one_to_one": (True, True),
    "many_to_one": (True, False),
    "one_to_many": (False, True),
    "many_to_many": (False, False),
    "auto": (False, False),
}


def repetitive(rng, distinct):
    rows = distinct.iloc[rng.choices(range(len(distinct)), k=rng.randint(1, 10))]
    return retyped(rng, rows, 0.1).reset_index(drop=True)


@pytest.mark.parametrize("relationship", IS_SINGLE)
def test_a_relationship_holds_and_no_row_is_lost(relationship, fuzz_rounds):
    warnings.simplefilter("ignore", UserWarning)
    most = [0, 0]
    for rng in fuzz_rounds(12):
        distinct = people(rng, 4).iloc[:, : rng.choice([1, 4])]
        left, right = (repetitive(rng, distinct).rename_axis(side) for side in "ab")
        options = {"relationship": relationship, "min_probability": rng.choice([0, 0.1, 0.5])}
        outer = link(left, right, how="outer", **options)
        assert set(outer["a"].dropna()) == set(left.index)
        assert set(outer["b"].dropna()) == set(right.index)
        assert outer["a"].dropna().is_monotonic_increasing
        matches = outer.dropna(subset="score")
        assert not matches.duplicated(["a", "b"]).any()
        assert (matches["score"] >= options["min_probability"]).all()
        assert not (matches.groupby("a")["score"].diff() > 0).any()
        assert set(link(left, right, how="anti", **options)["a"]) == set(left.index) - set(matches["a"])
        most = [max([old, *Counter(matches[side]).values()]) for old, side in zip(most, "ab", strict=True)]
    assert tuple(count == 1 for count in most) == IS_SINGLE[relationship]


@pytest.mark.parametrize("relationship", IS_SINGLE)
@pytest.mark.parametrize("repeated", [None, 0, 1])
@pytest.mark.parametrize("rate", [0, 0.3])
def test_only_a_contradicted_relationship_warns(relationship, repeated, rate):
    rng = random.Random(4)
    distinct = people(rng, 20)
    sides = [distinct, distinct]
    if repeated is not None:
        sides[repeated] = pd.concat([distinct, retyped(rng, distinct, rate)], ignore_index=True)
    if repeated is not None and IS_SINGLE[relationship][1 - repeated]:
        with pytest.warns(UserWarning, match=f"declared {relationship}"):
            pairs(*sides, relationship=relationship)
    else:
        found = pairs(*sides, relationship=relationship)
        assert all(a % 20 == b % 20 for a, b in found)
        assert len(found) >= 0.85 * max(map(len, sides))


@pytest.mark.parametrize("relationship", ["many_to_one", "one_to_many"])
def test_equal_rows_on_both_sides_contradict_a_single_partner(relationship):
    with pytest.warns(UserWarning, match=f"declared {relationship}"):
        link(names("Acme", "Acme"), names("Acme", "Acme"), relationship=relationship)


def test_one_to_one_pairs_equal_rows_off_in_order():
    table = names("Acme", "Acme", "Acme")
    assert pairs(table, table, relationship="one_to_one") == [(0, 0), (1, 1), (2, 2)]


# The larger size needs several blocks, and so several threads.
SIZES = [30, pytest.param(1500, marks=pytest.mark.compiled)]


@pytest.mark.parametrize("size", SIZES)
def test_links_depend_on_neither_row_order_nor_workers(size):
    rng = random.Random(5)
    left = people(rng, size)
    right = retyped(rng, left[size // 3 :], 0.3)
    found = scored_pairs(left, right, workers=1)
    assert len(found) > size // 2
    shuffled = (side.sample(frac=1, random_state=1) for side in (left, right))
    assert scored_pairs(*shuffled, workers=3) == found


@pytest.mark.parametrize("size", SIZES)
def test_groups_depend_on_neither_row_order_nor_workers(size):
    rng = random.Random(6)
    distinct = people(rng, size)
    table = pd.concat([distinct, retyped(rng, distinct[::2], 0.3)], ignore_index=True).drop_duplicates()
    found = dedupe(table, workers=1)
    assert not found["keep"].all()
    shuffled = dedupe(table.sample(frac=1, random_state=1), workers=3).sort_index()
    shuffled["group"] = pd.factorize(shuffled["group"])[0] + 1
    pd.testing.assert_frame_equal(shuffled, found)
