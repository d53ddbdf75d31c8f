"""What a PDF says outside its pages' text: in fields and scans. And what it has lost."""

import io
import zlib

import numpy as np
import pikepdf
import pytest
from made_files import STORY, drawn, first_page_text, pdf_of, story_pdf
from pikepdf import Dictionary, Name

from textsim import InputError
from textsim.readers.document import DocumentOptions
from textsim.readers.pdf import parse_pdf
from textsim.readers.pdf.pdfium import open_pdf
from textsim.readers.pdf.pixels import draw


def read(data, **options):
    return parse_pdf(data, "a.pdf", DocumentOptions(workers=1, **options))


def changed(data, change, **options):
    with pikepdf.open(io.BytesIO(data)) as pdf:
        change(pdf)
        pdf.save(file := io.BytesIO(), **options)
    return file.getvalue()


FIELDS = [
    "/FT/Tx/T(name)/V<FEFF005A006F00EB>",
    "/FT/Tx/T(pin)/Ff 8192/V(secret)",
    "/FT/Tx/T(total)/F 2/V(hidden)",
    "/FT/Btn/T(smoker)/V/Yes/AS/Yes/AP<</N<</Yes<<>>>>>>",
    "/FT/Btn/T(driver)/V/Off/AS/Off/AP<</N<</Yes<<>>>>>>",
    "/FT/Ch/Ff 131072/T(land)/V(FR)/Opt[[(DE)(Germany)][(FR)(France)]]",
]


@pytest.mark.filterwarnings("ignore:.*not reachable from /AcroForm")
@pytest.mark.parametrize("has_form", [True, False])
def test_fields_and_typed_notes_count(has_form):
    def fill(pdf):
        kinds = [f"/Subtype/Widget{field}" for field in FIELDS]
        kinds += ["/Subtype/FreeText/Contents(typed on)", "/Subtype/Text/Contents(a comment)"]
        pdf.pages[0].Annots = annotations = [
            pdf.make_indirect(pikepdf.Object.parse(f"<</Rect[0 {90 - at} 9 {99 - at}]{kind}>>".encode()))
            for at, kind in enumerate(kinds)
        ]
        if has_form:
            pdf.Root.AcroForm = Dictionary(Fields=annotations[: len(FIELDS)])

    data = changed(pdf_of(drawn("Claim", 50, 700)), fill)
    values = ["Claim", "Zoë", "smoker: Yes", "France" if has_form else "FR", "typed on"]
    assert read(data).text.split("\n\n") == values
    with open_pdf(data) as pdf:
        assert first_page_text(pdf).splitlines() == values


@pytest.fixture(scope="module")
def pictures():
    with open_pdf(story_pdf()) as pdf:
        scan = draw(pdf, 0, 130)[:, :, 0]
    rng = np.random.default_rng(0)
    photo = np.kron(rng.integers(0, 256, (8, 6), np.uint8), np.ones((40, 40), np.uint8))
    return {"scan": scan, "photo": photo, "blank": np.full((40, 30), 250, np.uint8)}


def pdf_with(pictures, pages):
    """Each page is the name of a picture that fills it, or None, and what is drawn on top."""

    def add_pictures(pdf):
        for page, (name, content) in zip(pdf.pages, pages, strict=True):
            if name:
                height, width = pictures[name].shape
                keys = {
                    "Width": width,
                    "Height": height,
                    "ColorSpace": Name.DeviceGray,
                    "BitsPerComponent": 8,
                }
                image = pdf.make_stream(pictures[name].tobytes(), Subtype=Name.Image, **keys)
                page.Resources = Dictionary(Font=page.Resources.Font, XObject=Dictionary(I=image))
                _, _, right, top = page.MediaBox
                page.Contents = pdf.make_stream(f"q {right} 0 0 {top} 0 0 cm /I Do Q {content}".encode())

    return changed(pdf_of(*(content for _, content in pages)), add_pictures, compress_streams=False)


COVER = (None, drawn("Fax cover sheet", 50, 700))
TOPICS = ["Sales are up", "Costs are down", "Questions"]
LONG_TEXT = " ".join(
    drawn(f"Line {row} of a page that is full of real text", 50, 700 - 12 * row) for row in range(20)
)


@pytest.mark.parametrize(
    "pages",
    [
        [("scan", "")],
        [COVER, ("scan", "")],
        [COVER, *[("photo", "")] * 3],
        [(None, LONG_TEXT), (None, LONG_TEXT), *[("scan", ""), ("blank", "")] * 3],
        [("photo", drawn("Scanned with a phone", 30, 20))],
        [("photo", drawn(f"ACME-{number:06} Confidential", 200, 400)) for number in range(3)],
        [("scan", drawn("Received 3 May", 200, 400, 24))],
        [("scan", " ".join(drawn(f"{topic}. " * 10, 20, 20 + len(topic), 8) for topic in TOPICS * 2))] * 3,
    ],
    ids=["bare", "cover", "cover and photos", "duplex", "stamp", "Bates numbers", "note", "long stamp"],
)
def test_scans_are_refused_with_the_remedy(pictures, pages):
    with pytest.raises(InputError, match="scans") as caught:
        read(pdf_with(pictures, pages))
    assert caught.value.remedy.parameter == "ocr"


@pytest.mark.parametrize(
    ("pages", "unread"),
    [
        ([("scan", f"3 Tr {drawn('A short receipt', 50, 700)}")], 0),
        ([("scan", f"3 Tr {LONG_TEXT}"), ("blank", ""), ("blank", "")], 2),
        ([("photo", drawn(topic, 200, 400, 30)) for topic in TOPICS], 0),
        ([("photo", drawn(topic, 30, 20)) for topic in TOPICS], 0),
        ([("photo", drawn("Summer fair", 200, 400, 40))], 0),
        ([(None, LONG_TEXT)] * 2 + [("photo", "")] * 3, 3),
        ([(None, LONG_TEXT)] * 3 + [("scan", "")], 1),
        ([COVER, (None, ""), (None, "")], 0),
        ([("scan", f"{drawn(f'Invoice {n}', 99, 400)} {drawn('Paid', 99, 380)}") for n in range(3)], 0),
        ([(None, LONG_TEXT), *[(None, "99 99 m 400 400 l S")] * 2], 2),
        ([(None, f"{LONG_TEXT} 1 0 0 1 0 -250 cm " * 3), *[("photo", "")] * 3], 3),
    ],
    ids=[
        "text layer",
        "blank backs",
        "slides",
        "captions",
        "poster",
        "photos",
        "one scan",
        "empty pages",
        "invoices",
        "drawings",
        "a claim with photos",
    ],
)
def test_real_text_beside_pictures_is_read(pictures, pages, unread):
    document = read(pdf_with(pictures, pages))
    assert [f"on {unread} of" in note.problem for note in document.notes] == [True] * bool(unread)


def test_a_form_on_a_letterhead_is_read(pictures):
    assert read(pdf_with(pictures, [("photo", LONG_TEXT)] * 3)).text.count("Line 19") == 3


def test_ocr_reads_the_scans_and_keeps_the_cover(pictures, need_program):
    need_program("tesseract")
    document = read(pdf_with(pictures, [COVER, ("scan", drawn("Scanned with a phone", 30, 20))]), ocr=True)
    assert document.text.startswith("Fax cover sheet\n\n")
    assert len(set(STORY.split()) - set(document.text.split())) < 0.1 * len(set(STORY.split()))
    assert not document.notes


def test_a_font_that_names_no_letters_is_refused():
    def unmap(pdf):
        pdf.pages[0].Resources.Font.F = pikepdf.Object.parse(
            b"<</Type/Font/Subtype/Type0/BaseFont/Arial/Encoding/Identity-H/DescendantFonts[<</Type/Font"
            b"/Subtype/CIDFontType2/BaseFont/Arial/FontDescriptor<</Flags 4>>"
            b"/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>]>>"
        )

    codes = "".join(f"{ord(letter) - 29:04x}" for letter in "the council met on the quay")
    with pytest.raises(InputError, match=r"which letters.*ocr"):
        read(changed(pdf_of(f"BT /F 10 Tf 50 700 Td <{codes}> Tj ET"), unmap))


PACKED = zlib.compress(LONG_TEXT.encode())


def with_second_page(packed, in_form=False, **options):
    def replace(pdf):
        page, stream = pdf.pages[1], pdf.make_stream(b"", Subtype=Name.Form, BBox=[0, 0, 800, 800])
        stream.write(packed, filter=Name.FlateDecode)
        page.Resources = Dictionary(Font=page.Resources.Font, XObject=Dictionary(X=stream) if in_form else {})
        page.Contents = [page.Contents, pdf.make_stream(b"/X Do") if in_form else stream]

    return changed(pdf_of(drawn("first", 50, 750), drawn("second", 50, 750)), replace, **options)


@pytest.mark.parametrize("options", [{}, {"in_form": True}, {"encryption": pikepdf.Encryption(owner="o")}])
@pytest.mark.parametrize(
    "packed",
    [PACKED[:2] + b"\xff" * 9 + PACKED[11:], PACKED[:-40], PACKED[:-1] + bytes([PACKED[-1] ^ 1])],
    ids=["garbled", "cut off", "checksum"],
)
def test_a_damaged_page_is_an_error(packed, options):
    assert "Line 19" in read(with_second_page(PACKED, **options)).text
    with pytest.raises(InputError, match="page 2 is damaged"):
        read(with_second_page(packed, **options))


def test_a_stream_without_its_checksum_is_whole():
    assert "Line 19" in read(with_second_page(PACKED[:-4])).text


@pytest.mark.parametrize("how", ["overwritten", "cut out"])
def test_a_page_whose_content_is_gone_is_an_error(how):
    data = changed(pdf_of(drawn("first", 50, 750), drawn("second", 50, 750)), id, compress_streams=False)
    at = data.index(b"second")
    start, end = data.rindex(b"endobj", 0, at) + 7, data.index(b"endobj", at) + 7
    with pytest.raises(InputError, match="page 2 is damaged"):
        read(data[:start] + b"\0" * (end - start) * (how == "overwritten") + data[end:])


def test_placeholder_pages_are_refused():
    def make_dynamic(pdf):
        pdf.Root.AcroForm, pdf.Root.NeedsRendering = (
            Dictionary(Fields=[], XFA=pdf.make_stream(b"<xdp/>")),
            True,
        )

    def make_portfolio(pdf):
        pdf.attachments["a.txt"], pdf.Root.Collection = b"words", Dictionary(View=Name.D)

    for change, cause in (make_dynamic, "XFA"), (make_portfolio, "portfolio"):
        with pytest.raises(InputError, match=cause):
            read(changed(story_pdf(), change))
