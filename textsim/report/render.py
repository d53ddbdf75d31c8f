"""What all reports share: escaping, the base template and its style, and safe writing."""

from functools import cache
from typing import BinaryIO

import jinja2

from textsim._util.files import AnyPath, atomic_write
from textsim.writers.tables import format_score


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("textsim.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["thousands"] = "{:,}".format
    environment.filters["score"] = format_score
    return environment


def render(file: BinaryIO, template: str, **values: object) -> None:
    """Fill in a template piece by piece, so that `values` may be iterators over much data."""
    for piece in _environment().get_template(template).generate(values):
        # An undecodable file name holds lone surrogates.
        file.write(piece.encode("utf-8", "backslashreplace"))


def write_report(target: AnyPath, template: str, **values: object) -> None:
    """Write a filled-in template, in full or not at all."""
    with atomic_write(target) as file:
        render(file, template, **values)
