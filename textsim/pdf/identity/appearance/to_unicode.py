"""Reads a font's /ToUnicode map (ISO 32000-1, 9.10.3), which says what text is copied for each code."""

from typing import Any

from textsim.pdf.identity.appearance.allowed import require
from textsim.pdf.objects import pikepdf
from textsim.pdf.resources import parse

_FRAME = {
    *("findresource", "begin", "dict", "dup", "begincmap", "def"),
    *("endcmap", "CMapName", "currentdict", "defineresource", "pop", "end"),
}
_ROW_LENGTHS = {"codespacerange": 2, "bfchar": 2, "bfrange": 3}


def read_to_unicode(stream: Any, code_bytes: int) -> dict[int, bytes]:
    """Each code's text in UTF-16. Raise NotAllowedError unless the map is well-formed."""
    require(isinstance(stream, pikepdf.Stream) and "/UseCMap" not in stream, "a map that needs another")
    data = stream.read_bytes()
    require(b"\v" not in data, "a damaged map")  # which only qpdf and pdfium take for white space
    with pikepdf.new() as pdf:
        steps = [
            (each.operator.unparse().decode("latin-1"), list(each.operands))
            for each in parse(pdf, pdf.make_stream(data)) or ()
        ]
    texts: dict[int, bytes] = {}
    rest = iter(steps)
    for operator, operands in rest:
        if operator in _FRAME:
            require(
                all(isinstance(each, pikepdf.Name) for each in operands[:1]) or operator == "dict",
                "a damaged map",
            )
            continue
        section = operator.removeprefix("begin")
        closing, cells = next(rest, ("", []))
        require(section in _ROW_LENGTHS and closing == f"end{section}", "a damaged map")
        step = _ROW_LENGTHS[section]
        require(operands == [len(cells) / step], "a damaged map")
        for start in range(0, len(cells), step) if section != "codespacerange" else ():
            *codes, target = cells[start : start + step]
            first, last = (int.from_bytes(_string(code, [code_bytes])) for code in (codes[0], codes[-1]))
            run = _texts(target, last - first + 1)
            require(
                all(texts.setdefault(code, text) == text for code, text in enumerate(run, first)),
                "a code with two texts",
            )
    return texts


def _texts(target: Any, count: int) -> list[bytes]:
    lengths = range(2, 513, 2)
    if isinstance(target, pikepdf.Array):
        require(len(target) == count, "a damaged map")
        return [_string(each, lengths) for each in target]
    first = _string(target, lengths)
    require(0 < count <= 256 - first[-1], "a range that overflows")
    return [first[:-1] + bytes([first[-1] + step]) for step in range(count)]


def _string(value: Any, lengths: Any) -> bytes:
    require(isinstance(value, pikepdf.String) and len(bytes(value)) in lengths, "a damaged map")
    return bytes(value)
