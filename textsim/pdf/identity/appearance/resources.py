"""Reads the resources that content names. What is not taken apart here is compared by its objects."""

from typing import Any

from textsim.pdf.identity.appearance import allowed
from textsim.pdf.identity.appearance.allowed import PACKING_KEYS, require, rounded
from textsim.pdf.identity.appearance.fonts import Font
from textsim.pdf.identity.appearance.graphics_state import DEVICE_SPACES, ColourSpace, components
from textsim.pdf.identity.appearance.pictures import Picture
from textsim.pdf.identity.structure import Digester
from textsim.pdf.objects import entry, items, name_of, pikepdf
from textsim.pdf.resources import DEFAULT_COLOUR_SPACES, Drawing, ResourceFinder, drawings_of

_PICTURE_KEYS = (
    *(*PACKING_KEYS, "/Type", "/Subtype", "/Name", "/Width", "/Height", "/BitsPerComponent", "/ColorSpace"),
    *(
        "/ImageMask",
        "/Decode",
        "/Mask",
        "/SMask",
        "/Matte",
        "/SMaskInData",
        "/Interpolate",
        "/Intent",
        "/Metadata",
    ),
)
_FONTS_KEPT = 64


class ResourceReader:
    """`scope` is always the page, then each form that is being drawn and has resources of its own."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self.pdf, self._digester, self._finder = pdf, Digester(pdf), ResourceFinder(pdf, exact=False)
        self.pages = self._digester.pages
        self._fonts: dict[bytes, Font] = {}

    def named(self, scope: list[Any], kind: str, name: Any) -> Any:
        """Only from the innermost list: beyond it, pdfium looks on the page and others in each form."""
        listing = entry(scope[-1], "/Resources", kind)
        require(
            isinstance(name, pikepdf.Name) and isinstance(listing, pikepdf.Dictionary), "no such resource"
        )
        require((resource := listing.get(name)) is not None, "no such resource")
        return resource

    def digest(self, value: Any) -> bytes:
        digest = self._digester.digest(value)
        require(not digest.targets, "a resource that refers to a page")
        return digest.value

    def self_contained(self, scope: list[Any], resource: Any) -> bytes:
        """A digest of a pattern, mask or font, which says all about it only if it borrows no resource."""
        self.refuse_borrowing(scope, list(drawings_of(resource)))
        return self.digest(resource)

    def refuse_borrowing(self, scope: list[Any], drawings: list[Drawing]) -> None:
        require(not any(use.borrowed for use in self._finder.uses(drawings, scope)), "a borrowed resource")

    def refuse_default_spaces(self, owner: Any) -> None:
        """Viewers differ on how far these reach into forms, patterns and annotations."""
        for key in DEFAULT_COLOUR_SPACES:
            require(entry(owner, "/Resources", "/ColorSpace", key) is None, "a default colour space")

    def font(self, scope: list[Any], name: Any) -> Font:
        font = self.named(scope, "/Font", name)
        identity = self.digest(font)
        if identity not in self._fonts:
            if len(self._fonts) >= _FONTS_KEPT:
                self._fonts.clear()
            self._fonts[identity] = Font(font, identity)
        return self._fonts[identity]

    def colour_space(self, space: Any) -> ColourSpace:
        if name_of(space) in DEVICE_SPACES:
            return ColourSpace(name_of(space), components(space))
        family, *rest = items(space) or [None]
        if name_of(family) == "/Pattern":
            return ColourSpace(self.digest(rest), components(rest[0]) if rest else 0, is_pattern=True)
        return ColourSpace(self.digest(space), components(space))

    def picture(self, source: Any, dictionary: Any, is_mask: bool = False) -> tuple[object, list[Picture]]:
        """All that says what its samples mean, and the picture with its masks."""
        given = allowed.entries(dictionary, _PICTURE_KEYS)
        is_stencil = allowed.flag(given.get("/ImageMask", False))
        require(is_stencil != ("/ColorSpace" in given), "a picture without a colour space")
        space = None if is_stencil else self.colour_space(given["/ColorSpace"])
        bits = allowed.whole(
            given.get("/BitsPerComponent", int(is_stencil)), (1,) if is_stencil else (1, 2, 4, 8, 16)
        )
        pictures = [
            picture := Picture.of(source, given, bits * (space.components if space else 1), self.digest)
        ]
        decode = rounded(*allowed.numbers(given.get("/Decode", [])))
        if (space is None or space.identity in DEVICE_SPACES) and decode == rounded(
            *[0, 1] * (picture.bits_per_pixel // bits)
        ):
            decode = ""
        meaning: list[object] = [picture.width, picture.height, bits, space, decode]
        if picture.is_lossy:
            meaning += picture.filters[-1], self.digest(picture.parameters[-1]), picture.unpacked()
        others = [given.get(key) for key in ("/Matte", "/Intent", "/Metadata")]
        meaning.append(self.digest([given.get("/Interpolate", False), given.get("/SMaskInData", 0), *others]))
        for mask in (given.get("/Mask"), given.get("/SMask")):
            if isinstance(mask, pikepdf.Stream):
                require(not is_mask, "a mask with a mask")
                of_mask, more = self.picture(mask, mask, is_mask=True)
                meaning.append(of_mask)
                pictures += more
            else:
                meaning.append(self.digest(mask))
        return meaning, pictures
