"""The operators that place and show text (ISO 32000-1, 9.3 and 9.4)."""

from typing import Any

from textsim.pdf.identity.appearance import allowed
from textsim.pdf.identity.appearance.allowed import require
from textsim.pdf.identity.appearance.fonts import Font
from textsim.pdf.identity.appearance.graphics_state import (
    IDENTITY,
    invertible,
    multiplied,
)
from textsim.pdf.identity.appearance.state_operators import IN_PAGE, IN_TEXT, StateOperators
from textsim.pdf.objects import pikepdf

_LONGEST_STRING = 32767  # pdfium silently drops the rest
_SPACE = 32  # the code that word spacing applies to


class TextOperators(StateOperators):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._text_matrix = self._line_matrix = IDENTITY
        self._drawn_fonts: set[bytes] = set()  # those known to borrow nothing

    def begin_text(self) -> None:
        self._level, self._text_matrix, self._line_matrix = IN_TEXT, IDENTITY, IDENTITY

    def end_text(self) -> None:
        self._level = IN_PAGE
        if not self._state.is_opaque():  # the glyphs of one text object do not show through each other
            self._marks.add(self._state, "end of text", ())

    def set_font(self, name: Any, size: Any) -> None:
        font = self._reader.font(self._scope, name)
        self._set(text=self._state.text._replace(font=font, size=allowed.number(size)))

    def set_text_state(self, value: Any, *, field: str, unit: float = 1) -> None:
        # Modes 4 to 7 clip to the glyphs.
        read: Any = allowed.whole(value, range(4)) if field == "mode" else allowed.number(value) * unit
        self._set(text=self._state.text._replace(**{field: read}))

    def set_text_matrix(self, *matrix: Any) -> None:
        self._text_matrix = self._line_matrix = multiplied(allowed.numbers(list(matrix)), IDENTITY)

    def move_text(self, x: Any, y: Any, *, sets_leading: bool = False) -> None:
        if sets_leading:
            self.set_text_state(y, field="leading", unit=-1)
        self._start_line(allowed.number(x), allowed.number(y))

    def next_line(self) -> None:
        self._start_line(0, -self._state.text.leading)

    def _start_line(self, x: float, y: float) -> None:
        self._text_matrix = self._line_matrix = multiplied((1, 0, 0, 1, x, y), self._line_matrix)

    def show_on_next_line(self, *operands: Any) -> None:
        for value, field in zip(operands[:-1], ("word_spacing", "character_spacing"), strict=False):
            self.set_text_state(value, field=field)
        self.next_line()
        self.show_string(operands[-1])

    def show_string(self, string: Any) -> None:
        require(isinstance(string, pikepdf.String), "wrong operands")
        self._show([string])

    def show_strings(self, parts: Any) -> None:
        require(isinstance(parts, pikepdf.Array), "wrong operands")
        self._show(list(parts))

    def _show(self, parts: list[Any]) -> None:
        state = self._state
        text, font = state.text, state.text.font
        require(font is not None, "text without a font")
        codes: list[int] = []
        offsets: list[float] = []  # of each glyph along the line
        offset, word_spacing = 0.0, 0 if font.is_composite else text.word_spacing
        for part in parts:
            if not isinstance(part, pikepdf.String):
                offset -= allowed.number(part) / 1000 * text.size
                continue
            require(len(string := bytes(part)) <= _LONGEST_STRING, "a string that is too long")
            codes += (new := font.codes(string))
            for code, width in zip(new, font.widths(new), strict=True):
                offsets.append(offset)
                offset += width * text.size + text.character_spacing + (code == _SPACE) * word_spacing
        line = multiplied((text.scaling, 0, 0, 1, 0, text.rise), multiplied(self._text_matrix, state.matrix))
        self._text_matrix = multiplied((1, 0, 0, 1, offset * text.scaling, 0), self._text_matrix)
        if not codes:
            return
        self._sheet.count_steps(len(codes))
        a, b, c, d, x, y = invertible(multiplied((text.size, 0, 0, text.size, 0, 0), line))
        places = [value for at in offsets for value in (x + at * line[0], y + at * line[1], a, b, c, d)]
        paints = state.fill if text.mode in (0, 2) else None, state.pen() if text.mode in (1, 2) else None
        inherited = self._placed_glyphs(font) if font.is_drawn else None
        self._marks.add(state, ("text", paints, inherited), places, len(codes))
        self._marks.text.append((font, codes))

    def _placed_glyphs(self, font: Font) -> object:
        """A Type 3 font's glyphs are content, and may stroke or borrow whatever the mode."""
        if font.identity not in self._drawn_fonts:
            self._drawn_fonts.add(self._reader.self_contained(self._scope, font.dictionary))
        state = self._state
        return state.fill, state.stroke, sorted(state.parameters.items())
