"""Duplicate pages: the time and memory for scans, and the size of the review page."""

import csv

import numpy as np
import pikepdf
from page_bundles import write_scans, write_versions
from pikepdf import Dictionary, Name
from test_limits import on_linux, peak_bytes
from whole_commands import python


def test_scans(race, tmp_path):
    known = write_scans(bundle := tmp_path / "scans.pdf", seed=101, count=60, rescans=18, edits=12)

    def originals(*options):
        rows = csv.DictReader(python("-m", "textsim", "pages", bundle, "--workers", 2, *options).splitlines())
        return {int(row["page"]): int(row["original_page"]) for row in rows}

    race(
        "`textsim pages`, 90 scans of which 30 are rescans, on two cores",
        originals,
        {"the same with `--ocr`": lambda: originals("--ocr", "--pages", "1-10")},
        target=10,
        agree=lambda ours, _: ours == {page: each.original for page, each in known.items()},
        rounds=1,
        peer_share=10 / 90,
    )


def write_large_scans(path, count):
    """Pages of random blots, half a megabyte each."""
    rng, pdf = np.random.default_rng(1), pikepdf.new()
    for _ in range(count):
        bits = np.where(rng.random((275, 212)) < 0.06, 0, 255).astype(np.uint8).repeat(8, axis=0)
        entries = {"Width": 1696, "Height": 2200, "BitsPerComponent": 1, "ColorSpace": Name.DeviceGray}
        image = pdf.make_stream(bits.tobytes(), Subtype=Name.Image, **entries)
        page = pdf.add_blank_page()
        page.Resources = Dictionary(XObject=Dictionary(I=image))
        page.Contents = pdf.make_stream(b"612 0 0 792 0 0 cm /I Do")
    pdf.save(path, compress_streams=False)


@on_linux
def test_memory_of_matching_scans(limit, tmp_path):
    peaks = []
    for count in (400, 1600):
        write_large_scans(bundle := tmp_path / "scans.pdf", count)
        peaks.append(peak_bytes("-m", "textsim", "pages", bundle, "--workers", 2))
    print("The largest process:", *(f"{peak / 1e6:.0f} MB" for peak in peaks))
    limit(
        "More memory for matching 750 MB of scans than for 190 MB", max(peaks[1] - peaks[0], 0), 50e6, "bytes"
    )


def test_size_of_the_review_page(limit, tmp_path):
    write_versions(bundle := tmp_path / "bundle.pdf", seed=101)
    rows = python("-m", "textsim", "pages", bundle, "--report", report := tmp_path / "review.html")
    assert len(rows.splitlines()) == 1 + 500
    limit("The review page of 500 pairs of PDF pages", report.stat().st_size, 8e6, "bytes")
