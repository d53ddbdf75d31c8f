"""A bundle of real pages, with copies, rescans, look-alike invoices and blank separators."""

import runpy
from pathlib import Path

import numpy as np
import pikepdf
import pypdfium2
import pytest
from pdf_samples import add_page, add_scan, line, pictures, save
from PIL import Image

from textsim.cli import main

TERMS = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "make_bundle.py"))["TERMS"]


def write_bundle(folder, path):
    """Returns what each page is."""
    pdf, kinds, opened = pikepdf.new(), [], []

    def take(kind, name, index=0):
        opened.append(pikepdf.open(folder / f"{name}.pdf"))  # anew, so that copies share no objects
        pdf.pages.append(opened[-1].pages[index])
        kinds.append(kind)

    def rescan(name, angle):
        with pypdfium2.PdfDocument(folder / f"{name}.pdf") as document:
            picture = document[0].render(scale=2.5, grayscale=True).to_pil()
        add_scan(pdf, np.array(picture.rotate(angle, Image.Resampling.BILINEAR, fillcolor=255)), "jpeg")
        kinds.append("rescan")

    def invoice(kind, number, total):
        add_page(pdf, TERMS, line(f"Invoice {number}", y=765) + line(f"Total: {total}", y=640))
        kinds.append(kind)

    def separator():
        pdf.add_blank_page()
        kinds.append("blank")

    originals = ["pypdf__crazyones-pdfa", "ocrmypdf__graph", "pypdf__multicolumn", "ocrmypdf__graph_ocred"]
    for name in [*originals, "pdfplumber__scotus-transcript-p1"]:
        take("original", name)
    separator()
    invoice("original", 1041, "$1,250")
    invoice("look-alike", 1042, "$1,250")
    invoice("look-alike", 1041, "-$1,250")
    separator()
    for angle in (0.3, -0.5):
        rescan("pypdf__crazyones-pdfa", angle)
    invoice("copy", 1042, "$1,250")
    for name in ["pdfplumber__scotus-transcript-p1", *originals]:
        take("copy", name)
    separator()
    save(pdf, path)
    return kinds


@pytest.mark.compiled
def test_exactly_the_copies_go_and_the_report_shows_the_rest(data_dir, tmp_path):
    bundle, clean, report = (tmp_path / name for name in ("bundle.pdf", "clean.pdf", "review.html"))
    kinds = write_bundle(data_dir / "formats" / "pdf", bundle)
    assert main(["pages", str(bundle), "--delete", str(clean), "--report", str(report)]) == 0
    before = zip(kinds, pictures(bundle, scale=0.5), strict=True)
    assert pictures(clean, scale=0.5) == [picture for kind, picture in before if kind != "copy"]
    for number, kind in enumerate(kinds, 1):
        if kind != "original":  # one was scanned once, and stored both with and without its text
            assert (f"Delete page {number}<" in report.read_text()) == (kind in ("look-alike", "rescan"))
