"""Refuses a PDF whose pages are not all that it says.

pdfium reads as much of a damaged stream as it can, and says nothing. qpdf tells, but asking it takes half
as long as reading a small file. So it is asked only if a quick look at the file leaves a doubt.
"""

import re
import zlib
from typing import Any

from textsim.errors import InputError
from textsim.readers.pdf.pdfium import api

_STREAM = re.compile(rb"stream\r?\n")
_DICTIONARY = re.compile(rb"obj\s*<<[\s -~]*>>\s*")
_PICTURE = re.compile(rb"/Subtype\s*/Image")
_MOST_UNPACKED = 2**24  # bytes of one stream


def refuse_damage(document: Any, data: bytes, source: str, has_empty_page: bool) -> None:
    """Raise InputError if text is lost, or if the pages are a placeholder for the real content."""
    if api.FPDF_GetFormType(document) == api.FORMTYPE_XFA_FULL:  # its pages only say "Please wait..."
        raise InputError(source, "is a dynamic XFA form; print it to PDF from Adobe Reader first")
    if (
        has_empty_page
        or not api.FPDF_DocumentHasValidCrossReferenceTable(document)
        or api.FPDFDoc_GetAttachmentCount(document)  # as a portfolio has
        or not _streams_look_whole(data)
    ):
        from textsim.readers.pdf.lost_pages import refuse_lost_pages

        refuse_lost_pages(data, source)


def _streams_look_whole(data: bytes) -> bool:
    """False for a damaged stream, but also for one that is encrypted or packed in an unusual way."""
    done = 0
    while stream := _STREAM.search(data, done):
        dictionary = data[max(done, data.rfind(b"obj", done, stream.start())) : stream.start()]
        end = data.find(b"endstream", stream.end())
        if end < 0 or not _DICTIONARY.fullmatch(dictionary):
            return False
        if b"/Filter" in dictionary and not _PICTURE.search(dictionary):
            unpacker = zlib.decompressobj()
            try:
                unpacker.decompress(memoryview(data)[stream.end() : end], _MOST_UNPACKED)
            except zlib.error:
                return False
            if not unpacker.eof:
                return False
        done = end + len(b"endstream")
    return True
