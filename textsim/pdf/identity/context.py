"""What an object means in its file: where a name leads, when a layer shows, which value a field has."""

import re
from collections import defaultdict
from functools import cached_property
from typing import Any

from textsim.pdf.fields import VALUE_KEYS, export_values, form_fields, full_name, inherited, is_widget
from textsim.pdf.objects import Reference, entry, items, name_of, pikepdf, reference_of

# qpdf and pikepdf make the names in a merged form unique: field "total+1", font /Helv_1.
_RENAMED_FIELD = re.compile(r"\+\d+$")
_RENAMED_FONT = re.compile(r"_\d+$")
_FONT_CHOICE = re.compile(r"/[^\s/]+(?=\s+\S+\s+Tf)")
_LAYER_LISTS = ("/ON", "/OFF", "/Locked")


class FileContext:
    def __init__(self, pdf: pikepdf.Pdf, pages: list[Any]) -> None:
        self._pdf, self._root, self._pages = pdf, pdf.Root, pages
        self._places_of_kids: dict[Reference, dict[Reference, int]] = {}

    def complete(self, node: Any, entries: dict[str, Any]) -> None:
        """Change the `entries` of a dictionary into ones that would mean the same in any file.

        A list of resources may have any key, so a key is dropped only if the values' types prove its role.
        New keys have no slash, and so meet none of the file's.
        """
        if node.objgen in self._layer_states:
            entries["shown"] = self._layer_states[node.objgen]
        action = name_of(entries.get("/S"))
        if action == "/GoTo" and "/D" in entries:
            entries["/D"] = self._destination(entries["/D"])
        elif action == "/URI":
            entries["base"] = entry(self._root, "/URI", "/Base")
        elif action == "/GoToE":
            entries["attachments"] = entry(self._root, "/Names", "/EmbeddedFiles")
        if _is_rectangle(entries.get("/Rect")):  # an annotation's own page, and its place among the tags
            entries.pop("/P", None)
            entries.pop("/StructParent", None)
            if "/Dest" in entries:
                entries["/Dest"] = self._destination(entries["/Dest"])
        if isinstance(entries.get("/T"), pikepdf.String) or is_widget(node) or _has_widgets(entries):
            self._complete_field(node, entries)

    def field_font(self, style: Any) -> list[Any]:
        """The form's fonts that a default appearance (/DA) names."""
        names = _FONT_CHOICE.findall(str(style)) if isinstance(style, pikepdf.String) else []
        return [self._form_fonts.get(name) for name in names]

    def _complete_field(self, node: Any, entries: dict[str, Any]) -> None:
        if isinstance(entries.get("/Kids"), pikepdf.Array):  # its other widgets
            del entries["/Kids"]
        if isinstance(name := entries.get("/T"), pikepdf.String):
            original = _RENAMED_FIELD.sub("", str(name))
            is_renamed = original != str(name) and _RENAMED_FIELD.sub("", full_name(node)) in self._values
            entries["/T"] = original if is_renamed else str(name)
        if isinstance(style := entries.get("/DA"), pikepdf.String):
            entries["/DA"] = _FONT_CHOICE.sub(self._original_font, bytes(style).decode("latin-1"))
        if is_widget(node):
            by_name = self._values.get(full_name(node), [])
            entries["values by name"] = by_name if by_name not in ([], [_value(node)]) else None
            entries["export value"] = self._export_value(node)

    def _original_font(self, choice: re.Match[str]) -> str:
        original = _RENAMED_FONT.sub("", choice[0])
        fonts = self._form_fonts
        is_renamed = original != choice[0] and original in fonts and fonts[original] == fonts.get(choice[0])
        return original if is_renamed else choice[0]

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
    def _form_fonts(self) -> dict[str, Any]:
        fonts = entry(self._root, "/AcroForm", "/DR", "/Font")
        return dict(fonts.items()) if isinstance(fonts, pikepdf.Dictionary) else {}

    @cached_property
    def _values(self) -> dict[str, list[Any]]:
        """For each full name in the form, the different values of the fields that have it."""
        found: defaultdict[str, dict[bytes, Any]] = defaultdict(dict)
        for field in form_fields(self._pdf):
            if name := full_name(field):
                value = _value(field)
                found[name].setdefault(pikepdf.Array(value).unparse(), value)
        return {name: list(values.values()) for name, values in found.items()}

    def _destination(self, destination: Any) -> Any:
        """The place itself, since one name or one page index can mean different pages in two files."""
        places = [destination]
        if isinstance(destination, pikepdf.Name | pikepdf.String):
            places = self._named_destinations.get(_spelling(destination), places)
        places = [entry(place, "/D") if isinstance(place, pikepdf.Dictionary) else place for place in places]
        resolved = list(map(items, places))
        for place in resolved:
            if place and type(place[0]) is int and 0 <= place[0] < len(self._pages):
                place[0] = self._pages[place[0]]
        return resolved

    @cached_property
    def _named_destinations(self) -> dict[str, list[Any]]:
        """Every place that a name is given for. Viewers look in both tables, and differ on which wins."""
        named = defaultdict(list)
        if isinstance(old_style := self._root.get("/Dests"), pikepdf.Dictionary):
            for key, place in old_style.items():
                named[key[1:]].append(place)
        pending, seen = [entry(self._root, "/Names", "/Dests")], pikepdf.ObjectSet()
        while pending:
            if isinstance(node := pending.pop(), pikepdf.Dictionary) and seen.add(node):
                pending += items(node.get("/Kids"))
                pairs = items(node.get("/Names"))
                for name, place in zip(pairs[::2], pairs[1::2], strict=False):
                    if isinstance(name, pikepdf.String):
                        named[_spelling(name)].append(place)
        return dict(named)

    @cached_property
    def _layer_states(self) -> dict[Reference, list[Any]]:
        """When each optional layer shows: that is kept apart from the layer, and two may share a name."""
        layers = entry(self._root, "/OCProperties")
        states = defaultdict(list)
        for rank, setting in enumerate([entry(layers, "/D"), *items(entry(layers, "/Configs"))]):
            lists: list[tuple[Any, Any]] = [("all", entry(layers, "/OCGs"))]
            lists += [(key, entry(setting, key)) for key in _LAYER_LISTS]
            for use in items(entry(setting, "/AS")):
                lists.append(([entry(use, "/Event"), entry(use, "/Category")], entry(use, "/OCGs")))
            for rivals in items(entry(setting, "/RBGroups")):
                lists.append(([entry(layer, "/Name") for layer in items(rivals)], rivals))
            for role, members in lists:
                for layer in items(members):
                    if getattr(layer, "is_indirect", False):
                        states[layer.objgen].append(
                            [rank, entry(setting, "/BaseState"), entry(setting, "/Intent"), role]
                        )
        return dict(states)


def _is_rectangle(value: Any) -> bool:
    """No resource is an array that starts with a number."""
    return isinstance(value, pikepdf.Array) and len(value) > 0 and not isinstance(value[0], pikepdf.Object)


def _has_widgets(entries: dict[str, Any]) -> bool:
    kids = entries.get("/Kids")
    return isinstance(kids, pikepdf.Array) and any(map(is_widget, kids))


def _value(field: Any) -> list[Any]:
    return [inherited(field, key) for key in VALUE_KEYS]


def _spelling(name: Any) -> str:
    return bytes(name)[1:].decode(errors="surrogateescape") if isinstance(name, pikepdf.Name) else str(name)
