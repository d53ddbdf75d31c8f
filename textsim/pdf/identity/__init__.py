"""Proves which pages are identical. No score takes part in this.

A page that is not blank is identical to an earlier one if the two agree in all that is not drawn, and are
either drawn by the same objects (`page_digest`) or proven to show the same (`appearance`).
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import chain, groupby, product
from typing import TYPE_CHECKING

from textsim._util.progress import progress_bar
from textsim.pdf.files import Page
from textsim.pdf.identity.groups import Groups, examine, in_file_order, split
from textsim.pdf.page_pool import PagePool
from textsim.pdf.render import looks_blank
from textsim.pdf.results import has_words, letter_sum

if TYPE_CHECKING:  # see `_digest_pages`
    from textsim.pdf.identity.page_digest import PageDigest

# Links to pages that link to pages... are followed this far; beyond, only the same target will do.
_LINK_DEPTH = 16


def identical_groups(texts: Mapping[Page, str], pool: PagePool) -> Groups:
    """The sets of pages that are identical to the earliest of them. `texts` has the pages in order."""
    same_letters = split([list(texts)], lambda page: letter_sum(texts[page]))
    same_words = split(same_letters, lambda page: _word_key(texts[page]))
    if not same_words:
        return []
    digests = _digest_pages(chain.from_iterable(same_words), pool)
    same_attributes = split(same_words, lambda page: digests[page].attributes.value)
    same_objects = split(same_attributes, lambda page: digests[page].drawing.value, smallest=1)
    copies = {group[0]: group for group in same_objects}

    # One page stands for each set with equal objects, and those may yet look the same.
    marked: dict[Page, bytes | None] = {}
    if candidates := split(
        same_attributes, lambda page: (page in copies and not digests[page].drawing.targets) or None
    ):
        from textsim.pdf.identity.appearance.compare import same_appearance

        alike, of_first = same_appearance(candidates, pool)
        marked = {page: digest for first, digest in of_first.items() for page in copies[first]}
        for first, *others in alike:
            for other in others:
                copies[first] += copies.pop(other)

    # Tags point at marked content, so for a tagged page even the lack of it counts.
    rank = {page: position for position, page in enumerate(texts)}
    groups = []
    for group in copies.values():
        groups += _split_by_extras(
            {
                page: (*digests[page].extras, marked.get(page) or (b"" if digests[page].is_tagged else None))
                for page in sorted(group, key=rank.__getitem__)
            }
        )
    blank = examine(looks_blank, (group[0] for group in groups if not has_words(texts[group[0]])), pool)
    return _split_by_links([group for group in groups if not blank.get(group[0])], digests)


def _word_key(text: str) -> int:
    """Equal for the same words in any order."""
    return sum(map(hash, text.encode(errors="surrogatepass").split()))


def _digest_pages(pages: Iterable[Page], pool: PagePool) -> dict[Page, PageDigest]:
    # Imported late, since loading pikepdf takes as long as reading a hundred pages.
    from textsim.pdf.identity.page_digest import PageDigester
    from textsim.pdf.objects import open_objects, refuse_damage

    ordered = in_file_order(pages)
    digests = {}
    with progress_bar(len(ordered), "Comparing pages" if pool.progress else None) as advance:
        for file, run in groupby(ordered, lambda page: page.file):
            with open_objects(file) as pdf:
                digester = PageDigester(pdf)
                for page in run:
                    digests[page] = digester.page(page.number)
                    advance(1)
                refuse_damage(pdf, file)
    return digests


def _split_by_extras(extras: Mapping[Page, tuple[bytes | None, ...]]) -> Groups:
    """Each page joins the first one that has all of its extras, so that deleting it loses none."""
    groups: Groups = []
    group_for: dict[tuple[bytes | None, ...], list[Page]] = {}
    for page, own in extras.items():
        if own not in group_for:
            groups.append([])
            for fewer in product(*({extra, None} for extra in own)):
                group_for.setdefault(fewer, groups[-1])
        group_for[own].append(page)
    return [group for group in groups if len(group) > 1]


def _split_by_links(groups: Groups, digests: Mapping[Page, PageDigest]) -> Groups:
    """Keep together only pages whose links lead to the same pages, or to identical ones."""
    first_of: dict[Page, Page] = {}

    def destinations(page: Page) -> tuple[Page, ...]:
        drawing, attributes = digests[page].drawing, digests[page].attributes
        targets = [Page(page.file, number) for number in drawing.targets + attributes.targets]
        return tuple(first_of.get(target, target) for target in targets)

    for _ in range(_LINK_DEPTH):
        first_of = {page: group[0] for group in groups for page in group}
        groups, before = split(groups, destinations), groups
        if groups == before:
            return groups
    first_of = {}
    return split(groups, destinations)
