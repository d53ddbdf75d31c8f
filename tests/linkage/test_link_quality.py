"""How often `link` and `dedupe` are right: on tiny tables, and on public labelled sets."""

import numpy as np
import pandas as pd
import pytest
from linkage_samples import groups, names, pairs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

JUDGES = {
    "link": lambda left, right: bool(pairs(left, right)),
    "dedupe": lambda left, right: groups(pd.concat([left, right], ignore_index=True)) == [1, 1],
}


@pytest.fixture(params=JUDGES)
def is_same(request):
    return JUDGES[request.param]


def test_the_model_labelled_pairs(sets, is_same):
    """The starting weights were fitted on these, so this guards them and says little about other tables."""
    cases = list(sets.small_cases())
    wrong = [case.left.to_numpy().tolist() for case in cases if is_same(*case.tables) != len(case.pairs)]
    assert len(cases) > 200
    assert len(wrong) <= 0.03 * len(cases), wrong


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Acme Ltd", "Acme Limited"),
        ("Bosch GmbH", "Bosch"),
        ("Nestlé S.A.", "Nestle"),
        ("I.B.M.", "IBM"),
        ("Smith, John", "John Smith"),
        ("J. R. R. Tolkien", "JRR Tolkien"),
        ("Oak Fund II", "Oak Fund 2"),
        ("Metformin 500 mg", "Metformin 500mg"),
        ("2024-03-15", "15 March 2024"),
        ("+1 303 555 0147", "(303) 555-0147"),
        ("$1,200.50", "1200.5"),
        ("\ufeffAc\u200bme Hol\u00addings", "Acme Holdings"),
        ("ООО «Ромашка»", "Ромашка"),
        ("Γιώργος Παπαδόπουλος", "ΓΙΩΡΓΟΣ ΠΑΠΑΔΟΠΟΥΛΟΣ"),
        ("บริษัท สยามฟู้ด จำกัด", "สยามฟู้ด"),
        ("トヨタ自動車株式会社", "トヨタ自動車"),
        ("محمد عبد الله", "محمد عبدالله"),
        ("राहुल शर्मा", "शर्मा राहुल"),
    ],
)
def test_the_same_thing(is_same, left, right):
    assert is_same(names(left), names(right))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Fund II", "Fund III"),
        ("Blackstone Real Estate Fund II", "Blackstone Real Estate Fund III"),
        ("500 mg", "850 mg"),
        ("Metformin 500 mg", "Metformin 850 mg"),
        ("Alphabet Inc Class A", "Alphabet Inc Class C"),
        ("Cotton T-Shirt Blue M", "Cotton T-Shirt Blue XL"),
        ("Acme Limited", "Apex Limited"),
        ("北京小米科技有限公司", "上海百度网络有限公司"),
        ("N/A", "N/A"),
    ],
)
def test_different_things(is_same, left, right):
    assert not is_same(names(left), names(right))


def test_a_married_couple(is_same):
    home = {"last_name": "Dunn", "address": "3 Mill Lane", "city": "Leeds", "phone": "01632 960111"}
    assert not is_same(*(pd.DataFrame([{"first_name": name, **home}]) for name in ("Mark", "Lucy")))


def quality(sets, labelled):
    if labelled.right is None:
        return sets.quality(sets.pairs_in_groups(groups(labelled.left)), labelled)
    return sets.quality(np.array(pairs(*labelled.tables)).reshape(-1, 2), labelled)


def test_the_model_labelled_tables(sets):
    cases = list(sets.small_tables())
    wrong = [case.left.to_numpy().tolist() for case in cases if not is_right(sets, case)]
    assert len(cases) > 150
    assert len(wrong) <= 0.08 * len(cases), wrong


def is_right(sets, labelled):
    found = sets.pairs_in_groups(groups(labelled.left)) if labelled.right is None else pairs(*labelled.tables)
    return set(map(tuple, found)) == set(map(tuple, labelled.pairs))


@pytest.mark.compiled
def test_households_and_people_who_have_moved(sets, data_dir):
    assert min(quality(sets, sets.people(5000, seed=9))) > 0.97


@pytest.fixture
def public(data_dir, sets):
    def load(name):
        if not (data_dir / "linkage" / name).is_dir():
            pytest.skip(f"TEXTSIM_TEST_DATA has no linkage/{name}")
        return sets.public(name)

    return load


@pytest.mark.compiled
@pytest.mark.parametrize(
    ("name", "floor"),
    [("abt_buy", 0.96), ("dblp_acm", 0.975), ("fodors_zagats", 0.97), ("fake_1000", 0.96), ("febrl3", 0.99)],
)
def test_f1_on_public_sets(sets, public, name, floor):
    assert quality(sets, public(name))[2] >= floor


@pytest.mark.compiled
@pytest.mark.parametrize(("name", "floor"), [("febrl4", 0.9), ("abt_buy", 0.9), ("dblp_acm", 0.87)])
def test_precision_when_few_rows_have_a_partner(sets, public, name, floor):
    assert quality(sets, public(name).without_partners(0.9))[0] > floor


@pytest.mark.compiled
def test_tables_with_no_true_pair_hardly_link(public):
    labelled = public("febrl4").with_overlap(0)
    assert len(pairs(*labelled.tables)) < 0.01 * len(labelled.left)
