"""`textsim compare` as a whole command, beside a script of the same parser and scikit-learn."""

import csv
import html
import io
import json
import textwrap

import pikepdf
import pytest
from whole_commands import python as python

from textsim.text.stop_words import ENGLISH

THRESHOLD = 0.8
SCRIPT = """
import csv, json, os, pathlib, sys
from scipy.sparse import triu
from sklearn.feature_extraction.text import TfidfVectorizer
source = pathlib.Path(sys.argv[1])
{reading}
vectors = TfidfVectorizer(stop_words={stop_words}, token_pattern=r"[^\\W\\d]\\w*").fit_transform(texts)
{scoring}
writer = csv.writer(sys.stdout)
writer.writerow(["left", "right", "score"])
for left, right, score in zip(scores.row, scores.col, scores.data):
    if score >= {threshold}:
        writer.writerow([names[left], names[right], score])
"""
SCORING = {
    "scikit-learn": "scores = triu(vectors @ vectors.T, 1)",
    # Thousands of documents call for the fastest sparse product. No document has 1,000 matches.
    "scikit-learn and sp_matmul_rs": "from sp_matmul_rs import sp_matmul_topn\n"
    "both = vectors, vectors.T.tocsr()\n"
    "found = sp_matmul_topn(*both, 1000, threshold={threshold}, n_threads=os.cpu_count())\n"
    "scores = triu(found, 1)",
}
READING = {
    "html": "import turbohtml\nnames = sorted(source.iterdir())\n"
    "texts = [turbohtml.parse(name.read_bytes(), detect_encoding=True).to_text() for name in names]",
    "pdf": "import pypdfium2\nnames = sorted(source.iterdir())\n"
    "texts = [' '.join(p.get_textpage().get_text_range() for p in pypdfium2.PdfDocument(n)) for n in names]",
    "txt": "names = sorted(source.iterdir())\ntexts = [name.read_text('utf-8') for name in names]",
    "jsonl": "texts = [json.loads(line)['text'] for line in source.open()]\nnames = range(1, len(texts) + 1)",
}


def write_html(path, texts):
    """About 50 kB, most of it menus and scripts, as in a saved news page."""
    menu = "".join(
        f'<li class="menu-item"><a href="/topics/{n}"><span>{n}</span></a></li>' for n in range(400)
    )
    body = "".join(f"<p>{html.escape(text)}</p>" for text in texts)
    script = "window.settings.push({slot: 'banner', sizes: [300, 250]});" * 250
    path.write_text(f"<!doctype html><script>{script}</script><nav><ul>{menu}</ul></nav>{body}", "utf-8")


def write_pdf(path, texts):
    lines = textwrap.wrap(" ".join(texts).encode("ascii", "ignore").decode(), 90)
    with pikepdf.new() as pdf:
        font = pdf.make_indirect(pikepdf.Object.parse(b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"))
        for start in range(0, len(lines), 50):
            shown = b"".join(pikepdf.String(line).unparse() + b"' " for line in lines[start : start + 50])
            page = pdf.add_blank_page()
            page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F=font))
            page.Contents = pdf.make_stream(b"BT /F 10 Tf 13 TL 50 750 Td " + shown + b"ET")
        pdf.save(path)


def write_txt(path, texts):
    path.write_text(" ".join(texts), "utf-8")


def pairs_in(output):
    return {(row["left"], row["right"]): float(row["score"]) for row in csv.DictReader(io.StringIO(output))}


def same_copies(ours, theirs):
    """Words are split a little differently, so scores vary; what one calls a copy, the other lists."""
    for one, other in ((ours, theirs), (theirs, ours)):
        copies = {pair for pair, score in one.items() if score > 0.95}
        assert len(copies & other.keys()) > 0.98 * len(copies)


def race_on(race, python, job, kind, source, count):
    tools = "scikit-learn" if count <= 500 else "scikit-learn and sp_matmul_rs"
    scoring = SCORING[tools].format(threshold=THRESHOLD)
    stop_words = sorted(filter(str.isalpha, ENGLISH))
    script = SCRIPT.format(reading=READING[kind], stop_words=stop_words, scoring=scoring, threshold=THRESHOLD)
    race(
        f"textsim compare, {job}, whole command, all cores",
        lambda: pairs_in(python("-m", "textsim", "compare", source, "--threshold", str(THRESHOLD))),
        {f"a script of the same parser, {tools}": lambda: pairs_in(python("-c", script, source))},
        target=2,
        agree=same_copies,
        rounds=2,
    )


@pytest.mark.parametrize(
    ("kind", "write", "count", "texts_each"),
    [
        ("html", write_html, 10, 8),
        ("html", write_html, 500, 8),
        ("pdf", write_pdf, 500, 16),
        ("txt", write_txt, 10_000, 1),
    ],
    ids=["few", "html", "pdf", "txt"],
)
def test_compare_a_folder(race, python, dataset, tmp_path, kind, write, count, texts_each):
    texts = dataset("documents")
    for number in range(count):
        start = (number - (number % 50 == 1)) * texts_each % len(texts)  # one file in 50 is a copy
        write(tmp_path / f"{number:05}.{kind}", texts[start : start + texts_each])
    race_on(race, python, f"{count:,} {kind.upper()} files", kind, tmp_path, count)


def test_compare_json_lines(race, python, dataset, tmp_path):
    texts = dataset("documents")
    (tmp_path / "documents.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    race_on(
        race,
        python,
        f"{len(texts):,} documents in JSON Lines",
        "jsonl",
        tmp_path / "documents.jsonl",
        len(texts),
    )
