"""Jupyter notebooks."""

import json
import re

from textsim.errors import InputError
from textsim.readers.document import Document, DocumentOptions, join_blocks
from textsim.readers.encoding import decode_text

_PASTED_PICTURE = re.compile(r"data:[\w/+.-]{1,99};base64,[\w+/=]*+")


def parse_notebook(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read what was typed into the cells, without their outputs."""
    text, notes = decode_text(data, source, options.encoding)
    try:
        notebook = json.loads(text)
        sheets = notebook.get("worksheets", [notebook])  # version 3 has those, and calls code "input"
        cells = [
            "".join(cell.get("source", cell.get("input"))) for sheet in sheets for cell in sheet["cells"]
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(source, f"damaged notebook ({type(error).__name__}: {error})") from error
    return join_blocks((_PASTED_PICTURE.sub("", cell), False) for cell in cells)._replace(notes=notes)
