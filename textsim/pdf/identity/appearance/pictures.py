"""Pictures (ISO 32000-1, 8.9): their samples, however those are packed.

A JPEG is compared by its coded bytes, since decoders differ. Any lossless coding is undone.
"""

from collections.abc import Callable
from contextlib import closing
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np

from textsim.pdf.identity.appearance import allowed
from textsim.pdf.identity.appearance.allowed import NotAllowedError, require
from textsim.pdf.identity.appearance.specimen import copied, specimen
from textsim.pdf.identity.structure import fingerprint
from textsim.pdf.objects import items, pikepdf

_GENERAL = ("/FlateDecode", "/LZWDecode", "/RunLengthDecode", "/ASCIIHexDecode", "/ASCII85Decode")
_LOSSY = ("/DCTDecode", "/JPXDecode")
_FAX = ("/CCITTFaxDecode", "/JBIG2Decode")
# The parameters of the lossless filters, with their types (tables 8, 11 and 12).
_PARAMETER_TYPES: dict[str, type] = {
    **dict.fromkeys(
        ("/Predictor", "/Colors", "/BitsPerComponent", "/Columns", "/EarlyChange", "/K", "/Rows"), int
    ),
    **dict.fromkeys(("/BlackIs1", "/EncodedByteAlign", "/EndOfBlock", "/EndOfLine"), bool),
    "/JBIG2Globals": pikepdf.Object,
}


class Picture(NamedTuple):
    source: Any  # a stream or an inline image, which is read only when needed
    filters: list[str]
    parameters: list[Any]  # of each filter
    parameters_digest: bytes
    width: int
    height: int
    bits_per_pixel: int

    @classmethod
    def of(
        cls, source: Any, given: dict[str, Any], bits_per_pixel: int, digest: Callable[[Any], bytes]
    ) -> "Picture":
        filters = [allowed.name(each, _GENERAL + _LOSSY + _FAX) for each in items(given.get("/Filter"))]
        parameters = items(given.get("/DecodeParms")) or [None] * len(filters)
        require(len(parameters) == len(filters) and set(filters[:-1]) <= set(_GENERAL), "wrong filters")
        width, height = (allowed.whole(given.get(key), range(1, 1 << 17)) for key in ("/Width", "/Height"))
        return cls(source, filters, parameters, digest(parameters), width, height, bits_per_pixel)

    @property
    def is_lossy(self) -> bool:
        return any(each in _LOSSY for each in self.filters)

    @property
    def is_fax(self) -> bool:
        return any(each in _FAX for each in self.filters)

    def coded(self) -> bytes:
        """A digest of the bytes as they are stored."""
        return sha256(self.source.read_raw_bytes()).digest()

    def unpacked(self) -> bytes:
        """A digest of the samples, or of a lossy picture's coded bytes."""
        if self.is_lossy:
            return sha256(self._without_general_filters()).digest()
        data = self._fax_samples() if self.is_fax else self._without_general_filters()
        row_bytes, spare_bits = divmod(self.width * self.bits_per_pixel + 7, 8)
        size = row_bytes * self.height
        require(len(data) >= size, "a picture that is cut off")
        rows = np.frombuffer(data, np.uint8, size).reshape(self.height, row_bytes)
        last_bytes = rows[:, -1] >> 7 - spare_bits  # without the bits that only fill up a row
        after = data[size:].strip(b" \r\n")  # an inline picture ends with white space
        hasher = sha256(np.ascontiguousarray(rows[:, :-1]).data)
        return fingerprint((hasher.digest(), last_bytes.tobytes(), sha256(after).digest()))

    def _without_general_filters(self) -> bytes:
        count = len(self.filters) - (self.is_lossy or self.is_fax)
        if not count:
            return bytes(self.source.read_raw_bytes())
        with pikepdf.new() as pdf:
            data = self._stream(pdf, count).read_bytes(pikepdf.StreamDecodeLevel.specialized)
            require(not pdf.get_warnings(), "a damaged picture")
            return bytes(data)

    def _fax_samples(self) -> bytes:
        require(self.bits_per_pixel == 1, "a fax in colour")
        if self.filters[-1] == "/CCITTFaxDecode":  # pdfium makes the best of parameters that do not fit
            given = _checked(self.parameters[-1])
            allowed.whole(given.get("/Columns", 1728), [self.width])
            allowed.whole(given.get("/Rows", 0), [0, self.height])
            require(not given.get("/EndOfLine"), "a fax with line ends")
        with pikepdf.new() as pdf:
            picture = self._stream(pdf, len(self.filters))
            picture.Subtype, picture.Width, picture.Height = pikepdf.Name.Image, self.width, self.height
            picture.ColorSpace, picture.BitsPerComponent = pikepdf.Name.DeviceGray, 1
            document = specimen(pdf, pikepdf.Dictionary(XObject=pikepdf.Dictionary(I=picture)), [b"/I Do"], 9)
        with document, closing(document[0]) as drawn:
            for image in drawn.get_objects():
                with closing(image.get_bitmap()) as bitmap:
                    bitmap.warn_on_close = False  # no view of it outlives this block
                    return np.packbits(bitmap.to_numpy().reshape(self.height, self.width), axis=1).tobytes()
        raise NotAllowedError("a damaged picture")

    def _stream(self, pdf: pikepdf.Pdf, filter_count: int) -> Any:
        stream = pdf.make_stream(bytes(self.source.read_raw_bytes()))
        stream.Filter = [pikepdf.Name(each) for each in self.filters[:filter_count]]
        stream.DecodeParms = [
            copied(pdf, each) if _checked(each) else None for each in self.parameters[:filter_count]
        ]
        return stream


def _checked(parameters: Any) -> dict[str, Any]:
    given = {} if parameters is None else allowed.entries(parameters, _PARAMETER_TYPES)
    require(all(type(value) is _PARAMETER_TYPES[key] for key, value in given.items()), "wrong parameters")
    return given
