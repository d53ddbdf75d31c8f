"""Writes the files that the commands are timed on."""

import html
import random
import textwrap
import unicodedata
from itertools import chain, cycle, islice

import pandas as pd
import pikepdf
from datasets import load, misspelt
from pikepdf import Dictionary, Name

WORDS_PER_LINE, LINES_PER_PAGE = 13, 25


def write_pairs(path, count, kind="CSV"):
    """A table of names and their misspellings, in the columns a and b."""
    # The commands trim and normalise cells, which the peers' scripts leave out.
    names = [unicodedata.normalize("NFC", name).strip() for name in load("names") if len(name) > 4]
    names = list(islice(cycle(names), count))
    table = pd.DataFrame(
        {"a": names, "b": [unicodedata.normalize("NFC", b).strip() for b in misspelt(names)]}
    )
    if kind == "CSV":
        table.to_csv(path, index=False)
    elif kind == "Parquet":
        table.to_parquet(path)
    else:
        table.to_json(path, orient="records", lines=True, force_ascii=False)
    return path


def write_bundle(path, count, one_page_often=False):
    """Pages of running text. Returns the numbers of the repeats: copies, and pages with one more word."""
    rng = random.Random(1)
    words = cycle(chain.from_iterable(map(str.split, load("documents"))))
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


WRITERS = {"html": write_html, "pdf": write_pdf, "txt": write_txt}


def write_folder(folder, kind, count, texts_each):
    """Files of this many documents each. One file in 50 is a copy."""
    texts = load("documents")
    for number in range(count):
        start = (number - (number % 50 == 1)) * texts_each % len(texts)
        WRITERS[kind](folder / f"{number:05}.{kind}", texts[start : start + texts_each])
    return folder
