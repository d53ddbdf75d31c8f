"""A dict of columns as a table."""

import pyarrow as pa
import pytest
from linkage_samples import LEFT, RIGHT

from textsim import dedupe, fuzzy_join, link, read_table
from textsim.linkage import fuzzy_group


@pytest.mark.parametrize("how", ["left", "inner", "anti", "outer"])
@pytest.mark.parametrize(("join", "options"), [(link, {"explain": True}), (fuzzy_join, {"threshold": 0.8})])
def test_a_join_gives_what_it_gives_for_arrow(join, options, how):
    left = {"name": ["Harbor Light Bakery", None, "Globex"], "n": [1, 2, None]}
    right = {"name": ("Initech", "Harbour Light Bakery"), "n": (4.5, None)}
    expected = join(pa.table(left), pa.table(right), "name", how=how, **options).to_pydict()
    found = join(left, right, "name", how=how, **options)
    assert found == expected and list(found) == list(expected)
    assert all(cells is not left["name"] for cells in found.values())


def test_groups_are_those_of_arrow():
    both = {name: LEFT[name] + RIGHT[name] for name in LEFT}
    assert dedupe(both) == dedupe(pa.table(both)).to_pydict()
    assert (
        fuzzy_group(both, "name", how="inner") == fuzzy_group(pa.table(both), "name", how="inner").to_pydict()
    )
    assert dedupe({"name": []}) == {"name": [], "group": [], "score": [], "keep": []}


def test_what_read_table_returns_is_a_table(tmp_path):
    (path := tmp_path / "firms.csv").write_text("name\nAcme\nACME\nGlobex\n")
    assert dedupe(read_table(path))["group"] == [1, 1, 2]


@pytest.mark.parametrize(
    ("right", "error", "message"),
    [
        ({"name": "Acme"}, TypeError, "column 'name' must be a list of cells, not str"),
        ({"name": {0: "Acme"}}, TypeError, "column 'name' must be a list of cells, not dict"),
        ({"name": ["Acme"], "city": []}, ValueError, "columns 'name' and 'city' differ in length: 1 and 0"),
        (pa.table({"name": ["Acme"]}), TypeError, "of one kind, not dict and pyarrow"),
    ],
)
def test_a_wrong_dict_is_named(right, error, message):
    with pytest.raises(error, match=message):
        link({"name": ["Acme"]}, right)
