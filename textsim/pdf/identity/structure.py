"""A Merkle hash of a PDF's objects, so equal digests mean equal objects, whatever their numbers.

Every entry counts unless it only ties an object into its file, so that an unknown feature keeps a page.
Where the file keeps part of an object's meaning elsewhere, `context` finds that part and it counts too.
A digest stops at pages: it lists them as targets, and the caller decides which of those are alike.
"""

import ctypes
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from hashlib import sha256
from typing import Any, NamedTuple

from textsim.pdf.identity.context import FileContext
from textsim.pdf.objects import DIRECT, Reference, name_of, pikepdf, reference_of

# These lead to the whole file, so they are equal only to themselves.
_FILE_WIDE = {"/Catalog", "/Pages", "/Page", "/StructElem", "/StructTreeRoot"}
_LONG_ARRAY = 16


class Digest(NamedTuple):
    value: bytes
    targets: tuple[int, ...] = ()  # the numbers of the pages that it refers to, in order


@dataclass
class _Traversal:
    """A depth-first search. A node that is met again on a cycle is hashed as its rank in the search."""

    ranks: dict[object, int] = field(default_factory=dict)
    revisits: int = 0


def combine(kind: bytes, parts: Iterable[Digest]) -> Digest:
    hasher = sha256(kind)
    targets: list[int] = []
    for part in parts:
        hasher.update(b"\0%d:%b" % (len(part.value), part.value))
        targets += part.targets
    return Digest(hasher.digest(), tuple(targets))


def literal(value: object) -> Digest:
    return Digest(b"=" + ascii(value).encode())


def fingerprint(value: object) -> bytes:
    """A digest of plain Python values."""
    return sha256(ascii(value).encode()).digest()


class Digester:
    """Digests the objects of one file. What they share is read once."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self.pages = [page.obj for page in pdf.pages]
        self.context = FileContext(pdf, self.pages, lambda node: self.digest(node).value)
        self._page_numbers = {page.objgen: number for number, page in enumerate(self.pages, 1)}
        self._file_id = os.urandom(16)  # keeps a file-wide object from equalling any of another file
        # A digest within a cycle depends on where the search began, so it is reused only from that start.
        self._acyclic: dict[Reference, Digest] = {}
        self._of_starts: dict[Reference, Digest] = {}

    def digest(self, node: Any) -> Digest:
        """Digest all that `node` reaches, in a search of its own."""
        reference = reference_of(node)
        if reference == DIRECT:
            return self._visit(node, _Traversal())
        if reference not in self._of_starts:
            self._of_starts[reference] = self._visit(node, _Traversal())
        return self._of_starts[reference]

    def _visit(self, node: Any, search: _Traversal) -> Digest:
        if isinstance(node, list):  # from the context
            return combine(b"array", [self._visit(item, search) for item in node])
        if not isinstance(node, pikepdf.Object):
            return literal(_plain(node))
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
                return combine(b"flat", [Digest(written)])
        return combine(b"array", [self._visit(item, search) for item in array])

    def _dictionary(self, node: Any, search: _Traversal) -> Digest:
        entries = dict(node.items())
        if name_of(entries.get("/Type")) in _FILE_WIDE and node.is_indirect:
            return literal((self._file_id, node.objgen))
        parts = [self._stream_data(node, entries)] if isinstance(node, pikepdf.Stream) else []
        self.context.complete(node, entries)
        for key in sorted(entries):
            parts += literal(key), self._visit(entries[key], search)
        return combine(b"dictionary", parts)

    def _stream_data(self, stream: Any, entries: dict[str, Any]) -> Digest:
        """Digest a stream's bytes, and take from `entries` what only says how those are packed."""
        entries.pop("/Length", None)
        if name_of(entries.get("/Subtype")) != "/Image":  # unpacking every scan would take minutes
            with suppress(pikepdf.PikepdfError):
                data = self.context.form.restore_font_names(stream.read_bytes(), entries)
                for key in ("/Filter", "/DecodeParms", "/DL"):
                    entries.pop(key, None)
                return Digest(b"plain" + sha256(data).digest())
        return Digest(b"packed" + sha256(stream.read_raw_bytes()).digest())


def _plain(value: object) -> object:
    """One program writes 612 and another 612.0, and a PDF's reals have only single precision."""
    if not isinstance(value, Decimal):
        return value
    single = ctypes.c_float(float(value)).value
    return int(single) if single.is_integer() else single
