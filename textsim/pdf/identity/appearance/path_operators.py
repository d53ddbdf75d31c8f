"""The operators that build, paint and clip to paths (ISO 32000-1, 8.5)."""

from typing import Any

from textsim.pdf.identity.appearance import allowed
from textsim.pdf.identity.appearance.allowed import require
from textsim.pdf.identity.appearance.display_list import TOLERANCE
from textsim.pdf.identity.appearance.graphics_state import (
    Clip,
    exactly,
    transformed,
)
from textsim.pdf.identity.appearance.state_operators import IN_PAGE, IN_PATH, StateOperators


class PathOperators(StateOperators):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._segments: list[str] = []
        self._points: list[float] = []
        self._start: list[float] = []  # of the subpath
        self._current: list[float] = []
        self._clip_rule = ""

    def add_segment(self, *operands: Any, kind: str) -> None:
        require(not self._clip_rule, "a path that goes on after W")
        points = transformed(allowed.numbers(list(operands)), self._state.matrix)
        if kind == "v":
            kind, points = "c", self._current + points
        elif kind == "y":
            kind, points = "c", points + points[2:]
        elif kind == "m":
            self._start = points
        self._level, self._current = IN_PATH, points[-2:]
        self._segments.append(kind)
        self._points += points

    def close_subpath(self) -> None:
        require(not self._clip_rule, "a path that goes on after W")
        if self._segments[-1] != "h":
            self._segments.append("h")
        self._current = self._start

    def add_rectangle(self, *operands: Any) -> None:
        require(not self._clip_rule, "a path that goes on after W")
        x, y, width, height = allowed.numbers(list(operands))
        points = self._corners(x, y, x + width, y + height)
        self._level, self._start, self._current = IN_PATH, points[:2], points[:2]
        self._segments += "mlllh"
        self._points += points

    def _corners(self, left: float, bottom: float, right: float, top: float) -> list[float]:
        return transformed([left, bottom, right, bottom, right, top, left, top], self._state.matrix)

    def set_clip_rule(self, *, rule: str) -> None:
        require(not self._clip_rule, "two clipping rules")
        self._clip_rule = rule

    def paint_path(self, *, rule: str = "", strokes: bool = False, closes: bool = False) -> None:
        if self._level == IN_PAGE:  # some programs end a path twice
            return
        if closes and self._segments[-1] != "h":
            self._segments.append("h")
        state, shape = self._state, "".join(self._segments)
        if rule or strokes:
            fill = (_rule_for(shape, rule, self._points), state.fill) if rule else None
            self._marks.add(state, (shape, fill, state.pen() if strokes else None), self._points)
        if self._clip_rule:
            self._clip(Clip(_rule_for(shape, self._clip_rule, self._points) + shape, tuple(self._points)))
        self._level, self._segments, self._points, self._clip_rule = IN_PAGE, [], [], ""

    def _clip(self, clip: Clip) -> None:
        if not self._sheet.is_within(clip):
            self._sheet.count_steps(len(self._state.clips))
            self._set(clips=(*self._state.clips, clip))

    def paint_shading(self, name: Any) -> None:
        shading = self._reader.digest(self._reader.named(self._scope, "/Shading", name))
        self._marks.add(self._state, ("shading", shading, exactly(self._state.matrix)), ())


def _rule_for(shape: str, rule: str, points: list[float]) -> str:
    """The two rules fill one parallelogram alike."""
    is_parallelogram = shape == "mlllh" and all(
        abs(axis[0] + axis[2] - axis[1] - axis[3]) < TOLERANCE for axis in (points[::2], points[1::2])
    )
    return "W" if is_parallelogram else rule
