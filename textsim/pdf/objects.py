"""Opens a PDF's object graph through pikepdf, and refuses a file of which something is lost."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textsim._util.optional import require
from textsim.errors import InputError
from textsim.readers.pdf.pdfium import PDFIUM_LOCK, open_pdf, pdfium

if TYPE_CHECKING:
    import pikepdf as pikepdf

    from textsim.pdf.files import PdfFile
else:
    pikepdf = require("pikepdf", "comparing and deleting pages", "pdf")

Reference = tuple[int, int]
"""An indirect object's number and generation."""
DIRECT: Reference = (0, 0)  # of any value that is no indirect object

# Slips that qpdf mends without loss. After any other warning it may see less of a page than a viewer
# does. A stream that cannot be decoded is compared and copied byte for byte.
_HARMLESS_WARNING = re.compile(
    "file is damaged|reconstruct cross-reference|can't find startxref|xref not found|xref entry|xref syntax"
    "|invalid xref|expected (n n|\\d+ \\d+) obj|offset 0|reported number of objects|extraneous whitespace"
    "|expected end(obj|stream)|stream keyword|stream length|/Length key|duplicated key"
    "|appears more than once|/Type key should be|is direct; converting"
    "|Resources is missing|decoding stream data|stream is complete but|without filtering"
    "|Annots has duplicate entry|invalid /Type entry"
)
_TAIL_BYTES = 1 << 16  # in which to look for %%EOF
_LETTER = [612, 792]  # points


@contextmanager
def open_objects(file: PdfFile) -> Iterator[pikepdf.Pdf]:
    try:
        with _unlock(file.path, file.password or "") as pdf:
            if len(pdf.pages) != file.page_count:
                raise InputError(file.path, "damaged PDF: its page count is wrong")
            yield pdf
    except pikepdf.PasswordError:
        raise InputError(file.path, "wrong password") from None
    except pikepdf.PikepdfError as error:
        raise _damaged(file, str(error)) from error
    except RecursionError:
        raise InputError(file.path, "damaged PDF: its objects are nested too deeply") from None


def _unlock(path: str, password: str) -> pikepdf.Pdf:
    try:
        return pikepdf.open(path, password=password, conversion_mode="implicit")
    except pikepdf.PasswordError:  # before revision 5, pdfium also tries the password's Latin-1 bytes
        return pikepdf.open(path, password=password.encode("latin-1", "replace"), conversion_mode="implicit")


def refuse_damage(pdf: pikepdf.Pdf, file: PdfFile) -> None:
    """Raise InputError if an object read so far was lost or garbled."""
    sizeless = False
    for warning in pdf.get_warnings():
        if "MediaBox is undefined" in warning:
            sizeless = True
        elif not _HARMLESS_WARNING.search(warning):
            raise _damaged(file, warning)
    if sizeless:
        _check_assumed_sizes(pdf, file)


def _check_assumed_sizes(pdf: pikepdf.Pdf, file: PdfFile) -> None:
    """qpdf makes a page US Letter if its size is missing, as viewers do, but also if it is malformed."""
    with PDFIUM_LOCK, open_pdf(file.path, file.password) as document, suppress(pdfium.PdfiumError):
        for index, page in enumerate(pdf.pages):
            is_letter = "/CropBox" not in page.obj and items(page.obj.get("/MediaBox")) == [0, 0, *_LETTER]
            if is_letter and sorted(document.get_page_size(index)) != _LETTER:
                raise InputError(file.path, f"damaged PDF: the size of page {index + 1} is malformed")


def check_whole(file: PdfFile) -> None:
    """For a file whose index had to be rebuilt: raise InputError unless all of it is there."""
    with Path(file.path).open("rb") as stream:
        stream.seek(max(0, file.size - _TAIL_BYTES))
        tail = stream.read()
    if tail.rfind(b"%%EOF") <= tail.rfind(b" obj"):
        raise InputError(file.path, "damaged or cut-off PDF")
    with open_objects(file) as pdf:
        len(pdf.objects)  # reads them all
        refuse_damage(pdf, file)


def _damaged(file: PdfFile, complaint: str) -> InputError:
    return InputError(file.path, f"damaged PDF: {complaint.removeprefix(file.path).strip(',: ')}")


def entry(holder: Any, *keys: str) -> Any:
    """`holder[key][key]...`, or None where a step is missing or is no dictionary."""
    for key in keys:
        if not isinstance(holder, pikepdf.Dictionary | pikepdf.Stream):
            return None
        # `get` fails on a key that is not UTF-8.
        holder = holder.get(key) if key.isascii() else holder[key] if key in holder else None  # noqa: SIM401
    return holder


def reference_of(value: Any) -> Reference:
    return getattr(value, "objgen", DIRECT)


def name_of(value: Any) -> str:
    """A name as it is written, with its slash, or "" for any other value."""
    return value.unparse(resolved=True).decode("latin-1") if isinstance(value, pikepdf.Name) else ""


def text_of(value: Any) -> str:
    """A text string, whichever of its three encodings it has, or "" for any other value."""
    try:
        return str(value) if isinstance(value, pikepdf.String) else ""
    except UnicodeDecodeError:
        return bytes(value).decode(errors="surrogateescape")


def dictionary_of(entries: Mapping[str, Any]) -> pikepdf.Dictionary:
    """Unlike `pikepdf.Dictionary`, this takes keys that are not UTF-8, and leaves out null values."""
    made = pikepdf.Dictionary()
    for key, value in entries.items():
        if value is not None:
            made[key] = value
    return made


def items(value: Any) -> list[Any]:
    """The members of an entry that may be an array, a single value or missing."""
    if isinstance(value, pikepdf.Array):
        return list(value)
    return [] if value is None else [value]


def values(dictionary: Any) -> list[Any]:
    """The values of an entry that should be a dictionary."""
    return list(dictionary.values()) if isinstance(dictionary, pikepdf.Dictionary) else []


def annotations_on(pages: Iterable[Any]) -> list[Any]:
    listed = (annotation for page in pages for annotation in items(page.get("/Annots")))
    return [annotation for annotation in listed if isinstance(annotation, pikepdf.Dictionary)]
