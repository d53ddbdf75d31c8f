"""A reviewer's decisions overrule the model."""

import pandas as pd
import pytest
from linkage_samples import groups, names, pairs, scored_pairs

from textsim.errors import UsageError

pytestmark = pytest.mark.filterwarnings("error")

LEFT, RIGHT = names("Acme Ltd.", "Initech", "Globex Corp"), names("ACME Limited", "Hooli", "Globex")
DECIDED = {
    "left": ["acme ltd", "initech"],
    "right": ["acme limited", "hooli"],
    "decision": ["reject", "accept"],
}


def decided(*rows):
    return pd.DataFrame(rows, columns=["left", "right", "decision"])


def test_from_a_table(table):
    assert pairs(LEFT, RIGHT) == [(0, 0), (2, 2)]
    found = scored_pairs(LEFT, RIGHT, decisions=table(DECIDED))
    assert list(found) == [(1, 1), (2, 2)]
    assert found[1, 1] == 1


def test_from_a_file_whatever_the_order_of_the_rows(tmp_path):
    path = tmp_path / "decisions.csv"
    pd.DataFrame(DECIDED).assign(note="seen").to_csv(path, index=False)
    assert pairs(LEFT[::-1], RIGHT, decisions=path) == [(1, 1), (2, 2)]
    assert pairs(LEFT, RIGHT[::-1], decisions=str(path)) == [(1, 1), (2, 2)]


def test_a_decision_holds_at_any_probability():
    assert pairs(LEFT, RIGHT, decisions=pd.DataFrame(DECIDED), min_probability=1) == [(1, 1)]
    assert (0, 0) not in pairs(LEFT, RIGHT, decisions=pd.DataFrame(DECIDED), min_probability=0)


def test_cells_may_be_written_as_the_table_has_them():
    left, right = LEFT.assign(city=["Zürich", "", "Bern"]), RIGHT.assign(city=["Zurich", "Genf", "Bern"])
    decisions = decided(
        ("Acme Ltd.|Zürich", "ACME Limited | Zurich", False), ("Initech |", "Hooli | Genf", True)
    )
    assert pairs(left, right, decisions=decisions) == [(1, 1), (2, 2)]


def test_a_spreadsheet_may_have_dropped_leading_zeros():
    assert pairs(names("00731"), names("Hooli"), decisions=decided((731, "hooli", "yes"))) == [(0, 0)]


def test_a_decision_does_not_reach_a_row_that_is_spaced_otherwise():
    decisions = decided(("mary ann lee", "maryann lee", "reject"))
    assert pairs(names("Mary Ann Lee"), names("Maryann Lee", "Mary Ann Lee"), decisions=decisions) == [(0, 1)]


def test_the_last_decision_counts_and_a_blank_is_none():
    rows = [("initech", "hooli", verdict) for verdict in ("reject", "accept", "", None)]
    assert (1, 1) in pairs(LEFT, RIGHT, decisions=decided(*rows))
    assert (1, 1) not in pairs(LEFT, RIGHT, decisions=decided(*rows[::-1]))


def test_a_decision_on_other_rows_warns():
    with pytest.warns(UserWarning, match="1 of the 1 decisions name no pair"):
        assert pairs(LEFT, RIGHT, decisions=decided(("initech", "vandelay", "accept"))) == [(0, 0), (2, 2)]


def test_a_relationship_overrules_decisions_and_warns():
    decisions = decided(("initech", "hooli", "accept"), ("initech", "vandelay", "accept"))
    sides = names("Initech"), names("Hooli", "Vandelay")
    assert pairs(*sides, decisions=decisions) == [(0, 0), (0, 1)]
    with pytest.warns(UserWarning, match="1 of the accepted pairs are left out"):
        assert len(pairs(*sides, decisions=decisions, relationship="one_to_one")) == 1


def test_groups_obey_in_either_direction():
    table = pd.concat([LEFT, RIGHT], ignore_index=True)
    assert groups(table) == [1, 2, 3, 1, 4, 3]
    for decisions in (DECIDED, DECIDED | {"left": DECIDED["right"], "right": DECIDED["left"]}):
        assert groups(table, decisions=pd.DataFrame(decisions)) == [1, 2, 3, 4, 2, 3]


def test_a_rejected_pair_is_not_joined_through_a_third_row():
    decisions = decided(("ash", "elm", "accept"), ("elm", "oak", "accept"), ("ash", "oak", "reject"))
    with pytest.warns(UserWarning, match="1 of the accepted pairs stay apart"):
        assert groups(names("Ash", "Elm", "Oak"), decisions=decisions) in ([1, 1, 2], [1, 2, 2])


@pytest.mark.parametrize(
    ("decisions", "error", "message"),
    [
        (decided(("a", "b", "maybe")), UsageError, "accept or reject, not 'maybe'"),
        (names("a"), UsageError, "has no column 'left'"),
        ([("a", "b", True)], TypeError, "decisions, unless it is a path"),
    ],
)
def test_bad_decisions(decisions, error, message):
    with pytest.raises(error, match=message):
        pairs(LEFT, RIGHT, decisions=decisions)
