import gzip
import os
import random
import sys
from email.message import EmailMessage

import pytest
from made_files import (
    PARAGRAPHS,
    STORY,
    TITLE,
    docx_of,
    headings_of,
    odt_of,
    story_docx,
    story_html,
    story_mhtml,
    story_odt,
    story_pdf,
    story_rtf,
    word_paragraph,
    zip_of,
)

from textsim import InputError
from textsim.readers import read_file, read_text, streams
from textsim.readers.document import DocumentOptions

OFFICE_MARK = bytes.fromhex("d0cf11e0a1b11ae1")
NOISE = random.Random(0).randbytes(4000)


@pytest.mark.parametrize("name", ["file", "wrong.doc", "wrong.TXT"])
@pytest.mark.parametrize(
    "make", [STORY.encode, story_html, story_mhtml, story_pdf, story_docx, story_odt, story_rtf]
)
def test_every_format_keeps_its_paragraphs_whatever_its_name(saved, make, name):
    document = read_file(saved(make(), name), DocumentOptions())
    assert [" ".join(block.split()) for block in document.text.split("\n\n")] == [TITLE, *PARAGRAPHS]
    assert headings_of(document) == ([] if make in (STORY.encode, story_rtf) else [TITLE])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *[("Crème brûlée à côté du café", name) for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")],
        ("Съешь ещё этих мягких французских булок", "cp1251"),
        ("今日は天気がとても良いので、散歩に出かけます。", "shift_jis"),
        ("Its page says <meta charset=koi8-r>, but this café does not", "utf-8"),
    ],
)
def test_encodings_are_detected(saved, text, encoding):
    assert read_text(saved(text.encode(encoding), "a.txt")) == text
    if "<" not in text:
        assert read_text(saved(f"<html><p>{text}".encode(encoding))) == text


def test_encoding_overrules(saved):
    assert read_text(saved("café".encode("utf-32")), encoding="utf-32") == "café"
    assert read_text(saved("<html><meta charset=utf-8>é".encode("cp850")), encoding="cp850") == "é"
    with pytest.raises(InputError, match="is not utf-8 text"):
        read_text(saved(b"caf\xe9"), encoding="utf-8")
    with pytest.raises(ValueError, match="unknown encoding 'hex'"):
        read_text(saved(b"a"), encoding="hex")


def test_the_name_settles_only_what_the_content_leaves_open(saved):
    assert read_text(saved(b"use <b>bold</b>", "notes.md")) == "use <b>bold</b>"
    assert read_text(saved(b"use <b>bold</b>", "notes")) == "use bold"
    assert read_text(saved(b"<p>unclosed", "page.HTML")) == "unclosed"
    assert read_text(saved(b"<html>source", "page.html"), format="text") == "<html>source"
    assert read_text(saved(b"A PDF starts with %PDF-1.4 and\x03")).startswith("A PDF")
    assert read_text(saved(b"", "empty.txt")) == ""


def test_word_has_insertions_and_notes_but_no_deletions_or_comments(saved):
    def cell(text):
        return f"<w:tc>{word_paragraph(text)}</w:tc>"

    def item(text, level):
        numbering = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>'
        return f"<w:p><w:pPr>{numbering}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"

    body = (
        "<w:p><w:r><w:t>un</w:t></w:r><w:r><w:t>broken</w:t><w:br/><w:t>line</w:t><w:tab/></w:r>"
        "<w:ins><w:r><w:t>inserted</w:t></w:r></w:ins><w:del><w:r><w:delText>deleted</w:delText></w:r></w:del>"
        '<w:r><w:footnoteReference w:id="2"/></w:r><w:r><w:commentReference w:id="1"/></w:r></w:p>'
        f"<w:tbl><w:tr>{cell('left')}{cell('right')}</w:tr></w:tbl>{item('outer', 0)}{item('inner', 1)}"
    )
    data = docx_of(
        body,
        footnotes=f'<w:footnote w:id="2">{word_paragraph("noted")}</w:footnote>',
        comments=f'<w:comment w:id="1">{word_paragraph("remark")}</w:comment>',
    )
    assert " ".join(read_text(saved(data)).split()) == "unbroken line inserted left right outer inner noted"


def test_the_title_of_a_word_file_is_a_heading(saved):
    style = '<w:style w:type="paragraph" w:styleId="Title"><w:rPr><w:sz w:val="56"/></w:rPr></w:style>'
    data = docx_of(word_paragraph("Tides", "Title") + word_paragraph("rise"), styles=style)
    assert headings_of(read_file(saved(data), DocumentOptions())) == ["Tides"]


def test_odt_has_notes_but_no_deletions_or_comments(saved):
    body = (
        "<text:tracked-changes><text:p>deleted</text:p></text:tracked-changes>"
        "<text:p>un<text:span>broken</text:span><text:s/>line"
        "<text:note><text:note-citation>1</text:note-citation><text:p>noted</text:p></text:note>"
        "<office:annotation><text:p>remark</text:p></office:annotation> end</text:p>"
    )
    assert read_text(saved(odt_of(body))) == "unbroken line end\n\nnoted"


def test_rtf_has_a_links_words_but_not_its_address_or_pictures(saved):
    link = r'{\field{\*\fldinst{HYPERLINK "http://example.org"}}{\fldrslt{\ul here}}} '
    picture = r"{\pict " + ("0f" * 32 + "\n") * 50 + "}" + r"{\pict\pngblip " + "0f" * 500_000 + "}"
    data = (r"{\rtf1\ansi caf\'e9 \u-10179?\u-8704? " + link * 2000 + picture + "}").encode()
    assert read_text(saved(data)).split() == ["café", "😀", *["here"] * 2000]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"\xef\xbb\xbf\r\n{\\rtf1 hello}", "hello"),
        (r"{\rtf1\ansi\ansicpg1251 да}".encode("cp1251"), "да"),
        (rb"{\rtf1 a {\deleted\revauthdel1 \{gone\} }b \deleted gone\deleted0 c}", "a b c"),
        (rb"{\rtf1\headery720{\headerr top}body{\*\footnote note} end}", "top body end note"),
        (b'<?xml version="1.0"?><html><head><title/><script src="a.js" /></head><p>body</p></html>', "body"),
        (b'<html xmlns="http://www.w3.org/1999/xhtml"><script src="a/">code</script><iframe/>body', "body"),
    ],
)
def test_other_spellings_of_rtf_and_xhtml(saved, data, words):
    assert read_text(saved(data)).split() == words.split()


def test_a_message_is_its_body(saved):
    message = EmailMessage()
    message.set_content("plain café", charset="latin-1", cte="base64")
    assert read_text(saved(message.as_bytes())).strip() == "plain café"
    assert "base64" in read_text(saved(message.as_bytes()), format="text")
    message.add_alternative("<h1>rich café</h1>", subtype="html")
    message.add_attachment("attached", filename="a.txt")
    message.add_attachment("more", disposition="inline")
    assert read_text(saved(message.as_bytes())).split() == ["rich", "café", "more"]


BAD_FILES = {
    "XML files": b'<?xml version="1.0"?><w:wordDocument><w:p>text</w:p></w:wordDocument>',
    "cut-off MIME": story_mhtml()[:-30],
    "is binary": NOISE,
    "image files": b"\xff\xd8\xff" + NOISE,
    "gzip files": gzip.compress(b"text"),
    "zip archive of several": zip_of({"a.txt": "text"}),
    "unknown kind of Office": zip_of({"[Content_Types].xml": "", "visio/document.xml": ""}),
    "locked with a password": OFFICE_MARK + "EncryptedPackage\0".encode("utf-16-le"),
    "damaged or unsupported Word": zip_of({"[Content_Types].xml": "", "word/other.xml": ""}),
    "damaged or unknown kind of Office": OFFICE_MARK + NOISE,
    "damaged or cut-off file": story_docx()[:-30],
    "damaged or cut-off PDF": story_pdf()[:90],
    "damaged or cut-off RTF": story_rtf()[:-30],
    "damaged ODT": odt_of("<text:p>"),
    "nested too deeply": odt_of("<text:section>" * 5000 + "</text:section>" * 5000),
    "content is nested too deeply": docx_of("<w:tbl><w:tr><w:tc>" * 500 + "</w:tc></w:tr></w:tbl>" * 500),
    "the file is empty": b"",
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause(saved, cause):
    with pytest.raises(InputError, match=rf"bad\.docx: .*{cause}"):
        read_file(saved(BAD_FILES[cause], "bad.docx"), DocumentOptions())


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent: no such file"):
        read_file(tmp_path / "absent", DocumentOptions())
    with pytest.raises(InputError, match="is a folder"):
        read_file(tmp_path, DocumentOptions())


@pytest.mark.skipif(sys.platform == "win32", reason="needs sparse files")
@pytest.mark.parametrize(
    ("head", "cause"),
    [(b"text " * 2000, "is over the limit"), (b"<html>" * 2000, "is HTML over"), (NOISE, "is binary")],
    ids=["text", "html", "noise"],
)
def test_a_huge_file_is_refused_unread(saved, head, cause):
    path = saved(head)
    os.truncate(path, 2**40)
    with pytest.raises(InputError) as refusal:
        read_file(path, DocumentOptions())
    assert refusal.value.cause.startswith(cause)


@pytest.mark.parametrize("make", [story_html, story_mhtml, story_docx, story_odt, story_rtf])
def test_markup_is_limited(saved, forked_workers, monkeypatch, make):
    monkeypatch.setattr(streams, "MAX_MARKUP_BYTES", 100)
    with pytest.raises(InputError, match=r"[A-Z] over the limit"):
        read_file(saved(make()), DocumentOptions())


def test_unpacked_size_is_limited(saved, monkeypatch, forked_workers):
    monkeypatch.setattr(streams, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to a size over the limit of 1 MiB"):
        read_file(saved(docx_of(word_paragraph("a" * 2**21))), DocumentOptions())
    with pytest.raises(InputError, match="unpacks to a size over the limit of 1 MiB"):
        streams.gunzip(gzip.compress(bytes(2**21)), "table.gz")
