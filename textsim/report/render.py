"""What all reports share: escaping, the base template and its style, and safe writing."""

import os

import jinja2

from textsim._util.files import atomic_write
from textsim.errors import AnyPath
from textsim.matches import format_score

# A page about documents holds the best pairs that fit within all of these, and says so.
MAX_PAIRS = 5_000
MAX_CHARACTERS = 30_000_000
MAX_PASSAGES = 500_000

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("textsim.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["thousands"] = "{:,}".format
_TEMPLATES.filters["score"] = format_score
_TEMPLATES.globals["random_id"] = lambda: os.urandom(8).hex()


def write_report(target: AnyPath, template: str, **values: object) -> None:
    """Write a template in full or not at all. It is filled piece by piece, so `values` may be iterators."""
    with atomic_write(target) as file:
        for piece in _TEMPLATES.get_template(template).generate(values):
            # An undecodable file name holds lone surrogates.
            file.write(piece.encode("utf-8", "backslashreplace"))
