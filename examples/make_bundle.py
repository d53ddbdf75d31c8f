"""Write a small bundle of records with repeats in it, for trying `textsim pages`.

python examples/make_bundle.py bundle.pdf
textsim pages bundle.pdf --report review.html --delete clean.pdf
"""

import sys
from textwrap import wrap

import pikepdf
from pikepdf import Dictionary, Name

TERMS = """Payment is due within thirty days of the date of this invoice. Please quote the invoice number with
your transfer. Goods remain the property of the seller until they are paid for in full. If any item arrived
damaged, or is missing from the delivery, tell us within seven days and we will replace it at no charge."""

LETTER = """We have now inspected the roof of the east store. The gutters on the north side are blocked, and
water has run down the wall behind the loading door. About forty tiles are cracked or have slipped. The
timbers are dry and sound. We recommend that the gutters are cleared before the winter, and that the tiles
are replaced in the spring. The work {} covered by the maintenance contract. Our estimate follows by post."""


def invoice(number, amount):
    items = ["12 oak shelves, oiled", "48 steel brackets", "Delivery and fitting"]
    return [f"Invoice {number}", *items, "", f"Total due: {amount}", "", *wrap(TERMS, 80)]


def letter(verdict):
    return ["Roof inspection", *wrap(LETTER.format(verdict), 80)]


SIGNATURE = b"0 0 0.6 RG 80 520 m 110 580 120 480 150 535 c 165 560 175 500 230 530 c S"
PAGES = [
    (letter("is"), b""),
    (invoice(1041, "1,250.00"), b""),
    ([], b""),  # a blank separator
    (invoice(1042, "1,520.00"), b""),  # looks like page 2, but is another invoice
    (letter("is"), b""),  # a copy of page 1
    ([], b""),
    (letter("is not"), b""),  # page 1 with one more word
    (letter("is"), SIGNATURE),  # page 1, signed
    (invoice(1041, "1,250.00"), b""),  # a copy of page 2
    (letter("is"), b"BT /F 9 Tf 500 24 Td (ACME-000010) Tj ET"),  # page 1 under a Bates number
]


def main(target="bundle.pdf"):
    pdf = pikepdf.new()
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
    for lines, drawing in PAGES:
        shown = [pikepdf.String(line).unparse() + b" Tj T* /F 12 Tf " for line in lines]
        page = pdf.add_blank_page()
        page.Resources = Dictionary(Font=Dictionary(F=font))
        page.Contents = pdf.make_stream(b"BT /F 20 Tf 22 TL 72 720 Td %b ET %b" % (b"".join(shown), drawing))
    pdf.save(target)
    print(f"Wrote {target}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
