"""Takes the tags of deleted pages out of the structure tree."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from textsim.pdf.objects import Reference, annotations_on, entry, items, pikepdf, reference_of
from textsim.pdf.tags import tagged_pieces


class _Tag(NamedTuple):
    element: Any
    parent: "_Tag | None"


def tag_substitutes(
    pdf: pikepdf.Pdf, twins: Mapping[Reference, Any], moved: Mapping[Reference, Any]
) -> dict[Reference, Any]:
    """For each tag on a page that has `moved`: the same tag on its twin, or else the page in its place."""

    def enter(parent: _Tag | None, node: Any) -> _Tag | None:
        return _Tag(node, parent) if "/S" in node else parent

    pieces = list(tagged_pieces(pdf, enter, None))
    by_number = {(page, piece): tag for page, piece, tag in pieces if isinstance(piece, int)}
    substitutes: dict[Reference, Any] = {}
    for page, piece, tag in pieces:
        other = (
            by_number.get((twins[page].objgen, piece)) if page in twins and isinstance(piece, int) else None
        )
        while page in moved and tag and tag.element.objgen not in substitutes:
            other = other if other and other.element.S == tag.element.S else None
            substitutes[tag.element.objgen] = other.element if other else moved[page]
            tag, other = tag.parent, other and other.parent
    return substitutes


def remove_tags(
    pdf: pikepdf.Pdf,
    kept: list[Any],
    deleted: list[Any],
    twin_pairs: list[tuple[Any, Any]],
    lost_annotations: set[Reference],
) -> set[Reference]:
    """Remove the tags of `deleted` pages and of `lost_annotations`, and return the elements that went."""
    root = pdf.Root.get("/StructTreeRoot")
    if not isinstance(root, pikepdf.Dictionary):
        return set()
    inherited = {page.objgen for page, twin in twin_pairs if _shares_tags(page, twin)}
    lost_pages = {page.objgen for page in deleted} - inherited
    lost_objects = lost_annotations - {
        annotation.objgen
        for page, twin in twin_pairs
        if page.objgen in inherited
        for annotation, other in zip(annotations_on([page]), annotations_on([twin]), strict=False)
        if annotation.get("/StructParent") == other.get("/StructParent")
        and annotation.get("/Rect") == other.get("/Rect")
    }
    gone: set[Reference] = set()
    seen = pikepdf.ObjectSet()

    def survives(node: Any, on_lost_page: bool) -> bool:
        if not isinstance(node, pikepdf.Dictionary):  # the number of a piece of the page's content
            return not on_lost_page
        if not seen.add(node):
            return node.objgen not in gone
        if isinstance(page := node.get("/Pg"), pikepdf.Dictionary):
            on_lost_page = page.objgen in lost_pages
        kids = items(node.get("/K"))
        left = [kid for kid in kids if survives(kid, on_lost_page)]
        if len(left) < len(kids):
            node.K = pikepdf.Array(left)
        if left or not (kids or on_lost_page or reference_of(node.get("/Obj")) in lost_objects):
            return True
        if node.is_indirect:
            gone.add(node.objgen)
        return False

    survives(root, False)
    if isinstance(parents := entry(root, "/ParentTree"), pikepdf.Dictionary):
        root.ParentTree = pdf.make_indirect(parents)
        tree = pikepdf.NumberTree(root.ParentTree)
        for key in _parent_keys(deleted) - _parent_keys(kept):
            if key in tree:
                del tree[key]
    return gone - {root.objgen}


def _shares_tags(page: Any, twin: Any) -> bool:
    """A page that was copied with its key. One that was merged in from elsewhere may have it by chance."""

    def content(page: Any) -> list[bytes]:
        return [
            each.read_raw_bytes() for each in items(page.get("/Contents")) if isinstance(each, pikepdf.Stream)
        ]

    key = page.get("/StructParents")
    return key is not None and key == twin.get("/StructParents") and content(page) == content(twin)


def _parent_keys(pages: list[Any]) -> set[int]:
    keys = [page.get("/StructParents") for page in pages]
    keys += [annotation.get("/StructParent") for annotation in annotations_on(pages)]
    return {key for key in keys if isinstance(key, int)}
