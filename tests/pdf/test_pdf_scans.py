"""Matching scans and pictures by their looks."""

import numpy as np
import pikepdf
import pytest
from pdf_samples import add_page, add_scan, line, paragraphs, pictures, prose, save
from PIL import Image, ImageDraw

from textsim.pdf import find_duplicates
from textsim.pdf.visual.comparison import _count
from textsim.pdf.visual.difference import Residuals
from textsim.pdf.visual.peak_index import PeakIndex


@pytest.fixture
def printed(tmp_path):
    def draw(text, extra=b""):
        add_page(pdf := pikepdf.new(), text, extra)
        return pictures(save(pdf, tmp_path / "printed.pdf"), scale=2.5)[0].convert("L")

    return draw


def rescanned(picture, angle=1.7, zoom=0.85, lid=255):
    picture = picture.rotate(angle, Image.Resampling.BILINEAR, translate=(14, -19), fillcolor=lid)
    picture = picture.resize([round(side * zoom) for side in picture.size], Image.Resampling.BILINEAR)
    grain = np.random.default_rng(1).integers(-9, 10, picture.size[::-1], np.int16)
    return (np.asarray(picture) * np.float32(0.85) + 20 + grain).astype(np.uint8)


def photograph(seed):
    tones = np.random.default_rng(seed).integers(0, 256, (12, 9), np.uint8)
    return Image.fromarray(tones).resize((612, 792), Image.Resampling.BICUBIC)


def listed(tmp_path, *pages, **options):
    """Each page is a text, a picture, or a picture and what is drawn over it."""
    pdf = pikepdf.new()
    for page in pages:
        if isinstance(page, str):
            add_page(pdf, page, line("3", 300, 40))
        else:
            picture, over = page if isinstance(page, tuple) else (page, b"")
            added = add_scan(pdf, np.asarray(picture), "jpeg")
            added.Contents.write(added.Contents.read_bytes() + over)
    found = find_duplicates(save(pdf, tmp_path / "a.pdf"), workers=1, **options)
    return [(row.page, row.original_page, row.kind) for row in found]


def test_rescans_name_the_first_scan(printed, tmp_path):
    one, other = printed(prose(1, 80)), printed(prose(2, 80))
    pages = other, one, rescanned(one, lid=40), rescanned(one.rotate(180), -1.2, 1.1)
    assert listed(tmp_path, *pages) == [(3, 2, "similar"), (4, 2, "similar")]
    assert listed(tmp_path, *pages, visual=False) == []


def test_a_scan_of_a_page_of_text_is_found_with_its_page_number(printed, tmp_path):
    scan = rescanned(printed(prose(1, 80), line("3", 300, 40)))
    assert listed(tmp_path, prose(2, 80), prose(1, 80), scan) == [(3, 2, "similar")]


@pytest.mark.parametrize(
    "edit",
    [
        line("Total 1,280.00", y=500),
        line("Total 1,260.00", y=500) + b"0.6 w 200 500 m 202 497 l 206 504 l S",
        line("Total 1,260.00", y=500) + b"0.75 G 0.7 w 300 300 m 320 340 340 280 380 320 c S",
        line("Total 1,260.00", y=500) + line("void", 480, 25),
    ],
    ids=["digit", "tick", "pencil", "margin"],
)
def test_a_small_change_on_a_rescan_is_seen(edit, printed, tmp_path):
    one, edited = printed(prose(1, 80), line("Total 1,260.00", y=500)), printed(prose(1, 80), edit)
    assert listed(tmp_path, rescanned(one, -0.3, 1), rescanned(edited)) == [(2, 1, "changed")]


def test_among_scans_of_one_form_only_the_repeat_is_listed(printed, tmp_path):
    entries = [
        line(f"No. {7919 * number % 10**5} due {104729 * number % 10**6}", y=600) for number in range(3, 11)
    ]
    forms = [printed(prose(1, 60), entry) for entry in entries]
    assert listed(tmp_path, *forms, rescanned(forms[4])) == [(9, 5, "similar")]


@pytest.mark.parametrize(
    ("scale", "mark"),
    [
        (0.95, line("03/14/2026 10:22 FAX 555-0100 HARBOR SUPPLY COMPANY P.001/001", 40, 755)),
        (1, b"4 0 0 4 0 0 cm " + line("PAID", 50, 60)),
    ],
    ids=["fax", "large stamp"],
)
def test_marked_scans_find_their_own_invoices_among_those_of_a_template(scale, mark, printed, tmp_path):
    def invoice(number):
        return (
            f"Invoice {7919 * number % 10**5} due {104729 * number % 10**6} {prose(number, 6)} {prose(0, 60)}"
        )

    moved = b"q %g 0 0 %g 9 -20 cm " % (scale, scale)
    scans = [
        rescanned(printed("", moved + paragraphs(invoice(n)) + b"Q " + mark), n - 3) for n in range(1, 6)
    ]
    pdf = pikepdf.new()
    for number in range(1, 11):
        add_page(pdf, invoice(number))
    for scan in scans:
        add_scan(pdf, scan, "jpeg")
    found = find_duplicates(save(pdf, tmp_path / "a.pdf"), workers=1)
    assert [(row.page, row.original_page) for row in found] == [(10 + n, n) for n in range(1, 6)]


def test_a_moved_tick_counts_for_less_than_a_replaced_mark():
    def replaced(column):
        more = np.repeat([1, 0], 4)
        cells = Residuals(50 + more, np.r_[10:14, column : column + 4], more, 1 - more, more < 0)
        return _count(cells, 100)[1]

    assert (replaced(11), replaced(30)) == (4, 2)


def test_coloured_pictures_on_white_pages(tmp_path):
    def picture(seed):
        tones = np.random.default_rng(seed).integers(0, 255, (12, 16, 3), np.uint8)
        page = Image.new("RGB", (612, 792), "white")
        page.paste(Image.fromarray(tones).resize((480, 360), Image.Resampling.BICUBIC), (60, 130))
        return page

    first, *rest = *map(picture, (0, 2, 3)), picture(2).convert("L")
    first.save(tmp_path / "a.pdf", save_all=True, append_images=rest)
    found = find_duplicates(tmp_path / "a.pdf", workers=1)
    assert [(row.page, row.original_page, row.kind) for row in found] == [(4, 2, "changed")]


def test_photographs(tmp_path):
    marked = photograph(2)
    ImageDraw.Draw(marked).ellipse((300, 300, 320, 320), outline=255, fill=0, width=2)
    pages = photograph(1), photograph(2), photograph(3), rescanned(photograph(1)), rescanned(marked)
    assert listed(tmp_path, *pages) == [(4, 1, "similar"), (5, 2, "changed")]


def test_a_stamp_neither_joins_nor_parts_scans(tmp_path):
    stamps = ["ABC-000018", "ABC-000018", "ABC-000019", "Approved"]
    pages = [
        (photograph(seed), line(stamp, 400, 8)) for seed, stamp in zip((1, 2, 1, 2), stamps, strict=True)
    ]
    assert listed(tmp_path, *pages) == [(3, 1, "similar"), (4, 2, "changed")]


def test_one_scan_under_many_bates_numbers_is_no_template(printed, tmp_path):
    scan = printed(prose(1, 30)).reduce(2)
    pages = [(scan, line(f"ABC-00000{number}", 400, 8)) for number in range(6)]
    assert listed(tmp_path, *pages) == [(number, 1, "similar") for number in range(2, 7)]


@pytest.mark.parametrize("size", [(612, 8), (3, 14400)])
def test_a_sliver_of_a_page_is_not_matched(size, tmp_path):
    pdf = pikepdf.new()
    for number in range(2):
        add_scan(pdf, np.asarray(photograph(1)), text=f"No. {number}").MediaBox = [0, 0, *size]
    assert not find_duplicates(save(pdf, tmp_path / "a.pdf"))


def test_blank_scans_are_no_duplicates(tmp_path):
    paper = Image.new("L", (612, 792), 255)
    assert listed(tmp_path, *((rescanned(paper, lid=40), line(f"ABC-00000{n}", y=9)) for n in (1, 2))) == []


def test_the_index_finds_what_multiplying_by_all_rows_does():
    rng = np.random.default_rng(0)
    rows = rng.normal(0, 30, (300, 3000)).clip(-127, 127).astype(np.int8)
    index = PeakIndex(rows)
    for query in rows[:20] + rng.normal(0, 50, (20, 3000)):
        cosines = rows @ query / np.linalg.norm(rows, axis=1) / np.linalg.norm(query)
        found = index.search(query[None], None)
        assert next(iter(found.items())) == (cosines.argmax(), pytest.approx(cosines.max(), abs=1e-5))
        assert len(found) < 20
