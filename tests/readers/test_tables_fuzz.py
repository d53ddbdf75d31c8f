import csv
import io
import json
import sys
import unicodedata

from textsim import InputError
from textsim._backend import kernels
from textsim._columns import as_column
from textsim.errors import UsageError
from textsim.readers.tables import TableOptions, parse_table
from textsim.writers.tables import FORMATS, Style


def parse(content, *columns, **options):
    data = content.encode() if isinstance(content, str) else content
    return parse_table(data, "t", TableOptions(columns, **options))


PIECES = [
    *',;\t|"" \n\r',
    "\r\n",
    "x",
    "7",
    "é",
    "漢",
    "😀",
    "=",
    "\u00a0",
    "\u2028",
    "\\",
    "{",
    "```",
    "sep=",
]


def noise(rng, pieces, most):
    return "".join(rng.choices(pieces, k=rng.randrange(most)))


def test_a_written_table_is_read_back_whole(fuzz_rounds):
    for rng in fuzz_rounds(1500):
        names = rng.sample(["foo", "bar", "Größe", "a b", "x, y", "p;q"], rng.randint(2, 5))
        body = [[noise(rng, PIECES, 5) for _ in names] for _ in range(rng.choice([0, 1, 3, 8]))]
        titles = [[noise(rng, ["Report", " ", ",", ";", "7"], 5)] for _ in range(rng.randrange(3))]
        file, separator = io.StringIO(), rng.choice(",;\t|")
        csv.writer(
            file,
            delimiter=separator,
            quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        ).writerows([*titles, [rng.choice([name, name.upper(), f"{name} "]) for name in names], *body])
        content = file.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
        wanted = rng.sample(names, 2)
        try:
            table = parse(content, *wanted)
        except InputError as error:  # a cell of several lines can look just like two stray quotes
            assert "confirm it with separator=" in str(error)
            table = parse(content, *wanted, separator=separator)
        assert list(map(list, zip(*(cells.texts for cells in table.columns), strict=True))) == [
            row for row in body if "".join(row).strip()
        ], content


def test_noise_gives_a_table_or_a_clear_error(fuzz_rounds):
    for rng in fuzz_rounds(3000):
        content = noise(rng, [*PIECES, "foo", "bar", "foo,bar\n", "\n", '{"foo":', "}", "[", "\0"], 25)
        columns = rng.choice([(), ("foo",), ("foo", "bar")])
        try:
            table = parse(content, *columns, header=rng.random() < 0.8)
        except (InputError, UsageError) as error:
            assert str(error).startswith(("t: ", "t has no column '")), content
        else:
            assert [len(column) for column in table.columns] == [len(table)] * len(table.names), content


def check_tidy(cells):
    expected = [unicodedata.normalize("NFC", cell).strip() or None for cell in cells]
    (packer := kernels.table_cells.Packer()).extend(cells)
    packed = packer.column()
    assert packed.to_list() == cells
    for column in (packed, as_column(cells)):
        assert kernels.table_cells.tidy(column).to_list() == expected


def test_cells_are_tidied_as_unicode_says(fuzz_rounds):
    pieces = [*"ae é\t\x1c\x85\xa0\u3000\u0301\u0323\u212b\u1100\u1161\u11a8가か\u3099\u07ff\u0800\ud800😀\0"]
    for rng in fuzz_rounds(30):
        check_tidy([noise(rng, pieces, 6) for _ in range(100)])


def test_every_character_that_nfc_changes_is_noticed():
    characters = filter(unicodedata.decomposition, map(chr, range(sys.maxunicode + 1)))
    check_tidy(
        [form for character in characters for form in (character, unicodedata.normalize("NFD", character))]
    )


def test_json_records_come_out_as_they_went_in(fuzz_rounds):
    def value(rng, depth=0):
        text = noise(rng, [*'a é漢😀"\\\n\t\0\x7f{}[],:\u2028', "}\n{"], 4)
        if depth < 2 and rng.random() < 0.2:
            return rng.choice([[value(rng, depth + 1)], {text: value(rng, depth + 1)}, []])
        return rng.choice([text, text, None, True, False, rng.randrange(-9, 10**25), rng.random() * 1e-9])

    for rng in fuzz_rounds(300):
        keys = ["a", *rng.sample(["b", 'c"', "é", "%s"], rng.randrange(4))]
        records = [{key: value(rng) for key in keys} for _ in range(rng.choice([1, 2, 9]))]
        how = {"ensure_ascii": rng.random() < 0.5, "indent": rng.choice([None, 1])}
        one_by_one = rng.choice(["\n", "\r\n", " ", ""]).join(json.dumps(each, **how) for each in records)
        table = parse(rng.choice([one_by_one, json.dumps(records, **how)]), "a")
        assert json.loads(b"".join(FORMATS["json"].write(table.names, table.columns, Style()))) == records
        aligned = b"".join(FORMATS["table"].write(table.names, table.columns, Style(width=40))).decode()
        assert len(aligned.splitlines()) == len(records) + 2
