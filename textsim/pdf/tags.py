"""The structure tree, which tells screen readers what a page holds: reading it, and taking pages out."""

from collections import defaultdict
from hashlib import sha256
from typing import Any

from textsim.pdf.objects import DIRECT, Reference, entry, items, pikepdf, reference_of

UNDRAWN_KEYS = ("/Alt", "/ActualText", "/E")
"""Words for screen readers and for copying, which tags and marked content may carry."""


def undrawn_words(pdf: pikepdf.Pdf, pages: list[Any]) -> list[list[object]]:
    """For each page, its pieces of content whose tags carry such words, each with a digest of them."""
    found: defaultdict[Reference | None, list[object]] = defaultdict(list)
    pending: list[tuple[Any, Reference | None, bytes]] = [(pdf.Root.get("/StructTreeRoot"), None, b"")]
    seen = pikepdf.ObjectSet()
    while pending:
        node, page, words = pending.pop()
        kids = []
        if isinstance(node, pikepdf.Dictionary):
            if not seen.add(node):
                continue
            entries = dict(node.items())
            page = reference_of(entries["/Pg"]) if "/Pg" in entries else page
            if own := [
                (key, str(entries[key])) for key in UNDRAWN_KEYS if key in entries and entries[key] != ""
            ]:
                words = sha256(words + ascii(own).encode()).digest()
            kids, node = items(entries.get("/K")), entries.get("/MCID")
        pending += [(kid, page, words) for kid in kids]
        if words and not kids:
            found[page].append((node if isinstance(node, int) else None, words))
    # A page that was copied with its key shares the tags of the page that the tree names.
    keys = [key if isinstance(key := page.get("/StructParents"), int) else None for page in pages]
    shared: dict[int | None, list[object]] = {
        key: found[page.objgen]
        for page, key in zip(pages, keys, strict=True)
        if key is not None and page.objgen in found
    }
    return [found.get(page.objgen) or shared.get(key, []) for page, key in zip(pages, keys, strict=True)]


def remove_tags(
    pdf: pikepdf.Pdf,
    kept: list[Any],
    deleted: list[Any],
    twin_pairs: list[tuple[Any, Any]],
    annotations: list[Any],
) -> set[Reference]:
    """Remove the tags of `deleted` pages and of `annotations`, and return the elements that went."""
    root = pdf.Root.get("/StructTreeRoot")
    if not isinstance(root, pikepdf.Dictionary):
        return set()
    # A twin that was copied with its key shares the page's tags, and inherits them.
    inherited = {
        page.objgen
        for page, twin in twin_pairs
        if "/StructParents" in page and page.get("/StructParents") == twin.get("/StructParents")
    }
    lost_pages = {page.objgen for page in deleted} - inherited
    lost_annotations = {annotation.objgen for annotation in annotations} - {DIRECT}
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
        if left or not (kids or on_lost_page or reference_of(node.get("/Obj")) in lost_annotations):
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


def _parent_keys(pages: list[Any]) -> set[int]:
    keys = [page.get("/StructParents") for page in pages]
    keys += [entry(each, "/StructParent") for page in pages for each in items(page.get("/Annots"))]
    return {key for key in keys if isinstance(key, int)}
