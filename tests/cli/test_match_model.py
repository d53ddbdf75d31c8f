"""textsim match by the model. No test pins a probability."""

import csv
import gzip
import io
from collections import Counter
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import textsim
from textsim.cli import main
from textsim.cli.commands import match_model

EXAMPLES = Path(__file__).parents[2] / "examples"
ORDERS, CUSTOMERS = EXAMPLES / "orders.csv", EXAMPLES / "customers.csv"
FIRMS = "name,city\nGlobex Ltd,\nInitech,Austin\nHooli,Oslo\nGLOBEX LTD,Leeds\nInitech,Austin\n"


def column(text, name):
    return [row[name] for row in csv.DictReader(io.StringIO(text))]


def test_two_tables_are_linked_as_in_python(run):
    out = run("match", ORDERS, CUSTOMERS, "--explain")
    frames = (pl.DataFrame(textsim.read_table(path)) for path in (ORDERS, CUSTOMERS))
    with pytest.warns(UserWarning, match="not compared"):
        linked = textsim.link(*frames, explain=True)
    assert pl.read_csv(io.StringIO(out), schema=linked.schema).equals(linked)
    assert column(out, "id") == ["001", "002", "003", "005", "001", "", "002"]
    assert "name the columns to compare with --on." in run.notes
    assert run.notes.splitlines()[-1] == (
        "6 of 7 rows matched at a probability of 0.5 or more; 1 unmatched. Compared 'customer' with 'name'."
    )
    assert column(run("match", ORDERS, CUSTOMERS, "--how", "anti"), "order") == ["1046"]
    assert "1041" in column(
        run("match", ORDERS, CUSTOMERS, "--how", "anti", "--min-probability", "1"), "order"
    )


def test_one_table_is_grouped(run, saved):
    call = ["match", saved(FIRMS), "--on", "NAME"]
    out = run(*call)
    assert out.startswith("name,city,group,score,keep\n")
    assert column(out, "group") == ["1", "2", "3", "1", "2"]
    assert column(out, "keep") == ["false", "true", "true", "true", "false"]
    assert column(run(*call, "--how", "inner"), "city") == ["", "Leeds", "Austin", "Austin"]


def test_keep_only_writes_the_tables_own_columns_to_a_new_file(run, saved):
    call = ["match", saved(FIRMS), "--on", "name", "--keep-only"]
    assert run(*call) == "name,city\nInitech,Austin\nHooli,Oslo\nGLOBEX LTD,Leeds\n"
    assert "Kept 3 rows." in run.notes
    assert run(*call, "--threshold", "0.8") == "name,city\nGlobex Ltd,\nInitech,Austin\nHooli,Oslo\n"
    other = saved("name,city\nMine,Bern\n", "other.csv")
    assert main([*map(str, call), "-o", str(other)]) == 2
    assert other.read_text() == "name,city\nMine,Bern\n"


def test_top_and_relationship_bound_the_matches(run, saved):
    left, right = saved("name\nGlobex\nGlobex\n"), saved("NAME\nGlobex\nGlobex\nHooli\n", "right.csv")
    call = ["match", left, right, "--how", "inner"]
    assert len(column(run(*call), "name")) == 2
    assert "2 left rows had more matches than were kept; raise --top" in run.notes
    assert len(column(run(*call, "--top", "all"), "name")) == 4
    assert "--top" not in run.notes
    for spelling in ("one-to-one", "one_to_one"):
        assert len(column(run(*call, "--top", "all", "--relationship", spelling), "name")) == 2


def test_exact_columns_must_be_equal(run, saved):
    left = saved("name,Land,year\nGlobex,UK,2020\nGlobex,US,2020\nGlobex,UK,2021\n")
    right = saved("name,LAND,year\nGlobex,uk,2020\n", "right.csv")
    out = run("match", left, right, "--exact", "land", "--exact", "YEAR")
    assert column(out, "name_right") == ["Globex", "", ""]
    assert "among rows with equal 'Land' and 'year'" in run.notes


def test_repeated_headers_lose_no_column(run, saved):
    out = run("match", saved("name,name,,\nAnn,Lee,x,p\nAnn,Quartermain,y,q\n"))
    assert [line.split(",")[:4] for line in out.splitlines()] == [
        ["name", "name", "", ""],
        ["Ann", "Lee", "x", "p"],
        ["Ann", "Quartermain", "y", "q"],
    ]
    assert "Compared 'name', 'name_2', '_2'." in run.notes


@pytest.mark.parametrize(
    "title", ["Firms\n", "Firms,\n", "Firms, March\n\n", "Firms\nAs of today\n,\n", "sep=,\nFirms\n\n"]
)
def test_a_title_is_skipped_without_on(run, saved, title):
    assert run("match", saved(title + FIRMS, "titled.csv")) == run("match", saved(FIRMS))


def test_a_title_is_skipped_in_a_workbook(run, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Exported", "today"], [], ["name", "city", "land"], ["Hooli", "Oslo", "NO"]):
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert column(run("match", tmp_path / "book.xlsx"), "city") == ["Oslo"]
    assert "skipped 1 row above the header" in run.notes


@pytest.mark.parametrize(
    "text",
    ["name\nLee, Ann\nRay, Bob\n", "name\nAnn\nLee,Bo\nCy\n", "name\n1,5\n2,5\n", ",name\na,Ann\nb,Bo\n"],
)
def test_a_header_is_not_taken_for_a_title(run, saved, text):
    assert len(column(run("match", saved(text)), "name")) == text.count("\n") - 1


def test_a_doubtful_title_asks_for_on(saved, capsys):
    assert main(["match", str(saved("Firms\n\nname\nHooli\n"))]) == 2
    assert "may be a title; name the columns with --on" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("synonyms", "groups"),
    [
        ("IBM,Big Blue\nName,Synonyms,Hooli\n", "1122"),
        ("IBM;Big Blue;\n", "1123"),
        ("Name,Synonyms,Hooli\nIBM,Big Blue\n", "1123"),
        ('{"a": "IBM", "b": "Big Blue"}\n', "1123"),
    ],
)
def test_each_row_of_synonyms_counts_but_a_header(run, saved, synonyms, groups):
    table = saved("firm\nIBM\nBig Blue\nName\nHooli\n")
    assert column(run("match", table, "--synonyms", saved(synonyms, "words.csv")), "group") == list(groups)


def test_synonyms_in_one_column_are_refused(saved, capsys):
    assert main(["match", str(saved(FIRMS)), "--synonyms", str(saved("IBM\nBig Blue\n", "words.csv"))]) == 2
    assert "no row has two cells" in capsys.readouterr().err


@pytest.mark.parametrize("option", ["--synonyms", "--decisions"])
@pytest.mark.parametrize("target", ["-o", "--report"])
def test_synonyms_and_decisions_are_inputs(saved, capsys, option, target):
    own = saved("left,right,decision\n", "own.csv")
    assert main(["match", str(saved(FIRMS)), option, str(own), target, str(own), "--force"]) == 2
    assert "is an input" in capsys.readouterr().err


@pytest.mark.parametrize("options", [["-o"], ["--explain", "-o"], ["--keep-only", "-o"], ["--report"]])
def test_an_output_is_refused_before_the_work(saved, monkeypatch, options):
    monkeypatch.delattr(match_model, "score_pairs")
    assert main(["match", str(saved(FIRMS)), *options, str(saved("mine\n1\n", "mine.csv"))]) == 2


def test_tables_without_rows(run, saved):
    empty, one = saved("name\n"), saved("name\nx\n", "one.csv")
    assert run("match", empty) == "name,group,score,keep\n"
    assert run("match", empty, "--how", "inner") == "name,group,score,keep\n"
    assert run("match", empty, one) == "name,name_right,score,runner_up\n"
    assert run("match", one, empty) == "name,name_right,score,runner_up\nx,,,\n"


def true_pairs(folder):
    with gzip.open(folder / "gold.csv.gz", "rt") as file:
        return set(map(tuple, list(csv.reader(file))[1:]))


@pytest.mark.compiled
def test_abt_buy_with_no_option(run, data_dir):
    folder = data_dir / "linkage" / "abt_buy"
    out = run("match", folder / "left.csv.gz", folder / "right.csv.gz")
    assert "not compared: 'id'" in run.notes
    found = {pair for pair in zip(column(out, "id"), column(out, "id_right"), strict=True) if pair[1]}
    true = true_pairs(folder)
    assert 2 * len(found & true) / (len(found) + len(true)) > 0.96


@pytest.mark.compiled
def test_historical_50k_with_no_option(run, data_dir):
    folder = data_dir / "linkage" / "historical_50k"
    out = run("match", folder / "left.csv.gz")
    assert "not compared: 'id'" in run.notes
    group, true = dict(zip(column(out, "id"), column(out, "group"), strict=True)), true_pairs(folder)
    found = sum(size * (size - 1) // 2 for size in Counter(group.values()).values())
    assert 2 * sum(group[a] == group[b] for a, b in true) / (found + len(true)) > 0.94


def test_an_accepted_pair_that_top_cuts_is_noted(run, saved):
    decisions = saved("left,right,decision\nglobex,hooli,accept\nglobex,initech,accept\n", "decisions.csv")
    left, right = saved("name\nGlobex\n"), saved("name\nHooli\nInitech\n", "right.csv")
    run("match", left, right, "--decisions", decisions)
    assert "1 of the accepted pairs" in run.notes and "raise --top" in run.notes
