"""Drops the optional layers that only deleted pages used: their names would stay in the viewer's list."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from textsim.pdf.objects import Reference, entry, items, pikepdf, reference_of


@contextmanager
def dropping_lost_layers(pdf: pikepdf.Pdf) -> Iterator[None]:
    """Afterwards, drop each layer that something used before the block and nothing uses now."""
    listed = set(map(reference_of, items(entry(pdf.Root, "/OCProperties", "/OCGs"))))
    before = listed and listed & _in_use(pdf)
    yield
    if lost := before and before - _in_use(pdf):
        _unlist(pdf.Root.OCProperties, lost, pikepdf.ObjectSet())


def _in_use(pdf: pikepdf.Pdf) -> set[Reference]:
    """The objects that can be reached other than through the list of layers."""
    pending: list[Any] = [value for key, value in pdf.Root.items() if key != "/OCProperties"]
    reached = {pdf.Root.objgen}
    while pending:
        node = pending.pop()
        if isinstance(node, pikepdf.Array | pikepdf.Dictionary | pikepdf.Stream):
            if not node.is_indirect or node.objgen not in reached:
                pending += (
                    list(node) if isinstance(node, pikepdf.Array) else [value for _, value in node.items()]
                )
            if node.is_indirect:
                reached.add(node.objgen)
    return reached


def _unlist(node: Any, lost: set[Reference], seen: pikepdf.ObjectSet) -> None:
    if isinstance(node, pikepdf.Dictionary) and seen.add(node):
        for value in node.values():
            _unlist(value, lost, seen)
    elif isinstance(node, pikepdf.Array) and seen.add(node):
        left = []
        for member in node:
            had_layers = isinstance(member, pikepdf.Array) and any(map(_is_no_label, member))
            _unlist(member, lost, seen)
            if reference_of(member) not in lost and not (had_layers and not any(map(_is_no_label, member))):
                left.append(member)
        if len(left) < len(node):
            node.clear()
            node.extend(left)


def _is_no_label(member: Any) -> bool:
    return not isinstance(member, pikepdf.String)
