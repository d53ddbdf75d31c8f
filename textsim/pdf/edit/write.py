"""Writes a changed copy of a PDF: without some pages, or with bookmarks for a review."""

import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from textsim._util.files import atomic_write
from textsim._util.progress import progress_bar
from textsim.errors import AnyPath, InputError, Remedy
from textsim.pdf.edit.remove_pages import remove_pages
from textsim.pdf.fields import form_fields
from textsim.pdf.files import PdfFile
from textsim.pdf.objects import entry, items, open_objects, pikepdf, refuse_damage


def check_rewritable(file: PdfFile, break_signatures: bool = False) -> None:
    """Raise InputError if the file is damaged or signed. The functions that write rely on this."""
    with open_objects(file) as pdf:
        len(pdf.objects)  # reads them all
        refuse_damage(pdf, file)
        signed = not break_signatures and _is_signed(pdf)
    if signed:
        remedy = Remedy("{} writes one all the same", "break_signatures", True)
        raise InputError(
            file.path, "is digitally signed, and a changed copy would break the signature", remedy
        )


def check_removable(file: PdfFile) -> None:
    """Raise InputError if no page can be taken out of the file. The functions that write check this too."""
    with open_objects(file) as pdf:
        _refuse_xfa(pdf, file)


def _refuse_xfa(pdf: pikepdf.Pdf, file: PdfFile) -> None:
    if items(entry(pdf.Root, "/AcroForm", "/XFA")):
        raise InputError(
            file.path,
            "is an XFA form, which keeps its own copy of every page and value, so no page can be taken out; "
            "print it to a plain PDF first",
        )


def _is_signed(pdf: pikepdf.Pdf) -> bool:
    signatures = [entry(pdf.Root, "/Perms", "/UR3"), *(field.get("/V") for field in form_fields(pdf))]
    certified = entry(pdf.Root, "/Perms", "/DocMDP") is not None
    return certified or any(entry(signature, "/ByteRange") is not None for signature in signatures)


def write_without(
    file: PdfFile, target: AnyPath, pages: Collection[int], twins: Mapping[int, int], progress: bool
) -> None:
    """Leave out `pages`. What pointed at one points at its entry in `twins`, or at the nearest kept page."""
    with _copy(file, target, progress) as pdf:
        _remove(pdf, file, pages, twins)


def write_bookmarked(file: PdfFile, target: AnyPath, titles: Mapping[int, str], progress: bool) -> None:
    """Add a bookmark for each page in `titles`, after the file's own."""
    with _copy(file, target, progress) as pdf:
        _add_bookmarks(pdf, titles)


def write_extract(file: PdfFile, target: AnyPath, titles: Mapping[int, str], progress: bool) -> None:
    """Keep only the pages in `titles`, each with its bookmark and its old page number."""
    with _copy(file, target, progress) as pdf:
        if "/Outlines" in pdf.Root:
            del pdf.Root["/Outlines"]
        _add_bookmarks(pdf, titles)
        if "/PageLabels" not in pdf.Root:
            pdf.Root.PageLabels = pikepdf.Dictionary(Nums=[0, pikepdf.Dictionary(S=pikepdf.Name.D)])
        _remove(pdf, file, set(range(1, file.page_count + 1)) - titles.keys(), {})


def _remove(pdf: pikepdf.Pdf, file: PdfFile, pages: Collection[int], twins: Mapping[int, int]) -> None:
    if pages:
        _refuse_xfa(pdf, file)
        remove_pages(pdf, pages, twins)


@contextmanager
def _copy(file: PdfFile, target: AnyPath, progress: bool) -> Iterator[pikepdf.Pdf]:
    with open_objects(file) as pdf:
        yield pdf
        with (
            atomic_write(target) as output,
            progress_bar(100, "Writing" if progress else None) as advance,
            warnings.catch_warnings(action="ignore"),  # of widgets outside the form, which the input had too
        ):

            def count_percent(_: int) -> None:
                """Python sees Ctrl-C only here, while the file is written."""
                advance(1)

            pdf.save(output, encryption=pdf.is_encrypted, fix_metadata_version=False, progress=count_percent)
            file.check_unchanged()


def _add_bookmarks(pdf: pikepdf.Pdf, titles: Mapping[int, str]) -> None:
    """Link them in by hand: pikepdf would rebuild the file's own bookmarks, and fails on odd ones."""
    if not titles:
        return
    pages = [page.obj for page in pdf.pages]

    def append(parent: Any, title: str, number: int) -> Any:
        place = [pages[number - 1], pikepdf.Name.Fit]
        item = pdf.make_indirect(pikepdf.Dictionary(Title=title, Dest=place, Parent=parent))
        if isinstance(last := parent.get("/Last"), pikepdf.Dictionary):
            last.Next, item.Prev = item, last
        else:
            parent.First = item
        parent.Last = item
        return item

    if not isinstance(root := pdf.Root.get("/Outlines"), pikepdf.Dictionary):
        root = pikepdf.Dictionary(Type=pikepdf.Name.Outlines)
    root = pdf.Root.Outlines = root if root.is_indirect else pdf.make_indirect(root)
    heading = append(root, "Duplicate pages", min(titles))
    for number, title in titles.items():
        append(heading, title, number)
    heading.Count = len(titles)
    root.Count = root.get_int("/Count", 0) + len(titles) + 1
    pdf.Root.PageMode = pikepdf.Name.UseOutlines
