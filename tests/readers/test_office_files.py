"""Office files, books and notebooks.

LibreOffice 7.4 wrote the files in `libreoffice/`: form.* from form.fodt, and slides.* from `slides()`.
raised.* are conversions of a .docx with a drop cap and two raised numbers.
"""

import gzip
import io
import json
import zipfile
from pathlib import Path

import nbformat
import openpyxl
import pptx
import pytest
from made_files import (
    STORY,
    TITLE,
    docx_of,
    headings_of,
    story_docx,
    story_html,
    story_mhtml,
    story_rtf,
    zip_of,
)

from textsim import InputError, read_text
from textsim.readers import read_file
from textsim.readers.document import DocumentOptions

WRITTEN = Path(__file__).with_name("libreoffice")


def repacked(data, changes):
    """A zip file with some members replaced, or removed by None."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | changes
    return zip_of({name: content for name, content in members.items() if content is not None})


@pytest.mark.parametrize("suffix", ["doc", "docx", "odt", "rtf"])
def test_a_filled_form_reads_alike_in_every_format(suffix):
    document = read_file(WRITTEN / f"form.{suffix}", DocumentOptions())
    text = "Letterhead Tides Café да 日本 a|b Footnote kept link 大阪 Name pick"
    values = "Typed Input Picked" + " Chosen" * (suffix == "odt")  # the list box was not exported
    assert sorted(document.text.split()) == sorted(
        f"{text} Boxed anchor left right end Smallprint {values}".split()
    )
    assert headings_of(document) == ["Tides"]


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def test_alignment_tabs_and_phonetic_guides(saved):
    guided = (
        f"<w:ruby><w:rubyPr/><w:rt>{run('おおさか')}</w:rt><w:rubyBase>{run('大阪')}</w:rubyBase></w:ruby>"
    )
    body = f'<w:p>{run("a")}<w:r><w:ptab w:alignment="right"/></w:r><w:r>{guided}<w:t>の</w:t></w:r></w:p>'
    assert read_text(saved(docx_of(body * 2))) == "a\t大阪の\n\na\t大阪の"


@pytest.mark.parametrize("make", [story_html, story_mhtml, story_rtf, story_docx, STORY.encode])
def test_a_file_embedded_in_word_is_read_in_its_place(saved, make):
    chunk = '<w:altChunk xmlns:r="r" r:id="c"><w:altChunkPr/></w:altChunk>'
    links = '<Relationships><Relationship Id="c" Type="aFChunk" Target="/in%20set"/></Relationships>'
    outer = docx_of(f"<w:p>{run('first')}</w:p>{chunk}<w:p>{run('last')}</w:p>")
    data = repacked(outer, {"word/_rels/document.xml.rels": links, "in set": make()})
    document = read_file(saved(data), DocumentOptions())
    assert document.text.split() == ["first", *STORY.split(), "last"]
    assert headings_of(document) == ([] if make in (story_rtf, STORY.encode) else [TITLE])
    with pytest.raises(InputError, match="embedded part in set: image files"):
        read_text(saved(repacked(data, {"in set": b"\x89PNG"})))


def test_drop_caps_and_raised_numbers(saved):
    def raised(text):
        return f'<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>{text}</w:t></w:r>'

    cap = f'<w:p><w:pPr><w:framePr w:dropCap="drop"/></w:pPr>{run("H")}</w:p>'
    rest = f"<w:p><w:pPr></w:pPr>{run('arbour')}{raised(1)}{raised(2)}{run(', km')}{raised(2)}</w:p>"
    rtf = rb"{\rtf1\dropcapli3 {H\par}\pard {\i arbour}{\super 12}, km\super 2}"
    for path in (
        saved(docx_of(cap + rest)),
        saved(rtf, "rtf"),
        *(WRITTEN / f"raised.{x}" for x in ("doc", "odt")),
    ):
        assert read_text(path).replace(" dues", "").replace(" rose", ",") == "Harbour 12, km2"


def test_broken_xml_does_not_end_a_word_file_early(saved):
    with pytest.raises(InputError, match="damaged Word"):
        read_text(saved(docx_of(f"<w:p>{run('a < b')}</w:p><w:p>{run('lost')}</w:p>")))


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        (rb"\ansi\ansicpg932 \'83e\'83X\'83g\'95\\", "テスト表"),
        (rb"\mac\ansicpg10000 caf\'8e \u233\'8e", "café é"),
        (rb"\pc caf\'82", "café"),
        (rb" a {\deleted one {\b two} three}{\v hidden}{\strike struck} \\deleted", r"a struck \deleted"),
        (rb" a {\b0\*\cs7 styled} {\*\unknown skipped}b", "a styled b"),
        (b" a {\\pict\\bin6 \xff}} {\\} b \\\\bin2 c", r"a b \bin2 c"),
    ],
)
def test_rtf(saved, markup, words):
    assert read_text(saved(rb"{\rtf1" + markup + b"}")).split() == words.split()


def test_rtf_that_is_cut_off_after_a_group(saved):
    with pytest.raises(InputError, match="cut-off RTF"):
        read_text(saved(rb"{\rtf1 {\b first\}}"))


def slides():
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[1]) for _ in range(2))
    first.shapes.title.text, first.placeholders[1].text = "Tides", "Café one\vsoft\nда two"
    first.notes_slide.notes_text_frame.text = "Spoken"
    table = second.shapes.add_table(1, 2, 0, 0, 10**6, 10**6).table
    table.cell(0, 0).text, table.cell(0, 1).text = "left", "right"
    second.shapes.add_group_shape().shapes.add_textbox(0, 10**6, 10**6, 10**6).text = "Grouped"
    deck.save(file := io.BytesIO())
    return file.getvalue()


def old_slides():
    return gzip.decompress((WRITTEN / "slides.ppt.gz").read_bytes())


@pytest.mark.parametrize("make", [slides, old_slides, (WRITTEN / "slides.odp").read_bytes])
def test_slides_have_their_tables_and_notes_but_not_their_template(saved, make):
    document = read_file(saved(make()), DocumentOptions())
    assert " ".join(document.text.split()) == "Tides Café one soft да two Spoken left right Grouped"
    assert headings_of(document) == ["Tides"]


def test_a_missing_slide_is_an_error(saved):
    with pytest.raises(InputError, match="damaged PowerPoint"):
        read_text(saved(repacked(slides(), {"ppt/slides/slide2.xml": None})))


def test_a_workbook_is_the_rows_of_its_visible_sheets(saved):
    book = openpyxl.Workbook()
    book.active.append(["Ann", None, 12])
    book.create_sheet().append(["second"])
    book.create_sheet("lookup").append(["hidden"])
    book["lookup"].sheet_state = "hidden"
    book.save(file := io.BytesIO())
    assert read_text(saved(file.getvalue())) == "Ann\t12\n\nsecond"


def test_a_book_that_libreoffice_wrote():
    text = " ".join(read_text(WRITTEN / "form.epub").split())
    assert text.startswith("Tides Café да 日本")
    assert "Boxed anchor left right end" in text


def test_a_book_is_read_in_order_and_whole(saved):
    page = '<?xml version="1.0"?><html><head><title/></head><body><h1>{}</h1></body></html>'
    book = {
        "META-INF/container.xml": '<container><rootfile full-path="book/list.opf"/></container>',
        "mimetype": "application/epub+zip",
        "book/list.opf": '<package><item id="a" href="a%20a.html" media-type="application/xhtml+xml"/>'
        '<item id="b" href="../b.html" media-type="application/xhtml+xml"/>'
        '<itemref idref="b"/><itemref idref="a"/></package>',
        "book/a a.html": page.format("second"),
        "b.html": page.format("first").replace("<title/>", "<title>b.html</title>"),
    }
    noted = book | {"b.html": page.format('first<a href="#n" epub:type="noteref">1</a>')}
    assert read_text(saved(zip_of(noted))) == "first 1\n\nsecond"
    assert headings_of(read_file(saved(zip_of(book)), DocumentOptions())) == ["first", "second"]
    with pytest.raises(InputError, match=r"damaged EPUB.*b\.html"):
        read_text(saved(repacked(zip_of(book), {"b.html": None})))
    with pytest.raises(InputError, match="locked by DRM"):
        read_text(saved(zip_of(book | {"META-INF/encryption.xml": '<e><CipherReference URI="b.html"/></e>'})))


@pytest.mark.parametrize("version", [3, 4])
@pytest.mark.parametrize("name", ["a.ipynb", "download"])
def test_a_notebook_is_its_cells(saved, name, version):
    cells = [
        nbformat.v4.new_markdown_cell("Café\n![](data:image/png;base64,AAAA)"),
        nbformat.v4.new_code_cell("x = 1\nprint(x)", outputs=[nbformat.v4.new_output("stream", text="out")]),
    ]
    path = saved(nbformat.writes(nbformat.v4.new_notebook(cells=cells), version).encode(), name)
    assert read_text(path) == "Café\n![]()\n\nx = 1\nprint(x)"
    assert "nbformat" in json.loads(read_text(path, format="text"))


def test_other_json_stays_text_and_a_cut_off_notebook_is_an_error(saved):
    assert read_text(saved(b'{"cells": [1]}', "a.json")) == '{"cells": [1]}'
    with pytest.raises(InputError, match="damaged notebook"):
        read_text(saved(b'{"cells": [', "a.ipynb"))
