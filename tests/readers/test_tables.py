import csv
import datetime
import gzip
import io
import random
import unicodedata
import uuid
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textsim import InputError
from textsim import _table as table_module
from textsim.errors import UsageError
from textsim.readers import streams
from textsim.readers.tables import TableOptions, arrow_csv, parse_table

FOO = ["Suzie Chappman", "Billy Wonka", "Kelly Schmitt", "Devon Parker", "Kylie LeBlanc", "Søren Muñoz"]
BAR = ["Suzy Chappman", "William Wonka", "Kelly Schmitt", "Devon Jones", "Stacy LeBow", "Soren Munoz"]
FOO, BAR = [*FOO, "Null", "007"], [*BAR, "NA", "7"]
CASES = Path(__file__).parent.parent / "cases" / "tables"


def parse(content, *columns, **options):
    data = content.encode() if isinstance(content, str) else content
    return parse_table(data, "t", TableOptions(columns, **options))


def rows_of(table):
    return [table.names, *map(list, zip(*(cells.texts for cells in table.columns), strict=True))]


def notes_of(table):
    return list(map(str, table.notes))


def typed(table, name):
    return table.column(name).texts.to_list()


def compared(table, name):
    return table.compared(table.position(name)).to_list()


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods(rows):
    def cell(text):
        return f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest")
    )
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f"<manifest:manifest {spaces}/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="one">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def spelled(pattern, top=""):
    return top + "".join(pattern.format(a, b) for a, b in zip(["foo", *FOO], ["bar", *BAR], strict=True))


CLEAN = spelled("{},{}\n")
ROWS = [["foo", "bar"], *zip(FOO, BAR, strict=True)]
JSON_LINES = spelled('{{"Foo": "{}", "bar": "{}"}}\n').split("\n", 1)[1]
SPELLINGS = {
    "pipes": spelled("{}|{}\n"),
    "old Mac line ends": spelled("{},{}\r"),
    "no last line end": CLEAN.rstrip(),
    "all quoted": spelled('"{}";"{}"\r\n'),
    "space after separator": spelled('"{}", "{}"\n'),
    "padded cells": spelled(" {} |\u00a0{} \n"),
    "separator hint": spelled("{}:{}\n", "sep=:\n"),
    "trailing separator": spelled("{},{},\n"),
    "trailing separator below the header": spelled("{},{},\n").replace("bar,", "bar"),
    "margins": spelled(",{},{},,\n", ",,,,\n,Title,,,\n"),
    "export details": spelled("{};{}\n", 'Made by;"the 5" team\nDate, time: today\n\n'),
    "blank rows": spelled("{},{}\n,\n \t\n,,,,\n"),
    "code fence": spelled("{},{}\n", "```csv\n") + "```\n",
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "JSON Lines": JSON_LINES,
    "JSON Lines, gzip": gzip.compress(JSON_LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig")),
    "JSON Lines in a code fence": f"```json\n{JSON_LINES}```",
    "JSON array": "[\n" + JSON_LINES.strip().replace("\n", ",\n") + "]",
    "Excel": xlsx(empty=[], hidden=[["foo", "bar"]], cover=[["Names"]], data=[["Title"], [], *ROWS]),
    "ODS": ods([["Title"], *ROWS]),
    "Parquet": parquet(foo=FOO, BAR=pa.array(BAR).dictionary_encode()),
    **{path.name: path.read_bytes() for path in CASES.iterdir() if path.suffix != ".md"},
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_table(spelling):
    table = parse(SPELLINGS[spelling], "foo", "bar")
    assert (compared(table, "foo"), compared(table, "bar"), len(table.names)) == (FOO, BAR, 2)


def test_cells_stay_as_typed_and_blank_ones_are_missing():
    table = parse('a,b\n" e\u0301 ",1.50\n  ,"x\r\n""y"""\nshort\n', "a")
    assert rows_of(table)[1:] == [[" e\u0301 ", "1.50"], ["  ", 'x\r\n"y"'], ["short", ""]]
    assert compared(table, "a") == ["é", None, "short"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('name\nSmith, John\na;b\n"Doe, Jane"\n', [["name"], ["Smith, John"], ["a;b"], ["Doe, Jane"]]),
        ('name\n"Big" Bob\n"open\nx\n', [["name"], ['"Big" Bob'], ['"open'], ["x"]]),
        ('id\tname\n1\t"Big" Bob\n2\t"open\n', [["id", "name"], ["1", '"Big" Bob'], ["2", '"open']]),
        ("Name\nid;name\n1;a\n", [["id", "name"], ["1", "a"]]),
        ("Name\n\nname;id\na;1\n", [["name", "id"], ["a", "1"]]),
        ("Name,Export,\n\nid,name,x\n1,a,b\n", [["id", "name", "x"], ["1", "a", "b"]]),
        (",name\n0,name\n1,b\n", [["", "name"], ["0", "name"], ["1", "b"]]),
        ("name\nname, first\nb\n", None),
        ("name;price, net\na, b;1,5\n", [["name", "price, net"], ["a, b", "1,5"]]),
        ("name,id\n", [["name", "id"]]),
        ("By,Ann\nOn,Monday\nid,name\n1,a\n2,b\n", [["id", "name"], ["1", "a"], ["2", "b"]]),
    ],
)
def test_one_named_column_settles_header_and_separator(content, expected):
    table = parse(content, "name")
    if expected is None:  # a title or a value: whichever is assumed, the user is told
        assert notes_of(table) == ["t: skipped 1 row above the header"]
    else:
        assert rows_of(table) == expected


def test_names_ignore_case_and_spacing_unless_they_clash():
    table = parse('"Full\nName",id,ID,x,x\n1,2,3,4,5\n', "full name")
    assert [typed(table, name) for name in ("FULL NAME", "id", "ID")] == [["1"], ["2"], ["3"]]
    with pytest.raises(InputError, match="columns 4 and 5 are both named 'x'"):
        typed(table, "x")


def test_without_names_the_first_row_is_the_header_and_a_note_says_so():
    table = parse(";;\n\na;b;\n1,5;2,5;\n")
    assert rows_of(table) == [["a", "b"], ["1,5", "2,5"]]
    assert "took the first row as the header ('a', 'b')" in notes_of(table)[0]


def test_without_a_header_columns_are_numbered():
    assert rows_of(parse("a, b;c\nd;e\n", header=False)) == [["1", "2"], ["a, b", "c"], ["d", "e"]]
    assert rows_of(parse(xlsx(s=[[], ["a", "b"]]), header=False)) == [["1", "2"], ["a", "b"]]
    assert typed(parse("a,b;c,d\n", header=False, separator=";"), "2") == ["c,d"]


@pytest.mark.parametrize(
    ("content", "columns", "options", "message"),
    [
        ("Title, March\n\na,b\n1,2\n", (), {}, "may be a title; name the columns with columns="),
        (xlsx(s=[["Title"], [], ["a", "b"]]), (), {}, "may be a title"),
        ("Title,\na,b\n1,2\n", (), {}, "only one cell is filled in the first row"),
        ("a,b;c\n", (), {}, "could be ',' or ';'; name the columns"),
        ("a,b;c\nd,e;f\n", (), {"header": False}, "choose with separator="),
        ("Title\n\nfoo;bar\n1,5,5;2\n", ("foo", "baz"), {}, "no column 'baz'; its columns are 'foo', 'bar'"),
        ("foo;bar\n1,5,5;2\n", ("baz",), {}, "its columns are 'foo', 'bar'"),
        ("name\nSmith, John\n", ("baz",), {}, "its columns are 'name'"),
        ('{"a": 1}', ("b",), {}, "no column 'b'; its columns are 'a'"),
        (xlsx(s=[["a", "b"]]), ("c",), {}, "no column 'c'; its columns are 'a', 'b'"),
        (xlsx(s=[["a"]], u=[]), ("a",), {"sheet": "3"}, "no sheet '3'; its sheets are 's', 'u'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubtful_or_wrong_call_names_its_fix(content, columns, options, message):
    with pytest.raises(UsageError, match=message):
        parse(content, *columns, **options)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('Title\na,b\n"x\ny",1\n\n1,2,3\n', "line 6 has 3 cells"),
        ("a,b\n" + "1,2\n" * 1000 + "Smith, John,\n", "line 1002 has 3 cells"),
        ("a,b\nSmith, John,\n1,2\n", "line 2 has 3 cells"),
        ('a,b\n1,2\n"open,3\n4,5\n', "line 3 has a cell that starts with a double quote"),
        ('a,b\n"Big" Bob,3\n', "line 2 has a cell that starts with a double quote"),
        ('{"a": 1}\n{"a": \n', "line 3 is not a JSON record"),
        ('[{"a": 1}\n{"a": 2}]', "line 1 is not a JSON record: Expecting ','"),
        ('[{"a": 1},\n{"a": 2}', "line 2 is not a JSON record"),
        ('[{"a": 1},\n', "line 2 is not a JSON record"),
        ('{"a": 1}\n[2]\n', "line 2 is not a JSON record"),
        ('// exported today\n{"a": 1}\n', "line 1 is not a JSON record"),
        ('{"a": ' + "[" * 100_000, "nested too deeply"),
        ("", "empty"),
        (" \r\n", "empty"),
        (xlsx(s=[]), "empty"),
        (xlsx(s=[["a"]])[:-30], "damaged"),
        (parquet(a=["x"])[:-9], "not a Parquet file that can be read"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged gzip"),
        (b"%PDF-1.7\n", "PDF files are not read as tables"),
        ("<!doctype html><table>", "HTML files are not read as tables"),
        (bytes(range(256)) * 4, "binary"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_broken_table_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        parse(content, "a")


def test_workbook_cells_are_spelled_as_a_spreadsheet_shows_them():
    cells = [7, 1.5, 123456789012345, True, datetime.date(2024, 2, 1), datetime.timedelta(hours=25), "#N/A"]
    table = parse(xlsx(s=[["a"], *([cell] for cell in cells)]), "a")
    assert typed(table, "a") == ["7", "1.5", "123456789012345", "TRUE", "2024-02-01", "25:00:00", "#N/A"]


def test_a_sheet_is_chosen_by_name_or_number():
    book = xlsx(Old=[["a"], ["x"]], New=[["a"], ["y"]])
    assert [typed(parse(book, "a", sheet=sheet), "a") for sheet in (None, "new", "2")] == [
        ["x"],
        ["y"],
        ["y"],
    ]
    assert notes_of(parse(book, "a")) == ["t: read the sheet 'Old'; sheet= chooses another"]


def test_typed_values_keep_their_spelling():
    table = parse('{"a": 1.10, "b": [1e3, {"k": "é"}]}\n{"a": 12345678901234567890123, "c": true}\n', "a")
    assert rows_of(table)[1:] == [
        ["1.10", '[1e3, {"k": "é"}]', None],
        ["12345678901234567890123", None, "true"],
    ]
    assert rows_of(parse('{"a": NaN, "b": -Infinity}', "a"))[1:] == [[None, "-Infinity"]]
    table = parse(parquet(a=[2**62 + 1, None], b=[0.5, float("nan")], c=[[1], []]), "a")
    assert rows_of(table)[1:] == [[str(2**62 + 1), "0.5", "[1]"], [None, None, "[]"]]


def test_a_key_may_first_appear_in_any_record():
    table = parse('{"a": "x"}\n' * 600 + '{"b": "y"}\n' + '{"a": "z"}\n' * 300, "b")
    assert typed(table, "a") == ["x"] * 600 + [None] + ["z"] * 300
    assert typed(table, "b") == [None] * 600 + ["y"] + [None] * 300


def test_a_cell_may_hold_a_whole_document():
    limit, text = csv.field_size_limit(), "word, word\n" * 200_000
    assert typed(parse(f'id,text\n1,"{text}"\n2,x\n', "text"), "text") == [text, "x"]
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    "content",
    [
        "a" + ",b" * 9 + "\nx" * 11,
        "".join(f'{{"a": 1, "k{n}": 1}}' for n in range(10)),
        parquet(a=range(101)),
    ],
    ids=["short rows", "sparse keys", "Parquet"],
)
def test_too_many_cells_are_refused(content, monkeypatch, forked_workers):
    parse(parquet(a=[1]), "a")  # so that no lasting worker starts under this limit
    monkeypatch.setattr(table_module, "MAX_CELLS", 100)
    with pytest.raises(InputError, match="limit of 100 cells"):
        parse(content, "a")


def test_nested_parquet_values_are_valid_json():
    table = parse(parquet(a=[{"b": [float("nan"), -float("inf"), 1.5]}]), "a")
    assert table.column("a").texts.to_list() == ['{"b": [null, "-inf", 1.5]}']


def test_parquet_that_unpacks_past_the_limit_is_refused(monkeypatch, forked_workers):
    parse(parquet(a=[1]), "a")  # so that no lasting worker starts under this limit
    monkeypatch.setattr(streams, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(InputError, match="over the limit"):
        parse(parquet(a=["x" * 20_000]), "a")


@pytest.mark.parametrize(
    ("content", "column", "separator"),
    [('a\tb\n"Bob\tRob\nAnn\tAnne\nTV 32"\tTV\n', "a", "\t"), ('a\n"Big Al\nAnn Lee\nTV 32"\n', "a", ",")],
)
def test_stray_quotes_do_not_merge_rows(content, column, separator):
    with pytest.raises(InputError, match="lines 2 to 4 one row"):
        parse(content, column)
    assert len(parse(content, column, separator=separator)) == 1


@pytest.mark.parametrize(
    ("content", "doubted"),
    [
        ('a\r\n"High St\nLeeds"\r\n', False),
        ('a\tb\n"High St\nLeeds"\tUK\n', False),
        ('a\n"High St\n""Leeds"""\n', True),
        ('a,b\n1,"High St\nLeeds, UK"\n', True),
    ],
)
def test_cells_of_several_lines_are_read(content, doubted):
    table = parse(content, "a")
    assert (len(table), "lines 2 to 3" in "".join(notes_of(table))) == (1, doubted)


def test_an_encoding_other_than_utf8_is_named():
    content = "a\nZoë Müller\n"
    [note] = notes_of(parse(content.encode("cp1252"), "a"))
    assert "read as windows-125" in note
    assert "encoding=" in note
    for data in (content.encode(), content.encode("utf-8-sig"), b"a\nAnn\n"):
        assert parse(data, "a").notes == []
    assert parse(content.encode("cp1252"), "a", encoding="cp1252").notes == []


@pytest.mark.parametrize(
    "content",
    [
        'id,name,city\n1,"Acme,X\n2,Beta,Y\n3,Pipe 5",W\n4,"Delta, Inc",Q\n',
        'id;name;mark\r\n1;Bob;"\r\n2;Cid;x\r\n3;Di;"\r\n4;"Eve\r\nJr";C\r\n',
        'id,name,city\n1,"Acme,X\n2,Beta\n3,Gamma",W\n',
    ],
)
def test_stray_quotes_are_refused_beside_proper_ones(content):
    with pytest.raises(InputError, match="lines 2 to 4 one row"):
        parse(content, "name")
    assert "lines 2 to 4 one row" in notes_of(parse(content, "name", separator=content[2]))[0]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,b\nAnn\rLund,x\nBo,y\n", [["Ann\rLund", "x"], ["Bo", "y"]]),
        ('a,b\r\nAnn\r,x\r\n"B\ro",y\rz\r\n', [["Ann\r", "x"], ["B\ro", "y\rz"]]),
        ("a,b\nAnn,x\rBo,y\r\r\nCy,z\r", [["Ann", "x"], ["Bo", "y"], ["Cy", "z"]]),
        ('a,b\r"Ann\nLund",x\rBo\r', [["Ann\nLund", "x"], ["Bo", ""]]),
    ],
)
def test_a_lone_cr_ends_only_whole_rows(content, expected):
    assert rows_of(parse(content, "a"))[1:] == expected


@pytest.mark.parametrize(
    "content",
    [
        "id,type,body\n1,image,a.png\n2,video,b.mp4\n3,text,hello\n4,text,kite\n",
        "id,type\n1,text\n2,image\n",
        "name,kind\nAnn,image\nBo,text\nCy,video\n",
        "word\nkite\nsoup\ntext\nleek\n",
        xlsx(s=[["id", "type", "body"], [1, "image", "a"], [], [2, "text", "b"]]),
    ],
    ids=range(5),
)
def test_a_data_row_is_not_taken_for_the_header(content):
    with pytest.raises(
        UsageError, match=r"no column 'text'; its columns are '(id|name|word)'.* looks like data"
    ):
        parse(content, "text")


DAY = datetime.datetime(2024, 2, 1, 13, 5, 7)
SHOWN = [
    (501, "00000", "00501"),
    (12345678, "000-00-0000", "012-34-5678"),
    (612345678, '0#" "##" "##" "##" "##', "06 12 34 56 78"),
    (2025550123, "[<=9999999]###-####;(###) ###-####", "(202) 555-0123"),
    (12, '"INV-"0000', "INV-0012"),
    (2.675, "0.00", "2.68"),
    (0.125, "0.0%", "12.5%"),
    (-1234.5, "[$£-809]#,##0.00", "-£1,234.50"),
    (-5, "#,##0.00_);[Red](#,##0.00)", "(5.00)"),
    (4, ";;;", "4"),
    (0.1 + 0.7, "General", "0.8"),
    (1.23456789012345e18, "General", "1234567890123450000"),
    (DAY, "dd.mm.yyyy hh:mm", "01.02.2024 13:05"),
    (DAY, "[$-409]ddd, mmmm d, yy h:mm:ss AM/PM;@", "Thu, February 1, 24 1:05:07 PM"),
    (DAY.date(), "mm-dd-yy", "2024-02-01"),  # the system's short date
    (1.5, "[h]:mm", "36:00"),
]


def test_a_cell_is_shown_in_its_number_format():
    book = openpyxl.Workbook()
    book.active["AB3"] = "a"
    for row, (value, code, _) in enumerate(SHOWN, 5):
        book.active.cell(row, 28, value).number_format = code
    book.save(file := io.BytesIO())
    assert typed(parse(file.getvalue(), "a"), "a") == [shown for *_, shown in SHOWN]


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_number_formats_as_libreoffice_saves_them(suffix):
    table = parse((CASES.parent / "workbooks" / f"formats.{suffix}").read_bytes(), "number", "shown")
    assert len(table) == 14 and not table.notes
    assert typed(table, "number") == typed(table, "shown")


def test_parquet_columns_of_any_type_are_read():
    id = uuid.UUID(int=2**127 + 5)
    data = parquet(
        id=pa.array([id.bytes], pa.uuid()),
        digest=[b"\xff\x00"],
        name=[b"Zo\xc3\xab"],
        files=[[{"data": b"\xfe"}]],
        nothing=[None],
        day=[DAY.date()],
    )
    assert rows_of(parse(data, "id"))[1] == [str(id), "ff00", "Zoë", '[{"data": "fe"}]', None, "2024-02-01"]


@pytest.mark.parametrize("nested", [False, True])
def test_a_string_that_parquet_repeats_past_the_limit_is_refused(nested):
    column = pa.DictionaryArray.from_arrays(pa.repeat(0, 30_000), ["x" * 100_000])
    column = pa.ListArray.from_arrays([0, len(column)], column) if nested else column
    pq.write_table(pa.table({"a": column}), file := io.BytesIO(), store_schema=False)
    with pytest.raises(InputError, match="over the limit of 2 GiB"):
        parse(file.getvalue(), "a")


def test_the_fast_reader_agrees_with_the_careful_one(monkeypatch):
    def outcome(data, smallest, **options):
        monkeypatch.setattr(arrow_csv, "SMALLEST_BYTES", smallest)
        try:
            table = parse(data, **options)
        except (InputError, UsageError) as error:
            return str(error)
        return rows_of(table), table.notes

    finished = []
    concatenate = pa.concat_tables
    monkeypatch.setattr(pa, "concat_tables", lambda tables: finished.append(1) or concatenate(tables))
    monkeypatch.setattr(arrow_csv, "BLOCK_BYTES", 700)
    cells = ["", " ", "\xa0", "NA", "007", "é漢", '"a,b"', '"a""b"', '""', "'=1", "\0", "\\"]
    faults = [b'"', b'"x" y', b'5"', b"\r", b"\n", b'"a\nb"', b",", b"\xff", b"\xef\xbb\xbf", b"\xed\xa0\x80"]
    for seed in range(150):
        rng = random.Random(seed)
        end, top = rng.choice(["\n", "\r\n"]), rng.choice(["", "\ufeff", "sep=,\n", ",\n"])
        data = (
            top
            + end.join(["a,b", *(",".join(rng.choices(cells[:-2] * 30 + cells, k=2)) for _ in range(220))])
        ).encode()
        if seed % 3:
            at = rng.randrange(len(data) + 1)
            data = data[:at] + rng.choice(faults) + data[at:]
        options = {"header": seed % 5 > 0, "workers": 2}
        assert outcome(data, 0, **options) == outcome(data, 10**9, **options), seed
    assert 50 < len(finished) < 130


@pytest.mark.parametrize("code", ["[h]:mm:ss", "[hh]:mm:ss"])  # one is built in, and known by its number
def test_a_number_too_large_for_a_duration_is_a_number(code):
    book = openpyxl.Workbook()
    for row in ["a", "b"], [1.5, "x"], [447700900123, datetime.date(2024, 2, 1)], [1.25, "z"]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 1).number_format = code
    book.save(file := io.BytesIO())
    assert rows_of(parse(file.getvalue(), "a"))[1:] == [
        ["36:00:00", "x"],
        ["447700900123", "2024-02-01"],
        ["30:00:00", "z"],
    ]


def test_lines_that_lack_the_row_s_id_are_one_cell():
    assert rows_of(parse('id,address\n1,"12 High St\nLeeds,UK"\n', "id"))[1:] == [
        ["1", "12 High St\nLeeds,UK"]
    ]


@pytest.mark.parametrize(
    ("content", "is_doubtful"),
    [
        ("Full Name,Where\nAda,London\n", False),
        ("Kunde,Betrag\nAda,12\nBob,7.50\n", False),
        ("on_passport,on_ticket\nAda,Ida\n", False),
        ("Ada,Kansas City\nBob,York\n", True),
        ("Ada,N/A\nBob,7\nCy,8\n", True),
        ("Ada,Rose Cottage\nBob,7 Mill Lane\nCy,8 Sea Road\n", True),
        ("12,Company\n13,Partnership\n", True),
        ("ada_b,x\nbob_c,y\n", True),
    ],
)
def test_only_a_header_that_may_be_data_gets_a_note(content, is_doubtful):
    assert len(notes_of(parse(content))) == is_doubtful
