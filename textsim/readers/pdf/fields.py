"""What was filled into a page's form fields, or typed onto it. Neither is part of the page's own text."""

import ctypes
from collections.abc import Iterator
from typing import Any

from textsim.readers.pdf.pdfium import api, init_forms

_UNSEEN = api.FPDF_ANNOT_FLAG_HIDDEN | api.FPDF_ANNOT_FLAG_NOVIEW
_BOXES = (api.FPDF_FORMFIELD_CHECKBOX, api.FPDF_FORMFIELD_RADIOBUTTON)
_LISTS = (api.FPDF_FORMFIELD_COMBOBOX, api.FPDF_FORMFIELD_LISTBOX)
_UNLISTED = -1  # the type of a field that the document's form lacks, as after many a merge


def filled_in(document: Any, page: Any) -> list[str]:
    """The values of the fields and free-text annotations on a pdfium page, from the top."""
    found = []
    for index in range(api.FPDFPage_GetAnnotCount(page)):
        annotation = api.FPDFPage_GetAnnot(page, index)
        try:
            for value in filter(str.strip, _values(document, annotation)):
                api.FPDFAnnot_GetRect(annotation, box := api.FS_RECTF())
                found.append((-box.top, box.left, "\n".join(value.strip().splitlines())))
        finally:
            api.FPDFPage_CloseAnnot(annotation)
    return [value for _, _, value in sorted(found)]


def _values(document: Any, annotation: Any) -> Iterator[str]:
    kind = api.FPDFAnnot_GetSubtype(annotation)
    if kind not in (api.FPDF_ANNOT_FREETEXT, api.FPDF_ANNOT_WIDGET):
        return
    if api.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
        return
    if kind == api.FPDF_ANNOT_FREETEXT:
        yield _string(api.FPDFAnnot_GetStringValue, annotation, b"Contents")
    else:
        init_forms(document)
        yield from _field_values(document.formenv.raw if document.formenv else None, annotation)


def _field_values(form: Any, widget: Any) -> Iterator[str]:
    kind = api.FPDFAnnot_GetFormFieldType(form, widget)
    if kind == _UNLISTED:
        yield _unlisted_value(widget)
    elif kind in _BOXES:
        yield _ticked(widget, _string(api.FPDFAnnot_GetFormFieldName, form, widget).rpartition(".")[2])
    elif kind in _LISTS:
        options = range(api.FPDFAnnot_GetOptionCount(form, widget))
        chosen = [at for at in options if api.FPDFAnnot_IsOptionSelected(form, widget, at)]
        labels = [_string(api.FPDFAnnot_GetOptionLabel, form, widget, at) for at in chosen]
        yield from labels or [_string(api.FPDFAnnot_GetFormFieldValue, form, widget)]
    elif kind == api.FPDF_FORMFIELD_TEXTFIELD:
        is_secret = api.FPDFAnnot_GetFormFieldFlags(form, widget) & api.FPDF_FORMFLAG_TEXT_PASSWORD
        yield "" if is_secret else _string(api.FPDFAnnot_GetFormFieldValue, form, widget)


def _unlisted_value(widget: Any) -> str:
    if api.FPDFAnnot_HasKey(widget, b"AS"):
        return _ticked(widget, _string(api.FPDFAnnot_GetStringValue, widget, b"T"))
    flags = ctypes.c_float()
    api.FPDFAnnot_GetNumberValue(widget, b"Ff", flags)
    is_secret = int(flags.value) & api.FPDF_FORMFLAG_TEXT_PASSWORD
    return "" if is_secret else _string(api.FPDFAnnot_GetStringValue, widget, b"V")


def _ticked(widget: Any, name: str) -> str:
    """Most boxes have the same value, "Yes", so the name counts too."""
    state = _string(api.FPDFAnnot_GetStringValue, widget, b"AS")
    return "" if state in ("", "Off") else f"{name}: {state}"


def _string(function: Any, *arguments: Any) -> str:
    size = function(*arguments, None, 0)
    units = (ctypes.c_ushort * (size // 2))()
    function(*arguments, units, size)
    return str(units, "utf-16-le", "ignore").removesuffix("\0")
