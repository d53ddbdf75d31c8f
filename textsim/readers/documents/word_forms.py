"""The values of form fields that Word keeps apart from its text, and that office-oxide does not read.

They are those of ActiveX controls, and of the drop-down lists in a .doc. Other fields stand in the text.
"""

import io
import re
import struct
import zipfile
from collections.abc import Iterator
from contextlib import suppress

import olefile

from textsim.readers.zip_file import unpack

# [MS-OFORMS] MorphDataControl: the width of each property before Value, in the order of their mask bits.
_WIDTHS = (4, 4, 4, 4, 1, 1, 1, 1, 0, 2, 4, 2, 2, 2, 2, 2, 1, 1, 1, 0, 1, 1)
_LATER_WIDTHS = (4, 4, 4, 4, 4, 2, 2, 2, 0, 0, 4)  # from Value and Caption on
_DISPLAY_STYLE, _SIZE, _PASSWORD, _VALUE, _CAPTION, _RESERVED = 6, 8, 9, 22, 23, 31
_TICKED_STYLES = (4, 5, 6)  # check box, option button, toggle
_IS_NARROW = 2**31
_CLASS_ID_BYTES = 16
# [MS-DOC] FFData: a version of all ones, and then bits whose lowest two are 2 for a drop-down list.
_FIELD_DATA = re.compile(rb"D\0.{62}\xff{4}(?=(.).\0\0)", re.DOTALL)
_DROP_DOWN, _UNCHANGED = 2, 25


def docx_values(archive: zipfile.ZipFile, source: str) -> Iterator[str]:
    for name in archive.namelist():
        if name.startswith("word/activeX/") and name.endswith(".bin"):
            control = unpack(archive, name, source)
            if control.startswith(olefile.MAGIC):
                yield from doc_values(control)
            else:
                yield _control_value(control[_CLASS_ID_BYTES:])


def doc_values(data: bytes) -> Iterator[str]:
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        for path in file.listdir():
            if path[-1] == "contents":
                yield _control_value(file.openstream(path).read())
            elif path == ["Data"]:
                yield from _choices(file.openstream(path).read())


def _control_value(control: bytes) -> str:
    """What was typed or chosen, or the caption of a ticked box. Empty for other kinds of control."""
    mask = int.from_bytes(control[4:12], "little")
    if not (control.startswith(b"\0\2") and mask >> _RESERVED & 1):
        return ""
    offset, properties = 12, {}
    for bit, width in enumerate(_WIDTHS + _LATER_WIDTHS):
        if width and mask >> bit & 1:
            offset += -offset % width
            properties[bit] = int.from_bytes(control[offset : offset + width], "little")
            offset += width
    offset += -offset % 4 + 8 * (mask >> _SIZE & 1)
    texts = []
    for bit in (_VALUE, _CAPTION):
        is_narrow, size = divmod(properties.get(bit, 0), _IS_NARROW)
        texts.append(control[offset : offset + size].decode("latin-1" if is_narrow else "utf-16-le"))
        offset += size + -size % 4
    value, caption = texts
    if properties.get(_DISPLAY_STYLE) in _TICKED_STYLES:
        return caption if value == "1" else ""
    return "" if properties.get(_PASSWORD) else value


def _choices(data: bytes) -> Iterator[str]:
    stream = io.BytesIO(data)

    def number() -> int:
        return int(struct.unpack("<H", stream.read(2))[0])

    def text(end_bytes: int = 2) -> str:
        return stream.read(2 * (size := number()) + end_bytes)[: 2 * size].decode("utf-16-le")

    for field in _FIELD_DATA.finditer(data):
        chosen, kind = divmod(field[1][0] & 0x7F, 4)
        if kind == _DROP_DOWN:
            with suppress(struct.error, UnicodeError, IndexError):  # an empty list, or a picture's bytes
                stream.seek(field.end() + 6)
                text()  # the field's name
                default = number()
                for _ in range(5):  # its format, help texts and macros
                    text()
                marker, count, _ = number(), number(), number()
                if marker == 0xFFFF:
                    yield [text(0) for _ in range(count)][default if chosen == _UNCHANGED else chosen]
