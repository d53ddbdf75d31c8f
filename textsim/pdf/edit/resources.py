"""Drops the pictures, fonts and patterns that only deleted pages drew, but that kept pages still list.

pikepdf's own clean-up knows only fonts and XObjects, and copies a shared list once for every page.
"""

import re
from collections.abc import Iterator
from typing import Any

from textsim.pdf.objects import DIRECT, Reference, entry, items, pikepdf, reference_of

_KINDS = ("/XObject", "/Font", "/Pattern", "/Shading", "/ExtGState", "/ColorSpace", "/Properties")
# Whatever looks like a name counts, even inside a string: taking too many only keeps a resource.
_NAME = re.compile(rb"/[^\s\0/\[\]<>(){}%]*")
_ESCAPE = re.compile(rb"#([0-9a-fA-F]{2})")
_USED_WITHOUT_NAMING = {"/DefaultRGB", "/DefaultGray", "/DefaultCMYK"}


class _Usage:
    """The resources that some pages draw, directly or through forms, patterns, fonts and annotations."""

    def __init__(self, pages: list[Any]) -> None:
        self.objects: set[Reference] = set()
        self.names: set[str] = set()  # of direct resources, which have no reference
        self.listings: list[Any] = []  # these pages' dictionaries from names to resources
        self._listed = pikepdf.ObjectSet()  # the same, for look-up
        self._names_in: dict[Reference, set[str] | None] = {}
        for page in pages:
            self._add_page(page)

    def __contains__(self, named: tuple[str, Any]) -> bool:
        name, resource = named
        reference = reference_of(resource)
        return name in self.names if reference == DIRECT else reference in self.objects

    def _add_page(self, page: Any) -> None:
        on_page = self._listings_of(page)
        pending = [(stream, on_page) for stream in items(page.get("/Contents"))]
        for annotation in items(page.get("/Annots")):
            pending += [(stream, self._listings_of(stream) + on_page) for stream in _appearances(annotation)]
        seen = pikepdf.ObjectSet()
        while pending:
            stream, listings = pending.pop()
            if not isinstance(stream, pikepdf.Stream) or not seen.add(stream):
                continue
            for name, resource in self._named_by(stream, listings):
                self.add(name, resource)
                for owner, drawn in _drawings(resource):
                    pending.append((drawn, (self._listings_of(owner) or listings) + on_page))

    def add(self, name: str, resource: Any) -> None:
        if getattr(resource, "is_indirect", False):
            self.objects.add(resource.objgen)
        else:
            self.names.add(name)

    def _listings_of(self, owner: Any) -> list[Any]:
        found = [entry(owner, "/Resources", kind) for kind in _KINDS]
        found = [listing for listing in found if isinstance(listing, pikepdf.Dictionary)]
        self.listings += [listing for listing in found if self._listed.add(listing)]
        return found

    def _named_by(self, stream: Any, listings: list[Any]) -> Iterator[tuple[str, Any]]:
        if stream.objgen not in self._names_in:
            self._names_in[stream.objgen] = _names_in(stream)
        names = self._names_in[stream.objgen]
        for listing in listings:
            for name in listing.keys() if names is None else names:
                if name in listing:
                    yield name, listing[name]


def drop_unused_resources(pdf: pikepdf.Pdf, kept: list[Any], deleted: list[Any]) -> None:
    lost, needed = _Usage(deleted), _Usage(kept)
    form_fonts = entry(pdf.Root, "/AcroForm", "/DR", "/Font")
    if isinstance(form_fonts, pikepdf.Dictionary):
        for name, font in form_fonts.items():
            needed.add(name, font)
    for listing in needed.listings + lost.listings:
        for named in list(listing.items()):
            if named in lost and named not in needed and named[0] not in _USED_WITHOUT_NAMING:
                del listing[named[0]]


def _names_in(stream: Any) -> set[str] | None:
    """None if the stream cannot be read, and so might use anything."""
    try:
        written = set(_NAME.findall(stream.read_bytes()))
    except pikepdf.PdfError:
        return None
    plain = (_ESCAPE.sub(lambda escape: bytes([int(escape[1], 16)]), name) for name in written)
    return {name.decode(errors="surrogateescape") for name in (*plain, *written)} - {"/"}


def _appearances(annotation: Any) -> Iterator[Any]:
    for look in _values(entry(annotation, "/AP")) + _values(entry(annotation, "/MK")):
        yield from (each for each in (look, *_values(look)) if isinstance(each, pikepdf.Stream))


def _drawings(resource: Any) -> Iterator[tuple[Any, Any]]:
    """The content streams that a resource draws, each after the object that lists its resources."""
    if isinstance(resource, pikepdf.Stream) and "/BBox" in resource:  # a form or a tiling pattern
        yield resource, resource
    if (mask := entry(resource, "/SMask", "/G")) is not None:
        yield mask, mask
    for font in (resource, *items(entry(resource, "/Font"))):  # a graphics state can set a font too
        for glyph in _values(entry(font, "/CharProcs")):
            yield font, glyph


def _values(dictionary: Any) -> list[Any]:
    return list(dictionary.values()) if isinstance(dictionary, pikepdf.Dictionary) else []
