"""Tables of some size whose shape could mislead the model."""

import random
from datetime import date, timedelta
from itertools import product

import pandas as pd
import pytest
from linkage_samples import groups, mistyped, names, pairs, word

from textsim import dedupe, link

pytestmark = [pytest.mark.compiled, pytest.mark.filterwarnings("ignore::UserWarning")]


def firms(rng, count):
    return [f"{word(rng)} {word(rng)}" for _ in range(count)]


def days(rng, count):
    return [date(2020, 1, 1) + timedelta(rng.randrange(1500)) for _ in range(count)]


def test_equal_names_link_though_hardly_any_row_has_a_partner():
    rng = random.Random(1)
    firsts, lasts = ([word(rng) for _ in range(300)] for _ in range(2))
    people = rng.sample([f"{first} {last}" for first, last in product(firsts, lasts)], 6000)
    found = pairs(names(*people[:1010]), names(*people[1000:]))
    assert set(found) >= {(1000 + at, at) for at in range(10)}


def test_an_unrelated_column_of_the_same_name_does_not_part_orders_from_customers():
    rng = random.Random(2)
    customers = pd.DataFrame({"name": firms(rng, 100), "date": days(rng, 100)})
    owners = rng.choices(range(100), k=600)
    orders = pd.DataFrame({"name": customers["name"].to_numpy()[owners], "date": days(rng, 600)})
    assert sorted(pairs(orders, customers)) == list(enumerate(owners))


@pytest.mark.parametrize("columns", [["product", "colour", "size"], ["a", "b", "c"]])
def test_a_catalogue_keeps_its_colours_and_sizes(columns):
    rows = product(firms(random.Random(3), 30), ["Black", "Navy", "White"], ["S", "M", "XL"])
    catalogue = pd.DataFrame(rows, columns=columns)
    assert dedupe(catalogue)["keep"].all()
    assert pairs(catalogue[:90:2], catalogue[1:90:2]) == []


@pytest.mark.parametrize(
    "column",
    [
        {"invoice": [f"INV-{1000 + at}" for at in range(120)]},
        {"date": pd.date_range("2015", periods=120, freq="MS")},
    ],
)
def test_a_payment_that_recurs_is_no_duplicate(column):
    table = pd.DataFrame(
        {"vendor": firms(random.Random(4), 4) * 30, "amount": [9.99, 120.5, 64.25, 7.5] * 30}
    )
    assert dedupe(table.assign(**column))["keep"].all()


def test_a_frequent_name_gathers_its_typing_errors_and_is_kept():
    rng = random.Random(5)
    table = names(
        *["Kestrel Logistics"] * 100,
        *(mistyped(rng, "Kestrel Logistics") for _ in range(100)),
        *firms(rng, 300),
    )
    found = dedupe(table)
    assert (found["group"][:200] == 1).mean() > 0.85
    assert found.query("group == 1 and keep")["name"].tolist() == ["Kestrel Logistics"]


def test_bookkeeping_columns_are_not_compared():
    table = names("Harriet Boone", "Harriet Boone").assign(
        status=["active", "closed"], created_at=["2019-01-05", "2023-08-30"]
    )
    assert groups(table) == [1, 1]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("192.168.1.11", "192.168.11.1"),
        ("Python 3.10", "Python 3.1"),
        ("0,125", "125.0"),
        ("Age <18", "Age >18"),
        ("Blood A-", "Blood A+"),
        ("USB-C to USB-A", "USB-C to USB-C"),
        ("Mario Rossi", "Maria Rossi"),
        ("Amoxicillin", "Ampicillin"),
    ],
)
def test_a_small_difference_that_matters(left, right):
    assert groups(names(left, right)) == [1, 2]


@pytest.mark.parametrize(
    ("left", "right"),
    [(2000000.75, "2000000.75"), ("2024-03-05T10:00:00Z", "2024-03-05T11:00:00+01:00"), ("أحمد", "احمد")],
)
def test_one_value_in_two_spellings(left, right):
    assert link(pd.DataFrame({"v": [left]}), pd.DataFrame({"v": [right]}))["score"][0] > 0.8


def test_a_huge_cell_is_no_date():
    assert groups(names("1" + " " * 10**6 + ":", "2")) == [1, 2]


def test_too_many_columns_are_refused():
    with pytest.raises(ValueError, match=r"501 columns.*on="):
        dedupe(pd.DataFrame([["a"] * 501] * 2))
