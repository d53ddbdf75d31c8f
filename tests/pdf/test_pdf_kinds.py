"""Which pages of text are similar, and which are changed."""

import pikepdf
import pytest
from pdf_samples import BODY, add_page, annotation, image, line, noise, paragraphs, save
from pikepdf import Dictionary

from textsim.pdf import find_duplicates

BOX = b"100 300 9 9 re 200 300 9 9 re S "
FAX = "03/14/2026 10:22 FAX 555-0100 P.003/017"


def kinds(tmp_path, *pages, rotation=0):
    pdf = pikepdf.new()
    for number, page in enumerate(pages):
        options = page if isinstance(page, dict) else {"extra": page}
        add_page(pdf, **options, XObject=Dictionary(I=image(pdf, noise(number)))).Rotate = rotation
    return [(row.page, row.original_page, row.kind) for row in find_duplicates(save(pdf, tmp_path / "a.pdf"))]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (line("ABC-000007", 480, 20), line("ABC-000212", 480, 20)),
        (b"", line("SMITH_004512", 40, 20)),
        (line("CONFIDENTIAL ABC0007", 400, 20), line("CONFIDENTIAL ABC0008", 400, 20)),
        (line(FAX, y=775), b""),
        (line("Annual report, page 3 of 9", y=40), line("Annual report, page 12 of 40", y=40)),
        (line("7", 300, 40), line("- 31 -", 300, 40)),
        (line("7", 300, 140), line("7", 300, 140) + line("ABC-000007", 480, 20)),
        (b"", {"text": "", "extra": line(FAX, y=775) + b"1 0 0 1 0 -20 cm " + paragraphs(BODY)}),
        (b"", {"text": "", "extra": b"0.95 0 0 0.95 9.3 7.7 cm " + paragraphs(BODY)}),
    ],
    ids=[
        "bates",
        "new bates",
        "legend",
        "fax",
        "footer",
        "page number",
        "below a number",
        "moved down",
        "shrunk",
    ],
)
def test_the_same_page_under_another_stamp_is_similar(first, second, tmp_path):
    assert kinds(tmp_path, first, second) == [(2, 1, "similar")]


@pytest.mark.parametrize(
    "header",
    [
        "03/14/2026 10:22 FAX 2075550100  Smith & Jones LLP  P.003/017",
        "MAR-14-2026 10:22 FROM:HARBOR SUPPLY 207-555-0100 TO:5550199 P.1/2",
        "Mar 14 26 10:22a Jane Roe (207) 555-0100 p.1",
        "From: Harbor Supply To: 2075550100 Page: 1 of 3 Date: 3/14/2026 10:22:11 AM",
    ],
)
def test_the_headers_of_several_fax_machines_are_stamps(header, tmp_path):
    assert kinds(tmp_path, line(FAX, y=775), line(header, y=775)) == [(2, 1, "similar")]


CHANGES = {
    "invoice number in the footer": (line("INV-000007", 480, 20), line("INV-000008", 480, 20)),
    "labelled number": (line("Policy no. ABC-000007", y=20), line("Policy no. ABC-000008", y=20)),
    "number after any word": (line("Rechnung ABC-000007", y=20), line("Rechnung ABC-000008", y=20)),
    "number in the body": (line("ABC-000007", y=300), line("ABC-000008", y=300)),
    "number at the head": (line("ABC-000007", 480, 755), line("ABC-000008", 480, 755)),
    "last line": (line("125", y=400), line("126", y=400)),
    "foot of a column": (line("5.50", y=52) + line("125", y=40), line("5.50", y=52) + line("126", y=40)),
    "year": (line("2024", 300, 40), line("2025", 300, 40)),
    "date and time": (line("03/14/2026 10:22", y=775), line("03/15/2026 10:22", y=775)),
    "fax number": (line("Fax 555-0100", y=775), line("Fax 555-0101", y=775)),
    **{
        f"{text} at {y}": tuple(line(text.format(digit), x, y) for digit in "59")
        for text, x, y in [
            ("Fax 555-0101 Hours 9:00-17:00 Invoice No. 700{} 01/01/2025", 40, 775),
            ("03/14/2026 10:22 FAX 555-0100 Total ${}00.00 P.003", 40, 775),
            ("03/14/2026 10:22 FAX 555-0100 Room {} P.003", 40, 775),
            ("03/14/2026 10:22 Borrower 4482190{} P.1", 40, 775),
            ("Account 448{} Period March 2025 Run 10:42 P.1", 40, 775),
            ("Tel 555-0100 Fax 555-0101 Hours 9:00-17:00 Account 4482190{}", 40, 30),
            ("03/1{}/2026 10:22 FAX 555-0100 P.003", 40, 748),
            ("SEK {}25000", 450, 40),
            ("PO-00451{}", 70, 40),
            ("ACME-INV-00451{}", 70, 40),
            ("00104{}", 520, 775),
            ("00104{}", 520, 40),
            ("4{}", 500, 85),
            ("4{}0", 500, 40),
        ]
    },
    "word in a fax header": tuple(line(FAX.replace("P.", f"{word} P."), y=775) for word in ("PAID", "VOID")),
    "swapped beside a stamp": tuple(line(f"In {a} out {b} Page 1 of 2", y=40) for a, b in ("59", "95")),
    "sign": (line("Total 125.00", y=300), line("Total -125.00", y=300)),
    "swapped": (line("from 16 to 18", y=300), line("from 18 to 16", y=300)),
    "stamp that says something": (b"", line("PAID", 480, 20)),
    "typed tick": (BOX + line("x", 102, 302), BOX + line("x", 202, 302)),
    "drawn tick": (BOX + b"101 301 m 108 308 l S", BOX + b"201 301 m 208 308 l S"),
    "signature in the margin": (b"480 15 m 500 40 510 5 530 25 c S", b"480 15 m 490 5 520 40 530 25 c S"),
    "picture": (b"30 0 0 30 99 99 cm /I Do",) * 2,
    "colour": (line("125.00", y=300), b"0.7 0 0 rg " + line("125.00", y=300)),
    "shading": tuple(b"%b g 70 250 300 40 re f" % grey for grey in (b"0.9", b"0.95")),
    "hidden words": (b"", line("void", y=300, mode=3)),
    "note": tuple({"annotations": [annotation("/Text", Contents=said)]} for said in ("pay", "dispute")),
    "link": tuple(
        {"annotations": [annotation("/Link", A=Dictionary(S=pikepdf.Name.URI, URI=f"mailto:{name}"))]}
        for name in "ab"
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_other_difference_is_a_change_even_under_another_bates_number(change, tmp_path):
    pages = []
    for number, page in enumerate(CHANGES[change]):
        options = page if isinstance(page, dict) else {"extra": page}
        pages.append(options | {"extra": line(f"XYZ-00000{number}", 300, 8) + options.get("extra", b"")})
    assert kinds(tmp_path, *pages) == [(2, 1, "changed")]


def test_a_change_is_seen_on_a_page_that_was_also_shrunk(tmp_path):
    ticks = [BOX + b"101 301 m 108 308 l S ", BOX + b"201 301 m 208 308 l S "]
    second = {"text": "", "extra": b"0.95 0 0 0.95 9.3 7.7 cm " + ticks[1] + paragraphs(BODY)}
    assert kinds(tmp_path, ticks[0], second) == [(2, 1, "changed")]


@pytest.mark.parametrize(("x", "y", "kind"), [(590, 300, "similar"), (300, 20, "changed")])
def test_the_margins_are_those_of_the_page_as_it_is_shown(x, y, kind, tmp_path):
    stamps = [b"0 1 -1 0 %d %d cm %b" % (x, y, line(f"ABC-00000{number}", 0, 0)) for number in (1, 2)]
    assert kinds(tmp_path, *stamps, rotation=90) == [(2, 1, kind)]


def test_each_version_has_its_own_repeats(tmp_path):
    marks = [b"%d 301 m 108 308 l S " % (100 + 9 * version) for version in (0, 1, 2, 3, 4, 1, 0, 1)]
    pages = [mark + line(f"ABC-00000{number}", 480, 20) for number, mark in enumerate(marks)]
    changed = [(number, 1, "changed") for number in range(2, 6)]
    assert kinds(tmp_path, *pages) == [*changed, (6, 2, "similar"), (7, 1, "similar"), (8, 2, "similar")]
