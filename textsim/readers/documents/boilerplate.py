"""Removes what a site repeats around each page: navigation, its header and footer, and cookie banners.

An extractor keeps the one part of a page that reads most like an article, and so drops replies, tables and
short texts. Here turbohtml's extractor only says where the content is sure to be. A part is removed for
what it is: by its tag, role or name, and by how much of it is links. In doubt it stays.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from turbohtml import Document, Element, Node

_MAIN = "main, [role=main]"
_NAVIGATION = "nav, [role=navigation], [role=menubar], [role=search]"
# A header or footer in one of these is that element's own.
_SECTIONS = f"{_MAIN}, article, section, aside, blockquote, figure, fieldset, details, li, td, [role=article]"
_DIALOGS = "dialog, [role=dialog], [role=alertdialog], [aria-label*=cookie i]"
_LINKS = "a[href]"
_MARKED = "nav, header, footer, [role], [id], [class]"
_NAMED = ":is(div, ul, ol, dl, p, span, a, table, td, section, aside, header, footer, form):is([id], [class])"

# Classes and ids, in lower case.
_MENU = re.compile(
    r"nav(?!y|al)|menu|breadcrumb|sidebar|pagination|pager|skip|shar(?:e|ing)|social|footer|header"
)
_EDGE = re.compile(
    r"(?:^| )(?:(?:site|page|global|main)[-_]?)?(?:header|masthead|footer|colophon|copyright)"
    r"(?:[-_]?(?:wrap|wrapper|container|outer))?(?: |$)"
)
_BANNER = re.compile(r"cookie|consent|gdpr|onetrust|didomi|usercentrics|cc-(?:window|banner)")
_SURE_BANNER = re.compile(
    r"cookies?[-_]*(?:banner|consent|notice|notification|law|pop|warn|message|hinweis)|consent"
)
_SUSPECT = re.compile(f"{_MENU.pattern}|{_BANNER.pattern}|masthead|colophon|copyright")
_FIGURE = re.compile(r"(?<!\d)(?!(?:19|20)\d\d\b)\d")  # any number but a year
_AMOUNT = re.compile(r"[$€£¥₹] ?\d|\d ?[€£]|(?<![\d.])\d[\d,]*[.,]\d\d(?![.,]?\d)")

_MENU_LINKS = 3  # at least
_NAMED_MENU, _UNNAMED_MENU = 0.6, 0.85  # shares of the text that are links, at least
_LONGEST_EDGE = 1500  # characters outside links, in a header, footer or banner that only its name marks
_DEEPEST_MENU = 8  # levels below the content's ancestors


def remove_boilerplate(page: Document, title: str) -> None:
    """Empty those elements of a page with that title, in place."""
    if page.select_one(_MARKED) or len(page.select(_LINKS)) >= _MENU_LINKS:  # most fragments have neither
        for element in _Site(page, title).boilerplate():
            element.clear()


class _Site:
    """A page, as part of a site. Each step judges what the earlier ones have left."""

    def __init__(self, page: Document, title: str) -> None:
        self.page, self.title = page, title.lower()
        self.main = page.select_one(_MAIN)
        self.articles = page.select("article")
        self.has_navigation = False

    def boilerplate(self) -> Iterator[Element]:
        navigation = [each for each in self.page.select(_NAVIGATION) if not self._has_swallowed_text(each)]
        yield from navigation
        names = {each: _name(each) for each in self.page.select(_NAMED)}
        suspects = {name for name in set(names.values()) if _SUSPECT.search(name)}
        named = [(each, name) for each, name in names.items() if name in suspects]
        yield from (each for each, name in named if self._is_banner(each, name))
        yield from (each for each in self.page.select(_DIALOGS) if self._is_banner(each, "consent"))
        menus = [(each, name) for each, name in named if _MENU.search(name)]
        self.has_navigation = bool(navigation) or any(_is_menu(each, _NAMED_MENU) for each, _ in menus)
        yield from list(self._edges(named))
        if self.page.select_one(_LINKS) and self.content:
            yield from (each for each, name in menus if self._is_named_menu(each, name))
            sidebars = [each for each, name in menus if "sidebar" in name]
            yield from filter(self._is_sidebar, self.page.select("aside, [role=complementary]") + sidebars)
            yield from self._unnamed_menus()

    @cached_property
    def content(self) -> list[Element]:
        """Elements that are sure to hold content."""
        if self.main and self.main.text.strip():
            return [self.main]
        longest = max(self.articles, key=_prose, default=None)
        best = self.page.main_content()
        if best and best.tag == "tr":  # a table that lays out a menu beside the text
            best = max(_elements(best.children), key=_prose)
        return [element for element in (longest, best) if element]

    @cached_property
    def around_content(self) -> set[Element]:
        return {each for element in self.content for each in _lineage(element)}

    def _has_swallowed_text(self, element: Element) -> bool:
        """Whether it holds the page's text, as it does when its end tag is missing."""
        if element.select_one(f"{_MAIN}, article p"):
            return element in self.around_content or not self.content
        if self.main or not (paragraphs := element.select("p")):
            return False
        return 2 * sum(map(_prose, paragraphs)) > self._all_prose

    @cached_property
    def _all_prose(self) -> int:
        return _prose(self.page.root) if self.page.root else 0

    def _is_banner(self, element: Element, name: str) -> bool:
        if not _BANNER.search(name) or "cookie" not in element.text.lower():
            return False
        if element.select_one(f"{_MAIN}, article, h1") or element.closest("article"):
            return False
        has_button = element.select_one("button, input[type=button], input[type=submit], [role=button]")
        if has_button and _SURE_BANNER.search(name):
            return True
        is_named = _SURE_BANNER.search(name) or (has_button and not element.select_one("li, table"))
        if not is_named or _prose(element) > _LONGEST_EDGE or element.closest(_MAIN):
            return False
        return 2 * _prose(element) < self._all_prose or bool(self.main)  # or else it is a recipe, or a policy

    def _edges(self, named: list[tuple[Element, str]]) -> Iterator[Element]:
        """The site's header and footer, as against those of an article, a post or an invoice."""
        marked = self.page.select("header, footer, [role=banner], [role=contentinfo]")
        marked += [each for each, name in named if _EDGE.search(name) and _prose(each) <= _LONGEST_EDGE]
        found = {each: _kind(each) for each in marked if not (each.parent and each.parent.closest(_SECTIONS))}
        kinds = Counter(found.values())
        for element, kind in found.items():
            if kinds[kind] == 1 and self._is_sites(element):
                yield element

    def _is_sites(self, edge: Element) -> bool:
        if edge in self.around_content or self._has_swallowed_text(edge) or self._holds_the_title(edge):
            return False
        if edge.select_one("[class*=footnote], [role^=doc-], th") or "footnote" in _name(edge):
            return False
        has_links = edge.select_one(_NAVIGATION) or len(edge.select(_LINKS)) >= _MENU_LINKS
        if _AMOUNT.search(edge.text) and not edge.select_one(_NAVIGATION):  # an invoice's total
            return False
        if edge.attr("role") in ("banner", "contentinfo") or (has_links and self.has_navigation):
            return True
        is_footer = "foot" in f"{edge.tag} {_name(edge)}" or "©" in edge.text
        if not (is_footer or edge.select_one(_LINKS)) and _FIGURE.search(edge.text):  # and its number
            return False
        if not self.has_navigation:  # a document on its own, whose number and total may stand here
            return _is_menu(edge, _NAMED_MENU) or bool(
                (self.main or self.articles) and not _FIGURE.search(edge.text)
            )
        # Beside the text itself it is the text's own, unless the text has no element but the body.
        return edge.parent not in self.content or edge.matches("body > *")

    def _holds_the_title(self, edge: Element) -> bool:
        """Whether its heading is the page's, and not the site's name."""
        if _prose(edge) and any(map(self._is_headline, set(edge.stripped_strings))):
            return True
        heading = edge.select_one("h1")
        if not heading or not _prose(heading):
            return False
        others = [each for each in self._top_headings if edge not in _lineage(each)]
        return not any(each.tag == "h1" or _words(each) in self.title for each in others)

    def _is_headline(self, line: str) -> bool:
        """Whether it is most of a title that goes on to name the site, and stands nowhere else."""
        is_most = len(self.title) / 2 < len(line) < len(self.title)
        return is_most and self.title.startswith(line.lower()) and self.page.text.count(line) == 1

    @cached_property
    def _top_headings(self) -> list[Element]:
        return [each for each in self.page.select("h1, h2")[:20] if _words(each)]

    def _is_named_menu(self, element: Element, name: str) -> bool:
        if element in self.around_content or element.select_one("h1"):
            return False
        if "skip" in name or "breadcrumb" in name:
            return _is_menu(element, _NAMED_MENU / 2, links=0) and not element.closest("p")
        # A post's header is links too: its title, author and date.
        is_own = ("header" in name or "footer" in name) and element.closest(_SECTIONS)
        return not is_own and _is_menu(element, _NAMED_MENU)

    def _is_sidebar(self, aside: Element) -> bool:
        if aside in self.around_content or aside.closest(f"{_MAIN}, article") or aside.select_one("h1"):
            return False
        return self.has_navigation and _is_menu(aside, _NAMED_MENU / 2)

    def _unnamed_menus(self) -> Iterator[Element]:
        """Blocks of links outside the smallest element that holds both the content and its heading."""
        anchors = self.content if self.main else [*self.content, *filter(_prose, self.page.select("h1")[:3])]
        shared = set.intersection(*(set(_lineage(anchor)) for anchor in anchors))
        lineage = [each for each in _lineage(anchors[0]) if each in shared]
        before = [each for inner in lineage for each in _elements(inner.previous_siblings)]
        menus = list(_menus_in(before, math.inf))
        yield from menus
        if menus or self.has_navigation:  # but a list that directly follows the content may be its own
            after = [each for inner in lineage[not self.main :] for each in _elements(inner.next_siblings)]
            yield from _menus_in(after, _prose(lineage[0]))


def _menus_in(level: list[Element], longest: float) -> Iterator[Element]:
    """The outermost blocks of links, unless they are so long that the page is rather an index."""
    for _ in range(_DEEPEST_MENU):
        linked = [each for each in level if len(each.select(_LINKS)) >= _MENU_LINKS]
        level = []
        for element in linked:
            if element.tag in ("article", "p") or element.select_one(":scope > * > tr > th"):
                continue
            if not _is_menu(element, _UNNAMED_MENU):
                level += _elements(element.children)
            elif _size(element.text) <= longest:
                yield element


def _name(element: Element) -> str:
    return f"{element.attr('id') or ''} {element.attr('class') or ''}".strip().lower()


def _kind(element: Element) -> tuple[str, str]:
    """What the headers of the posts in a thread have in common."""
    return element.attr("role") or element.tag, _name(element)


def _lineage(element: Element) -> list[Element]:
    return [element, *_elements(element.ancestors)]


def _elements(nodes: Iterable[Node]) -> list[Element]:
    return [node for node in nodes if isinstance(node, Element)]


def _words(element: Element) -> str:
    return " ".join(element.text.lower().split())


def _size(text: str) -> int:
    return len("".join(text.split()))


def _prose(element: Element) -> int:
    """How many of its characters are outside links."""
    return _size(element.text) - _size("".join([link.text for link in element.select(_LINKS)]))


def _is_menu(element: Element, share: float, links: int = _MENU_LINKS) -> bool:
    found = [element] if element.tag == "a" else element.select(_LINKS)
    return len(found) >= links and _size("".join([link.text for link in found])) >= share * _size(
        element.text
    )
