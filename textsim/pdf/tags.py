"""Reads the structure tree, which tells screen readers what a page holds (ISO 32000-1, 14.7)."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from textsim.pdf.objects import DIRECT, Reference, items, pikepdf, reference_of

Context = TypeVar("Context")


def tagged_pieces(
    pdf: pikepdf.Pdf, enter: Callable[[Context, Any], Context], outermost: Context
) -> Iterator[tuple[Reference, Any, Context]]:
    """Each piece of content in reading order, between its page and what `enter` made of the tags around it.

    A piece is the number of some marked content, an object such as an annotation, or None in an empty tag.
    """
    pending, seen = [(pdf.Root.get("/StructTreeRoot"), DIRECT, outermost)], pikepdf.ObjectSet()
    while pending:
        node, page, context = pending.pop()
        if isinstance(node, int):
            yield page, node, context
        elif isinstance(node, pikepdf.Dictionary) and seen.add(node):
            page = reference_of(node["/Pg"]) if "/Pg" in node else page
            context = enter(context, node)
            if kids := items(node.get("/K")):
                pending += [(kid, page, context) for kid in reversed(kids)]
            else:
                yield page, node.get("/MCID", node.get("/Obj")), context
