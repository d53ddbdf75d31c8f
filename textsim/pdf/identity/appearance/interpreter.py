"""Runs a page's content (ISO 32000-1, 8 and 9) into a display list. `_OPERATORS` is all that is allowed."""

from collections.abc import Callable
from functools import partial
from typing import Any

from textsim.pdf.identity.appearance import allowed
from textsim.pdf.identity.appearance.allowed import PACKING_KEYS, require
from textsim.pdf.identity.appearance.display_list import DisplayList
from textsim.pdf.identity.appearance.graphics_state import (
    IDENTITY,
    Clip,
    State,
    transformed,
)
from textsim.pdf.identity.appearance.path_operators import PathOperators
from textsim.pdf.identity.appearance.pictures import Picture
from textsim.pdf.identity.appearance.resources import ResourceReader
from textsim.pdf.identity.appearance.state_operators import IN_PAGE, IN_PATH, IN_TEXT, Sheet
from textsim.pdf.identity.appearance.text_operators import TextOperators
from textsim.pdf.objects import items, name_of, pikepdf
from textsim.pdf.resources import annotation_drawings, parse

_DEEPEST_FORM = 28  # the deepest that q may nest (annex C); pdfium silently drops forms beyond 40
_STEPS_PER_PICTURE = 200  # unpacking a small one takes as long as that many operators
_FORM_KEYS = (
    *(*PACKING_KEYS, "/Type", "/Subtype", "/FormType", "/Name", "/BBox", "/Matrix", "/Resources", "/Group"),
    *("/Metadata", "/PieceInfo", "/LastModified", "/PTEX.FileName", "/PTEX.PageNumber", "/PTEX.InfoDict"),
)
_GROUP_KEYS = ("/Type", "/S", "/CS", "/I", "/K")
_MARKED_CONTENT_KEYS = ("/MCID", "/Lang", "/Type", "/Subtype", "/BBox", "/Attached")


def list_marks(reader: ResourceReader, page: Any) -> DisplayList:
    """Raise NotAllowedError unless all of the page is understood."""
    marks = DisplayList()
    reader.refuse_default_spaces(page)
    reader.refuse_borrowing([page], list(annotation_drawings(page)))
    for stream in items(page.get("/Contents")):
        allowed.entries(stream, PACKING_KEYS)
    unit = allowed.number(page.get("/UserUnit", 1), 1)
    state = State((unit, 0, 0, unit, 0, 0))
    box = transformed(allowed.numbers(page.get("/MediaBox"), 4), state.matrix)
    content = _Content(Sheet(reader, marks, box), [page], state, 0)
    content.run(page)
    content.add_group(page.get("/Group"), 0)
    return marks


class _Content(PathOperators, TextOperators):
    _open_sequences = 0

    def run(self, content: Any) -> None:
        instructions = parse(self._reader.pdf, content)
        require(instructions is not None, "damaged content")
        self._sheet.count_steps(len(instructions or ()) + 1)
        for instruction in instructions or ():
            operator = instruction.operator.unparse().decode("latin-1")
            require(operator in _OPERATORS, operator)
            levels, count, action = _OPERATORS[operator]
            require(self._level in levels, operator)
            operands = list(instruction.operands)
            require(count in (None, len(operands)), "wrong operands")
            action(self, *operands)
        require(self._level == IN_PAGE and not self._open_sequences, "content that ends too soon")

    # Pictures and forms

    def draw_inline_picture(self, picture: Any) -> None:
        dictionary = picture.obj
        if isinstance(space := dictionary.get("/ColorSpace"), pikepdf.Name):
            dictionary = dict(dictionary.items()) | {"/ColorSpace": self._space_named(space)}
        # Parsers agree on where it ends only if its data is just what its size and filters ask for.
        for each in self._draw_picture(picture, dictionary):
            require(not each.is_lossy, "an inline JPEG")
            each.unpacked()

    def draw_object(self, name: Any) -> None:
        drawn = self._reader.named(self._scope, "/XObject", name)
        require(isinstance(drawn, pikepdf.Stream), "no such resource")
        allowed.name(drawn.get("/Type", pikepdf.Name.XObject), ["/XObject"])
        if allowed.name(drawn.get("/Subtype"), ("/Image", "/Form")) == "/Image":
            self._draw_picture(drawn, drawn)
        else:
            self._draw_form(drawn)

    def _draw_picture(self, source: Any, dictionary: Any) -> list[Picture]:
        meaning, pictures = self._reader.picture(source, dictionary)
        fill = self._state.fill if dictionary.get("/ImageMask") else None
        self._marks.add(self._state, ("picture", meaning, fill), self._corners(0, 0, 1, 1))
        self._marks.pictures += pictures
        self._sheet.count_steps(_STEPS_PER_PICTURE)
        return pictures

    def _draw_form(self, form: Any) -> None:
        given, outer, marks = allowed.entries(form, _FORM_KEYS), self._state, self._marks
        require(self._depth < _DEEPEST_FORM, "forms that are nested too deeply")
        self._reader.refuse_default_spaces(form)
        self._transform(given.get("/Matrix", list(IDENTITY)))
        self._clip(Clip("Wmlllh", tuple(self._corners(*allowed.numbers(given.get("/BBox"), 4)))))
        if notes := [[key, given[key]] for key in ("/Metadata", "/PieceInfo") if key in given]:
            marks.add(outer, self._reader.digest(notes), ())
        # Opacity applies to the form as a whole if it is a group, and in pdfium always.
        if not outer.is_opaque():
            marks.add(outer, ("start of a form", self._reader.digest(given.get("/Group"))), ())
            self._set(
                parameters=outer.parameters | dict.fromkeys(("/CA", "/ca", "/BM", "/SMask"), "inherited")
            )
        # A form without resources has the page's. Within another form, viewers differ on whose it has.
        scope = self._scope if "/Resources" not in given and len(self._scope) == 1 else [*self._scope, form]
        first = marks.count
        _Content(self._sheet, scope, self._state, self._depth + 1).run(form)
        self.add_group(given.get("/Group"), first)
        if not outer.is_opaque():
            marks.add(outer, "end of a form", ())
        self._state = outer

    def add_group(self, group: Any, first: int) -> None:
        """Make a transparency group of the marks from `first` on."""
        if group is not None:
            given = allowed.entries(group, _GROUP_KEYS)
            allowed.name(given.get("/S"), ["/Transparency"])
            is_isolated, knocks_out = (allowed.flag(given.get(key, False)) for key in ("/I", "/K"))
            if is_isolated or knocks_out or "/CS" in given:  # else it paints just as its marks do (11.4.4)
                self._marks.add_group(first, self._reader.digest([given.get("/CS"), is_isolated, knocks_out]))

    # Marked content

    def begin_sequence(self, tag: Any, properties: Any = None) -> None:
        require(name_of(tag) != "/OC", "an optional layer")
        if (given := self._add_marker("start", tag, properties)) is not None:
            allowed.entries(given, _MARKED_CONTENT_KEYS)
        self._open_sequences += 1

    def mark_point(self, tag: Any, properties: Any = None) -> None:
        self._add_marker("point", tag, properties)

    def _add_marker(self, kind: str, tag: Any, properties: Any) -> Any:
        require(isinstance(tag, pikepdf.Name), "wrong operands")
        if isinstance(properties, pikepdf.Name):
            properties = self._reader.named(self._scope, "/Properties", properties)
        self._marks.marked_content.append((self._marks.count, kind, self._reader.digest([tag, properties])))
        return properties

    def end_sequence(self) -> None:
        require(self._open_sequences, "EMC without BMC")
        self._open_sequences -= 1
        self._marks.marked_content.append(self._marks.count)


_Operator = tuple[tuple[str, ...], int | None, Callable[..., None]]  # levels, number of operands, action
_ANYWHERE, _NOT_IN_PATH, _OUTSIDE_TEXT = (IN_PAGE, IN_TEXT, IN_PATH), (IN_PAGE, IN_TEXT), (IN_PAGE, IN_PATH)
_OPERATORS: dict[str, _Operator] = {
    "q": ((IN_PAGE,), 0, _Content.save),
    "Q": ((IN_PAGE,), 0, _Content.restore),
    "cm": ((IN_PAGE,), 6, _Content.transform),
    "gs": (_ANYWHERE, 1, _Content.set_parameters),
    **{
        operator: (_ANYWHERE, 1 + (key == "/D"), partial(_Content.set_parameter, key=key))
        for operator, key in {
            "w": "/LW",
            "J": "/LC",
            "j": "/LJ",
            "M": "/ML",
            "d": "/D",
            "ri": "/RI",
            "i": "/FL",
        }.items()
    },
    **{
        spelt(operator): (_ANYWHERE, count, partial(action, paint=paint))
        for paint, spelt in (("fill", str.lower), ("stroke", str.upper))
        for operator, count, action in (
            ("g", 1, partial(_Content.set_device_colour, space="/DeviceGray")),
            ("rg", 3, partial(_Content.set_device_colour, space="/DeviceRGB")),
            ("k", 4, partial(_Content.set_device_colour, space="/DeviceCMYK")),
            ("cs", 1, partial(_Content.set_space)),
            ("sc", None, partial(_Content.set_colour, takes_patterns=False)),
            ("scn", None, partial(_Content.set_colour, takes_patterns=True)),
        )
    },
    "m": (_OUTSIDE_TEXT, 2, partial(_Content.add_segment, kind="m")),
    **{
        kind: ((IN_PATH,), count, partial(_Content.add_segment, kind=kind))
        for kind, count in (("l", 2), ("c", 6), ("v", 4), ("y", 4))
    },
    "h": ((IN_PATH,), 0, _Content.close_subpath),
    "re": (_OUTSIDE_TEXT, 4, _Content.add_rectangle),
    "W": ((IN_PATH,), 0, partial(_Content.set_clip_rule, rule="W")),
    "W*": ((IN_PATH,), 0, partial(_Content.set_clip_rule, rule="*")),
    **{
        operator: (
            _OUTSIDE_TEXT,
            0,
            partial(
                _Content.paint_path, rule=rule, strokes=operator[0] in "SsBb", closes=operator[0] in "sb"
            ),
        )
        for rule, operators in (("", "n S s"), ("W", "f F B b"), ("*", "f* B* b*"))
        for operator in operators.split()
    },
    "sh": ((IN_PAGE,), 1, _Content.paint_shading),
    "Do": ((IN_PAGE,), 1, _Content.draw_object),
    "INLINE IMAGE": ((IN_PAGE,), 1, _Content.draw_inline_picture),
    "BT": ((IN_PAGE,), 0, _Content.begin_text),
    "ET": ((IN_TEXT,), 0, _Content.end_text),
    "Tf": (_NOT_IN_PATH, 2, _Content.set_font),
    "Tz": (_NOT_IN_PATH, 1, partial(_Content.set_text_state, field="scaling", unit=0.01)),
    **{
        operator: (_NOT_IN_PATH, 1, partial(_Content.set_text_state, field=field))
        for operator, field in {
            "Tc": "character_spacing",
            "Tw": "word_spacing",
            "TL": "leading",
            "Ts": "rise",
            "Tr": "mode",
        }.items()
    },
    "Tm": ((IN_TEXT,), 6, _Content.set_text_matrix),
    "Td": ((IN_TEXT,), 2, _Content.move_text),
    "TD": ((IN_TEXT,), 2, partial(_Content.move_text, sets_leading=True)),
    "T*": ((IN_TEXT,), 0, _Content.next_line),
    "Tj": ((IN_TEXT,), 1, _Content.show_string),
    "TJ": ((IN_TEXT,), 1, _Content.show_strings),
    "'": ((IN_TEXT,), 1, _Content.show_on_next_line),
    '"': ((IN_TEXT,), 3, _Content.show_on_next_line),
    "BMC": (_NOT_IN_PATH, 1, _Content.begin_sequence),
    "BDC": (_NOT_IN_PATH, 2, _Content.begin_sequence),
    "MP": (_NOT_IN_PATH, 1, _Content.mark_point),
    "DP": (_NOT_IN_PATH, 2, _Content.mark_point),
    "EMC": (_NOT_IN_PATH, 0, _Content.end_sequence),
}
