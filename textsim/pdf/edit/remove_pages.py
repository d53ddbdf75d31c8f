"""Takes pages out of an open PDF, with all that only they used, and mends what pointed at them.

A PDF is written by following references, so a page is gone only once nothing refers to it, to its
annotations or to its tags.
"""

from bisect import bisect
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from textsim.pdf.edit.fields import remove_fields
from textsim.pdf.edit.layers import dropping_lost_layers
from textsim.pdf.edit.navigation import rebuild_labels, remove_beads, renumber_print_range
from textsim.pdf.edit.references import redirect_references
from textsim.pdf.edit.resources import drop_unused_resources
from textsim.pdf.edit.tags import remove_tags, tag_substitutes
from textsim.pdf.fields import is_widget, lineage
from textsim.pdf.objects import DIRECT, Reference, annotations_on, entry, pikepdf, reference_of

_PREVIEWS = "{http://ns.adobe.com/xap/1.0/}Thumbnails", "{http://ns.adobe.com/xap/1.0/}PageInfo"


def remove_pages(pdf: pikepdf.Pdf, numbers: Collection[int], twins: Mapping[int, int]) -> None:
    """Remove pages, given their `kept_twins`. `pdf.pages` is stale afterwards, so save the file next."""
    with dropping_lost_layers(pdf):
        _remove(pdf, numbers, twins)
    _drop_summaries(pdf)


def _remove(pdf: pikepdf.Pdf, numbers: Collection[int], twins: Mapping[int, int]) -> None:
    pages = {number: page.obj for number, page in enumerate(pdf.pages, 1)}
    kept_numbers = [number for number in pages if number not in numbers]
    kept = [pages[number] for number in kept_numbers]
    deleted = [pages[number] for number in sorted(numbers)]
    twin_pairs = [(pages[number], pages[twin]) for number, twin in twins.items()]
    replacements = [
        pages[twins.get(number) or _nearest(kept_numbers, number)] if number in numbers else page
        for number, page in pages.items()
    ]
    moved = {pages[number].objgen: replacements[number - 1] for number in numbers}
    substitutes = tag_substitutes(pdf, {page.objgen: twin for page, twin in twin_pairs}, moved)
    substitutes.update(_annotation_substitutes(twin_pairs))

    gone = {annotation.objgen for annotation in annotations_on(deleted)} - {DIRECT}
    for page in kept:
        for annotation in annotations_on([page]):
            gone.discard(annotation.objgen)
            if reference_of(annotation.get("/P")) in moved:  # it was on a deleted page too
                annotation.P = page
    gone |= remove_fields(pdf, kept, deleted, twin_pairs)
    gone |= remove_tags(pdf, kept, deleted, twin_pairs, gone)
    gone |= remove_beads(pdf, set(moved))
    drop_unused_resources(pdf, kept, deleted)
    rebuild_labels(pdf, kept_numbers)
    renumber_print_range(pdf, kept_numbers)

    # One new list, since deleting pages one by one takes quadratic time.
    tree = pdf.Root.Pages
    tree.Kids, tree.Count = pikepdf.Array(kept), len(kept)
    for page in kept:
        page.Parent = tree
    substitutes = {old: new for old, new in substitutes.items() if new.is_indirect and new.objgen not in gone}
    redirect_references(pdf, moved, {old: substitutes.get(old) for old in gone - {DIRECT}}, replacements)


def _nearest(numbers: list[int], number: int) -> int:
    """Of two that are equally near, the later: a bookmark marks where something starts."""
    after = bisect(numbers, number)
    return min(reversed(numbers[max(after - 1, 0) : after + 1]), key=lambda other: abs(other - number))


def _annotation_substitutes(twin_pairs: list[tuple[Any, Any]]) -> Iterator[tuple[Reference, Any]]:
    """Each annotation and field of a deleted page, with the one in the same place on its twin."""
    for page, twin in twin_pairs:
        for pair in zip(annotations_on([page]), annotations_on([twin]), strict=False):
            if all(pair[0].get(key) == pair[1].get(key) for key in ("/Subtype", "/Rect")):
                pairs = zip(*map(lineage, pair), strict=False) if is_widget(pair[0]) else [pair]
                yield from ((old.objgen, new) for old, new in pairs)


def _drop_summaries(pdf: pikepdf.Pdf) -> None:
    """Acrobat's index of every word in the file, and the previews of pages in the metadata."""
    if entry(pdf.Root, "/PieceInfo", "/SearchIndex") is not None:
        del pdf.Root.PieceInfo["/SearchIndex"]
    if isinstance(stream := pdf.Root.get("/Metadata"), pikepdf.Stream):
        with suppress(pikepdf.PikepdfError):
            if b"/xap/1.0/g/img/" in stream.read_bytes():
                with pdf.open_metadata(set_pikepdf_as_editor=False, update_docinfo=False) as metadata:
                    for key in _PREVIEWS:
                        with suppress(KeyError):
                            del metadata[key]
