"""OpenDocument texts and slides: a zip archive of XML, with text in paragraphs, headings and controls."""

from collections.abc import Iterator
from xml.etree import ElementTree

from textsim.readers.document import Document, DocumentOptions, TextBlock, join_blocks
from textsim.readers.streams import LockedError
from textsim.readers.zip_file import open_package, unpack

_MANIFEST = "META-INF/manifest.xml"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_FORM = "{urn:oasis:names:tc:opendocument:xmlns:form:1.0}"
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
    return join_blocks(block for root in roots for block in _blocks(root))


def _blocks(element: ElementTree.Element, is_title: bool = False) -> Iterator[TextBlock]:
    if element.tag in (_PARAGRAPH, _HEADING):
        yield "".join(_inline_text(element)), is_title or element.tag == _HEADING
    elif element.tag.startswith(_FORM):
        value = _control_text(element)
        yield value, False
        if value:  # a text area repeats it in paragraphs
            return
    for child in element:
        if child.tag not in _LEFT_OUT and (role := child.get(_ROLE)) != "page-number":
            yield from _blocks(child, is_title or role == "title")


def _control_text(control: ElementTree.Element) -> str:
    """What was typed into a form's control, or the label of what was chosen."""
    kind = control.tag.removeprefix(_FORM)
    state = {name.removeprefix(_FORM): value for name, value in control.items()}
    if kind in _SHOW_VALUE:
        return state.get("current-value", "")
    is_chosen = state.get("current-selected") == "true" or state.get("current-state") == "checked"
    return state.get("label", "") if is_chosen or kind in ("fixed-text", "frame") else ""


def _inline_text(element: ElementTree.Element) -> Iterator[str]:
    """Notes and frames lie inside a paragraph, but hold paragraphs of their own."""
    yield _SPACES.get(element.tag) or element.text or ""
    for child in element:
        if child.tag.startswith(_TEXT) and child.tag not in _NOT_INLINE:
            yield from _inline_text(child)
        yield child.tail or ""
