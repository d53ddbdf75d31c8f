"""textsim score, match and distance."""

import csv
import gzip
import io
import json
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from rapidfuzz import distance as peer
from rapidfuzz.process import cdist

from textsim import distance_similarity
from textsim.cli import main

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases" / "tables"
ORDERS, CUSTOMERS = ROOT / "examples" / "orders.csv", ROOT / "examples" / "customers.csv"
EXACT = ("--threshold", "0.8")


def column(text, name):
    return [row[name] for row in csv.DictReader(io.StringIO(text))]


@pytest.mark.parametrize(
    "path", sorted(set(CASES.iterdir()) - {CASES / "README.md"}), ids=lambda path: path.name
)
def test_score_is_the_same_for_each_spelling(path, run):
    rows = json.loads(run("score", path, "--columns", "foo", "bar", "--format", "json"))
    assert [row["distance"] for row in rows] == [2, 4, 0, 5, 9, 2, 3, 2]
    for a, b, _, percentage in map(dict.values, rows):
        assert percentage == distance_similarity(a, b)


def test_score_keeps_every_cell_and_leaves_blanks_unscored(run, saved):
    table = saved("Distance,a,b\n007, e\u0301 ,é\n1.50,,x\nNA, ,\n")
    assert run("score", table, "--columns", "A", "B").splitlines() == [
        "Distance,a,b,distance_2,distance_similarity",
        "007, e\u0301 ,é,0,100.0",
        "1.50,,x,,",
        "NA, ,,,",
    ]
    assert run.notes == "No score for 2 rows with a blank cell.\n"


def test_score_needs_names_only_past_two_columns(run, saved, capsys):
    assert column(run("score", saved("ab;ac\nx;y\n")), "distance") == ["1"]
    assert "took the first row as the header ('ab', 'ac')" in run.notes
    assert column(run("score", saved("ab;ac\nx;x\n"), "--no-header"), "distance") == ["1", "0"]
    assert column(run("score", saved("ab,x,ab\n"), "--no-header", "--columns", 1, 3), "distance") == ["0"]
    assert run("score", saved("a,b\n")) == "a,b,distance,distance_similarity\n"
    assert main(["score", str(saved("a,b,c\n"))]) == 2
    assert "choose two with --columns" in capsys.readouterr().err


def test_json_numbers_stay_numbers(run, saved):
    out = run("score", saved('{"id": 1.10, "a": "7", "b": 7}\n'), "--columns", "a", "b", "--format", "jsonl")
    assert out == '{"id": 1.10, "a": "7", "b": 7, "distance": 0, "distance_similarity": 100.0}\n'


@pytest.mark.parametrize(
    ("measure", "scorer"),
    [
        ("levenshtein", peer.Levenshtein),
        ("osa", peer.OSA),
        ("indel", peer.Indel),
        ("jaro_winkler", peer.JaroWinkler),
    ],
)
def test_score_with_each_measure(measure, scorer, run, saved):
    table = saved("a,b\nMÁRTHA,marhta\n")
    [row] = json.loads(
        run("score", table, "--measure", measure, "--ignore", "case,accents", "--format", "json")
    )
    assert row["distance_similarity"] == pytest.approx(100 * scorer.normalized_similarity("martha", "marhta"))
    assert row.get("distance") == (None if measure == "jaro_winkler" else scorer.distance("martha", "marhta"))


def test_score_and_distance_take_weights(run, saved):
    expected = {
        "distance": peer.Levenshtein.distance("Corp.", "Cirpus", weights=(1, 4, 3)),
        "distance_similarity": 100
        * peer.Levenshtein.normalized_similarity("Corp.", "Cirpus", weights=(1, 4, 3)),
    }
    for command in (["distance", "Corp.", "Cirpus"], ["score", saved("a,b\nCorp.,Cirpus\n")]):
        [row] = json.loads(run(*command, "--weights", "1,4,3", "--format", "json"))
        assert {name: row[name] for name in row.keys() - {"a", "b"}} == pytest.approx(expected)


def test_distance_shows_its_steps(run):
    steps = ["replace 'k' with 's' at 0", "replace 'e' with 'i' at 4", "insert 'g' at 6"]
    assert column(run("distance", "kitten", "sitting"), "edits") == ["; ".join(steps)]
    lines = run("distance", "kitten", "sitting", "--format", "table").splitlines()[2:]
    assert [line.split("  ")[-1].strip() for line in lines] == steps
    assert json.loads(run("distance", "--format", "json", "--", "-ab", "ab")) == [
        {
            "distance": 1,
            "distance_similarity": distance_similarity("-ab", "ab"),
            "edits": [{"kind": "delete", "source": 0, "target": 0}],
        }
    ]
    assert run("distance", "", "").splitlines()[1] == "0,100.0,"
    assert run("distance", "ab", "BA", "--measure", "osa", "--ignore", "case").splitlines()[1] == "1,50.0"


def test_match_joins_the_examples(run):
    join = ["match", ORDERS, "--on", "customer", CUSTOMERS, "--right-on", "NAME", "--threshold", "0.8"]
    out = run(*join)
    assert out.splitlines()[:2] == [
        "order,customer,total,id,name,city,score",
        "1041,Harbor Light Bakery,120.50,001,Harbour Light Bakery,Falmouth,0.95",
    ]
    assert column(out, "id") == ["001", "002", "003", "005", "001", "", "002"]
    assert run.notes == "6 of 7 rows matched at 0.8 or more; 1 unmatched.\n"
    assert column(run(*join, "--how", "inner", "--ignore", "none", "--threshold", "95%"), "order") == [
        "1041",
        "1045",
    ]
    assert column(run(*join, "--top", "all"), "id")[3:5] == ["005", "006"]


def test_match_renames_what_clashes(run, saved):
    table = saved("first,last,Score\nAnn,Lee,1\n,,2\n")
    right = saved("FIRST,last\nAnn Lee,\n", "right.csv")
    out = run("match", table, right, "--on", "first", "--on", "last", *EXACT)
    assert out.splitlines() == [
        "first,last,Score,FIRST_right,last_right,score_2",
        "Ann,Lee,1,Ann Lee,,1.0",
        ",,2,,,",
    ]


def test_match_joins_two_sheets_of_one_workbook(run, tmp_path):
    book = openpyxl.Workbook()
    for sheet, name in (("old", "Acme Corp"), ("new", "ACME Corp.")):
        book.create_sheet(sheet).append(["name"])
        book[sheet].append([name])
    book.save(path := tmp_path / "book.xlsx")
    out = run("match", path, path, "--on", "name", "--sheet", "old", "--right-sheet", "new", *EXACT)
    assert out.splitlines()[1] == "Acme Corp,ACME Corp.,0.9"


def test_match_groups_one_table_without_chaining(run, saved):
    table = saved("name,group\naaaaa,1\nzzz,2\n,3\naaaab,4\naaabb,5\n,6\nZZZ,7\n")
    out = run("match", table, "--on", "name", *EXACT)
    assert column(out, "group_2") == ["1", "2", "3", "1", "4", "5", "2"]
    assert column(out, "score") == ["1.0", "1.0", "", "0.8", "", "", "1.0"]
    assert run.notes == "4 of 7 rows matched at 0.8 or more, in 2 groups; 3 unmatched.\n"
    assert column(run("match", table, "--on", "name", "--how", "inner", *EXACT), "group") == [
        "1",
        "4",
        "2",
        "7",
    ]


@pytest.mark.parametrize("measure", ["levenshtein", "jaro_winkler", "ngram"])
def test_match_takes_tables_without_rows(measure, run, saved):
    empty, one = saved("name\n"), saved("name\nx\n", "one.csv")
    options = ["--on", "name", "--measure", measure]
    assert run("match", empty, *options) == "name,group,score\n"
    assert run("match", empty, one, *options) == "name,name_right,score\n"
    assert run("match", one, empty, *options) == "name,name_right,score\nx,,\n"


@pytest.mark.compiled
def test_match_on_dblp_and_acm_equals_brute_force(run, data_dir):
    paths = [data_dir / "matching" / "dblp_acm" / f"{name}.csv.gz" for name in ("dblp", "acm", "gold")]
    dblp, acm, gold = (gzip.decompress(path.read_bytes()).decode() for path in paths)
    out = run("match", *paths[:2], "--on", "title", "--how", "inner", *EXACT)
    found = set(zip(column(out, "id"), column(out, "id_right"), strict=True))

    titles = [[" ".join(title.casefold().split()) for title in column(side, "title")] for side in (dblp, acm)]
    longest = np.maximum.outer(*([len(title) for title in side] for side in titles))
    scores = (longest - cdist(*titles, scorer=peer.Levenshtein.distance)) / longest
    left_ids, right_ids = column(dblp, "id"), column(acm, "id")
    assert found == {
        (left_ids[at], right_ids[row.argmax()]) for at, row in enumerate(scores) if row.max() >= 0.8
    }

    true = set(zip(column(gold, "dblp_id"), column(gold, "acm_id"), strict=True))
    assert 2 * len(found & true) / (len(found) + len(true)) == pytest.approx(0.957, abs=0.002)


def test_a_plain_list_is_deduplicated(run, saved):
    names = saved("Lee, Ann\nBob Ray\nLee, Anne\nLee, Zachary\n", "names.txt")
    assert column(run("match", names, "--on", "1", "--no-header", *EXACT), "group") == ["1", "2", "1", "3"]
    assert column(run("match", names, names, "--on", "1", "--no-header", *EXACT), "score") == ["1.0"] * 4


@pytest.mark.parametrize(
    "call",
    [
        "score {}",
        "distance a b",
        *(
            f"match {tables} {options}"
            for tables in ("{}", "{} {}")
            for options in ("--on a --threshold 0.8", "--on a", "--explain")
        ),
    ],
)
@pytest.mark.parametrize("format", ["csv", "tsv", "json", "jsonl", "table"])
def test_only_an_earlier_result_is_replaced(run, saved, call, format):
    table, other = saved('a,"=b\nc"\nAnn,Anne\n'), saved("a,b\nBob,Rob\n", "other.csv")
    words = [*(table if word == "{}" else word for word in call.split()), "--format", format, "-o"]
    assert main([*map(str, words), str(other)]) == 2
    assert other.read_text() == "a,b\nBob,Rob\n"
    for _ in range(2):
        run(*words, table.with_name("out"))
    run(*words, other, "--force")
    assert other.read_bytes() == table.with_name("out").read_bytes()


@pytest.mark.parametrize(
    ("call", "own"),
    [
        ("match {} {} --on a --threshold 0.8", "pupil,class,score\nAnn,2,71\n"),
        ("match {} {} --on a --threshold 0.8", '[\n{"pupil": "Ann", "class": 2, "score": 71}\n]\n'),
        ("match {} --on a --threshold 0.8", "pupil,group,score\nAnn,2,71\n"),
        ("match {} --on a --threshold 0.8", "a,b,group,score,checked\nAnn,Anne,1,,yes\n"),
        ("score {}", "x,y,distance,distance_similarity\nBob,Rob,1,66.7\n"),
        ("distance a b", "distance_similarity\n50\n"),
    ],
)
def test_a_table_that_only_ends_like_a_result_is_not_replaced(saved, capsys, call, own):
    table, other = saved("a,b\nAnn,Anne\n"), saved(own, "other.csv")
    assert main([*(str(table) if word == "{}" else word for word in call.split()), "-o", str(other)]) == 2
    assert "--force" in capsys.readouterr().err
    assert other.read_text() == own


def test_typed_values_keep_their_type_through_a_join(run, saved, tmp_path):
    left = saved('{"a": "x", "n": "1"}\n{"a": "yyy", "n": 2.50}\n{"a": "z", "n": [true, "\\""]}\n')
    right = {"a": ["z", "x"], "f": [float("inf"), 0.5], "ok": [True, None]}
    pq.write_table(pa.table(right), tmp_path / "right")
    assert run("match", left, tmp_path / "right", "--on", "a", "--format", "jsonl", *EXACT).splitlines() == [
        '{"a": "x", "n": "1", "a_right": "x", "f": 0.5, "ok": null, "score": 1.0}',
        '{"a": "yyy", "n": 2.50, "a_right": null, "f": null, "ok": null, "score": null}',
        '{"a": "z", "n": [true, "\\""], "a_right": "z", "f": "inf", "ok": true, "score": 1.0}',
    ]


def test_match_writes_anti_and_outer_joins_and_notes_ties(run, saved):
    left, right = (
        saved("name,id\nOslo\u200b,1\nZug,2\nN/A,3\n"),
        saved("name\nBern\nOslo\noslo\nN/A\n", "b.csv"),
    )
    join = ["match", left, right, "--on", "name", "--threshold", "0.8", "--how"]
    assert run(*join, "anti") == "name,id\nZug,2\nN/A,3\n"
    assert run.notes == "1 of 3 rows matched at 0.8 or more; 2 unmatched.\n"
    assert run(*join, "outer").splitlines()[1:] == [
        *["Oslo\u200b,1,Oslo,1.0", "Zug,2,,", "N/A,3,,"],
        *[",,Bern,", ",,oslo,", ",,N/A,"],
    ]
    assert run.notes.splitlines()[0] == (
        "1 left row has more equally good matches than were kept, and the earlier right row won; "
        "raise --top to see the others."
    )
    assert main(["match", str(left), "--on", "name", "--how", "outer"]) == 2


def test_an_anti_join_does_not_take_a_table_like_the_left_for_its_result(saved):
    table, other = saved("a\nAnn\n"), saved("a\nBob\n", "other.csv")
    assert main(["match", str(table), str(table), "--on", "a", "--how", "anti", "-o", str(other)]) == 2
    assert other.read_text() == "a\nBob\n"
