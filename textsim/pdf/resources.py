"""Finds the resources that content draws, directly or through forms, patterns, masks and fonts."""

import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from textsim.pdf.objects import Reference, entry, items, pikepdf, values

_KIND_OF_OPERATOR = {
    "Do": "/XObject",
    "Tf": "/Font",
    "gs": "/ExtGState",
    "sh": "/Shading",
    "cs": "/ColorSpace",
    "CS": "/ColorSpace",
    "scn": "/Pattern",
    "SCN": "/Pattern",
    "BDC": "/Properties",
    "DP": "/Properties",
}
KINDS = tuple(dict.fromkeys(_KIND_OF_OPERATOR.values()))
DEFAULT_COLOUR_SPACES = ("/DefaultGray", "/DefaultRGB", "/DefaultCMYK")
"""Resources that take effect without being named."""

_NAME = re.compile(rb"/[^\s\0/\[\]<>(){}%]*")
_ESCAPE = re.compile(rb"#([0-9a-fA-F]{2})")

Names = dict[str, set[str]]  # by kind of resource


class Drawing(NamedTuple):
    content: Any  # a stream, or a page
    owner: Any  # the object whose /Resources the content's names refer to


class Use(NamedTuple):
    resource: Any
    borrowed: bool  # from the content around a drawing, since the drawing's owner does not list it


class ResourceFinder:
    """Unless `exact`, whatever looks like a name counts, which is much quicker and finds too much."""

    def __init__(self, pdf: pikepdf.Pdf, exact: bool) -> None:
        self._pdf, self._exact = pdf, exact
        self._names: dict[Reference, Names | None] = {}

    def on_page(self, page: Any) -> Iterator[Use]:
        yield from self.uses([Drawing(page, page), *annotation_drawings(page)], [page])
        for annotation in items(page.get("/Annots")):  # a viewer may draw its text anew, in this font
            if isinstance(style := entry(annotation, "/DA"), pikepdf.String):
                for name in _apparent_names(bytes(style)):
                    if (font := entry(page, "/Resources", "/Font", name)) is not None:
                        yield Use(font, True)

    def uses(self, drawings: Iterable[Drawing], around: list[Any]) -> Iterator[Use]:
        """`around` are the page and the forms that hold the drawings. Viewers differ on which one lends."""
        pending, seen = [(drawing, around) for drawing in drawings], set()
        while pending:
            (content, owner), lenders = pending.pop()
            if (key := (content.objgen, owner.objgen, lenders[-1].objgen)) in seen:
                continue
            seen.add(key)
            inner = [*around, owner] if "/Resources" in owner else lenders
            for use in self._named(content, owner, lenders):
                yield use
                pending += [(drawing, inner) for drawing in drawings_of(use.resource)]

    def _named(self, content: Any, owner: Any, lenders: list[Any]) -> Iterator[Use]:
        if content.objgen not in self._names:
            self._names[content.objgen] = self._read_names(content)
        names = self._names[content.objgen]
        for kind in KINDS:
            own, lent = listings([owner], [kind]), listings(lenders, [kind])
            if not own and not lent:
                continue
            for name in set().union(*own, *lent) if names is None else names.get(kind, ()):
                is_own = bool(own) and name in own[0]
                yield from (Use(each[name], not is_own) for each in (own if is_own else lent) if name in each)

    def _read_names(self, content: Any) -> Names | None:
        """None if the content cannot be read, and so might use anything."""
        streams = [content] if isinstance(content, pikepdf.Stream) else items(content.get("/Contents"))
        try:
            data = b"\n".join(each.read_bytes() for each in streams if isinstance(each, pikepdf.Stream))
        except pikepdf.PikepdfError:
            return None
        instructions = (
            parse(self._pdf, content, " ".join([*_KIND_OF_OPERATOR, "BI ID EI"])) if self._exact else None
        )
        # Parsers differ on where an inline picture ends, and on how to go on after a mistake.
        if instructions is None or any(str(each.operator) not in _KIND_OF_OPERATOR for each in instructions):
            return dict.fromkeys(KINDS, _apparent_names(data))
        names: Names = {kind: set() for kind in KINDS}
        for operands, operator in instructions:
            kind = _KIND_OF_OPERATOR[str(operator)]
            for operand in list(operands)[kind == "/Properties" :]:  # which follow a tag
                if isinstance(operand, pikepdf.Name):
                    names[kind] |= _apparent_names(operand.unparse())
        return names


def parse(pdf: pikepdf.Pdf, content: Any, operators: str = "") -> list[Any] | None:
    """The instructions of a page or stream, or only those with `operators`. None if there is a mistake."""
    pdf.get_warnings()
    try:
        with warnings.catch_warnings(action="error"):
            instructions = pikepdf.parse_content_stream(content, operators)
    except (pikepdf.PikepdfError, TypeError, ValueError, UserWarning):
        return None
    return None if pdf.get_warnings() else instructions


def listings(owners: Iterable[Any], kinds: Iterable[str] = KINDS) -> list[Any]:
    """The dictionaries from names to resources that pages, forms or fonts have."""
    found = (entry(owner, "/Resources", kind) for owner in owners for kind in kinds)
    return [listing for listing in found if isinstance(listing, pikepdf.Dictionary)]


def annotation_drawings(page: Any) -> Iterator[Drawing]:
    for annotation in items(page.get("/Annots")):
        for look in values(entry(annotation, "/AP")) + values(entry(annotation, "/MK")):
            yield from (
                Drawing(each, each) for each in (look, *values(look)) if isinstance(each, pikepdf.Stream)
            )


def drawings_of(resource: Any) -> Iterator[Drawing]:
    if isinstance(resource, pikepdf.Stream) and (  # a tiling pattern or a form
        "/BBox" in resource or resource.get("/Subtype") == pikepdf.Name.Form
    ):
        yield Drawing(resource, resource)
    if isinstance(mask := entry(resource, "/SMask", "/G"), pikepdf.Stream):
        yield Drawing(mask, mask)
    for font in (resource, *items(entry(resource, "/Font"))):  # a graphics state can set a font too
        glyphs = values(entry(font, "/CharProcs"))
        yield from (Drawing(glyph, font) for glyph in glyphs if isinstance(glyph, pikepdf.Stream))


def _apparent_names(data: bytes) -> set[str]:
    written = set(_NAME.findall(data))
    plain = (_ESCAPE.sub(lambda escape: bytes([int(escape[1], 16)]), name) for name in written)
    return {name.decode(errors="surrogateescape") for name in (*plain, *written)} - {"/"}
