"""Builds small PDFs, and looks at finished ones without textsim."""

import io
import random
import zlib

import numpy as np
import pikepdf
import pypdfium2
from pikepdf import Array, Dictionary, Name
from PIL import Image


def prose(seed, words=200):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("abcdefghilmnoprstu", k=rng.randint(3, 8))) for _ in range(words))


BODY = prose("body")


def line(text, x=72, y=60, font="F1", mode=0):
    return b"BT /%b 10 Tf %d Tr %g %g Td <%b> Tj ET\n" % (
        *(font.encode(), mode, x, y),
        text.encode("cp1252").hex().encode(),
    )


def paragraphs(text):
    words = text.split()
    return b"".join(line(" ".join(words[at : at + 10]), y=740 - at * 1.4) for at in range(0, len(words), 10))


def font(name="Helvetica", subtype="/Type1", **entries):
    entries = {"Encoding": Name.WinAnsiEncoding, **entries}
    return Dictionary(Type=Name.Font, Subtype=Name(subtype), BaseFont=Name(f"/{name}"), **entries)


def add_page(pdf, text=BODY, extra=b"", annotations=(), **resources):
    """A page of `text` with `extra` content. Returns its dictionary."""
    page = Dictionary(Type=Name.Page, MediaBox=[0, 0, 612, 792])
    page.Contents = pdf.make_stream(paragraphs(text) + extra)
    page.Resources = Dictionary(**{"Font": Dictionary(F1=font()), **resources})
    pdf.pages.append(pikepdf.Page(page := pdf.make_indirect(page)))
    if annotations:
        page.Annots = Array(pdf.make_indirect(annotation) for annotation in annotations)
        for annotation in page.Annots:
            annotation.P = page
    return page


def image(pdf, pixels, coding="flate"):
    height, width = pixels.shape
    entries = {"Width": width, "Height": height, "ColorSpace": Name.DeviceGray, "BitsPerComponent": 8}
    data = pixels.tobytes()
    if coding == "flate":
        data, entries["Filter"] = zlib.compress(data, 1), Name.FlateDecode
    elif coding == "jpeg":
        Image.fromarray(pixels).save(packed := io.BytesIO(), "JPEG")
        data, entries["Filter"] = packed.getvalue(), Name.DCTDecode
    return pdf.make_stream(data, Type=Name.XObject, Subtype=Name.Image, **entries)


def form(pdf, content, **entries):
    entries = {"BBox": [0, 0, 612, 792], **entries}
    return pdf.make_stream(content, Type=Name.XObject, Subtype=Name.Form, **entries)


def noise(seed, side=40):
    return np.random.default_rng(seed).integers(0, 256, (side, side), np.uint8)


def add_scan(pdf, pixels, coding="flate", name="Im0", text=""):
    draw = b"q 612 0 0 792 0 0 cm /%b Do Q\n" % name.encode()
    return add_page(pdf, text, draw, XObject=Dictionary(**{name: image(pdf, pixels, coding)}))


def annotation(subtype, rect=(72, 90, 272, 110), **entries):
    return Dictionary(Type=Name.Annot, Subtype=Name(subtype), Rect=list(rect), F=4, **entries)


def link(place):
    return annotation("/Link", Border=[0, 0, 0], Dest=place)


def add_fields(pdf, *fields):
    if "/AcroForm" not in pdf.Root:
        pdf.Root.AcroForm = Dictionary(Fields=[], DA="/F1 10 Tf", DR=Dictionary(Font=Dictionary(F1=font())))
    pdf.Root.AcroForm.Fields.extend(fields)


def write_texts(path, texts, **options):
    """A PDF with a page for each text."""
    pdf = pikepdf.new()
    for text in texts:
        add_page(pdf, text)
    return save(pdf, path, **options)


def save(pdf, path, **options):
    pdf.save(path, **options)
    return path


def pictures(path, password=None, scale=1):
    with pypdfium2.PdfDocument(path, password) as document:
        document.init_forms()
        return [page.render(scale=scale).to_pil() for page in document]


def page_count(path, password=""):
    with pikepdf.open(path, password=password) as pdf:
        return len(pdf.pages)


def first_words(path, password=None):
    with pypdfium2.PdfDocument(path, password) as document:
        return [" ".join(page.get_textpage().get_text_range().split()[:1]) for page in document]


def everything_in(path):
    """All objects of a file, with their streams unpacked."""
    with pikepdf.open(path) as pdf:
        objects = [each for each in pdf.objects if isinstance(each, pikepdf.Object)]
        streams = [each for each in objects if isinstance(each, pikepdf.Stream)]
        written = [each.unparse(resolved=True) for each in objects]
        return b"\n".join(written + [each.stream_dict.unparse() + each.read_bytes() for each in streams])
