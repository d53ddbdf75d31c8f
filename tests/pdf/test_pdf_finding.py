"""Scores, originals and the options of find_duplicates."""

import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pikepdf
import pytest
from pdf_samples import BODY, add_page, add_scan, image, line, pictures, prose, save, write_texts
from pikepdf import Dictionary
from PIL import Image
from sklearn.feature_extraction.text import TfidfVectorizer

from textsim.errors import InputError
from textsim.pdf import Duplicate, find_duplicates


def brief(found):
    return [(row.page, row.original_page, row.identical) for row in found]


def modified_cosines(texts):
    weights = TfidfVectorizer(sublinear_tf=True, norm=None).fit_transform(texts).toarray()
    products = weights @ weights.T
    return products / np.maximum.outer(products.diagonal(), products.diagonal())


@pytest.mark.parametrize("workers", [1, 2])
def test_every_page_names_the_original_that_brute_force_gives(workers, tmp_path):
    rng = random.Random(1)
    words = ["the", "of", "17", "fee", "tax", "due"]
    pool = sorted({" ".join(sorted(rng.choices(words, k=8))) for _ in range(80)})
    texts = rng.choices(pool, k=120)
    distinct = list(dict.fromkeys(texts))
    scores = modified_cosines(distinct).round(12)
    path = str(write_texts(tmp_path / "a.pdf", texts))
    expected = []
    for at, text in enumerate(texts):
        earlier = scores[distinct.index(text), : distinct.index(text)]
        if texts.index(text) < at:
            expected.append(Duplicate(path, at + 1, path, texts.index(text) + 1, 1.0, True, "identical"))
        elif earlier.max(initial=0) >= 0.6:
            original = texts.index(distinct[earlier.argmax()]) + 1
            expected.append(
                Duplicate(path, at + 1, path, original, pytest.approx(earlier.max()), False, "changed")
            )
    assert {row.identical for row in expected} == {True, False}
    assert list(find_duplicates(path, 0.6, workers=workers)) == expected


def test_a_long_template_counts_for_little_and_a_stamp_does_not_hide_a_copy(tmp_path):
    pdf = pikepdf.new()
    for number, stamp in [*((number, "") for number in range(30)), (17, "RECEIVED 3 March by Accounts")]:
        add_page(pdf, prose("terms", 450), line(f"Invoice {4100 + number}", y=760) + line(stamp, 300, 80))
    assert brief(find_duplicates(save(pdf, tmp_path / "a.pdf"))) == [(31, 18, False)]


def test_an_amended_invoice_names_the_one_with_its_number(tmp_path):
    def invoice(number, customer, total, account=44821907):
        rows = [
            f"Invoice {number}",
            f"Customer C-{customer}",
            f"Total {total}.00",
            f"{prose(1, 9)} {account}",
        ]
        add_page(pdf, prose("terms", 50), b"".join(line(row, y=400 - 20 * at) for at, row in enumerate(rows)))

    pdf = pikepdf.new()
    for number in range(30):
        invoice(7000 + number, 500 + number, 100 + number)
    invoice(7003, 503, 999)
    invoice(7004, 504, 104, account=99120455)
    invoice(7030, 505, 105)  # the same customer's next one
    found = find_duplicates(save(pdf, tmp_path / "a.pdf"))
    assert [(row.page, row.original_page, row.kind) for row in found] == [
        (31, 4, "changed"),
        (32, 5, "changed"),
    ]


def test_filled_in_forms_are_no_versions_of_the_blank_one(tmp_path):
    pdf = pikepdf.new()
    for entry in ["", *(prose(number, 3) for number in range(20))]:
        add_page(pdf, BODY, line(entry, y=300))
    assert brief(find_duplicates(save(pdf, tmp_path / "a.pdf"))) == []


def test_one_frequent_token_does_not_make_pages_alike(tmp_path):
    texts = [" ".join(f"{word} 0.00 0.00" for word in prose(seed, 40).split()) for seed in (1, 2)]
    assert brief(find_duplicates(write_texts(tmp_path / "a.pdf", texts), 0.5)) == []


@pytest.mark.parametrize("piece", ["words", "letters"])
def test_the_order_of_drawing_does_not_change_the_score(piece, tmp_path):
    rows = [prose(row, 8) for row in range(12)]
    pieces = []
    for row, text in enumerate(rows):
        column = 0
        for part in text if piece == "letters" else [f"{word} " for word in text.split()]:
            pieces += [line(part.strip(), 72 + 6 * column, 700 - 14 * row)] if part.strip() else []
            column += len(part)
    random.Random(1).shuffle(pieces)
    pdf = pikepdf.new()
    for content in ([line(text, y=700 - 14 * row) for row, text in enumerate(rows)], pieces):
        add_page(pdf, "", b"".join(content)).Resources.Font.F1.BaseFont = pikepdf.Name.Courier
    assert [(row.page, row.score) for row in find_duplicates(save(pdf, tmp_path / "a.pdf"))] == [(2, 1.0)]


def test_markup_on_a_page_is_text(tmp_path):
    path = write_texts(tmp_path / "a.pdf", [f"<html><script>{word}</script> a</html>" for word in "xy"])
    assert [0.5 < row.score < 1 for row in find_duplicates(path, 0.5)] == [True]


def test_earlier_files_hold_the_originals_and_a_file_counts_once(tmp_path):
    late, early = write_texts(tmp_path / "a.pdf", "xy"), write_texts(tmp_path / "z.pdf", "y")
    (tmp_path / "alias.pdf").hardlink_to(early)
    found = find_duplicates([early, late, early, tmp_path / "alias.pdf"])
    assert list(found) == [(str(late), 2, str(early), 1, 1.0, True, "identical")]
    assert repr(found) == "<Duplicates: 1 identical, 0 similar and 0 changed of 3 pages>"
    assert list(find_duplicates([])) == []


def test_threads_and_fresh_interpreters_find_the_same(tmp_path):
    path = write_texts(tmp_path / "a.pdf", [prose(number % 30, 9) for number in range(40)])
    with ThreadPoolExecutor(4) as pool:  # beside threads, workers cannot be forked
        results = pool.map(lambda workers: brief(find_duplicates(path, workers=workers)), [1, 1, 1, 2])
    assert list(results) == [[(number + 30, number, True) for number in range(1, 11)]] * 4


def test_only_the_chosen_pages_are_searched(tmp_path):
    path = write_texts(tmp_path / "a.pdf", "aaaa")
    assert brief(find_duplicates(path, pages=range(2, 4))) == [(3, 2, True)]
    with pytest.raises(ValueError, match="has no page 5"):
        find_duplicates(path, pages=range(1, 10**12))
    with pytest.raises(ValueError, match=r"did you mean 0\.8"):
        find_duplicates(path, 80)


def test_adjacent_repeats_are_compared_with_the_first_of_their_run(tmp_path):
    words = BODY.split()
    near, far = " ".join(words[:-14]), " ".join(words[:-28])  # each is within 0.9 of the one before
    path = write_texts(tmp_path / "a.pdf", [BODY, "other", BODY, BODY, near, near, BODY, far, "", ""])
    expected = [(4, 3, True), (5, 3, False), (6, 5, True), (7, 3, True)]
    assert brief(find_duplicates(path, adjacent=True)) == expected
    assert brief(find_duplicates(path, adjacent=True, pages=[1, 3])) == []


def test_one_password_opens_locked_restricted_and_plain_files(tmp_path):
    locks = {
        "locked": pikepdf.Encryption("o", "secret"),
        "restricted": pikepdf.Encryption("o"),
        "plain": None,
    }
    paths = [write_texts(tmp_path / f"{name}.pdf", "a", encryption=lock) for name, lock in locks.items()]
    assert brief(find_duplicates(paths, password="secret")) == [(1, 1, True)] * 2
    with pytest.raises(InputError, match=r"locked\.pdf: wrong password"):
        find_duplicates(paths, password="guess")


def test_ocr_finds_a_rescan_but_never_calls_it_identical(need_program, tmp_path):
    need_program("tesseract")
    text = "The tenant shall pay the rent on the first day of each month and keep the garden in good order"
    (picture,) = pictures(write_texts(tmp_path / "text.pdf", [text]), scale=3)
    pdf = pikepdf.new()
    add_page(pdf, text)
    for angle in (0, 0.4, 0):
        add_scan(pdf, np.array(picture.convert("L").rotate(angle, Image.Resampling.BICUBIC, fillcolor=255)))
    pdf.add_blank_page()
    path = save(pdf, tmp_path / "scans.pdf")
    plain, read = (find_duplicates(path, ocr=ocr, visual=False) for ocr in (False, True))
    assert (brief(plain), plain.pages_without_text) == ([(4, 2, True)], 4)
    assert (brief(read), read.pages_without_text) == ([(2, 1, False), (3, 1, False), (4, 2, True)], 1)
    with pytest.raises(ValueError, match="no language 'xyz'"):
        find_duplicates(path, ocr="xyz")


def test_ocr_reads_the_scan_under_a_stamp(need_program, tmp_path):
    need_program("tesseract")
    pdf = pikepdf.new()
    for text in ("The claim is approved in full", "Nothing further is owed by anyone"):
        (picture,) = pictures(write_texts(tmp_path / "text.pdf", [text]), scale=2)
        stamp = b"612 0 0 92 0 0 cm /Im0 Do"
        scan = Dictionary(Im0=image(pdf, np.array(picture.convert("L"))[:184]))
        add_page(pdf, "", line("Confidential", mode=3) + stamp, XObject=scan).MediaBox = [0, 0, 612, 92]
    path = save(pdf, tmp_path / "scans.pdf")
    found = find_duplicates(path, ocr=True)
    assert (brief(found), ["approved" in text for text in found.texts.values()]) == ([], [True, False])


def test_ocr_without_tesseract_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="apt install tesseract-ocr"):
        find_duplicates(write_texts(tmp_path / "a.pdf", "a"), ocr=True)


def test_pages_that_all_differ_need_no_pikepdf(tmp_path):
    write_texts(tmp_path / "a.pdf", [prose(1), prose(2)])
    code = "import sys, textsim.pdf as pdf; pdf.find_duplicates(sys.argv[1]); print('pikepdf' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.pdf"], text=True) == "False\n"
