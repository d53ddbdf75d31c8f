"""The graphics state (ISO 32000-1, 8.4), reduced to what each kind of mark takes from it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from textsim.pdf.identity.appearance import allowed
from textsim.pdf.identity.appearance.allowed import require, rounded
from textsim.pdf.objects import entry, items, name_of, pikepdf

Matrix = tuple[float, float, float, float, float, float]
IDENTITY: Matrix = (1, 0, 0, 1, 0, 0)

_COMPONENTS = {
    **dict.fromkeys(("/DeviceGray", "/CalGray", "/Indexed", "/Separation"), 1),
    **dict.fromkeys(("/DeviceRGB", "/CalRGB", "/Lab"), 3),
    "/DeviceCMYK": 4,
}
DEVICE_SPACES = ("/DeviceGray", "/DeviceRGB", "/DeviceCMYK")
_INTENTS = ("/RelativeColorimetric", "/AbsoluteColorimetric", "/Saturation", "/Perceptual")
_BLEND_MODES = (
    *("/Normal", "/Multiply", "/Screen", "/Overlay", "/Darken", "/Lighten", "/ColorDodge", "/ColorBurn"),
    *(
        "/HardLight",
        "/SoftLight",
        "/Difference",
        "/Exclusion",
        "/Hue",
        "/Saturation",
        "/Color",
        "/Luminosity",
    ),
)


def _dashes(value: Any) -> tuple[float, ...]:
    """The lengths, then the phase. Empty for a solid line."""
    pair = items(value)
    require(len(pair) == 2, "a wrong dash pattern")
    lengths, phase = allowed.numbers(pair[0]), allowed.number(pair[1])
    require(not lengths or min(lengths) >= 0 < max(lengths), "a wrong dash pattern")
    return (*lengths, phase) if lengths else ()


# Each parameter of table 58 that is allowed: its initial value, and what reads another.
_PARAMETERS: dict[str, tuple[object, Callable[[Any], object]]] = {
    "/LW": (1.0, lambda value: allowed.number(value, 0)),
    "/LC": (0, lambda value: allowed.whole(value, range(3))),
    "/LJ": (0, lambda value: allowed.whole(value, range(3))),
    "/ML": (10.0, lambda value: allowed.number(value, 1)),
    "/D": ((), _dashes),
    "/SA": (False, allowed.flag),
    "/CA": (1.0, lambda value: allowed.number(value, 0, 1)),
    "/ca": (1.0, lambda value: allowed.number(value, 0, 1)),
    "/BM": ("/Normal", lambda value: allowed.name(value, _BLEND_MODES)),
    "/AIS": (False, allowed.flag),
    "/TK": (True, allowed.flag),
    "/OP": (False, allowed.flag),
    "/op": (False, allowed.flag),
    "/OPM": (0, lambda value: allowed.whole(value, range(2))),
    "/RI": (_INTENTS[0], lambda value: allowed.name(value, _INTENTS)),
    "/FL": (1.0, lambda value: allowed.number(value, 0, 100)),
    "/SM": (None, lambda value: allowed.number(value, 0, 1)),
}
# Transfer functions, halftones and black generation are allowed only where they change nothing.
_DEVICE_SETTINGS = {"/TR": "/Identity", **dict.fromkeys(("/TR2", "/BG2", "/UCR2", "/HT"), "/Default")}
PARAMETER_KEYS = (*_PARAMETERS, *_DEVICE_SETTINGS, "/SMask", "/Type", "/Name")
_INITIAL = {key: initial for key, (initial, _) in _PARAMETERS.items()} | {"/SMask": None}
_OPAQUE = {"/CA": 1.0, "/ca": 1.0, "/BM": "/Normal", "/SMask": None, "/OP": False, "/op": False}


class ColourSpace(NamedTuple):
    identity: object  # a device space's name, or a digest
    components: int
    is_pattern: bool = False


class Colour(NamedTuple):
    space: ColourSpace
    value: object  # its components, and a pattern


class Clip(NamedTuple):
    shape: str  # the rule, and a letter for each segment
    points: tuple[float, ...]


class TextState(NamedTuple):
    font: Any = None
    size: float = 0
    character_spacing: float = 0
    word_spacing: float = 0
    scaling: float = 1
    leading: float = 0
    rise: float = 0
    mode: int = 0


BLACK = Colour(ColourSpace("/DeviceGray", 1), rounded(0))


class State(NamedTuple):
    matrix: Matrix
    clips: tuple[Clip, ...] = ()
    fill: Colour = BLACK
    stroke: Colour = BLACK
    parameters: dict[str, Any] = _INITIAL
    text: TextState = TextState()

    def with_parameters(self, given: dict[str, Any]) -> "State":
        """Set those of a graphics state dictionary, but for its soft mask."""
        for key in given.keys() & _DEVICE_SETTINGS.keys():
            allowed.name(given[key], [_DEVICE_SETTINGS[key]])
        changes = {key: _PARAMETERS[key][1](given[key]) for key in given.keys() & _PARAMETERS.keys()}
        if "/OP" in changes:
            changes.setdefault("/op", changes["/OP"])
        return self._replace(parameters=self.parameters | changes)

    def is_opaque(self) -> bool:
        """Whether a mark replaces all that lies under it."""
        return _OPAQUE.items() <= self.parameters.items()

    def compositing(self) -> object:
        """What every mark takes from the state."""
        given = self.parameters
        blending = None if self.is_opaque() else [given[key] for key in (*_OPAQUE, "/OPM", "/AIS", "/TK")]
        return blending, given["/RI"], given["/FL"], given["/SM"]

    def pen(self) -> object:
        """The stroke's colour and shape as they are on the page, however the matrix shares out the scale."""
        a, b, c, d, _, _ = self.matrix
        given, area = self.parameters, abs(a * d - b * c)
        ellipse = [round(value / area, 5) for value in (a * a + c * c, b * b + d * d, a * b + c * d)]
        lengths = [length * math.sqrt(area) for length in (given["/LW"], *given["/D"])]
        mitre = given["/ML"] if given["/LJ"] == 0 else 0
        return self.stroke, rounded(*ellipse, mitre, *lengths), given["/LC"], given["/LJ"], given["/SA"]

    def inheritance(self) -> object:
        """All that content with an identity of its own, such as a pattern, could take from the state."""
        text = self.text._replace(font=self.text.font and self.text.font.identity)
        return self.fill, self.stroke, sorted(self.parameters.items()), text


def components(space: Any) -> int:
    """How many numbers make a colour in a space other than /Pattern (ISO 32000-1, 8.6)."""
    family, argument, *_ = *items(space), None, None
    if name_of(family) == "/ICCBased":
        return allowed.whole(entry(argument, "/N"), (1, 3, 4))
    if name_of(family) == "/DeviceN":
        return allowed.whole(len(items(argument)), range(1, 16))  # pdfium keeps 16 operands
    return _COMPONENTS[
        allowed.name(family, _COMPONENTS if isinstance(space, pikepdf.Array) else DEVICE_SPACES)
    ]


def multiplied(first: Any, then: Matrix) -> Matrix:
    a, b, c, d, e, f = first
    p, q, r, s, t, u = then
    return a * p + b * r, a * q + b * s, c * p + d * r, c * q + d * s, e * p + f * r + t, e * q + f * s + u


def invertible(matrix: Matrix) -> Matrix:
    """Any other would flatten different shapes into one."""
    require(1e-12 < abs(matrix[0] * matrix[3] - matrix[1] * matrix[2]) < 1e18, "a singular matrix")
    return matrix


def exactly(matrix: Matrix) -> str:
    """For a matrix that places something of unknown size, so that no tolerance fits it."""
    return " ".join(f"{value + 0.0:.7g}" for value in matrix)


def transformed(points: list[float], matrix: Matrix) -> list[float]:
    a, b, c, d, e, f = matrix
    moved: list[float] = []
    for x, y in zip(points[::2], points[1::2], strict=True):
        moved += a * x + c * y + e, b * x + d * y + f
    return moved
