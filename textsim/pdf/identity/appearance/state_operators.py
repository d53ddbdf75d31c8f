"""The operators that change the graphics state and the colours (ISO 32000-1, 8.4.4 and 8.6.8)."""

from typing import Any

from textsim.pdf.identity.appearance import allowed
from textsim.pdf.identity.appearance.allowed import require, rounded
from textsim.pdf.identity.appearance.display_list import TOLERANCE, DisplayList
from textsim.pdf.identity.appearance.graphics_state import (
    DEVICE_SPACES,
    PARAMETER_KEYS,
    Clip,
    Colour,
    ColourSpace,
    State,
    exactly,
    invertible,
    multiplied,
)
from textsim.pdf.identity.appearance.resources import ResourceReader
from textsim.pdf.identity.structure import fingerprint
from textsim.pdf.objects import entry, name_of, pikepdf

_MOST_STEPS = 500_000  # operators and glyphs on a page: forms that draw forms can multiply them

# Where an operator may stand (figure 9): between objects, in a text object, or in a path.
IN_PAGE, IN_TEXT, IN_PATH = "page", "text", "path"


class Sheet:
    """What a page's content and its forms share."""

    def __init__(self, reader: ResourceReader, marks: DisplayList, box: list[float]) -> None:
        self.reader, self.marks, self._box, self._steps = reader, marks, box, 0

    def count_steps(self, count: int) -> None:
        self._steps += count
        require(self._steps <= _MOST_STEPS, "too much content")

    def is_within(self, clip: Clip) -> bool:
        """Whether a clip is an upright rectangle around the whole sheet, and so clips nothing."""
        if clip.shape[1:] != "mlllh":
            return False
        xs, ys, box = clip.points[::2], clip.points[1::2], self._box
        is_upright = any(
            one[0] == one[1] and one[2] == one[3] and other[1] == other[2] and other[3] == other[0]
            for one, other in ((xs, ys), (ys, xs))
        )
        return is_upright and all(
            min(edges) <= min(sides) + TOLERANCE and max(edges) >= max(sides) - TOLERANCE
            for edges, sides in ((xs, box[::2]), (ys, box[1::2]))
        )


class StateOperators:
    """One run of a page's or a form's content."""

    def __init__(self, sheet: Sheet, scope: list[Any], state: State, depth: int) -> None:
        self._sheet, self._reader, self._marks = sheet, sheet.reader, sheet.marks
        self._scope, self._depth = scope, depth
        self._state = self._first_state = state
        self._saved: list[State] = []
        self._level = IN_PAGE

    def save(self) -> None:
        self._saved.append(self._state)

    def restore(self) -> None:
        require(self._saved, "Q without q")
        self._state = self._saved.pop()

    def transform(self, *matrix: Any) -> None:
        self._transform(list(matrix))

    def _transform(self, matrix: Any) -> None:
        self._set(matrix=invertible(multiplied(allowed.numbers(matrix, 6), self._state.matrix)))

    def set_parameter(self, *operands: Any, key: str) -> None:
        self._state = self._state.with_parameters(
            {key: pikepdf.Array(operands) if key == "/D" else operands[0]}
        )

    def set_parameters(self, name: Any) -> None:
        dictionary = self._reader.named(self._scope, "/ExtGState", name)
        given = allowed.entries(dictionary, PARAMETER_KEYS)
        self._state = state = self._state.with_parameters(given)
        if "/SMask" in given:
            mask = None
            if name_of(given["/SMask"]) != "/None":
                require(isinstance(entry(given["/SMask"], "/G"), pikepdf.Stream), "a mask without a group")
                mask = self._placed(self._reader.self_contained(self._scope, dictionary), state)
            self._set(parameters=state.parameters | {"/SMask": mask})

    def _placed(self, digest: bytes, state: State) -> bytes:
        """A mask or pattern, with the state that its content starts in."""
        return fingerprint((digest, exactly(state.matrix), state.inheritance()))

    def _set(self, **changes: Any) -> None:
        self._state = self._state._replace(**changes)

    # Colour. `paint` is "fill" or "stroke".

    def set_device_colour(self, *values: Any, paint: str, space: str) -> None:
        self._set(**{paint: Colour(ColourSpace(space, len(values)), rounded(*allowed.numbers(list(values))))})

    def set_space(self, name: Any, *, paint: str) -> None:
        space = self._reader.colour_space(self._space_named(name))
        is_black = space.identity in ("/DeviceGray", "/DeviceRGB")
        value: object = rounded(*[0] * space.components) if is_black else None
        if space.is_pattern:  # MuPDF paints a tile that sets no colour in the one from before
            value = fingerprint((self._state.fill, self._state.stroke))
        self._set(**{paint: Colour(space, value)})

    def set_colour(self, *values: Any, paint: str, takes_patterns: bool) -> None:
        (space, before), pattern = getattr(self._state, paint), None
        if space.is_pattern:
            require(values and takes_patterns, "wrong operands")
            resource = self._reader.named(self._scope, "/Pattern", values[-1])
            allowed.whole(entry(resource, "/PatternType"), (1, 2))
            digest = fingerprint((self._reader.self_contained(self._scope, resource), before))
            pattern = self._placed(digest, self._first_state)
            values = values[:-1]
        value = rounded(*allowed.numbers(list(values), space.components))
        self._set(**{paint: Colour(space, (value, pattern) if pattern else value)})

    def _space_named(self, name: Any) -> Any:
        is_built_in = name_of(name) in (*DEVICE_SPACES, "/Pattern")
        return name if is_built_in else self._reader.named(self._scope, "/ColorSpace", name)
