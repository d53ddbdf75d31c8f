"""Tell HTML from plain text, and read a page's title and what a reader sees of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from textsim._util.validation import check_choice
from textsim.readers.document import Document, TextBlock, join_blocks
from textsim.readers.note_numbers import takes_note

if TYPE_CHECKING:
    import turbohtml

_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
_PLAIN_BLOCKS = """
    address article aside blockquote button caption center dd details dialog dir dl dt fieldset
    figcaption figure footer form header hgroup legend li main menu nav ol optgroup option
    section select summary table tbody td textarea tfoot th thead tr ul
""".split()  # noqa: SIM905
_OTHER_ELEMENTS = """
    a abbr acronym audio b bdi bdo big body canvas cite code colgroup data datalist del dfn div em
    font frameset head html i iframe ins kbd label map mark math meter nobr noframes noscript object
    output p picture pre progress q rp rt ruby s samp script small span strike strong style sub sup
    svg template time title tt u var video
""".split()  # noqa: SIM905
_ELEMENTS = frozenset(_HEADINGS + _PLAIN_BLOCKS + _OTHER_ELEMENTS)
_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())  # noqa: SIM905
_NEED_NO_END = _VOID | {
    "p",
    "li",
    "dd",
    "dt",
    "td",
    "th",
    "tr",
    "thead",
    "tbody",
    "option",
    "rt",
    "rp",
    "body",
}
_HIDE_THE_REST = frozenset(
    "script style title textarea xmp plaintext iframe noscript noembed noframes template".split()  # noqa: SIM905
) | {"audio", "video", "canvas", "datalist", "dialog", "select"}
_FILLED_IN = """
    input[value]:not([type=hidden i], [type=password i], [type=submit i], [type=button i], [type=reset i],
    [type=image i], [type=radio i], [type=checkbox i], [type=search i], [name=q], [name=s], [name*=search i]),
    input[checked][name]
"""
_LONGEST_PLEA = 400  # characters in <noscript> that only ask for JavaScript
_WORD_BREAKS = ("img", "input", "text")  # the last is SVG's
_UNSEEN = """
    head, title, script, style, noscript, template, iframe, noframes, noembed, audio, video, canvas,
    datalist, rp, rt, svg desc, svg metadata, annotation, annotation-xml, dialog:not([open]),
    [hidden]:not([hidden="until-found" i]):not(html, body),
    :is([style*="display:none" i], [style*="display: none" i]):not(html, body)
"""

# An XML declaration or comments may come first. The atomic group keeps the match linear.
_START = re.compile(
    r"(?>[\s\ufeff]+|<\?xml[^>]*>|<!--.*?-->)*+<(?:!doctype\s|html(?![^\s>]))",
    re.IGNORECASE | re.DOTALL,
)
# These are left for `re` to compile when they are needed, which keeps `import textsim` quick.
_TAG = r"<(?:([a-zA-Z][a-zA-Z0-9]*+)[\s>]|/([a-zA-Z][a-zA-Z0-9]*+)\s*+>)"
_ATTRIBUTES = r"""(?:\s[^<>=]*+=[^<>]*+|\s++[\w-]++)?+\s*+/?"""  # or one word, as in <p hidden>
_OPENING = rf"<(?:([a-zA-Z][\w:-]*+)({_ATTRIBUTES}>)?|!--|[!?][^<>]*+(>)?|/(?![a-zA-Z][\w:-]*+\s*+>))"
_XHTML = r"<\?xml|xmlns\s*=\s*.http://www.w3.org/1999/xhtml"
_XML_ONLY = r"(?s)<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<([a-zA-Z][\w:-]*+)[^<>]*+(?<=/)>"


def check_format(format: str | None) -> None:
    """Refuse anything but None, "text" and "html"."""
    if format is not None:
        check_choice("format", format, ("text", "html"))


def starts_as_html(text: str) -> bool:
    """Tell whether a text starts with a doctype or `<html`."""
    return _START.match(text) is not None


def is_html(text: str) -> bool:
    """Tell whether a text starts as HTML, or opens and later closes an HTML element."""
    if starts_as_html(text):
        return True
    if "</" not in text:
        return False
    opened = set()
    for tag in re.finditer(_TAG, text):
        opening, closing = tag.groups()
        if closing:
            if closing.lower() in opened:
                return True
        elif opening.lower() in _ELEMENTS:
            opened.add(opening.lower())
    return False


def parse_string(text: str, format: str | None = None, whole_page: bool = False) -> Document:
    """Read a string as plain text or as HTML: whichever it is, unless `format` says."""
    check_format(format)
    if format == "html" or (format is None and starts_as_html(text)):
        return parse_html(text.removeprefix("\ufeff"), whole_page=whole_page)
    if format is None and is_html(text):
        text = text.removeprefix("\ufeff")
        is_prose = not text.lstrip().startswith("<")  # its tags may be its subject, so none hides text
        return parse_html(_escape_stray_tags(text, is_prose), whole_page=whole_page)
    return Document(text)


def _escape_stray_tags(text: str, is_prose: bool) -> str:
    """Keep as text what only looks like markup: "a<b", "<jo@example.org>", or "the <script> tag"."""
    ends = {tag[1].lower(): tag.start() for tag in re.finditer(r"</([\w:-]++)\s*+>", text)}
    last_comment_end = text.rfind("-->")

    def escape_stray(tag: re.Match[str]) -> str:
        name, rest = (tag[1] or "").lower(), tag[2]
        if not name:
            is_markup = last_comment_end > tag.start() if tag[0] == "<!--" else bool(tag[3])
        elif is_prose and name in {*_HIDE_THE_REST, "nav", "header", "footer"} and rest == ">":
            is_markup = False
        elif not rest or ends.get(name, -1) > tag.start():
            is_markup = bool(rest)
        else:
            is_markup = name not in _HIDE_THE_REST and (name in _NEED_NO_END or "=" in rest or "/" in rest)
        return tag[0] if is_markup else tag[0].replace("<", "&lt;")

    return re.sub(_OPENING, escape_stray, text)


def parse_html(markup: str, whole_page: bool = False) -> Document:
    """Read a page's content or, with `whole_page`, its menus and banners too."""
    if re.search(_XHTML, markup[:1024]):
        markup = re.sub(_XML_ONLY, _as_html, markup)
    title, blocks = _read(markup, whole_page, scripting=True)
    if not any(text.strip() for text, _ in blocks):
        if not whole_page:  # a site map is all navigation
            title, blocks = _read(markup, whole_page=True, scripting=True)
        if "<noscript" in markup:  # as some forums send their threads
            _, fallback = _read(markup, whole_page, scripting=False)
            if sum(len(text) for text, _ in fallback) > _LONGEST_PLEA:
                blocks = fallback
    return join_blocks([(title, True), *blocks])


def _read(markup: str, whole_page: bool, scripting: bool) -> tuple[str, list[TextBlock]]:
    """A page's title and blocks, in a browser that does or does not run scripts."""
    import turbohtml

    from textsim.readers.documents.boilerplate import remove_boilerplate

    page = turbohtml.parse(markup, positions=False, scripting=scripting, allow_declarative_shadow_roots=False)
    found = page.select_one("title:not(svg title)")
    title = " ".join(found.text.split()) if found else ""
    if "shadowroot" in markup:
        _open_shadow_roots(page)
    if not scripting:
        page.strip_tags("noscript")
    page.remove(_UNSEEN)
    for element in list(page.iter_elements(["input"] if whole_page else list(_EDITS))):
        _EDITS[element.tag](element)
    if not whole_page:
        remove_boilerplate(page, title)
    return title, list(_blocks(page))


def _as_html(found: re.Match[str]) -> str:
    """To an HTML parser, CDATA is a comment, and <script/> opens an element that swallows the page."""
    if found[1] is not None:
        return found[1].replace("&", "&amp;").replace("<", "&lt;")
    return found[0] if found[2].lower() in _VOID else f"{found[0]}</{found[2]}>"


def _open_shadow_roots(page: turbohtml.Document) -> None:
    """Browsers show these templates in place."""
    for template in page.select("template[shadowrootmode]"):
        template.replace_with(*template.children[0].children)


def _show_value(field: turbohtml.Element) -> None:
    if field.matches(_FILLED_IN):
        value = field.attr("value") or ""
        shown = value if field.attr("checked") is None else f"{field.attr('name')}: {value or 'on'}"
        field.insert_after(_spaced(shown))


def _show_choice(choice: turbohtml.Element) -> None:
    if choice.select_one("option[selected]"):
        choice.remove("option:not([selected])")


def _part_note_number(raised: turbohtml.Element) -> None:
    if raised.text[:1].isdigit() and (before := raised.previous_sibling) and takes_note(before.text):
        raised.insert_before(_spaced(""))


_EDITS = {"input": _show_value, "select": _show_choice, "sup": _part_note_number}


def _spaced(text: str) -> turbohtml.Text:
    import turbohtml

    return turbohtml.Text(f" {text} " if text else " ")


def _blocks(page: turbohtml.Document) -> Iterator[TextBlock]:
    # As plain blocks, lists get no numbers, tables no padding, and adjacent controls stay apart.
    for element in list(page.iter_elements(_PLAIN_BLOCKS)):
        element.tag = "div"
    for element in list(page.iter_elements(_WORD_BREAKS)):
        element.insert_before(_spaced(""))
    text, headings = page.to_annotated_text(dict.fromkeys(_HEADINGS, ("heading",)))
    done = 0
    for start, end, _ in sorted(headings):
        if start >= done:  # else it lies inside another heading
            yield text[done:start], False
            yield text[start:end], True
            done = end
    yield text[done:], False
