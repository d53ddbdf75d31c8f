"""The fields of a form, and what their widgets inherit from them (ISO 32000-1, 12.7.3)."""

from collections.abc import Iterator
from typing import Any

from textsim.pdf.objects import entry, items, pikepdf, text_of

VALUE_KEYS = ("/V", "/RV", "/DV")
"""A field's value, the same as rich text, and its default."""


def form_fields(pdf: pikepdf.Pdf) -> Iterator[Any]:
    """Every field and widget of the form in order, each after its parent."""
    pending, seen = items(entry(pdf.Root, "/AcroForm", "/Fields"))[::-1], pikepdf.ObjectSet()
    while pending:
        if isinstance(field := pending.pop(), pikepdf.Dictionary) and seen.add(field):
            yield field
            pending += items(field.get("/Kids"))[::-1]


def is_widget(annotation: Any) -> bool:
    return bool(entry(annotation, "/Subtype") == pikepdf.Name.Widget)


def lineage(field: Any) -> list[Any]:
    """A field or widget, then its parent, and so on."""
    found, seen = [], pikepdf.ObjectSet()
    while isinstance(field, pikepdf.Dictionary) and seen.add(field):
        found.append(field)
        field = field.get("/Parent")
    return found


def inherited(field: Any, key: str) -> Any:
    return next((each[key] for each in lineage(field) if key in each), None)


def full_name(field: Any) -> str:
    """Fields with the same full name are one field to a viewer, and show one value."""
    return ".".join(text_of(each.get("/T")) for each in reversed(lineage(field)) if "/T" in each)


def export_values(field: Any) -> list[Any]:
    """What each kid of a group of buttons stands for, by position. Empty if their states' names say it."""
    return items(inherited(field, "/Opt")) if inherited(field, "/FT") == pikepdf.Name.Btn else []
