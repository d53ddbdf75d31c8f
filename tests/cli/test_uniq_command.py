"""`textsim uniq` on files as people save them."""

import csv
import datetime
import gzip
import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

from textsim.cli import main
from textsim.cli.commands import uniq
from textsim.duplicates import store
from textsim.readers.streamed import lines
from textsim.readers.streamed import parquet as streamed_parquet

FOX = "the quick brown fox jumps over the lazy dog and runs far away into the dark wood"
CAFE = "le café du coin a fermé ses portes à côté de l'hôtel où l'été dernier déjà"
RECORDS = [
    f'{{"id": 7, "text": "{FOX}", "n": 1.10}}\n',
    f'{{ "text":"{CAFE}" ,"id":"b"}}\r\n',
    "\n",
    f'{{"id": "=c", "text": "{FOX.upper()}, again"}}\n',
    '{"id": "d", "text": null}\n',
    '{"id": "e"}\n',
    json.dumps({"id": "f", "text": CAFE}) + "\n",
    '{"id": "g", "text": "\\ud800 \u2028 last"}',
]
KEPT = "".join(RECORDS[at] for at in (0, 1, 2, 4, 5, 7))


@pytest.fixture(autouse=True)
def small_batches_in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(store, "HELD_SHINGLES", 0)
    monkeypatch.setattr(lines, "BATCH_ROWS", 2)
    monkeypatch.setattr(streamed_parquet, "BATCH_SIZE", 100)


def save(name, content, encoding="utf-8"):
    data = content if isinstance(content, bytes) else content.encode(encoding)
    Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return name


def load(name):
    data = Path(name).read_bytes()
    return gzip.decompress(data) if name.endswith(".gz") else data


def removed():
    with Path("removed.csv").open(newline="") as file:
        return list(csv.reader(file))[1:]


@pytest.fixture
def refusal(capsys):
    """refusal(...) is the message of a call that fails, and leaves all files as they were."""

    def refuse(*argv):
        before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
        assert main(["uniq", *argv]) != 0
        assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before
        return capsys.readouterr().err

    return refuse


@pytest.mark.parametrize(("given", "made"), [("a.jsonl", "b.jsonl.gz"), ("a.json.gz", "b.jsonl"), ("a", "b")])
def test_json_lines_stay_byte_for_byte(run, given, made):
    run("uniq", save(given, "".join(RECORDS)), "-o", made, "--removed", "removed.csv")
    assert load(made) == KEPT.encode()
    assert removed() == [
        [given, "3", "'=c", given, "1", "7", str(13 / 14)],
        [given, "6", "f", given, "2", "b", "1.0"],
    ]
    assert run.notes.endswith("Kept 5 of 7 rows, and removed 2 near-duplicates.\n")
    assert {path.name for path in Path().iterdir()} == {given, made, "removed.csv"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(("separator", "end"), [(",", "\r\n"), (";", "\n"), ("\t", "\r"), (", ", "\n")])
def test_csv_stays_byte_for_byte(run, separator, end, encoding):
    rows = ["Export", "", "id¦Text", f'1¦"{FOX},\n""so"""', "", f"2¦{CAFE}", "3", f'4¦"{FOX}\n\nso"']
    rows += [f"5¦{CAFE.upper()}", "6¦", "7¦=end"]
    lines = [row.replace("¦", separator) + end for row in rows]
    run("uniq", save("a.csv", "".join(lines), encoding), "-o", "b.csv", "--removed", "removed.csv")
    assert load("b.csv") == "".join(lines[:7] + lines[9:]).encode(encoding)
    assert [(row[2], row[5]) for row in removed()] == [("4", "1"), ("5", "2")]


@pytest.mark.parametrize("header", ["text", "id\ttext"])
def test_quotes_may_be_only_text(run, header):
    rows = [f'"Yes," {FOX}', '"open', f"yes, {FOX}"]
    lines = [f"{header}\n", *(f"1\t{row}\n" if "\t" in header else f"{row}\n" for row in rows)]
    run("uniq", save("a.tsv", "".join(lines)), "-o", "b.tsv")
    assert load("b.tsv") == "".join(lines[:3]).encode()


@pytest.mark.parametrize("name", ["a.parquet", "a.parquet.gz"])
@pytest.mark.parametrize("kind", [pa.string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())])
def test_parquet_keeps_its_types(run, kind, name):
    if kind == pa.string_view():
        pytest.importorskip("pyarrow", "21")  # the first that writes views to Parquet
    columns = {
        "text": pa.array([FOX, None, FOX.upper(), CAFE, None, CAFE], kind),
        "id": pa.array(range(6), pa.int8()),
        "when": pa.array([datetime.datetime(2020, 1, 2)] * 6, pa.timestamp("ms", "Asia/Tokyo")),
        "more": [{"tags": ["a"] * at, "price": Decimal("1.10")} for at in range(6)],
    }
    parquet.write_table(
        pa.table(columns, metadata={"by": "us"}), "made", row_group_size=4, compression="zstd"
    )
    run("uniq", save(name, load("made")), "-o", "b.parquet", "--removed", "removed.csv")
    given, made = parquet.read_table("made"), parquet.read_table("b.parquet")
    assert made.schema.equals(given.schema, check_metadata=True)
    assert made.to_pylist() == [given.to_pylist()[at] for at in (0, 1, 3, 4)]
    assert parquet.read_metadata("b.parquet").row_group(0).column(0).compression == "ZSTD"
    assert [(row[2], row[5]) for row in removed()] == [("2", "0"), ("5", "3")]


def test_a_folder_of_shards_makes_one_table(run):
    Path("shards").mkdir()
    save("shards/1.csv", f"\ufefftext,n\n{FOX},1")
    save("shards/2.csv", "")
    save("shards/3.csv.gz", f"\ufefftext,n\n{FOX},2\nother,3\n")
    save("shards/README.md", "About")
    run("uniq", "shards", "shards/1.csv", "-o", "b.csv", "--removed", "removed.csv")
    assert load("b.csv") == f"\ufefftext,n\n{FOX},1\nother,3\n".encode()
    assert removed() == [["shards/3.csv.gz", "1", "", "shards/1.csv", "1", "", "1.0"]]


def test_against_files_of_other_formats(run):
    parquet.write_table(pa.table({"text": ["x", FOX], "id": ["t1", "t2"]}), "test.parquet")
    against = ["--against", save("more.csv", "text\ny\n"), "test.parquet"]
    run("uniq", save("a.jsonl", "".join(RECORDS)), *against, "-o", "b.jsonl", "--removed", "removed.csv")
    assert load("b.jsonl") == "".join(RECORDS[at] for at in (1, 2, 4, 5, 6, 7)).encode()
    assert [row[:6] for row in removed()] == [
        ["a.jsonl", "1", "7", "test.parquet", "2", "t2"],
        ["a.jsonl", "3", "'=c", "test.parquet", "2", "t2"],
    ]
    run("uniq", "a.jsonl", "--against", save("none.jsonl", ""), "-o", "c.jsonl")
    assert load("c.jsonl") == load("a.jsonl")


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (["--text-column", "q"], "13"),
        (["--text-column", "q", "--text-column", "a"], "123"),
        (["--text-column", "q", "--words", "1"], "1"),
        (["--text-column", "q", "--words", "2", "--threshold", "30%"], "1"),
    ],
)
def test_options(run, options, kept):
    run("uniq", save("a.csv", "n,q,a\n1,a b c,x\n2,a b c,y\n3,c a b,y\n"), "-o", "b.csv", *options)
    assert "".join(line[0] for line in load("b.csv").decode().splitlines()[1:]) == kept


def test_nested_values_are_compared_by_their_words(run):
    chats = [json.dumps({"text": [{"says": text}]}) + "\n" for text in ("a\nfox", "a dog", "A fox")]
    run("uniq", save("a.jsonl", "".join(chats)), "-o", "b.jsonl")
    assert load("b.jsonl") == "".join(chats[:2]).encode()
    parquet.write_table(pa.Table.from_pylist([json.loads(chats[0])]), "test.parquet")
    run("uniq", "a.jsonl", "--against", "test.parquet", "-o", "c.jsonl")
    assert load("c.jsonl") == chats[1].encode()


def test_a_pipe_to_standard_output():
    command = [sys.executable, "-m", "textsim", "uniq", "-"]
    done = subprocess.run(command, input=gzip.compress("".join(RECORDS).encode()), capture_output=True)
    assert done.stdout == KEPT.encode()


MANY = "".join(f'{{"text": "row {number} {"x" * 800}"}}\n' for number in range(1500))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", MANY + '\n{"text": "cut', "a.jsonl: line 1502 is not a JSON record: Unterminated string"),
        ("a.jsonl", '{"text": "a"}\n"b"\n', "line 2 is not a JSON record: Expecting an object"),
        ("a.jsonl", 'oops\n{"text": "a"}\n', "line 1 is not a JSON record"),
        ("a.jsonl", '{"text": ' + "[" * 100_000, "line 1 is not a JSON record"),
        ("a.jsonl", MANY.encode() + b'{"text": "caf\xe9"}\n', "line 1501 is not utf-8 text"),
        ("a.jsonl", gzip.compress(MANY.encode())[:-20], "damaged gzip data, or cut off"),
        (
            "a.jsonl",
            '{"body": "a"}',
            "its columns are 'body'; name the one with the texts with --text-column",
        ),
        ("a.json", '[{"text": "a"}]', "is a JSON array"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,b,c\n', "line 4 has 3 cells, but the table has 2 columns"),
        ("a.csv", 'id,text\n1,a\n2,"b\n3,c\n', "line 3 has a cell that starts with a double quote"),
        ("a.parquet", b"PAR1\x15 cut off", "not a Parquet file that can be read"),
        ("a.jsonl.zst", b"(\xb5/\xfd", ".zst files are not read here"),
        ("a.xlsx", b"PK\x03\x04", ".xlsx files are not read here"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_bad_input_is_named_and_leaves_no_output(refusal, name, content, message):
    assert message in refusal(save(name, content), "-o", "out", "--removed", "removed.csv")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.csv -o a.csv --force", "a.csv is an input"),
        ("a.csv --against b.csv -o b.csv --force", "b.csv is an input"),
        ("a.csv -o b.csv", "-o would replace b.csv"),
        ("a.csv -o new.csv --removed b.csv", "--removed would replace b.csv"),
        ("a.csv -o new.csv --removed a.csv --force", "a.csv is an input"),
        ("a.csv -o new.csv --removed ./new.csv", "must name different files"),
        ("a.csv -o new.parquet", "-o must name a CSV file"),
        ("a.csv -o new.csv.zst", "-o must name a CSV file"),
        ("a.csv b.csv -o new.csv", "b.csv: differs from a.csv in its columns"),
        ("a.csv c.jsonl -o new.csv", "c.jsonl: differs from a.csv in its format"),
        ("a.csv --against ./a.csv -o new.csv", "all its rows would be removed"),
        ("--against a.csv b.csv", "before --against"),
        ("missing.csv -o new.csv", "missing.csv: no such file"),
    ],
)
def test_guards(refusal, arguments, message):
    save("a.csv", "text,n\na,1\n"), save("b.csv", "n,text\n1,a\n"), save("c.jsonl", '{"text": "a"}')
    assert message in refusal(*arguments.split())


def test_a_file_that_changes_between_the_passes(capsys, monkeypatch):
    def change_and_find(*arguments):
        save("a.csv", "text\nnew\nrows\nhere\n")
        return find(*arguments)

    find = uniq.find_duplicates
    monkeypatch.setattr(uniq, "find_duplicates", change_and_find)
    assert main(["uniq", save("a.csv", "text\na\na\n"), "-o", "b.csv"]) == 1
    assert "a.csv: changed while it was being read" in capsys.readouterr().err
    assert list(Path().iterdir()) == [Path("a.csv")]
