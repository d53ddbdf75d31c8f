"""Bundles of invoices and of scans whose repeats are known. Each is made from a seed alone."""

import io
import random
import textwrap
from typing import NamedTuple

import numpy as np
import pikepdf
import pypdfium2
from pikepdf import Dictionary, Name
from PIL import Image, ImageFilter

FONTS = ["Helvetica", "Times-Roman", "Courier", "Helvetica-Bold", "Times-Italic"]
PAPERS = [(612, 792), (595, 842)]
EDITS = ["digit", "digit", "word", "minus", "tick", "signature"]


class Sheet(NamedTuple):
    paper: tuple
    font: str
    size: float
    lines: list  # of (x, y, text)
    drawing: bytes = b""

    def plus(self, x, y, text):
        return self._replace(lines=[*self.lines, (x, y, text)])


class Known(NamedTuple):
    original: int
    how: str


def add_sheet(pdf, sheet, matrix=b""):
    shown = b"".join(
        b"BT /F %g Tf %g %g Td %b Tj ET\n" % (sheet.size, x, y, pikepdf.String(text).unparse())
        for x, y, text in sheet.lines
    )
    page = pdf.add_blank_page(page_size=sheet.paper)
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name(f"/{sheet.font}"))
    page.Resources = Dictionary(Font=Dictionary(F=font))
    page.Contents = pdf.make_stream(matrix + shown + sheet.drawing)


def add_scan(pdf, sheet, rng, most_skew):
    """Print the sheet, and scan it: askew, shifted, blurred and noisy, in black and white or as a JPEG."""
    add_sheet(printed := pikepdf.new(), sheet)
    printed.save(data := io.BytesIO())
    dpi = rng.choice([150, 200, 200, 240, 300])
    with pypdfium2.PdfDocument(data.getvalue()) as document:
        picture = document[0].render(scale=dpi / 72, grayscale=True).to_pil()
    shift = [rng.uniform(-0.15, 0.15) * dpi for _ in range(2)]
    skew = rng.uniform(-most_skew, most_skew)
    picture = picture.rotate(skew, Image.Resampling.BILINEAR, translate=shift, fillcolor=255)
    pixels = np.asarray(picture.filter(ImageFilter.GaussianBlur(rng.uniform(0, 0.7))), np.float32)
    noise = np.random.default_rng(rng.getrandbits(32))
    black, white = rng.uniform(0, 50), rng.uniform(225, 255)
    pixels = black + pixels * ((white - black) / 255)
    pixels += noise.standard_normal(pixels.shape, np.float32) * rng.uniform(2, 12)
    pixels.ravel()[noise.integers(0, pixels.size, rng.choice([0, 100, 2000]))] = black  # dust
    entries = {"Subtype": Name.Image, "Width": picture.width, "Height": picture.height}
    entries["ColorSpace"] = Name.DeviceGray
    if dpi > 150 and rng.random() < 0.5:
        bits = np.packbits(pixels > black + (white - black) * rng.uniform(0.5, 0.68), axis=1)
        image = pdf.make_stream(bits.tobytes(), BitsPerComponent=1, **entries)
    else:
        grey = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
        grey.save(packed := io.BytesIO(), "JPEG", quality=rng.randint(35, 80))
        image = pdf.make_stream(packed.getvalue(), BitsPerComponent=8, Filter=Name.DCTDecode, **entries)
    page = pdf.add_blank_page(page_size=sheet.paper)
    page.Resources = Dictionary(XObject=Dictionary(I=image))
    page.Contents = pdf.make_stream(b"%g 0 0 %g 0 0 cm /I Do" % sheet.paper)


def vocabulary(rng):
    """Draws made-up words, a few of them often and most of them seldom."""
    letters = "eeeeetttaaaooiiinnsshhrrddllcumwfgypbvk"
    words = ["".join(rng.choices(letters, k=rng.randint(2, 4 if n < 30 else 10))) for n in range(4000)]
    weights = np.cumsum(1 / np.arange(1, len(words) + 1)).tolist()
    return lambda count: rng.choices(words, cum_weights=weights, k=count)


def invoice_template(rng):
    """A function from an invoice's number to its sheet."""
    words = vocabulary(rng)
    paper, font, size = rng.choice(PAPERS), rng.choice(FONTS), rng.choice([9, 10, 11, 12])
    top, step, most_rows = paper[1] - 70, size * rng.uniform(1.3, 1.7), rng.choice([1, 3, 8])
    seller, terms = " ".join(words(6)).title(), textwrap.wrap(" ".join(words(rng.randint(40, 160))), 66)
    customers = [" ".join(words(3)).title() for _ in range(rng.choice([1, 30]))]
    goods = [" ".join(words(3)) for _ in range(rng.choice([1, 12]))]
    is_ruled, terms_follow = rng.random() < 0.5, rng.random() < 0.5

    def invoice(number):
        rows = [(rng.randint(1, 40), rng.randint(100, 9999) / 100) for _ in range(rng.randint(1, most_rows))]
        date = f"Date: {rng.randint(1, 28):02}/{rng.randint(1, 12):02}/2025"
        head = [seller, f"Invoice number: INV-{20000 + number}", date, f"Bill to: {rng.choice(customers)}"]
        lines = [(60, top - step * row, text) for row, text in enumerate(head)]
        table = [("Item", "Quantity", "Price", "Amount")]
        table += [
            (rng.choice(goods), str(count), f"{price:.2f}", f"{count * price:,.2f}") for count, price in rows
        ]
        table += [("Total due", "", "", f"{sum(count * price for count, price in rows):,.2f}")]
        heights = [top - step * (5 + row) for row in range(len(table))]
        for y, cells in zip(heights, table, strict=True):
            lines += [(x, y, cell) for x, cell in zip((60, 320, 400, 470), cells, strict=True) if cell]
        start = heights[-1] - 2 * step if terms_follow else top - 17 * step
        lines += [(60, start - step * row, text) for row, text in enumerate(terms)]
        rules = b"".join(b"0.6 w 56 %g m 540 %g l S\n" % (y - 4, y - 4) for y in heights if is_ruled)
        return Sheet(paper, font, size, lines, rules)

    return invoice


def write_invoices(path, seed, count=500, resent=50, all_scanned=False):
    """Invoices of one template, and then some of them again. Returns what each later page repeats."""
    rng = random.Random(seed)
    invoice, pdf, known = invoice_template(rng), pikepdf.new(), {}
    sheets = [invoice(number) for number in range(count)]
    for sheet in sheets:
        add_scan(pdf, sheet, rng, 1) if all_scanned else add_sheet(pdf, sheet)
    for number, original in enumerate(rng.sample(range(count), resent), count + 1):
        sheet = sheets[original]
        how = "rescanned" if all_scanned else ("stamped", "re-exported", "rescanned")[number % 3]
        if how == "stamped":
            fax = f"03/14/2026 10:{number % 60:02} FAX 555-0100 P.{number:03}"
            received = f"RECEIVED {rng.randint(1, 28)} MAR 2026"
            stamps = [(470, 20, f"ABC-{number:06}"), (40, sheet.paper[1] - 20, fax), (400, 80, received)]
            add_sheet(pdf, sheet.plus(*rng.choice([*stamps, (450, sheet.paper[1] - 90, "COPY")])))
        elif how == "re-exported":
            scale = rng.choice([1, 0.97])
            add_sheet(
                pdf, sheet, b"%g 0 0 %g %g %g cm " % (scale, scale, rng.uniform(0, 9), rng.uniform(0, 9))
            )
        else:
            add_scan(pdf, sheet, rng, 2)
        known[number] = Known(original + 1, how)
    pdf.save(path)
    return known


def text_sheet(rng, words, font, size, paper):
    parts = [f"{rng.randint(10, 99999):,}" if rng.random() < 0.04 else word for word in words(900)]
    parts[5] = str(rng.randint(1000, 9999))
    step, width = size * 1.4, int(470 / size / (0.6 if font == "Courier" else 0.52))
    rows = int((paper[1] - 190) / step * rng.choice([1, 1, 1, 0.6, 0.25]))
    lines = textwrap.wrap(" ".join(parts), width)[:rows]
    placed = [(66, paper[1] - 72 - step * row, text) for row, text in enumerate(lines)]
    return Sheet(paper, font, size, placed, b"0.7 w 66 80 9 9 re S\n")


def edited(sheet, how, rng):
    """The sheet with one small thing changed."""
    if how == "tick":
        return sheet._replace(drawing=sheet.drawing + b"1 w 67.5 85 m 70 82 l 74 88 l S")
    if how == "signature":
        return sheet._replace(drawing=sheet.drawing + b"0.8 w 300 80 m 320 110 330 60 350 90 c S")
    wanted = str.isalpha if how == "word" else str.isdigit
    rows = [text.split() for _, _, text in sheet.lines]
    places = [
        (row, at) for row, words in enumerate(rows) for at, word in enumerate(words) if wanted(word[-1])
    ]
    row, at = rng.choice(places)
    word = rows[row][at]
    other_digit = word[:-1] + rng.choice([digit for digit in "0123456789" if digit != word[-1]])
    rows[row][at] = {"digit": other_digit, "minus": f"-{word}", "word": "not" if word != "not" else "all"}[
        how
    ]
    lines = [(x, y, " ".join(words)) for (x, y, _), words in zip(sheet.lines, rows, strict=True)]
    return sheet._replace(lines=lines)


def write_scans(path, seed, count=200, rescans=60, edits=40):
    """Scanned pages of text, then rescans of some, and scans of others after an edit."""
    rng = random.Random(seed)
    words, pdf, known = vocabulary(rng), pikepdf.new(), {}
    styles = [(font, rng.choice([9, 10, 11, 12]), rng.choice(PAPERS)) for font in FONTS]
    sheets = [text_sheet(rng, words, *rng.choice(styles)) for _ in range(count)]
    for sheet in sheets:
        add_scan(pdf, sheet, rng, 0.5)
    for rank, original in enumerate(rng.sample(range(count), rescans + edits)):
        how = "rescanned" if rank < rescans else EDITS[rank % len(EDITS)]
        add_scan(pdf, sheets[original] if rank < rescans else edited(sheets[original], how, rng), rng, 2)
        known[count + rank + 1] = Known(original + 1, how)
    pdf.save(path)
    return known


def write_versions(path, seed, count=500):
    """Pages of text, and then each again, under a Bates number or after an edit."""
    rng = random.Random(seed)
    words, pdf = vocabulary(rng), pikepdf.new()
    sheets = [text_sheet(rng, words, "Times-Roman", 10, PAPERS[0]) for _ in range(count)]
    for sheet in sheets:
        add_sheet(pdf, sheet)
    for number, sheet in enumerate(sheets):
        stamped = sheet.plus(480, 20, f"ABC-{number:06}")
        add_sheet(pdf, edited(sheet, rng.choice(EDITS), rng) if number % 3 else stamped)
    pdf.save(path)
