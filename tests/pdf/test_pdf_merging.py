"""A real PDF that is merged with itself loses its copies and nothing else."""

import shutil
import subprocess

import pikepdf
import pypdfium2
import pytest
from pdf_samples import pictures

from textsim.pdf import delete_pages, find_duplicates

PASSWORDS = {"aes-128": "baz", "aes-256-r6": "usersecret", "libreoffice-writer-password": "openpassword"}


def pikepdf_pages(first, second, merged):
    with pikepdf.open(first) as pdf, pikepdf.open(second) as other:
        pdf.pages.extend(other.pages)
        pdf.save(merged)


def pikepdf_with_forms(first, second, merged):
    with pikepdf.open(first) as pdf, pikepdf.open(second) as other:
        pdf.add_pages_from(other)
        pdf.save(merged)


def pdfium(first, second, merged):
    with pypdfium2.PdfDocument(first) as pdf, pypdfium2.PdfDocument(second) as other:
        pdf.import_pages(other)
        pdf.save(merged)


def qpdf(first, second, merged):
    subprocess.run(["qpdf", "--warning-exit-0", first, "--pages", first, second, "--", merged], check=True)


def pdfunite(first, second, merged):
    subprocess.run(["pdfunite", first, second, merged], check=True, capture_output=True)


MERGERS = [
    pikepdf_pages,
    pikepdf_with_forms,
    pdfium,
    *(tool for tool in (qpdf, pdfunite) if shutil.which(tool.__name__)),
]


def spelt(value):
    return bytes(value.Contents) if isinstance(value, pikepdf.Dictionary) else str(value)  # a signature


def contents_of(path):
    """Each page's pixels, text and annotations; the form's values; the links."""
    with pypdfium2.PdfDocument(path) as document:
        texts = [page.get_textpage().get_text_range() for page in document]
    with pikepdf.open(path) as pdf:
        values = {field.fully_qualified_name: spelt(field.value) for field in pdf.acroform.fields}
        notes = [
            [
                [spelt(each.get(key)) for key in ("/Subtype", "/Contents", "/T", "/V", "/AS")]
                for each in page.get("/Annots", [])
            ]
            for page in pdf.pages
        ]
    return list(zip(pictures(path, scale=0.25), texts, notes, strict=True)), values, links_of(path)


def links_of(path):
    """The index of the page that each link leads to, page by page."""
    raw = pypdfium2.raw
    with pypdfium2.PdfDocument(path) as document:

        def targets(page):
            for index in range(raw.FPDFPage_GetAnnotCount(page)):
                annotation = raw.FPDFPage_GetAnnot(page, index)
                if (link := raw.FPDFAnnot_GetLink(annotation)) and (
                    place := raw.FPDFLink_GetDest(document, link)
                ):
                    yield raw.FPDFDest_GetDestPageIndex(document, place)
                raw.FPDFPage_CloseAnnot(annotation)

        return [list(targets(page)) for page in document]


def check_merged_with_itself(path, merge, folder):
    first, second, merged, clean = (folder / f"{name}.pdf" for name in ("first", "second", "merged", "clean"))
    with pikepdf.open(path, password=PASSWORDS.get(path.stem.partition("__")[2], "")) as pdf:
        pdf.save(first)
        count = len(pdf.pages)
    merge(first, shutil.copy(first, second), merged)
    copies = {row.page: row.original_page for row in find_duplicates(merged, workers=1) if row.identical}
    pages, values, links = contents_of(merged)
    assert all(pages[page - 1][:2] == pages[original - 1][:2] for page, original in copies.items())
    assert copies.keys() >= set(range(count + 1, 2 * count + 1))

    delete_pages(merged, clean, list(copies), break_signatures=True, workers=1)
    kept = [number for number in range(1, count + 1) if number not in copies]
    pages_after, values_after, links_after = contents_of(clean)
    assert pages_after == [pages[number - 1] for number in kept]
    assert values_after == {name: value for name, value in values.items() if not name.endswith("+1")}
    moved = {number - 1: kept.index(copies.get(number, number)) for number in range(1, 2 * count + 1)}
    assert links_after == [[moved.get(index, -1) for index in links[number - 1]] for number in kept]
    return clean


@pytest.mark.compiled
@pytest.mark.filterwarnings("ignore")
def test_real_files_merged_with_themselves(data_dir, fuzz_rounds, tmp_path):
    """The files take turns with the tools, and a longer run gives each file each tool."""
    paths = sorted((data_dir / "formats" / "pdf").glob("*.pdf"))
    assert paths
    for turn, _ in enumerate(fuzz_rounds(1)):
        for rank, path in enumerate(paths):
            merge = MERGERS[(rank + turn) % len(MERGERS)]
            print(path.name, merge.__name__)
            check_merged_with_itself(path, merge, tmp_path)
