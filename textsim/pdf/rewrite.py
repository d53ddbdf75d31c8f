"""Writes a changed copy of a PDF: without some pages, or with bookmarks for a review."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from textsim._files import AnyPath, atomic_write
from textsim.errors import InputError
from textsim.pdf.objects import entry, open_objects, pikepdf, refuse_damage
from textsim.pdf.removal import form_fields, remove_pages
from textsim.pdf.sources import Source

_DEEPEST_BOOKMARK = 200


def check_rewritable(source: Source) -> None:
    """Raise InputError if the file is damaged or signed. The functions that write rely on this."""
    with open_objects(source) as pdf:
        len(pdf.objects)  # reads them all
        refuse_damage(pdf, source)
        signed = entry(pdf.Root, "/Perms", "/DocMDP") is not None or any(
            entry(signature, "/ByteRange") is not None
            for signature in (entry(pdf.Root, "/Perms", "/UR3"), *(f.get("/V") for f in form_fields(pdf)))
        )
    if signed:
        raise InputError(
            source.path, "is digitally signed, and writing a changed copy would break the signature"
        )


def write_without(source: Source, target: AnyPath, pages: Collection[int], twins: Mapping[int, int]) -> None:
    """Leave out `pages`. What pointed at one points at its entry in `twins`, or at the nearest kept page."""
    with _copy(source, target) as pdf:
        remove_pages(pdf, pages, twins)


def write_bookmarked(source: Source, target: AnyPath, titles: Mapping[int, str]) -> None:
    """Add a bookmark for each page in `titles`, after the file's own."""
    with _copy(source, target) as pdf:
        _add_bookmarks(pdf, titles)


def write_extract(source: Source, target: AnyPath, titles: Mapping[int, str]) -> None:
    """Keep only the pages in `titles`, each with its bookmark and its old page number."""
    with _copy(source, target) as pdf:
        if "/Outlines" in pdf.Root:
            del pdf.Root["/Outlines"]
        _add_bookmarks(pdf, titles)
        if "/PageLabels" not in pdf.Root:
            pdf.Root.PageLabels = pikepdf.Dictionary(Nums=[0, pikepdf.Dictionary(S=pikepdf.Name.D)])
        remove_pages(pdf, set(range(1, source.page_count + 1)) - titles.keys(), {})


@contextmanager
def _copy(source: Source, target: AnyPath) -> Iterator[pikepdf.Pdf]:
    with open_objects(source) as pdf:
        yield pdf
        # pikepdf warns of widgets that belong to no form; the input had them too.
        with atomic_write(target) as file, warnings.catch_warnings(action="ignore"):
            pdf.save(file, encryption=pdf.is_encrypted, fix_metadata_version=False)


def _add_bookmarks(pdf: pikepdf.Pdf, titles: Mapping[int, str]) -> None:
    if not titles:
        return
    heading = pikepdf.OutlineItem("Duplicate pages", min(titles) - 1)
    heading.children += [pikepdf.OutlineItem(title, number - 1) for number, title in titles.items()]
    with pdf.open_outline(max_depth=_DEEPEST_BOOKMARK) as outline:
        outline.root.append(heading)
    pdf.Root.PageMode = pikepdf.Name.UseOutlines
