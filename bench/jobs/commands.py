"""Whole commands, on all cores. The answer is what they print."""

import json
import shutil

import pikepdf
from datasets import load
from input_files import write_bundle, write_folder, write_pairs
from whole_commands import python

from jobs import job, new_folder


def command(folder, *arguments):
    """The folder's name differs between runs, so it is left out of the answer."""
    return lambda: python("-m", "textsim", *arguments).replace(str(folder), "")


@job(
    "textsim score, {:,} pairs from {} to {}",
    (10, "CSV", "csv"),
    (1_000_000, "CSV", "csv"),
    (500_000, "JSON Lines", "json"),
    (500_000, "Parquet", "csv"),
    (100_000, "CSV", "table"),
)
def score(count, kind, format):
    source = write_pairs(new_folder() / "pairs", count, kind)
    return command(source.parent, "score", source, "--format", format)


@job("textsim match, two CSVs of 20,000 rows")
def match():
    source = write_pairs(new_folder() / "pairs", 20_000)
    return command(
        source.parent, "match", source, source, "--on", "b", "--right-on", "a", "--threshold", "0.8"
    )


@job(
    "textsim compare, {1:,} {0} files",
    ("html", 10, 8),
    ("html", 500, 8),
    ("pdf", 500, 16),
    ("txt", 10_000, 1),
)
def compare_files(kind, count, texts_each):
    folder = write_folder(new_folder(), kind, count, texts_each)
    return command(folder, "compare", folder, "--threshold", 0.8)


@job("textsim compare, documents in JSON Lines")
def compare_rows():
    source = new_folder() / "documents.jsonl"
    source.write_text("".join(json.dumps({"text": text}) + "\n" for text in load("documents")))
    return command(source.parent, "compare", source, "--threshold", 0.8)


@job("textsim pages --delete, {:,} pages", (10,), (2400,))
def delete_pages(count):
    folder = new_folder()
    write_bundle(folder / "bundle.pdf", count)
    return command(folder, "pages", folder / "bundle.pdf", "--delete", folder / "clean.pdf", "--force")


@job("textsim pages, 200 pages of which half are rewritten copies")
def rewritten_pages():
    """Each of these pages must be drawn to prove it identical."""
    folder = new_folder()
    write_bundle(folder / "half.pdf", 100)
    with pikepdf.open(folder / "half.pdf") as pdf:
        pdf.pages.extend(list(pdf.pages))
        for page in pdf.pages[100:]:
            page.Contents = pdf.make_stream(b"q %b Q" % page.Contents.read_bytes())
        pdf.save(folder / "bundle.pdf")
    return command(folder, "pages", folder / "bundle.pdf")


@job("textsim pages --delete, 500 files of two pages")
def short_files():
    folder = new_folder()
    write_bundle(folder / "bundle.pdf", 1000)
    (folder / "files").mkdir()
    with pikepdf.open(folder / "bundle.pdf") as bundle:
        for number in range(500):
            with pikepdf.new() as pdf:
                pdf.pages.extend(bundle.pages[2 * number : 2 * number + 2])
                pdf.save(folder / "files" / f"{number:03}.pdf")
    delete = command(folder, "pages", folder / "files", "--delete", folder / "clean")

    def call():
        shutil.rmtree(folder / "clean", ignore_errors=True)
        return delete()

    return call
