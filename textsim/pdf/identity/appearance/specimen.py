"""Small PDFs that hand pdfium one font or picture of a page, apart from all else."""

import io
from typing import Any

from textsim.pdf.objects import dictionary_of, pikepdf
from textsim.readers.pdf.pdfium import pdfium


def specimen(pdf: pikepdf.Pdf, resources: Any, contents: list[bytes], side: int) -> Any:
    """Add a square page for each content, and open the result as a `pypdfium2.PdfDocument`."""
    resources = pdf.make_indirect(resources)
    for content in contents:
        page = pdf.add_blank_page(page_size=(side, side))
        page.Contents, page.Resources = pdf.make_stream(content), resources
    pdf.save(file := io.BytesIO(), compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.none)
    return pdfium.PdfDocument(file.getvalue())


def copied(pdf: pikepdf.Pdf, value: Any) -> Any:
    """A value of another file, for use in `pdf`. `copy_foreign` takes only indirect objects."""
    if isinstance(value, pikepdf.Object) and value.is_indirect:
        return pdf.copy_foreign(value)
    if isinstance(value, pikepdf.Dictionary):
        return dictionary_of({key: copied(pdf, each) for key, each in value.items()})
    return pikepdf.Array([copied(pdf, each) for each in value]) if isinstance(value, pikepdf.Array) else value
