"""Fonts (ISO 32000-1, 9.5 to 9.10): how far each glyph advances, and which glyphs of two fonts are the same.

Two subsets of one font give a letter different codes. So each code is drawn alone on a page of a specimen,
large enough to show a point that moved by a 2,048th of the type size, and is known by that and its text.
"""

import re
import struct
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from hashlib import sha256
from typing import Any

from textsim.pdf.identity.appearance import allowed
from textsim.pdf.identity.appearance.allowed import PACKING_KEYS, NotAllowedError, require
from textsim.pdf.identity.appearance.specimen import copied, specimen
from textsim.pdf.identity.appearance.to_unicode import read_to_unicode
from textsim.pdf.identity.structure import fingerprint
from textsim.pdf.objects import entry, items, name_of, pikepdf, text_of
from textsim.readers.pdf.pdfium import api

STANDARD_FONTS = {
    *(f"{family}{style}" for family in ("Helvetica", "Courier") for style in ("", "-Bold", "-Oblique")),
    *("Helvetica-BoldOblique", "Courier-BoldOblique", "Symbol", "ZapfDingbats"),
    *("Times-Roman", "Times-Bold", "Times-Italic", "Times-BoldItalic"),
}
_PROGRAMS = ("/FontFile", "/FontFile2", "/FontFile3")
_FONT_KEYS = {
    *("/Type", "/Subtype", "/Name", "/BaseFont", "/Encoding", "/ToUnicode", "/FontDescriptor"),
    *(
        "/FirstChar",
        "/LastChar",
        "/Widths",
        "/DescendantFonts",
        "/CIDSystemInfo",
        "/CIDToGIDMap",
        "/W",
        "/DW",
    ),
}
_DESCRIPTOR_KEYS = (
    *(*_PROGRAMS, "/Type", "/FontName", "/FontFamily", "/FontStretch", "/FontWeight", "/Flags", "/FontBBox"),
    *("/ItalicAngle", "/Ascent", "/Descent", "/Leading", "/CapHeight", "/XHeight", "/StemV", "/StemH"),
    *("/AvgWidth", "/MaxWidth", "/MissingWidth", "/CharSet", "/CIDSet", "/Style", "/Lang"),
)
_PROGRAM_KEYS = (*PACKING_KEYS, "/Length1", "/Length2", "/Length3", "/Subtype", "/Metadata")
_LATIN_ENCODINGS = ("/WinAnsiEncoding", "/MacRomanEncoding")
_OWN_ENCODING = re.compile(
    rb"/Encoding\s+(StandardEncoding|256 array\s+0 1 255\s*\{\s*1 index exch /\.notdef put\s*\}\s*for"
    rb"(\s+dup \d{1,3} ?/[\w.]+ put)*\s+readonly)\s+def\s"
)
_SYMBOLIC, _NONSYMBOLIC = 4, 32  # flags of a font descriptor
_TYPE_SIZE = 128  # pixels in the specimen, whose pages have a margin as wide
_CODES = 1 << 16


class Font:
    """`identity` is a digest of the font's objects."""

    def __init__(self, font: Any, identity: bytes) -> None:
        self.identity, self.dictionary = identity, font
        kind = allowed.name(entry(font, "/Subtype"), ("/Type0", "/Type1", "/TrueType", "/Type3"))
        self.is_drawn, self.is_composite = kind == "/Type3", kind == "/Type0"
        self._base = font
        if self.is_composite:
            allowed.name(font.get("/Encoding"), ["/Identity-H"])
            require(len(descendants := items(font.get("/DescendantFonts"))) == 1, "no descendant font")
            self._base = descendants[0]
        descriptor = entry(self._base, "/FontDescriptor")
        self._is_embedded = any(isinstance(entry(descriptor, key), pikepdf.Stream) for key in _PROGRAMS)
        is_standard = kind == "/Type1" and name_of(font.get("/BaseFont"))[1:] in STANDARD_FONTS
        require(self._is_embedded or is_standard or self.is_drawn, "a font that is not embedded")
        self._default_width: float | None = None
        self._glyphs: dict[int, bytes] = {}
        if self.is_composite:
            self._default_width = allowed.number(self._base.get("/DW", 1000)) / 1000
            self._widths = _composite_widths(items(self._base.get("/W")))
        elif "/Widths" in font or self._is_embedded or self.is_drawn:
            self._widths = self._simple_widths()
        else:
            self._widths = self._standard_widths()

    def codes(self, string: bytes) -> Sequence[int]:
        if not self.is_composite:
            return string
        require(len(string) % 2 == 0, "half a code")
        return struct.unpack(f">{len(string) // 2}H", string)

    def widths(self, codes: Sequence[int]) -> list[float]:
        """In units of the type size."""
        found: list[Any] = [self._widths.get(code, self._default_width) for code in codes]
        require(None not in found, "a glyph without a width")
        return found

    def glyphs(self, codes: Sequence[int]) -> list[bytes]:
        """For each code, a digest that is equal only for the same glyph with the same text."""
        if new := sorted(set(codes) - self._glyphs.keys()):
            drawn = self._draw(new) if self._texts is not None else [None] * len(new)
            for code, glyph in zip(new, drawn, strict=True):
                self._glyphs[code] = glyph or fingerprint((self.identity, code))
        return [self._glyphs[code] for code in codes]

    def _simple_widths(self) -> dict[int, float]:
        unit = allowed.numbers(self.dictionary.get("/FontMatrix"), 6)[0] if self.is_drawn else 1 / 1000
        first, last = (
            allowed.whole(self.dictionary.get(key), range(256)) for key in ("/FirstChar", "/LastChar")
        )
        widths = allowed.numbers(self.dictionary.get("/Widths"))
        return {code: width * unit for code, width in zip(range(first, last + 1), widths, strict=False)}

    def _standard_widths(self) -> dict[int, float]:
        """Viewers know these by heart. A glyph that is shown twice tells what pdfium knows."""
        content = b"".join(b"1 0 0 1 0 0 Tm <%02x> Tj <%02x> Tj " % (code, code) for code in range(256))
        with self._specimen([b"BT /F 1 Tf %b ET" % content]) as document, closing(document[0]) as page:
            texts = list(page.get_objects())
            require(len(texts) == 2 * 256, "a font that pdfium cannot read")
            return {code: round(text.get_matrix().e, 6) for code, text in enumerate(texts[1::2])}

    @cached_property
    def _texts(self) -> dict[int, bytes] | None:
        """What /ToUnicode says. None unless the font is so plain that pdfium can speak for all viewers."""
        try:
            self._require_plain()
            to_unicode = self.dictionary.get("/ToUnicode")
            return {} if to_unicode is None else read_to_unicode(to_unicode, 1 + self.is_composite)
        except (NotAllowedError, pikepdf.PikepdfError):
            return None

    def _require_plain(self) -> None:
        """ISO 32000 must leave no doubt which glyph a code means."""
        for font in (self.dictionary, self._base):
            given = allowed.entries(font, _FONT_KEYS)
            allowed.name(given.get("/Type"), ["/Font"])
        descriptor = allowed.entries(given.get("/FontDescriptor", {}), _DESCRIPTOR_KEYS)
        programs = [allowed.entries(descriptor[key], _PROGRAM_KEYS) for key in descriptor.keys() & _PROGRAMS]
        require(len(programs) == self._is_embedded, "two font programs")
        if "/FontFile3" in descriptor:
            allowed.name(programs[0].get("/Subtype"), ("/Type1C", "/CIDFontType0C", "/OpenType"))
        kinds = ("/CIDFontType0", "/CIDFontType2") if self.is_composite else ("/Type1", "/TrueType")
        kind, encoding = allowed.name(given.get("/Subtype"), kinds), given.get("/Encoding")
        if self.is_composite:
            for key in ("/Registry", "/Ordering"):
                require(isinstance(entry(self._base, "/CIDSystemInfo", key), pikepdf.String), "no collection")
        elif kind == "/TrueType":  # 9.6.6.4
            flags = allowed.whole(descriptor.get("/Flags"), range(1 << 32)) & (_SYMBOLIC | _NONSYMBOLIC)
            require(flags == (_SYMBOLIC if encoding is None else _NONSYMBOLIC), "an unclear encoding")
            require(encoding is None or name_of(encoding) in _LATIN_ENCODINGS, "an unclear encoding")
        else:
            if isinstance(encoding, pikepdf.Dictionary):
                parts = allowed.entries(encoding, ("/Type", "/BaseEncoding", "/Differences"))
                for each in items(parts.get("/Differences")):
                    if not isinstance(each, pikepdf.Name):
                        allowed.whole(each, range(256))
                encoding = parts.get("/BaseEncoding")
            require(encoding is None or name_of(encoding) in _LATIN_ENCODINGS, "an unclear encoding")
            if encoding is None and "/FontFile" in descriptor:  # which each viewer parses in its own way
                require(_OWN_ENCODING.search(descriptor["/FontFile"].read_bytes()), "an unclear encoding")

    def _draw(self, codes: list[int]) -> list[bytes | None]:
        # Stroked, since pdfium finds no text in a glyph that covers no area.
        show = b"BT /F %d Tf 2 Tr %d %d Td <%%0%dx> Tj ET" % (
            *[_TYPE_SIZE] * 3,
            4 if self.is_composite else 2,
        )
        standard_name = "" if self._is_embedded else name_of(self.dictionary.BaseFont)
        with (
            self._specimen([show % code for code in codes]) as document,
            closing(document[0]),
        ):  # keeps the font
            glyphs = [_glyph_on(document, index) for index in range(len(codes))]
        return [
            fingerprint((glyph, standard_name, self._own_text(code, glyph[0]))) if glyph else None
            for code, glyph in zip(codes, glyphs, strict=True)
        ]

    def _own_text(self, code: int, seen: list[int]) -> object:
        """What the font says of a code's text, where that is not simply what pdfium has `seen`."""
        if "/ToUnicode" not in self.dictionary:
            return text_of(entry(self._base, "/CIDSystemInfo", "/Ordering")) if self.is_composite else None
        text = (self._texts or {}).get(code, b"")
        return None if [*map(ord, text.decode("utf-16-be", "replace"))] == seen else text

    def _specimen(self, contents: list[bytes]) -> Any:
        with pikepdf.new() as pdf:
            fonts = pikepdf.Dictionary(F=pdf.make_indirect(copied(pdf, self.dictionary)))
            return specimen(pdf, pikepdf.Dictionary(Font=fonts), contents, 3 * _TYPE_SIZE)


def _glyph_on(document: Any, index: int) -> tuple[list[int], bytes] | None:
    """Its text and pixels. None if it leaves the page, has no text, or has no ink though it is no space."""
    with closing(document[index]) as page:
        with closing(page.get_textpage()) as text_page:
            text = [api.FPDFText_GetUnicode(text_page, at) for at in range(text_page.count_chars())]
        for glyph in page.get_objects():
            if not all(0 < edge < 3 * _TYPE_SIZE for edge in glyph.get_bounds()):
                return None
            api.FPDFTextObj_SetTextRenderMode(glyph, api.FPDF_TEXTRENDERMODE_FILL)
        with closing(page.render(grayscale=True)) as bitmap:
            pixels = bytes(bitmap.buffer)
    if not text or (text != [ord(" ")] and not pixels.strip(b"\xff")):
        return None
    return text, sha256(pixels).digest()


def _composite_widths(listed: list[Any]) -> dict[int, float]:
    """/W has runs "first [width width ...]" and "first last width" (ISO 32000-1, 9.7.4.3)."""
    widths: dict[int, float] = {}
    rest, count = iter(listed), 0
    for first in rest:
        start, following = allowed.whole(first, range(_CODES)), next(rest, None)
        if isinstance(following, pikepdf.Array):
            run = allowed.numbers(following)
        else:
            run = [allowed.number(next(rest, None))] * (
                allowed.whole(following, range(start, _CODES)) - start + 1
            )
        widths.update(enumerate((width / 1000 for width in run), start))
        count += len(run)
        require(len(widths) == count, "two widths for a glyph")
    return widths
