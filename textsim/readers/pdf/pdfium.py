"""Loads pdfium, and opens PDFs with it."""

import ctypes
import logging
import os
import threading
from collections.abc import Sequence
from functools import cache
from itertools import count, islice, repeat
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from textsim._util.optional import require
from textsim.errors import AnyPath, InputError
from textsim.readers import streams
from textsim.readers.registry import PDF, format_of_head

pdfium = require("pypdfium2", "reading a PDF", "pdf")
api = pdfium.raw

PDFIUM_LOCK = threading.RLock()
"""pdfium is not thread-safe, not even across documents: hold this around every use."""

if hasattr(os, "register_at_fork"):  # or a child could inherit the lock from a thread that it does not have
    os.register_at_fork(
        before=PDFIUM_LOCK.acquire, after_in_parent=PDFIUM_LOCK.release, after_in_child=PDFIUM_LOCK.release
    )


def open_pdf(file: AnyPath | bytes, password: str | None = None, source: str | None = None) -> Any:
    """Open a path or a file's content as a `pypdfium2.PdfDocument`, which the caller closes."""
    if isinstance(file, bytes):
        source, head = source or "PDF", file
    else:
        source = source or os.fsdecode(file)
        with streams.open_file(file) as stream:
            head = stream.read(streams.HEAD_BYTES)
        file = Path(file).absolute()  # pypdfium2 would expand a leading ~
    if format_of_head(head) is not PDF:
        raise InputError(source, "is not a PDF" if head else "is empty, not a PDF")
    with PDFIUM_LOCK:
        try:
            return pdfium.PdfDocument(file, password)
        except pdfium.PdfiumError as error:
            raise _why_unopened(file, password, source) from error
        except FileNotFoundError:
            raise InputError(source, "is not a regular file; save the PDF first") from None


def _why_unopened(file: Path | bytes, password: str | None, source: str) -> InputError:
    # pypdfium2 gives the code of some earlier failure for a PDF that loads but has no pages.
    secret = (password or "").encode()
    if isinstance(file, bytes):
        loaded = api.FPDF_LoadMemDocument64(file, len(file), secret)
    else:
        loaded = api.FPDF_LoadDocument(os.fsencode(file), secret)
    if loaded:
        api.FPDF_CloseDocument(loaded)
        return InputError(source, "the PDF has no pages")
    code = api.FPDF_GetLastError()
    if code == api.FPDF_ERR_PASSWORD:
        return InputError(source, "wrong password") if password else streams.LockedError(source)
    if code == api.FPDF_ERR_SECURITY:
        return InputError(source, "is locked with a kind of encryption that cannot be read")
    return InputError(source, "damaged or cut-off PDF")


def init_forms(document: Any) -> None:
    """Have pdfium read the document's form, if it has one. Pages that are loaded later show its values."""
    log = logging.getLogger(type(document).__module__)
    log.disabled, was_disabled = True, log.disabled  # it would advise rebuilding pdfium for each XFA form
    try:
        document.init_forms()
    finally:
        log.disabled = was_disabled


def call_each(
    function: Any, handles: Any, indexes: Sequence[int] | None, *outputs: NDArray[Any]
) -> list[Any]:
    """`function(handle, index, ...)` for each index, or `function(handle, ...)` for each of `handles`.

    Each call writes to the next row of each output, and a pointer that it returns is an int. pypdfium2's
    typed pointers and its release of the GIL would cost several times as much as pdfium's work.
    """
    rows = [islice(count(out.ctypes.data, out.strides[0]), len(out)) for out in outputs]
    leading = [handles] if indexes is None else [repeat(ctypes.cast(handles, ctypes.c_void_p).value), indexes]
    return list(map(_with_plain_pointers(function.__name__), *leading, *rows))


def page_object(address: int) -> Any:
    """The typed pointer for an address that `call_each` returned."""
    return ctypes.cast(address, api.FPDF_PAGEOBJECT)


@cache
def _with_plain_pointers(name: str) -> Any:
    """The same C function, recast to take and return pointers as ints, and to keep the GIL."""
    function = getattr(api, name)
    types = (function.restype, *function.argtypes)
    plain = [ctypes.c_void_p if hasattr(kind, "contents") else kind for kind in types]
    return ctypes.cast(function, ctypes.PYFUNCTYPE(*plain))
