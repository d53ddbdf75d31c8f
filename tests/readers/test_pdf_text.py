import io
import multiprocessing
import re
import sys
import textwrap
import threading
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pikepdf
import pytest
from made_files import PARAGRAPHS, STORY, drawn, first_page_text, pdf_of, shuffled, story_pdf

from textsim import InputError
from textsim.readers.document import DocumentOptions
from textsim.readers.pdf import parse_pdf
from textsim.readers.pdf.pdfium import PDFIUM_LOCK, open_pdf

OPTIONS = DocumentOptions(workers=1)

LINES = textwrap.wrap(" ".join(PARAGRAPHS), 45)
TURNS = ["1 0 0 1 0 0", "0 1 -1 0 800 0", "-1 0 0 -1 800 800", "0 -1 1 0 0 800"]


def words_of(data):
    with open_pdf(data) as pdf:
        return sorted(first_page_text(pdf).split())


def pieces_of(lines, pattern):
    """Each match of `pattern` as a text object of its own, where 10-point Courier would put it."""
    return [
        drawn(piece[0], 50 + 6 * piece.start(), 700 - 12 * row)
        for row, line in enumerate(lines)
        for piece in re.finditer(pattern, line)
    ]


@pytest.mark.parametrize("pattern", [r".+", r"\S+", r"\S", r".", r"\S{1,2}", r"\S{1,4}"])
@pytest.mark.parametrize("line_count", [1, 2, 3, len(LINES)])
def test_words_survive_any_order_of_drawing(pattern, line_count):
    lines = LINES[:line_count]
    for seed in range(5):
        page = shuffled(pieces_of(lines, pattern), seed)
        assert words_of(pdf_of(page)) == sorted(" ".join(lines).split())


@pytest.mark.parametrize("turn", TURNS)
def test_shuffled_letters_on_a_turned_page(turn):
    page = f"{turn} cm " + shuffled(pieces_of(LINES, r"\S"))
    assert words_of(pdf_of(page)) == sorted(" ".join(LINES).split())


@pytest.mark.parametrize("pattern", [r"\S+", r"\S"])
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("turn", TURNS)
def test_rotation_changes_no_text_and_reading_changes_no_rotation(turn, rotation, pattern):
    with open_pdf(pdf_of(f"{turn} cm " + "\n".join(pieces_of(LINES, pattern)))) as pdf:
        pdf[0].set_rotation(rotation)
        assert first_page_text(pdf).split() == " ".join(LINES).split()
        assert pdf[0].get_rotation() == rotation


def test_letters_drawn_backwards_or_column_by_column():
    letters = pieces_of(LINES, r"\S")
    for order in (letters[::-1], sorted(letters, key=lambda piece: float(piece.split()[4]))):
        assert words_of(pdf_of("\n".join(order))) == sorted(" ".join(LINES).split())


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize(
    "line",
    [
        "مرحبا بكم في الميناء الشمالي القديم",
        "שלום לכולם מן הנמל הצפוני הישן",
        "🌊 مرحبا بكم في الميناء الشمالي 🌊🌊",
    ],
)
def test_right_to_left_words_drawn_from_the_left(turn, line):
    """As Chrome prints them: each shaped glyph carries its letter as a replacement text."""
    glyphs = [
        f"/Span<</ActualText<FEFF{letter.encode('utf-16-be').hex()}>>>BDC {drawn('x', 50 + 6 * at, 700)} EMC"
        for at, letter in enumerate(reversed(line))
        if letter != " "
    ]
    words = words_of(pdf_of(f"{turn} cm " + "\n".join(glyphs)))
    # pdfium for Windows keeps the emoji, and may put the space on their other side.
    assert sorted(re.findall(r"\w+", " ".join(words))) == sorted(re.findall(r"\w+", line))


def glyphs_pdf(glyphs, how):
    """Draws `glyphs` from the right. Each gets its letters from the font's map, or a replacement text."""
    codes = [chr(65 + at) for at in range(len(glyphs))]
    letters = [glyph.encode("utf-16-be").hex() for glyph in glyphs]
    pieces = [drawn(code, 500 - 6 * at, 700) for at, code in enumerate(codes)][::-1]
    if how == "replaced":
        pairs = zip(letters[::-1], pieces, strict=True)
        pieces = [f"/Span<</ActualText<FEFF{text}>>>BDC {piece} EMC" for text, piece in pairs]
    elif how == "mirrored":
        pieces = [f"BT /F 10 Tf -1 0 0 1 500 700 Tm ({''.join(codes)}) Tj ET"]
    elif how == "shuffled":
        lower = [piece.replace("700.", "680.") for piece in pieces]
        pieces = [piece for pair in zip(pieces, lower, strict=True) for piece in pair]
    with pikepdf.open(io.BytesIO(pdf_of("\n".join(pieces)))) as pdf:
        font = pdf.pages[0].Resources.Font.F
        font.FirstChar, font.LastChar, font.Widths = 65, 64 + len(codes), [600] * len(codes)
        font.FontDescriptor = pikepdf.Dictionary(Flags=32, MissingWidth=100)
        mapped = " ".join(f"<{ord(code):x}> <{text}>" for code, text in zip(codes, letters, strict=True))
        font.ToUnicode = pdf.make_stream(f"{len(codes)} beginbfchar {mapped} endbfchar".encode())
        pdf.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("how", ["mapped", "replaced", "mirrored", "shuffled"])
@pytest.mark.parametrize(
    "glyphs",
    [
        ["ש", "לו", "ם", " ", "הנמל", " ", "י", "ש", "ן"],
        ["ا", "ل", "س", "لا", "م", " ", "في", " ", "الله", " ", "مح", "م", "د", " ", "حم", "د"],
        ["ا", "ل", "س", "\ufefc", "م", " ", "\ufc32", " ", "\ufdf2", " ", "\ufccf", "م", "د"],
        ["ש\u05b8", "ל", "ו\u05b9", "ם", " ", "ח\u05b7בי", "ב"],
    ],
    ids=["Hebrew", "Arabic", "ligature characters", "marks"],
)
def test_a_glyph_of_several_letters_reads_from_the_right(glyphs, how):
    words = unicodedata.normalize("NFKC", "".join(glyphs)).split() * (2 if how == "shuffled" else 1)
    found = [unicodedata.normalize("NFKC", word) for word in words_of(glyphs_pdf(glyphs, how))]
    assert sorted(found) == sorted(words)


@pytest.mark.parametrize("in_form", [False, True])
@pytest.mark.parametrize("turn", TURNS)
def test_turned_text_splits_into_the_same_words(turn, in_form):
    pieces = []
    for y in (700, 670, 640):
        pieces += [drawn("an area in m", 50, y), drawn("2", 122, y + 4, 7), drawn(" of H", 126.2, y)]
        pieces += [drawn("2", 156.2, y - 2, 7), drawn("O and more", 160.4, y)]
    with pikepdf.open(io.BytesIO(pdf_of(f"{turn} cm " + "\n".join(pieces)))) as pdf:
        if in_form:
            page = pdf.pages[0]
            form = pdf.make_stream(page.Contents.read_bytes(), Subtype=pikepdf.Name.Form, BBox=page.MediaBox)
            page.Resources.XObject, page.Contents = pikepdf.Dictionary(X=form), pdf.make_stream(b"/X Do")
        pdf.save(file := io.BytesIO())
    assert words_of(file.getvalue()) == sorted(["an", "area", "in", "m2", "of", "H2O", "and", "more"] * 3)


def test_text_in_a_missing_font_is_read_beside_other_text():
    content = drawn("some words in a known font", 50, 700) + " BT /J 10 Tf 50 650 Td <65E5672C8A9E> Tj ET"
    with pikepdf.open(io.BytesIO(pdf_of(content))) as pdf:
        pdf.pages[0].Resources.Font.J = pikepdf.Object.parse(
            b"<</Type/Font/Subtype/Type0/BaseFont/Absent/Encoding/UniJIS-UCS2-V/DescendantFonts[<</Type/Font"
            b"/Subtype/CIDFontType0/BaseFont/Absent/FontDescriptor<</Flags 4>>"
            b"/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>>>]>>"
        )
        pdf.save(file := io.BytesIO())
    assert "日本語" in words_of(file.getvalue())


def test_a_word_split_at_the_end_of_a_line_is_joined():
    page = drawn("a remark-", 50, 700) + " " + drawn("able wall", 50, 688)
    assert words_of(pdf_of(page)) == ["a", "remarkable", "wall"]


def test_a_long_pdf_is_the_same_from_several_processes():
    data = pdf_of(*(drawn(f"page {number}", 50, 700) for number in range(301)))
    assert parse_pdf(data, "long", DocumentOptions(workers=3)).text == "\n\n".join(
        f"page {number}" for number in range(301)
    )


def test_threads_may_read_at_once():
    with ThreadPoolExecutor(4) as pool:
        documents = list(pool.map(parse_pdf, [story_pdf()] * 40, ["story"] * 40, [OPTIONS] * 40))
    assert all(document.text.split() == STORY.split() for document in documents)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_can_read_though_a_thread_was_reading_at_the_fork():
    holding = threading.Event()

    def hold():
        with PDFIUM_LOCK:
            holding.set()
            time.sleep(0.1)

    thread = threading.Thread(target=hold)
    thread.start()
    holding.wait()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert (
            pool.apply_async(parse_pdf, (story_pdf(), "story", OPTIONS)).get(60).text.split() == STORY.split()
        )
    thread.join()


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "is empty"), (b"<html>", "is not a PDF"), (story_pdf()[:90], "damaged"), (pdf_of(), "no pages")],
    ids=["empty", "html", "cut", "no pages"],
)
def test_what_cannot_be_opened_is_named(tmp_path, data, cause):
    (tmp_path / "a.pdf").write_bytes(data)
    with pytest.raises(InputError, match=rf"a\.pdf: .*{cause}"):
        open_pdf(tmp_path / "a.pdf")


def test_passwords(tmp_path):
    (tmp_path / "open.pdf").write_bytes(story_pdf())
    with pikepdf.open(tmp_path / "open.pdf") as pdf:
        pdf.save(tmp_path / "locked.pdf", encryption=pikepdf.Encryption(user="sésame", owner="keeper"))
    with pytest.raises(InputError, match="locked with a password"):
        open_pdf(tmp_path / "locked.pdf")
    with pytest.raises(InputError, match="wrong password"):
        open_pdf(tmp_path / "locked.pdf", "guess")
    with open_pdf(tmp_path / "locked.pdf", "sésame") as pdf:
        assert first_page_text(pdf).split() == STORY.split()


def test_a_pdf_with_no_text_is_reported():
    with pytest.raises(InputError, match="no text"):
        parse_pdf(pdf_of("0 0 100 100 re f"), "scan.pdf", OPTIONS)
