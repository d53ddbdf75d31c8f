"""Drops the pictures, fonts and patterns that only deleted pages drew, but that kept pages still list.

pikepdf's own clean-up knows only fonts and XObjects, and copies a shared list once for every page.
"""

from collections.abc import Hashable
from typing import Any

from textsim.pdf.objects import DIRECT, entry, pikepdf, reference_of, values
from textsim.pdf.resources import (
    DEFAULT_COLOUR_SPACES,
    ResourceFinder,
    annotation_drawings,
    drawings_of,
    listings,
)


def drop_unused_resources(pdf: pikepdf.Pdf, kept: list[Any], deleted: list[Any]) -> None:
    loose, exact = ResourceFinder(pdf, exact=False), ResourceFinder(pdf, exact=True)
    of_form = entry(pdf.Root, "/AcroForm", "/DR")
    owners: list[Any] = [] if of_form is None else [pikepdf.Dictionary(Resources=of_form)]

    def apparently_used(page: Any) -> set[Hashable]:
        resources = [use.resource for use in loose.on_page(page)]
        owners.extend([page, *(drawing.owner for drawing in annotation_drawings(page))])
        owners.extend(drawing.owner for resource in resources for drawing in drawings_of(resource))
        return set(map(_identity, resources))

    lost = set().union(*map(apparently_used, deleted))
    lost -= set(map(_identity, values(entry(of_form, "/Font"))))  # for typing in fields
    for page in kept:
        if not lost.isdisjoint(apparently_used(page)):
            lost -= {_identity(use.resource) for use in exact.on_page(page)}
    seen = pikepdf.ObjectSet()
    for listing in filter(seen.add, listings(owners) if lost else ()):
        for name, resource in list(listing.items()):
            if _identity(resource) in lost and name not in DEFAULT_COLOUR_SPACES:
                del listing[name]


def _identity(resource: Any) -> Hashable:
    if reference_of(resource) == DIRECT and isinstance(resource, pikepdf.Object):
        return resource.unparse()
    return reference_of(resource)
