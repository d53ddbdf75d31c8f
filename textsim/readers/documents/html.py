"""Tell HTML from plain text, and read a page's title and what a reader sees of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from textsim._util.validation import check_choice
from textsim.readers.document import Document, TextBlock, join_blocks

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
# In XHTML <script/> is a whole element. To an HTML parser it opens one, which swallows the page.
_XHTML = r"<\?xml|xmlns\s*=\s*.http://www.w3.org/1999/xhtml"
_SELF_CLOSED = r"<(script|title|style|textarea|iframe|noscript|video|audio|canvas)\b[^<>]*+(?<=/)>"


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
    if format == "html" or (format is None and is_html(text)):
        return parse_html(text.removeprefix("\ufeff"), whole_page=whole_page)
    return Document(text)


def parse_html(markup: str | bytes, charset: str | None = None, whole_page: bool = False) -> Document:
    """Read a page. `charset` is the one that a server gave for its bytes."""
    import turbohtml

    if isinstance(markup, str):
        if re.search(_XHTML, markup[:1024]):
            markup = re.sub(_SELF_CLOSED, r"\g<0></\1>", markup)
    elif re.search(_XHTML.encode(), markup[:1024]):
        markup = re.sub(_SELF_CLOSED.encode(), rb"\g<0></\1>", markup)
    try:
        page = turbohtml.parse(
            markup, encoding=charset, detect_encoding=True, positions=False, scripting=True
        )
    except LookupError:  # browsers, too, ignore a charset that they do not know
        return parse_html(markup, whole_page=whole_page)
    return join_blocks(_blocks(page))


def _blocks(page: turbohtml.Document) -> Iterator[TextBlock]:
    import turbohtml

    if title := page.select_one("title:not(svg title)"):
        yield " ".join(title.text.split()), True
    page.remove(_UNSEEN)
    # As plain blocks, lists get no numbers, tables no padding, and adjacent controls stay apart.
    for element in list(page.iter_elements(_PLAIN_BLOCKS)):
        element.tag = "div"
    for element in list(page.iter_elements(_WORD_BREAKS)):
        element.insert_before(turbohtml.Text(" "))
    text, headings = page.to_annotated_text(dict.fromkeys(_HEADINGS, ("heading",)))
    done = 0
    for start, end, _ in sorted(headings):
        if start >= done:  # else it lies inside another heading
            yield text[done:start], False
            yield text[start:end], True
            done = end
    yield text[done:], False
