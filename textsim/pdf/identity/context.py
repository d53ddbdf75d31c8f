"""What an object means in its file: where a name leads, and when a layer shows."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any

from textsim.pdf.fields import is_widget
from textsim.pdf.identity.form import FormContext
from textsim.pdf.objects import Reference, entry, items, name_of, pikepdf, text_of

_SIGNATURE_METHODS = ("/DocMDP", "/FieldMDP", "/UR", "/UR3")
_LAYER_LISTS = ("/ON", "/OFF", "/Locked")


class FileContext:
    def __init__(self, pdf: pikepdf.Pdf, pages: list[Any], digest: Callable[[Any], bytes]) -> None:
        self._root, self._pages = pdf.Root, pages
        self.form = FormContext(pdf, digest)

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
        if name_of(entries.get("/TransformMethod")) in _SIGNATURE_METHODS:
            entries.pop("/Data", None)  # the whole file that was signed
        if _is_rectangle(entries.get("/Rect")):  # an annotation's own page, and its place among the tags
            entries.pop("/P", None)
            entries.pop("/StructParent", None)
            if "/Dest" in entries:
                entries["/Dest"] = self._destination(entries["/Dest"])
        if isinstance(entries.get("/T"), pikepdf.String) or is_widget(node) or _has_widgets(entries):
            self.form.complete_field(node, entries)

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


def _spelling(name: Any) -> str:
    return (
        bytes(name)[1:].decode(errors="surrogateescape") if isinstance(name, pikepdf.Name) else text_of(name)
    )
