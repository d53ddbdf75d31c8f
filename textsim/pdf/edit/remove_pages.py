"""Takes pages out of an open PDF, with all that only they used, and mends what pointed at them.

A PDF is written by following references, so a page is gone only once nothing refers to it, to its
annotations or to its tags.
"""

from bisect import bisect
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from textsim.pdf.edit.references import redirect_references
from textsim.pdf.edit.resources import drop_unused_resources
from textsim.pdf.objects import DIRECT, Reference, entry, items, pikepdf
from textsim.pdf.tags import remove_tags


def remove_pages(pdf: pikepdf.Pdf, numbers: Collection[int], twins: Mapping[int, int]) -> None:
    """Remove pages, given their `kept_twins`. `pdf.pages` is stale afterwards, so save the file next."""
    if not numbers:
        return
    pages = {number: page.obj for number, page in enumerate(pdf.pages, 1)}
    kept_numbers = [number for number in pages if number not in numbers]
    kept = [pages[number] for number in kept_numbers]
    deleted = [pages[number] for number in numbers]
    twin_pairs = [(pages[number], pages[twin]) for number, twin in twins.items()]

    on_kept_pages = {annotation.objgen for annotation in _annotations(kept)}
    annotations = [each for each in _annotations(deleted) if each.objgen not in on_kept_pages]
    gone = {annotation.objgen for annotation in annotations}
    _adopt_twin_fields(pdf, twin_pairs)
    gone |= _emptied_fields(pdf, gone)
    gone |= remove_tags(pdf, kept, deleted, twin_pairs, annotations)
    drop_unused_resources(pdf, kept, deleted)
    _rebuild_labels(pdf, kept_numbers)

    # One new list, since deleting pages one by one takes quadratic time.
    tree = pdf.Root.Pages
    tree.Kids, tree.Count = pikepdf.Array(kept), len(kept)
    for page in kept:
        page.Parent = tree
    replacements = [
        pages[twins.get(number) or _nearest(kept_numbers, number)] if number in numbers else page
        for number, page in pages.items()
    ]
    moved = {pages[number].objgen: replacements[number - 1] for number in numbers}
    redirect_references(pdf, moved, gone - {DIRECT}, replacements)


def _nearest(numbers: list[int], number: int) -> int:
    """Of two that are equally near, the later: a bookmark marks where something starts."""
    after = bisect(numbers, number)
    return min(reversed(numbers[max(after - 1, 0) : after + 1]), key=lambda other: abs(other - number))


def _annotations(pages: list[Any]) -> list[Any]:
    listed = (annotation for page in pages for annotation in items(page.get("/Annots")))
    return [annotation for annotation in listed if isinstance(annotation, pikepdf.Dictionary)]


def form_fields(pdf: pikepdf.Pdf) -> Iterator[Any]:
    """Every field and widget of the form, each after its parent."""
    pending, seen = items(entry(pdf.Root, "/AcroForm", "/Fields")), pikepdf.ObjectSet()
    while pending:
        if isinstance(field := pending.pop(), pikepdf.Dictionary) and seen.add(field):
            yield field
            pending += items(field.get("/Kids"))


def _adopt_twin_fields(pdf: pikepdf.Pdf, twin_pairs: list[tuple[Any, Any]]) -> None:
    """Merging often leaves one copy's widgets outside the form. If that copy stays, they take over."""
    in_form = {field.objgen for field in form_fields(pdf)}
    for page, twin in twin_pairs if in_form else ():
        if any(widget.objgen in in_form for widget in _annotations([page])):
            for widget in _annotations([twin]):
                if widget.get("/Subtype") == pikepdf.Name.Widget and widget.objgen not in in_form:
                    field, seen = widget, pikepdf.ObjectSet()
                    while seen.add(field) and isinstance(field.get("/Parent"), pikepdf.Dictionary):
                        field = field.Parent
                    if field.objgen not in in_form:
                        in_form.add(field.objgen)
                        pdf.Root.AcroForm.Fields.append(field)


def _emptied_fields(pdf: pikepdf.Pdf, widgets: set[Reference]) -> set[Reference]:
    gone = set(widgets)
    for field in reversed(list(form_fields(pdf))):
        kids = items(field.get("/Kids"))
        if kids and all(getattr(kid, "objgen", None) in gone for kid in kids):
            gone.add(field.objgen)
    return gone


def _rebuild_labels(pdf: pikepdf.Pdf, kept_numbers: list[int]) -> None:
    """Each kept page keeps its label: i, ii, 1, 2 without ii is i, 1, 2."""
    if not isinstance(tree := pdf.Root.get("/PageLabels"), pikepdf.Dictionary):
        return
    ranges: dict[int, Any] = {0: pikepdf.Dictionary(S=pikepdf.Name.D)}
    for start, style in pikepdf.NumberTree(pdf.make_indirect(tree)).items():
        if isinstance(style, pikepdf.Dictionary):
            ranges[start] = style
    starts = sorted(ranges)
    rebuilt: list[Any] = []
    for position, number in enumerate(kept_numbers):
        index = number - 1
        if index in ranges or position == 0 or kept_numbers[position - 1] != number - 1:
            start = starts[bisect(starts, index) - 1]
            style = pikepdf.Dictionary(dict(ranges[start].items()))
            style.St = style.get_int("/St", 1) + index - start
            rebuilt += position, style
    pdf.Root.PageLabels = pdf.make_indirect(pikepdf.Dictionary(Nums=rebuilt))
