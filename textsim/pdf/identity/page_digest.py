"""The object proof: digests of all that a page is made of."""

from collections import defaultdict
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from textsim.pdf.fields import inherited, is_widget, lineage
from textsim.pdf.identity.structure import Digest, Digester, combine, fingerprint, literal
from textsim.pdf.objects import (
    DIRECT,
    Reference,
    annotations_on,
    entry,
    items,
    name_of,
    pikepdf,
    reference_of,
    text_of,
)
from textsim.pdf.tags import tagged_pieces

_DRAWING = ("/Contents", "/Group")
_BOXES = ("/CropBox", "/BleedBox", "/TrimBox", "/ArtBox")
_BOOKKEEPING = ("/Type", "/Parent", "/StructParents", "/B", "/Thumb", "/ID", "/LastModified")
_INHERITED = ("/Resources", "/MediaBox", "/CropBox", "/Rotate")
_EXTRAS = ("/Metadata", "/PieceInfo", "/Tabs")
_HANDLED_APART = {
    *_DRAWING,
    *_BOXES,
    *_BOOKKEEPING,
    *_EXTRAS,
    "/Resources",
    "/MediaBox",
    "/Rotate",
    "/Annots",
}
_WORDS_OF_TAGS = ("/Alt", "/ActualText", "/E", "/AF")  # for screen readers and for copying, and attachments
_GROUPING_TAGS = {"", "/Document", "/Part", "/Art", "/Sect", "/Div", "/NonStruct"}  # which merging may add


class PageDigest(NamedTuple):
    drawing: Digest  # content and resources
    attributes: Digest  # boxes, rotation, annotations, field values, actions, the words of its tags
    # What merging often drops, each None if missing. A copy may lack one, but may not have another.
    extras: tuple[bytes | None, ...]
    is_tagged: bool


class _Tags(NamedTuple):
    """Pieces of a page's content, each with a digest of the tags around it."""

    words: list[object]
    roles: list[object]


class PageDigester:
    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf, self._objects = pdf, Digester(pdf)
        self._digest = self._objects.digest
        self._of_resources: dict[Reference, Digest] = {}

    def page(self, number: int) -> PageDigest:
        page = self._objects.pages[number - 1]
        drawing = [
            *(self._digest(page.get(key)) for key in _DRAWING),
            self._resources(page.get("/Resources")),
        ]
        media = items(page.get("/MediaBox"))
        crop = items(page.get("/CropBox")) or media
        boxes = [media, *(items(page.get(key)) or crop for key in _BOXES)]
        words, roles = self._tags_of(page)
        attributes = [self._digest([boxes, page.get("/Rotate", 0)]), literal(words)]
        # qpdf has moved these down from the page tree, but pdfium follows a /Parent that lies outside it.
        attributes += [
            self._digest([key, each[key]]) for each in lineage(page)[1:] for key in _INHERITED if key in each
        ]
        for key in sorted(page.keys() - _HANDLED_APART):
            attributes += literal(key), self._digest(page[key])
        attributes += map(self._digest, items(page.get("/Annots")))
        attributes += self._content_behind_pages
        own_extras = [page.get(key) for key in _EXTRAS]
        extras = (
            fingerprint(roles) if roles else None,
            None if own_extras == [None] * len(_EXTRAS) else self._digest(own_extras).value,
            self._form_defaults(page),
            self._output_intents,
        )
        return PageDigest(
            combine(b"drawing", drawing), combine(b"attributes", attributes), extras, bool(words or roles)
        )

    @cached_property
    def _content_behind_pages(self) -> list[Digest]:
        """An XFA form's values and a portfolio's files. The page of either may be a mere placeholder."""
        root = self._pdf.Root
        portfolio = entry(root, "/Names", "/EmbeddedFiles") if "/Collection" in root else None
        return [self._digest(entry(root, "/AcroForm", "/XFA")), self._digest(portfolio)]

    @cached_property
    def _output_intents(self) -> bytes | None:
        """The colour profiles that say what the file's device colours look like in print."""
        profiles = [entry(each, "/DestOutputProfile") for each in items(self._pdf.Root.get("/OutputIntents"))]
        return fingerprint(sorted({self._digest(each).value for each in profiles})) if profiles else None

    def _form_defaults(self, page: Any) -> bytes | None:
        """What the page's fields take from the form: font, alignment, and the scripts that they may call."""
        form, widgets = self._pdf.Root.get("/AcroForm"), list(filter(is_widget, annotations_on([page])))
        if not widgets or not isinstance(form, pikepdf.Dictionary):
            return None
        defaults: list[Any] = [form.get("/NeedAppearances", False), self._scripts]
        for widget in widgets:
            style, alignment = inherited(widget, "/DA"), inherited(widget, "/Q")
            defaults += (
                form.get("/Q", 0) if alignment is None else None,
                form.get("/DA") if style is None else None,
            )
            defaults += self._objects.context.form.fonts_of(form.get("/DA") if style is None else style)
        return self._digest(defaults).value

    @cached_property
    def _scripts(self) -> bytes:
        return self._digest(entry(self._pdf.Root, "/Names", "/JavaScript")).value

    def _resources(self, resources: Any) -> Digest:
        """Kind by kind, since pages with resources of their own may still share one long list of forms."""
        if not isinstance(resources, pikepdf.Dictionary):
            return self._digest(resources)
        if resources.objgen == DIRECT or resources.objgen not in self._of_resources:
            kinds = [
                (literal(kind), self._digest(entry(resources, kind))) for kind in sorted(resources.keys())
            ]
            self._of_resources[resources.objgen] = combine(b"resources", chain.from_iterable(kinds))
        return self._of_resources[resources.objgen]

    def _tags_of(self, page: Any) -> _Tags:
        if page.objgen in self._tags:
            return self._tags[page.objgen]
        # A page that was copied with its key shares the tags of the page that the tree names.
        key = page.get("/StructParents")
        named = self._tagged_by_key.get(key) if isinstance(key, int) else None
        if named is None:
            return _Tags([], [])
        tags = self._tags[named.objgen]
        is_copy = self._digest(named.get("/Contents")) == self._digest(page.get("/Contents"))
        return tags if is_copy else tags._replace(roles=[])

    @cached_property
    def _tagged_by_key(self) -> dict[int, Any]:
        tagged: list[tuple[Any, Any]] = [
            (page.get("/StructParents"), page) for page in self._objects.pages if page.objgen in self._tags
        ]
        return {key: page for key, page in tagged if isinstance(key, int)}

    @cached_property
    def _tags(self) -> dict[Reference, _Tags]:
        role_map = entry(self._pdf.Root, "/StructTreeRoot", "/RoleMap")

        def enter(outer: tuple[bytes, bytes], tag: Any) -> tuple[bytes, bytes]:
            words, roles = outer
            if own := [[key, _text(tag[key])] for key in _WORDS_OF_TAGS if key in tag and tag[key] != ""]:
                words = self._digest([words, own]).value
            role = name_of(tag.get("/S"))
            if role and isinstance(role_map, pikepdf.Dictionary):
                role = name_of(role_map.get(tag.S)) or role
            if role not in _GROUPING_TAGS or "/Lang" in tag:
                roles = fingerprint((roles, role, text_of(tag.get("/Lang"))))
            return words, roles

        found: defaultdict[Reference, _Tags] = defaultdict(lambda: _Tags([], []))
        for page, piece, (words, roles) in tagged_pieces(self._pdf, enter, (b"", b"")):
            place: object = piece
            if isinstance(piece, pikepdf.Object):
                page, place = self._annotation_places.get(reference_of(piece)) or (
                    page,
                    self._digest(piece).value,
                )
            if words:
                found[page].words.append((place, words))
            if isinstance(piece, int):
                found[page].roles.append((place, roles))
        return dict(found)

    @cached_property
    def _annotation_places(self) -> dict[Reference, tuple[Reference, str]]:
        return {
            annotation.objgen: (page.objgen, f"annotation {place}")
            for page in reversed(self._objects.pages)
            for place, annotation in enumerate(annotations_on([page]))
        }


def _text(value: Any) -> Any:
    """A string can be written in three encodings."""
    return text_of(value) if isinstance(value, pikepdf.String) else value
