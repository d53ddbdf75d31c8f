"""Digests of what a page is made of: a Merkle hash of its objects, so equal digests mean equal objects.

Every entry counts unless it is listed here as bookkeeping, so that an unknown feature keeps a page.
A digest stops at other pages: it lists them as targets, and the caller decides which of those are alike.
"""

import ctypes
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from hashlib import sha256
from itertools import chain
from typing import Any, NamedTuple

from textsim.pdf.objects import DIRECT, Reference, entry, items, pikepdf, reference_of
from textsim.pdf.tags import UNDRAWN_KEYS, undrawn_words

_DRAWING = ("/Contents", "/Group")
_BOXES = ("/CropBox", "/BleedBox", "/TrimBox", "/ArtBox")
# Where a page sits in its file, and what programs note about it for themselves.
_PAGE_BOOKKEEPING = {
    *("/Type", "/Parent", "/StructParents", "/B", "/Tabs", "/Thumb"),
    *("/ID", "/LastModified", "/Metadata", "/PieceInfo"),
}
_HANDLED_APART = {*_DRAWING, *_BOXES, *_PAGE_BOOKKEEPING, "/Resources", "/MediaBox", "/Rotate", "/Annots"}
# These lead to the whole file, so they are equal only to themselves.
_FILE_WIDE = {"/Catalog", "/Pages", "/Page", "/StructElem", "/StructTreeRoot"}
_LONG_ARRAY = 16
_UNDRAWN_WORDS = re.compile(rf"(?:{'|'.join(UNDRAWN_KEYS)})\s*[(<%]".encode())

STANDARD_FONTS = {
    *(f"{family}{style}" for family in ("Helvetica", "Courier") for style in ("", "-Bold", "-Oblique")),
    *("Helvetica-BoldOblique", "Courier-BoldOblique", "Symbol", "ZapfDingbats"),
    *("Times-Roman", "Times-Bold", "Times-Italic", "Times-BoldItalic"),
}


class Digest(NamedTuple):
    value: bytes
    targets: tuple[int, ...] = ()  # the numbers of the pages that it refers to, in order
    # Whether pixels could hide a difference: a missing font, a layer, alternate text or unreadable data.
    may_hide: bool = False


class PageDigest(NamedTuple):
    drawing: Digest  # content and resources
    attributes: Digest  # all else: boxes, rotation, annotations, field values, actions, the words of its tags


@dataclass
class _Traversal:
    """A depth-first search. A node that is met again on a cycle is hashed as its rank in the search."""

    ranks: dict[object, int] = field(default_factory=dict)
    revisits: int = 0


def _combine(kind: bytes, parts: Iterable[Digest], may_hide: bool = False) -> Digest:
    hasher = sha256(kind)
    targets: list[int] = []
    for part in parts:
        hasher.update(b"\0%d:%b" % (len(part.value), part.value))
        targets += part.targets
        may_hide |= part.may_hide
    return Digest(hasher.digest(), tuple(targets), may_hide)


def _literal(value: object) -> Digest:
    return Digest(b"=" + ascii(value).encode())


class Digester:
    """Digests the pages of one file. What pages share is read once."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._root = pdf.Root
        self._pages = [page.obj for page in pdf.pages]
        self._page_numbers = {page.objgen: number for number, page in enumerate(self._pages, 1)}
        self._tagged_words = undrawn_words(pdf, self._pages)
        self._file_id = os.urandom(16)  # keeps a file-wide object from equalling any of another file
        # A digest within a cycle depends on where the search began, so it is reused only from that start.
        self._acyclic: dict[Reference, Digest] = {}
        self._of_starts: dict[Reference, Digest] = {}
        self._of_resources: dict[Reference, Digest] = {}

    def page(self, number: int) -> PageDigest:
        page = self._pages[number - 1]
        drawing = [*(self._hash(page.get(key)) for key in _DRAWING), self._resources(page.get("/Resources"))]
        media = _box(page.get("/MediaBox"))
        crop = _box(page.get("/CropBox")) or media
        boxes = [media, *(_box(page.get(key)) or crop for key in _BOXES)]
        attributes = [_literal((boxes, page.get("/Rotate", 0), self._tagged_words[number - 1]))]
        for key in sorted(page.keys() - _HANDLED_APART):
            attributes += _literal(key), self._hash(page[key])
        attributes += map(self._hash, items(page.get("/Annots")))
        attributes += self._content_behind_pages
        return PageDigest(_combine(b"drawing", drawing), _combine(b"attributes", attributes))

    @cached_property
    def _content_behind_pages(self) -> list[Digest]:
        """An XFA form's values and a portfolio's files. The page of either may be a mere placeholder."""
        portfolio = entry(self._root, "/Names", "/EmbeddedFiles") if "/Collection" in self._root else None
        return [self._hash(entry(self._root, "/AcroForm", "/XFA")), self._hash(portfolio)]

    def _resources(self, resources: Any) -> Digest:
        """Kind by kind, since pages with resources of their own may still share one long list of forms."""
        if not isinstance(resources, pikepdf.Dictionary):
            return self._hash(resources)
        if resources.objgen == DIRECT or resources.objgen not in self._of_resources:
            kinds = [(_literal(kind), self._hash(resources.get(kind))) for kind in sorted(resources.keys())]
            self._of_resources[resources.objgen] = _combine(b"resources", chain.from_iterable(kinds))
        return self._of_resources[resources.objgen]

    def _hash(self, node: Any) -> Digest:
        """Digest all that `node` reaches, in a search of its own."""
        reference = reference_of(node)
        if reference == DIRECT:
            return self._visit(node, _Traversal())
        if reference not in self._of_starts:
            self._of_starts[reference] = self._visit(node, _Traversal())
        return self._of_starts[reference]

    def _visit(self, node: Any, search: _Traversal) -> Digest:
        if not isinstance(node, pikepdf.Object):
            return _literal(_plain(node))
        if not isinstance(node, pikepdf.Dictionary | pikepdf.Array | pikepdf.Stream):
            return Digest(b"'" + node.unparse(resolved=True))
        reference = node.objgen
        if reference in self._page_numbers:
            return Digest(b"page", (self._page_numbers[reference],))
        if reference in self._acyclic:
            return self._acyclic[reference]
        if reference in search.ranks:
            search.revisits += 1
            return Digest(b"back %d" % search.ranks[reference])
        key = object() if reference == DIRECT else reference
        search.ranks[key] = len(search.ranks)
        revisits = search.revisits
        digest = (
            self._array(node, search) if isinstance(node, pikepdf.Array) else self._dictionary(node, search)
        )
        if search.revisits == revisits:
            del search.ranks[key]
            if reference != DIRECT:
                self._acyclic[reference] = digest
        return digest

    def _array(self, array: Any, search: _Traversal) -> Digest:
        if len(array) > _LONG_ARRAY:  # such as a font's thousands of widths
            written = array.unparse(resolved=True)
            if b" R" not in written and b"<<" not in written:
                return _combine(b"flat", [Digest(written)])
        return _combine(b"array", [self._visit(item, search) for item in array])

    def _dictionary(self, node: Any, search: _Traversal) -> Digest:
        entries = dict(node.items())
        kind = _name(entries.get("/Type"))
        if kind in _FILE_WIDE and node.is_indirect:
            return _literal((self._file_id, node.objgen))
        may_hide = "/OC" in entries or kind in ("/OCG", "/OCMD") or _is_missing_font(entries)
        may_hide |= any(isinstance(entries.get(key), pikepdf.String) for key in UNDRAWN_KEYS)
        parts = [_literal(self._layer_states[node.objgen])] if node.objgen in self._layer_states else []
        if isinstance(node, pikepdf.Stream):
            parts.append(_stream_data(node, entries))
        if "/Rect" in entries:  # an annotation's own page, and its place among the tags
            entries.pop("/P", None)
            entries.pop("/StructParent", None)
        if entries.keys() & {"/T", "/FT", "/Parent"}:  # a field's other widgets
            entries.pop("/Kids", None)
        link = "/D" if _name(entries.get("/S")) == "/GoTo" else "/Dest"
        if link in entries:
            entries[link] = self._destination(entries[link])
        for key in sorted(entries):
            parts += _literal(key), self._visit(entries[key], search)
        return _combine(b"dictionary", parts, may_hide)

    def _destination(self, destination: Any) -> Any:
        """The place itself, since one name can mean different pages in two files."""
        if isinstance(destination, pikepdf.Name | pikepdf.String):
            destination = self._named_destinations.get(destination.unparse(resolved=True), destination)
        return destination.get("/D") if isinstance(destination, pikepdf.Dictionary) else destination

    @cached_property
    def _named_destinations(self) -> dict[bytes, Any]:
        named = {}
        if isinstance(old_style := self._root.get("/Dests"), pikepdf.Dictionary):
            named = {key.encode(errors="surrogateescape"): place for key, place in old_style.items()}
        pending, seen = [entry(self._root, "/Names", "/Dests")], pikepdf.ObjectSet()
        while pending:
            if isinstance(node := pending.pop(), pikepdf.Dictionary) and seen.add(node):
                pending += items(node.get("/Kids"))
                pairs = items(node.get("/Names"))
                for name, place in zip(pairs[::2], pairs[1::2], strict=False):
                    if isinstance(name, pikepdf.String):
                        named[name.unparse(resolved=True)] = place
        return named

    @cached_property
    def _layer_states(self) -> dict[Reference, list[tuple[int, str, str]]]:
        """When each optional layer shows: that is kept apart from the layer, and two may share a name."""
        layers = entry(self._root, "/OCProperties")
        states = defaultdict(list)
        for rank, setting in enumerate([entry(layers, "/D"), *items(entry(layers, "/Configs"))]):
            lists = [("all", entry(layers, "/OCGs"))] + [
                (key, entry(setting, key)) for key in ("/ON", "/OFF")
            ]
            lists += [
                (_name(entry(use, "/Event")), entry(use, "/OCGs")) for use in items(entry(setting, "/AS"))
            ]
            for role, members in lists:
                for layer in items(members):
                    if getattr(layer, "is_indirect", False):
                        states[layer.objgen].append((rank, _name(entry(setting, "/BaseState")), role))
        return dict(states)


def _name(value: Any) -> str:
    return value.unparse(resolved=True).decode("latin-1") if isinstance(value, pikepdf.Name) else ""


def _box(box: Any) -> list[object]:
    return [_plain(edge) for edge in items(box)]


def _plain(value: object) -> object:
    """One program writes 612 and another 612.0, and a PDF's reals have only single precision."""
    if not isinstance(value, Decimal):
        return value
    single = ctypes.c_float(float(value)).value
    return int(single) if single.is_integer() else single


def _stream_data(stream: Any, entries: dict[str, Any]) -> Digest:
    """Digest a stream's bytes, and take from `entries` what only says how those are packed."""
    entries.pop("/Length", None)
    is_picture = _name(entries.get("/Subtype")) == "/Image"  # unpacking every scan would take minutes
    if not is_picture:
        with suppress(pikepdf.PdfError):
            data = stream.read_bytes()
            may_hide = b"BDC" in data and _UNDRAWN_WORDS.search(data) is not None
            digest = Digest(b"plain" + sha256(data).digest(), may_hide=may_hide)
            entries.pop("/Filter", None)
            entries.pop("/DecodeParms", None)
            return digest
    return Digest(b"packed" + sha256(stream.read_raw_bytes()).digest(), may_hide=not is_picture)


def _is_missing_font(entries: dict[str, Any]) -> bool:
    if "/BaseFont" not in entries and _name(entries.get("/Type")) != "/Font":
        return False
    subtype = _name(entries.get("/Subtype"))
    if subtype in ("/Type0", "/Type3"):  # a descendant font, or the font's own procedures, draw these
        return False
    if subtype == "/Type1" and _name(entries.get("/BaseFont"))[1:] in STANDARD_FONTS:
        return False
    descriptor = entries.get("/FontDescriptor")
    return all(entry(descriptor, key) is None for key in ("/FontFile", "/FontFile2", "/FontFile3"))
