"""Proves which pages are identical. No score takes part in this.

A page that is not blank is identical to another if both are made of the same objects (`structure`), or
if both show the same (`appearance`), agree in all that is not drawn, and have no font or layer that could
hide a difference. The method is partition refinement: each test only splits groups, so a cheap one
spares most pages the costly ones.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any, TypeVar

from textsim._util.progress import progress_bar
from textsim.pdf.files import Page
from textsim.pdf.page_pool import PagePool
from textsim.pdf.render import looks_blank
from textsim.pdf.results import has_words

if TYPE_CHECKING:  # see `_digest_pages`
    from textsim.pdf.identity.structure import PageDigest

Groups = list[list[Page]]
Result = TypeVar("Result")

_DRAWN_PER_TASK = 4
# Links to pages that link to pages... are followed this far; beyond, only the same target will do.
_LINK_DEPTH = 16


def identical_groups(texts: Mapping[Page, str], pool: PagePool) -> Groups:
    """The sets of two or more identical pages among those that `texts` has the text of."""
    same_words = _split([list(texts)], lambda page: _word_key(texts[page]))
    if not same_words:
        return []
    digests = _digest_pages(chain.from_iterable(same_words), pool)
    same_objects = _split(same_words, lambda page: tuple(part.value for part in digests[page]), smallest=1)
    copies = {group[0]: group for group in same_objects}

    # One page stands for each set with equal objects, and those may yet look the same.
    def may_be_rewritten(page: Page) -> bool:
        return page in copies and not digests[page].drawing.may_hide and not digests[page].drawing.targets

    candidates = _split(
        same_words, lambda page: digests[page].attributes.value if may_be_rewritten(page) else None
    )
    for first, *others in _same_appearance(candidates, pool):
        for other in others:
            copies[first] += copies.pop(other)

    groups = [group for group in copies.values() if len(group) > 1]
    blank = _examine(looks_blank, (group[0] for group in groups if not has_words(texts[group[0]])), pool)
    return _split_by_links([group for group in groups if not blank.get(group[0])], digests)


def _word_key(text: str) -> int:
    """Equal for the same words in any order."""
    return sum(map(hash, text.encode(errors="surrogatepass").split()))


def _split(groups: Groups, key: Callable[[Page], Hashable], smallest: int = 2) -> Groups:
    """Split each group by `key`. A page whose key is None is like no other."""
    parts = defaultdict(list)
    for rank, group in enumerate(groups):
        for page in group:
            if (value := key(page)) is not None:
                parts[rank, value].append(page)
    return [part for part in parts.values() if len(part) >= smallest]


def _in_file_order(pages: Iterable[Page]) -> list[Page]:
    return sorted(pages, key=lambda page: (page.file.path, page.number))


def _examine(
    test: Callable[[Any, Page], Result], pages: Iterable[Page], pool: PagePool
) -> dict[Page, Result]:
    return pool.map(test, _in_file_order(pages), "Checking look-alikes", _DRAWN_PER_TASK)


def _digest_pages(pages: Iterable[Page], pool: PagePool) -> dict[Page, PageDigest]:
    # Imported late, since loading pikepdf takes as long as reading a hundred pages.
    from textsim.pdf.identity.structure import Digester
    from textsim.pdf.objects import open_objects, refuse_damage

    ordered = _in_file_order(pages)
    digests = {}
    with progress_bar(len(ordered), "Comparing pages" if pool.progress else None) as advance:
        for file, run in groupby(ordered, lambda page: page.file):
            with open_objects(file) as pdf:
                digester, of_file = Digester(pdf), {}
                for page in run:
                    of_file[page] = digester.page(page.number)
                    advance(1)
                misindexed = refuse_damage(pdf, file)  # then pdfium may draw less than a page holds
            for page, digest in of_file.items():
                digests[page] = (
                    digest._replace(drawing=digest.drawing._replace(may_hide=True)) if misindexed else digest
                )
    return digests


def _same_appearance(groups: Groups, pool: PagePool) -> Groups:
    from textsim.pdf.identity import appearance

    summaries = _examine(appearance.summarize, chain.from_iterable(groups), pool)
    candidates = []
    for group in _split(groups, lambda page: summaries[page].shapes):
        codings = {summaries[page].fax_codings for page in group}
        # One fax coding gives equal pixels equal bytes, which spares decoding a whole bundle of scans.
        by_data = len(codings) == 1 and None not in codings
        candidates += _split([group], lambda page: summaries[page].lossless_data) if by_data else [group]
    pictured = (page for group in candidates for page in group if summaries[page].has_pictures)
    pictures = _examine(appearance.digest_pictures, pictured, pool)
    candidates = _split(candidates, lambda page: pictures.get(page, b""))
    renderings = _examine(appearance.digest_rendering, chain.from_iterable(candidates), pool)
    return _split(candidates, renderings.get)


def _split_by_links(groups: Groups, digests: Mapping[Page, PageDigest]) -> Groups:
    """Keep together only pages whose links lead to the same pages, or to identical ones."""
    first_of: dict[Page, Page] = {}

    def destinations(page: Page) -> tuple[Page, ...]:
        drawing, attributes = digests[page]
        targets = [Page(page.file, number) for number in drawing.targets + attributes.targets]
        return tuple(first_of.get(target, target) for target in targets)

    for _ in range(_LINK_DEPTH):
        first_of = {page: group[0] for group in groups for page in group}
        groups, before = _split(groups, destinations), groups
        if groups == before:
            return groups
    first_of = {}
    return _split(groups, destinations)
