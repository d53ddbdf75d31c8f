"""The appearance proof finds content that was written anew, and no change to what a page shows or holds."""

import io
import re
import zlib
from decimal import Decimal

import numpy as np
import pikepdf
import pypdfium2
import pytest
from pdf_mutations import mutant
from pdf_samples import add_page, font, form, image, noise, save
from pikepdf import Dictionary, Name
from PIL import Image

from textsim.pdf.files import open_files
from textsim.pdf.identity import identical_groups
from textsim.pdf.identity.appearance import compare
from textsim.pdf.page_pool import PagePool


@pytest.fixture
def copies_of_first(tmp_path):
    """copies_of_first(pdf) are the numbers of the pages that are identical to page 1."""

    def find(pdf):
        (file,) = open_files(save(pdf, tmp_path / "a.pdf"), None)
        groups = identical_groups(dict.fromkeys(file.pages(), "the same words"), PagePool(workers=1))
        return [copy.number for first, *copies in groups if first.number == 1 for copy in copies]

    return find


@pytest.fixture
def without_pixels(monkeypatch):
    """The numbers must tell pages apart by themselves."""
    monkeypatch.setattr(compare, "_pixels", lambda document, page: b"the same")


# Every number here changes the page. Each is replaced by its neighbour in turn.
CONTENT = b"""q 1.5 0.1 0.2 1.25 3.0 4.0 cm 5.0 6.0 m 300.0 7.0 l 200.0 400.0 l W n
0.13 w 1 J 3.0 M [2.0 1.0] 0.5 d 0.1 0.2 0.3 RG 0.1 0.2 0.3 0.4 k
10.0 20.0 m 30.0 40.0 50.0 60.0 70.0 20.0 c 80.0 30.0 90.0 10.0 v 95.0 5.0 99.0 9.0 y B Q
q /G gs /Spot cs 0.5 scn 72.0 100.0 0.2 30.0 re f /X Do /S sh Q /Pattern cs /P scn 9.0 8.0 7.0 6.0 re f
q 50.0 1.0 2.0 40.0 72.0 80.0 cm /I Do Q 0.25 g
BT /F1 10.0 Tf 0.5 Tc 1.5 Tw 90.0 Tz 12.0 TL 2.0 Ts 1.0 0.1 0.2 1.1 72.0 700.0 Tm [(a b) 50.0 (c)] TJ
(d) ' 5.0 -14.0 Td 1 Tr (e) Tj ET"""
RESOURCES = b"""<< /ExtGState << /G << /ca 0.5 /op true /OPM 0 /BM /Multiply >> >>
/ColorSpace << /Spot [/Separation /Cut /DeviceGray << /FunctionType 2 /Domain [0.0 1.0] /N 1.0 >>] >>
/Shading << /S << /ShadingType 2 /ColorSpace /DeviceGray /Coords [1.0 2.0 3.0 4.0]
/Function << /FunctionType 2 /Domain [0.0 1.0] /N 1.0 >> >> >>
/Form << /BBox [1.0 2.0 90.0 80.0] /Matrix [1.0 0.1 0.2 1.1 3.0 4.0] /Group << /S /Transparency /K true >> >>
/Tile << /PatternType 1 /PaintType 1 /TilingType 1 /BBox [0.0 0.0 4.0 4.0] /XStep 5.0 /YStep 6.0 >>
/Picture << /Decode [0.0 1.0] /Interpolate true >> >>"""


def add_rich_page(pdf, content, resources):
    given = pikepdf.Object.parse(resources)
    drawn, tile, picture = (
        form(pdf, b"9 9 50 50 re f"),
        pdf.make_stream(b"0 0 2 2 re f"),
        image(pdf, noise(0, 4)),
    )
    for stream, key in ((drawn, "/Form"), (tile, "/Tile"), (picture, "/Picture")):
        for name, value in given[key].items():
            stream[name] = value
    lists = {kind: given[f"/{kind}"] for kind in ("ExtGState", "ColorSpace", "Shading")}
    add_page(pdf, "", content, XObject=Dictionary(X=drawn, I=picture), Pattern=Dictionary(P=tile), **lists)


def neighbours(source):
    for found in re.finditer(rb"(?<![\w.])(\d+\.\d+|\d+|true|Cut|Multiply)\b", source):
        old = found[0]
        if b"." in old:
            new = str(Decimal(old.decode()) + Decimal("0.06" if old == b"50.0" else "0.01")).encode()
        else:
            new = b"%d" % (int(old) + 1) if old.isdigit() else {b"true": b"false"}.get(old, b"Darken")
        yield source[: found.start()] + new + source[found.end() :]


def test_every_number_counts(copies_of_first, without_pixels):
    pdf = pikepdf.new()
    add_rich_page(pdf, CONTENT, RESOURCES)
    add_rich_page(pdf, b"q %b Q" % CONTENT, RESOURCES)
    for content in neighbours(CONTENT):
        add_rich_page(pdf, content, RESOURCES)
    for resources in neighbours(RESOURCES):
        add_rich_page(pdf, CONTENT, resources)
    assert len(pdf.pages) > 100
    assert copies_of_first(pdf) == [2]


SHOWN = b"BT /F1 10 Tf 72 60 Td %b ET"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (b"9 9 50 40 re S", b"9 9 m 59 9 l 59 49 l 9 49 l s"),
        (b"1 w [4 2] 0 d 10 10 m 90 10 l S", b"0.1 0 0 0.1 0 0 cm 10 w [40 20] 0 d 100 100 m 900 100 l S"),
        (b"9 9 m 9 9 20 30 40 9 c f", b"1 0 0 -1 0 792 cm 9 783 m 20 762 40 783 v f"),
        (b"1 0 0 rg 9 9 50 40 re f", b"0 0 612 792 re W n /DeviceRGB cs 1 0 0 sc 5 w 9 9 50 40 re f*"),
        (b"9 9 50 40 re f", b"9.00001 9 49.99999 40 re f"),
        (SHOWN % b"(HHi) Tj", SHOWN % b"(HH) Tj 14.44 0 Td (i) Tj"),  # H is 722 wide in Adobe's metrics
        (SHOWN % b"1 Tc (Hi) Tj", b"BT /F1 1 Tf 10 0 0 10 72 60 Tm [(H) -100 (i)] TJ ET"),
        (b"/P <</MCID 0>> BDC 9 9 50 40 re f EMC", b"9 9 50 40 re f"),
        (b"99 0 0 99 9 9 cm BI /W 2 /H 1 /CS /G /BPC 8 ID ab EI", b"99 0 0 99 9 9 cm /I Do"),
    ],
)
def test_the_same_marks_in_other_words(first, second, copies_of_first):
    pdf = pikepdf.new()
    for content in (first, second):
        add_page(pdf, "a", content, XObject=Dictionary(I=image(pdf, np.array([[97, 98]], np.uint8))))
    assert copies_of_first(pdf) == [2]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (b"0 g 9 9 9 9 re f", b"0 0 0 1 k 9 9 9 9 re f"),
        (b"9 9 0.2 9 re 10 9 0.4 9 re f", b"9 9 0.4 9 re 10 9 0.2 9 re f"),  # with equal sums
        (b"9 9 m 90 9 l S", b"1 0 0 2 0 0 cm 0.70711 w 9 4.5 m 90 4.5 l S"),  # pens of equal area
        (b"9 9 50 50 re 20 20 9 9 re f", b"9 9 50 50 re 20 20 9 9 re f*"),
        (b"1 g 9 9 9 9 re f 0 g 9 9 9 9 re f", b"9 9 9 9 re f 1 g 9 9 9 9 re f"),
        (b"0 0 612 792 re W n 9 9 9 9 re f", b"0 0 m 612 792 l 612 0 l 0 792 l h W n 9 9 9 9 re f"),
        (b"/Artifact BMC 9 9 9 9 re f EMC", b"/Span <</Lang (de)>> BDC 9 9 9 9 re f EMC"),
    ],
)
def test_other_marks(first, second, copies_of_first, without_pixels):
    pdf = pikepdf.new()
    for content in (first, second, first + b" q Q"):
        add_page(pdf, "a", content)
    assert copies_of_first(pdf) == [3]


def test_the_colour_before_a_pattern_counts(copies_of_first, without_pixels):
    pdf = pikepdf.new()
    for before in (b"", b"0.5 g", b"0 g"):
        add_rich_page(pdf, before + b" /Pattern cs /P scn 9 9 99 99 re f " + SHOWN % b"(a) Tj", RESOURCES)
    assert copies_of_first(pdf) == [3]


def nested(pdf, depth):
    inner = form(pdf, b"9 9 9 9 re f")
    for _ in range(depth):
        inner = form(pdf, b"/X Do", Resources=Dictionary(XObject=Dictionary(X=inner)))
    return inner


def with_entries(stream, **entries):
    for key, value in entries.items():
        stream[f"/{key}"] = value
    return stream


NOT_ALLOWED = {
    "unknown operator": lambda pdf: form(pdf, b"BX odd EX"),
    "wrong operands": lambda pdf: form(pdf, b"1 0 rg"),
    "Q without q": lambda pdf: form(pdf, b"Q"),
    "missing resource": lambda pdf: form(pdf, b"/G gs"),
    "singular matrix": lambda pdf: form(pdf, b"0 0 0 0 0 0 cm"),
    "text as a clip": lambda pdf: form(pdf, b"7 Tr"),
    "long string": lambda pdf: form(pdf, SHOWN % (b"(%b) Tj" % bytes(33000))),
    "deep forms": lambda pdf: nested(pdf, 45),
    "too many pictures": lambda pdf: form(
        pdf, b"/I Do " * 2600, Resources={"/XObject": {"/I": image(pdf, noise(0, 1))}}
    ),
    "attachment": lambda pdf: form(pdf, b"", AF=[Dictionary(F="a.csv")]),
    "alternate for print": lambda pdf: with_entries(image(pdf, noise(0, 2)), Alternates=[Dictionary()]),
    "transfer function": lambda pdf: form(
        pdf, b"/G gs", Resources={"/ExtGState": {"/G": {"/TR": {"/N": 2}}}}
    ),
    "default colours": lambda pdf: form(
        pdf, b"", Resources={"/ColorSpace": {"/DefaultGray": [Name.CalGray]}}
    ),
}


@pytest.mark.parametrize("make", NOT_ALLOWED.values(), ids=NOT_ALLOWED)
def test_anything_else_needs_the_same_objects(make, copies_of_first):
    pdf = pikepdf.new()
    for content in (b"/X Do", b"q /X Do Q", b"/X Do"):
        add_page(pdf, "a", content, XObject=Dictionary(X=make(pdf)))
    assert copies_of_first(pdf) == [3]


def test_a_scan_is_the_same_in_any_lossless_coding(copies_of_first, without_pixels):
    def fax(bits):
        Image.fromarray(bits).save(file := io.BytesIO(), "TIFF", compression="group4")
        (start,), (length,) = (Image.open(file).tag_v2[tag] for tag in (273, 279))
        parameters = Dictionary(K=-1, Columns=21, BlackIs1=True)
        return file.getvalue()[start : start + length], {
            "Filter": Name.CCITTFaxDecode,
            "DecodeParms": parameters,
        }

    pdf, bits = pikepdf.new(), noise(0, 21) > 99
    other, packed = bits.copy(), np.packbits(bits, axis=1)
    other[9, 20] ^= True
    padded = zlib.compress((packed | np.array([0, 0, 7], np.uint8)).tobytes()), {"Filter": Name.FlateDecode}
    for data, coding in (fax(bits), (packed.tobytes(), {}), padded, fax(other)):
        scan = pdf.make_stream(data, Subtype=Name.Image, Width=21, Height=21, ImageMask=True, **coding)
        add_page(pdf, "a", b"99 0 0 99 9 9 cm /I Do", XObject=Dictionary(I=scan))
    assert copies_of_first(pdf) == [2, 3]


def type1_program(glyphs):
    """A Type 1 font in which each named glyph is a triangle of some height, in 1,000ths."""

    def encrypted(data, key):
        result = bytearray()
        for byte in b"zzzz" + data:
            result.append(byte ^ key >> 8)
            key = ((result[-1] + key) * 52845 + 22719) & 0xFFFF
        return bytes(result)

    def outline(name, height):
        steps = [(0, 600), 13, (0, 0), 21, (500, 0), 5, (-250, height), 5, 9, 14]
        data = b"".join(
            bytes([step])
            if isinstance(step, int)
            else b"".join(b"\xff" + each.to_bytes(4, signed=True) for each in step)
            for step in steps
        )
        return b"/%b %d RD %b ND\n" % (name.encode(), len(data) + 4, encrypted(data, 4330))

    private = b"dup /Private 8 dict dup begin /lenIV 4 def 2 index /CharStrings 9 dict dup begin\n%bend end\n"
    return (
        b"%!PS-AdobeFont-1.0: T\n/FontName /T def /FontType 1 def /FontMatrix [0.001 0 0 0.001 0 0] def\n"
        b"/FontBBox {0 0 600 900} def /Encoding StandardEncoding def currentfile eexec\n"
    ) + encrypted(private % b"".join(outline(*each) for each in {".notdef": 9, **glyphs}.items()), 55665)


def test_glyphs_of_two_subsets_are_matched_by_shape_and_text(copies_of_first, without_pixels):
    pdf = pikepdf.new()

    def add(glyphs, codes, to_unicode=None, encoding=b"StandardEncoding"):
        program = type1_program(glyphs).replace(b"StandardEncoding", encoding)
        descriptor = Dictionary(Flags=4, FontFile=pdf.make_stream(program))
        encoding = Dictionary(Differences=[1, *(Name(f"/{name}") for name in glyphs)])
        subset = font(
            "T", FontDescriptor=descriptor, Encoding=encoding, FirstChar=1, LastChar=3, Widths=[600] * 3
        )
        if to_unicode:
            subset.ToUnicode = pdf.make_stream(b"begincmap 2 beginbfchar %b endbfchar endcmap" % to_unicode)
        add_page(pdf, "", SHOWN % (b"<%b> Tj" % codes), Font=Dictionary(F1=subset))

    add({"a": 500, "b": 700}, b"0102")
    add({"c": 300, "b": 700, "a": 500}, b"0302")
    add({"b": 700, "a": 500}, b"0201", b"<01> <0062> <02> <0061>")
    add({"a": 501, "b": 700}, b"0102")
    add({"a": 700, "b": 500}, b"0102")
    add({"a": 500, "b": 700}, b"0102", b"<01> <0061> <02> <62>")  # which only some viewers mend
    add({"a": 500, "b": 700}, b"0102", b"<01> <0061>\v<02> <0062>")
    add({"a": 500, "b": 700}, b"0102", encoding=b"256 array dup 1 /a puu readonly")
    add({"a": 500, "b": 700}, b"0102")
    pdf.pages[-1].Resources.Font.F1.Encoding.Differences[0] = Decimal("1.004")
    assert copies_of_first(pdf) == [2, 3]


def seen_by_pdfium(document, index):
    page = document[index]
    return bytes(page.render(scale=3).buffer), page.get_textpage().get_text_range()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["pypdf__habibi", "pypdf__annotated_pdf", "pdfminer__pagelabels"])
def test_no_mutation_that_shows_on_a_real_page_is_identical(
    name, data_dir, fuzz_rounds, copies_of_first, without_pixels, tmp_path
):
    for rng in fuzz_rounds(1):
        with pikepdf.open(data_dir / "formats" / "pdf" / f"{name}.pdf") as pdf:
            page = pdf.pages[0].obj
            mutants = [mutant(pdf, page, rng) for _ in range(40)]
            tree = pdf.Root.Pages
            tree.Kids, tree.Count = [page, *(each for each, _ in mutants)], 1 + len(mutants)
            for each in tree.Kids:
                each.Parent = tree
            copies = copies_of_first(pdf)
        assert 0 < len(copies) < len(mutants)
        with pypdfium2.PdfDocument(tmp_path / "a.pdf") as document:
            original = seen_by_pdfium(document, 0)
            assert [mutants[at - 2][1] for at in copies if seen_by_pdfium(document, at - 1) != original] == []
