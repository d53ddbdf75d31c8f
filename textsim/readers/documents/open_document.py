"""OpenDocument texts and slides: a zip archive of XML, with text in paragraphs, headings and controls."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from textsim.readers.document import Document, DocumentOptions, TextBlock, join_blocks
from textsim.readers.documents.runs import Run, join_runs
from textsim.readers.streams import LockedError
from textsim.readers.zip_file import open_package, unpack

_MANIFEST = "META-INF/manifest.xml"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_FORM = "{urn:oasis:names:tc:opendocument:xmlns:form:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_ROLE = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}class"
_PARAGRAPH, _HEADING = f"{_TEXT}p", f"{_TEXT}h"
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_LEFT_OUT = {f"{_OFFICE}annotation", f"{_TEXT}tracked-changes"}  # comments and deletions
_NOT_INLINE = {f"{_TEXT}note", f"{_TEXT}ruby-text", f"{_TEXT}script"}
_SHOW_VALUE = {"text", "textarea", "formatted-text", "number", "date", "time", "combobox", "file"}


def parse_odt(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read what `parse_word` reads of a Word file."""
    return _parse(data, source, "ODT", with_styles=True)  # which hold the headers and footers


def parse_odp(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read what `parse_powerpoint` reads of a PowerPoint file."""
    return _parse(data, source, "ODP", with_styles=False)  # which hold the template's prompts


def _parse(data: bytes, source: str, kind: str, with_styles: bool) -> Document:
    with open_package(data, source, kind) as archive:
        names = archive.namelist()
        if _MANIFEST in names and b"encryption-data" in unpack(archive, _MANIFEST, source):
            raise LockedError(source)
        parts = ["content.xml", "styles.xml"] if with_styles and "styles.xml" in names else ["content.xml"]
        roots = [ElementTree.fromstring(unpack(archive, part, source)) for part in parts]
    raised = {name for root in roots for name in _raised_styles(root)}
    # Of the styles, only the master pages hold text.
    bodies = [roots[0], *(pages for root in roots[1:] for pages in root.findall(f"{_OFFICE}master-styles"))]
    return join_blocks(block for body in bodies for block in _blocks(body, raised))


def _raised_styles(root: ElementTree.Element) -> Iterator[str]:
    for style in root.iter(f"{_STYLE}style"):
        for properties in style:
            if re.match("super|[1-9]", properties.get(f"{_STYLE}text-position", "")):
                yield style.get(f"{_STYLE}name", "")


def _blocks(element: ElementTree.Element, raised: set[str], is_title: bool = False) -> Iterator[TextBlock]:
    if element.tag in (_PARAGRAPH, _HEADING):
        yield join_runs(_runs(element, raised)), is_title or element.tag == _HEADING
    elif element.tag.startswith(_FORM):
        value = _control_text(element)
        yield value, False
        if value:  # a text area repeats it in paragraphs
            return
    for child in element:
        if child.tag not in _LEFT_OUT and (role := child.get(_ROLE)) != "page-number":
            yield from _blocks(child, raised, is_title or role == "title")


def _control_text(control: ElementTree.Element) -> str:
    """What was typed into a form's control, or the label of what was chosen."""
    kind = control.tag.removeprefix(_FORM)
    state = {name.removeprefix(_FORM): value for name, value in control.items()}
    if kind in _SHOW_VALUE:
        return state.get("current-value", "")
    is_chosen = state.get("current-selected") == "true" or state.get("current-state") == "checked"
    return state.get("label", "") if is_chosen or kind in ("fixed-text", "frame") else ""


def _runs(element: ElementTree.Element, raised: set[str], is_raised: bool = False) -> Iterator[Run]:
    """Notes and frames lie inside a paragraph, but hold paragraphs of their own."""
    yield _SPACES.get(element.tag) or element.text or "", is_raised
    for child in element:
        if child.tag.startswith(_TEXT) and child.tag not in _NOT_INLINE:
            yield from _runs(child, raised, is_raised or child.get(f"{_TEXT}style-name") in raised)
        yield child.tail or "", is_raised
