"""The whole `textsim pages` command, beside the script that one would otherwise write."""

import csv
import random
import shutil
import sys
import time
from itertools import chain, cycle, islice

import pikepdf
import pytest
from pikepdf import Dictionary, Name
from whole_commands import python as python

WORDS_PER_LINE, LINES_PER_PAGE = 13, 25

SCRIPT = """
import sys
import numpy as np
import pypdfium2
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import cosine_similarity

texts = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(sys.argv[1])]
scores = np.tril(cosine_similarity(CountVectorizer().fit_transform(texts)), -1)
repeats = np.flatnonzero(scores.max(axis=1) >= 0.95).tolist()
print("page,original_page")
for page in repeats:
    print(page + 1, scores[page].argmax() + 1, sep=",")
if "--delete" in sys.argv:
    import pikepdf

    with pikepdf.open(sys.argv[1]) as pdf:
        for page in reversed(repeats):
            del pdf.pages[page]
        pdf.save(sys.argv[-1])
"""

FOLDER_SCRIPT = """
import pathlib, sys
import numpy as np
import pikepdf, pypdfium2
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import cosine_similarity

names, out = sorted(pathlib.Path(sys.argv[1]).iterdir()), pathlib.Path(sys.argv[-1])
files = [[page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(name)] for name in names]
vectors = CountVectorizer().fit_transform(text for texts in files for text in texts)
repeats = iter(np.tril(cosine_similarity(vectors), -1).max(axis=1) >= 0.95)
out.mkdir()
for name, texts in zip(names, files):
    with pikepdf.open(name) as pdf:
        for page in reversed([page for page in range(len(texts)) if next(repeats)]):
            del pdf.pages[page]
        pdf.save(out / name.name)
"""

# Runs a command from a small process, since a child starts with its parent's record of memory.
PEAK_KILOBYTES = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def write_bundle(path, documents, count, one_page_often=False):
    """Pages of running text. Returns the numbers of the repeats: copies, and pages with one more word."""
    rng = random.Random(1)
    words = cycle(chain.from_iterable(map(str.split, documents)))
    pdf, originals, repeats, pages = pikepdf.new(), [], set(), []
    font = pdf.make_indirect(Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica))
    for number in range(1, count + 1):
        if number % 10 == 0:
            lines = rng.choice(originals) + rng.choice([[], [str(number)]])
            repeats.add(number)
        elif one_page_often and number % 2 == 0:
            lines = originals[0]
            repeats.add(number)
        else:
            originals.append(
                lines := [" ".join(islice(words, WORDS_PER_LINE)) for _ in range(LINES_PER_PAGE)]
            )
        shown = b" ".join(pikepdf.String(line.encode()).unparse() + b" Tj T*" for line in lines)
        page = Dictionary(Type=Name.Page, Parent=pdf.Root.Pages, MediaBox=[0, 0, 612, 792])
        page.Resources = Dictionary(Font=Dictionary(F=font))
        page.Contents = pdf.make_stream(b"BT /F 10 Tf 14 TL 72 740 Td %b ET" % shown)
        pages.append(pdf.make_indirect(page))
    pdf.Root.Pages.Kids, pdf.Root.Pages.Count = pages, count
    pdf.save(path)
    return repeats


@pytest.mark.parametrize(("count", "deleting"), [(2400, False), (2400, True), (10, False)])
def test_duplicate_pages(count, deleting, race, python, dataset, tmp_path):
    repeats = write_bundle(tmp_path / "bundle.pdf", dataset("documents"), count)
    arguments = [tmp_path / "bundle.pdf", *(["--delete", tmp_path / "clean.pdf"] if deleting else [])]

    def listed(*program):
        (tmp_path / "clean.pdf").unlink(missing_ok=True)
        return {int(row["page"]) for row in csv.DictReader(python(*program, *arguments).splitlines())}

    race(
        f"{'Deleting the duplicate' if deleting else 'Duplicate'} pages of a {count:,}-page PDF, "
        "whole command, all cores",
        lambda: listed("-m", "textsim", "pages"),
        {"a pypdfium2 and scikit-learn script": lambda: listed("-c", SCRIPT)},
        target=2,
        # The measures differ a little, so they need not agree on the text's own look-alikes.
        agree=lambda ours, theirs: repeats <= ours and repeats <= theirs,
        rounds=3,
    )


def test_copies_that_were_written_out_anew(race, python, dataset, tmp_path):
    """Each of these pages must be drawn to prove it identical. The script proves nothing."""
    write_bundle(tmp_path / "half.pdf", dataset("documents"), 100)
    with pikepdf.open(tmp_path / "half.pdf") as pdf:
        pdf.pages.extend(list(pdf.pages))
        for page in pdf.pages[100:]:
            page.Contents = pdf.make_stream(b"q %b Q" % page.Contents.read_bytes())
        pdf.save(bundle := tmp_path / "bundle.pdf")

    def listed(*program):
        return {int(row["page"]) for row in csv.DictReader(python(*program, bundle).splitlines())}

    race(
        "Duplicate pages of a 200-page PDF, half of them rewritten copies, whole command, all cores",
        lambda: listed("-m", "textsim", "pages"),
        {"a pypdfium2 and scikit-learn script": lambda: listed("-c", SCRIPT)},
        target=1,
        agree=lambda ours, theirs: set(range(101, 201)) <= ours & theirs,
        rounds=2,
    )


def test_a_folder_of_short_files(race, python, dataset, tmp_path):
    write_bundle(tmp_path / "bundle.pdf", dataset("documents"), 1000)
    (folder := tmp_path / "files").mkdir()
    with pikepdf.open(tmp_path / "bundle.pdf") as bundle:
        for number in range(500):
            with pikepdf.new() as pdf:
                pdf.pages.extend(bundle.pages[2 * number : 2 * number + 2])
                pdf.save(folder / f"{number:03}.pdf")

    def cleaned(out, *program):
        shutil.rmtree(out, ignore_errors=True)
        python(*program, folder, "--delete", out)
        return out

    def page_count(out):
        return sum(len(pikepdf.open(path).pages) for path in out.iterdir())

    race(
        "Deleting the duplicate pages of 500 two-page PDFs, whole command, all cores",
        lambda: cleaned(tmp_path / "ours", "-m", "textsim", "pages"),
        {"a pypdfium2 and scikit-learn script": lambda: cleaned(tmp_path / "theirs", "-c", FOLDER_SCRIPT)},
        target=1,
        # The script deletes near-duplicates too.
        agree=lambda ours, theirs: page_count(theirs) <= page_count(ours) < 1000,
        rounds=2,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads memory as Linux reports it")
def test_12000_pages_take_linear_time_and_under_a_gigabyte(python, dataset, tmp_path, capsys):
    bundle, seconds = tmp_path / "bundle.pdf", {}
    command = [
        "-m",
        "textsim",
        "pages",
        bundle,
        "--delete",
        tmp_path / "clean.pdf",
        "--force",
        "--workers",
        "2",
    ]
    for count in (10, 1200, 12_000):  # the first fills the cache of bytecode
        write_bundle(bundle, dataset("documents"), count, one_page_often=True)
        start = time.perf_counter()
        largest = int(python("-c", PEAK_KILOBYTES, *command)) / 1024
        seconds[count] = time.perf_counter() - start
    with capsys.disabled():
        print(f"\n1,200 pages: {seconds[1200]:.2f} s; 12,000: {seconds[12_000]:.2f} s, {largest:.0f} MB")
    assert 3 * largest < 1000  # the command and its two workers
    assert seconds[12_000] < 12 * seconds[1200]
