"""What a field means in its form: its name, its value by that name, its export value and its font.

qpdf and pikepdf make the names in a merged form unique: field "total+1", font /Helv_1. That is undone here.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from hashlib import sha256
from typing import Any

from textsim.pdf.fields import VALUE_KEYS, export_values, form_fields, full_name, inherited, is_widget
from textsim.pdf.objects import Reference, dictionary_of, entry, items, pikepdf, reference_of, text_of

_RENAMED_FIELD = re.compile(r"\+\d+$")
_RENAMED_FONT = re.compile(r"_\d+$")
_FONT_CHOICE = re.compile(r"/[^\s/]+(?=\s+\S+\s+Tf)")


class FormContext:
    def __init__(self, pdf: pikepdf.Pdf, digest: Callable[[Any], bytes]) -> None:
        self._pdf, self._digest = pdf, digest
        self._places_of_kids: dict[Reference, dict[Reference, int]] = {}
        self._values_of_names: dict[str, bytes] = {}
        self._is_reading_value = False

    def complete_field(self, node: Any, entries: dict[str, Any]) -> None:
        """See `FileContext.complete`."""
        if isinstance(entries.get("/Kids"), pikepdf.Array):  # its other widgets
            del entries["/Kids"]
        if isinstance(name := entries.get("/T"), pikepdf.String):
            original = _RENAMED_FIELD.sub("", text_of(name))
            is_renamed = (
                original != text_of(name) and _RENAMED_FIELD.sub("", full_name(node)) in self._by_name
            )
            entries["/T"] = original if is_renamed else text_of(name)
        if isinstance(style := entries.get("/DA"), pikepdf.String):
            entries["/DA"] = _renamed(bytes(style), self._original_fonts)
        if is_widget(node):
            if "/DR" in entries and (style := inherited(node, "/DA")) is not None:  # merging adds other fonts
                entries["/DR"] = [entry(node, "/DR", "/Font", name) for name in _font_names(style)]
            entries["value by name"] = self._value_by_name(node)
            entries["export value"] = self._export_value(node)

    def restore_font_names(self, content: bytes, entries: dict[str, Any]) -> bytes:
        """Give the fonts of a widget's appearance their old names, in `entries` and in the content."""
        fonts = entry(entries.get("/Resources"), "/Font") if self._original_fonts else None
        if not isinstance(fonts, pikepdf.Dictionary):
            return content
        restored, originals = dict(fonts.items()), {}
        for name in sorted(restored.keys() & self._original_fonts.keys()):
            original = self._original_fonts[name]
            if original not in restored and original in _font_names(pikepdf.String(content)):
                continue  # it takes that one from the page
            if restored.setdefault(original, restored[name]) == restored[name]:
                originals[name] = original
                del restored[name]
        if originals:
            entries["/Resources"] = entries["/Resources"].copy()
            entries["/Resources"].Font = dictionary_of(restored)
        return _renamed(content, originals)

    def fonts_of(self, style: Any) -> list[Any]:
        """The form's fonts that a default appearance (/DA) names."""
        return [self._fonts.get(name) for name in _font_names(style)]

    def _value_by_name(self, widget: Any) -> bytes | None:
        """A digest of the values that the form has under the widget's name, unless that is only its own."""
        if (name := full_name(widget)) not in self._by_name:
            return None
        if self._is_reading_value:  # a value that holds a field
            return os.urandom(16)
        self._is_reading_value = True
        if name not in self._values_of_names:
            self._values_of_names[name] = self._values(self._by_name[name])
        own = self._values([widget])
        self._is_reading_value = False
        return None if self._values_of_names[name] == own else self._values_of_names[name]

    def _values(self, fields: list[Any]) -> bytes:
        values = (self._digest([inherited(field, key) for key in VALUE_KEYS]) for field in fields)
        return sha256(b"".join(dict.fromkeys(values))).digest()

    def _export_value(self, widget: Any) -> Any:
        parent = widget.get("/Parent")
        if not (exported := export_values(parent)):
            return None
        if parent.objgen not in self._places_of_kids:
            kids = enumerate(items(parent.get("/Kids")))
            self._places_of_kids[parent.objgen] = {reference_of(kid): place for place, kid in kids}
        place = self._places_of_kids[parent.objgen].get(widget.objgen)
        return exported[place] if place is not None and place < len(exported) else None

    @cached_property
    def _by_name(self) -> dict[str, list[Any]]:
        found = defaultdict(list)
        for field in form_fields(self._pdf):
            if name := full_name(field):
                found[name].append(field)
        return dict(found)

    @cached_property
    def _fonts(self) -> dict[str, Any]:
        fonts = entry(self._pdf.Root, "/AcroForm", "/DR", "/Font")
        return dict(fonts.items()) if isinstance(fonts, pikepdf.Dictionary) else {}

    @cached_property
    def _original_fonts(self) -> dict[str, str]:
        """The old name of each font of the form that is a renamed copy of another."""
        originals = {name: _RENAMED_FONT.sub("", name) for name in self._fonts}
        return {
            name: original
            for name, original in originals.items()
            if original != name and original in self._fonts and self._fonts[original] == self._fonts[name]
        }


def _font_names(style: Any) -> list[str]:
    return _FONT_CHOICE.findall(bytes(style).decode("latin-1")) if isinstance(style, pikepdf.String) else []


def _renamed(content: bytes, names: dict[str, str]) -> bytes:
    if not names:
        return content
    return _FONT_CHOICE.sub(lambda name: names.get(name[0], name[0]), content.decode("latin-1")).encode(
        "latin-1"
    )
