"""Decides which pages go, and where the links to them lead afterwards."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path

from textsim._util.files import AnyPath, refuse_overwrite
from textsim.errors import UsageError
from textsim.pdf.files import Job, Page, Source, open_sources
from textsim.pdf.find import check_page, choose_pages, search
from textsim.pdf.results import Duplicate, Duplicates


def delete_pages(
    source: AnyPath,
    target: AnyPath,
    pages: int | Duplicate | Iterable[int | Duplicate],
    password: str | None = None,
    *,
    break_signatures: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> None:
    """Write a copy of `source` without `pages`, which are numbers from 1 or identical `Duplicate`s.

    A page that differs is deleted only by its number. Each `Duplicate` is proven again, in case a file has
    changed since the search. Links to a deleted page go to its twin, or else to the nearest kept page.
    A digitally signed file is refused, unless `break_signatures` is set.
    """
    from textsim.pdf.edit.write import check_rewritable, write_without

    (opened,) = open_sources(source, password)
    listed = list(pages) if isinstance(pages, Iterable) and not isinstance(pages, Duplicate) else [pages]
    copies = [page for page in listed if isinstance(page, Duplicate)]
    for copy in copies:
        _check_copy(copy, opened)
    numbers = {check_page(opened, page.page if isinstance(page, Duplicate) else page) for page in listed}
    if len(numbers) == opened.page_count:
        raise UsageError(f"that would delete every page of {opened.path}")
    named = {copy.original_file for copy in copies}
    sources = open_sources([source, *sorted(named)], password)
    refuse_overwrite(target, [each.path for each in sources])
    check_rewritable(opened, break_signatures)

    sources.reverse()  # a page that another file has is a copy here, not there
    found = search(sources, choose_pages(sources, None), Job(workers, progress))
    by_name = {name: next(each for each in sources if Path(name).samefile(each.path)) for name in named}
    for copy in copies:
        _prove_again(Page(opened, copy.page), Page(by_name[copy.original_file], copy.original_page), found)
    write_without(opened, target, numbers, kept_twins(found, opened, numbers), progress)


def _check_copy(copy: Duplicate, source: Source) -> None:
    if not Path(copy.file).samefile(source.path):
        raise UsageError(f"page {copy.page} of {copy.file} is not a page of {source.path}")
    if not copy.identical:
        raise UsageError(
            f"page {copy.page} is similar to page {copy.original_page} but not identical; "
            "to delete it all the same, pass its number"
        )


def _prove_again(page: Page, original: Page, found: Duplicates) -> None:
    def first_copy(page: Page) -> Page:
        repeat = found.repeats.get(page)
        return repeat.original if repeat and repeat.identical else page

    if first_copy(page) == page or first_copy(page) != first_copy(original):
        raise UsageError(
            f"page {page.number} of {page.source.path} is not a copy of page {original.number} "
            f"of {original.source.path}; has a file changed since the search?"
        )


def kept_twins(found: Duplicates, source: Source, deleted: Collection[int]) -> dict[int, int]:
    """For each deleted page that has one, a kept page of the same file: its original, or one of its group."""
    pages = [Page(source, number) for number in range(1, source.page_count + 1)]
    kept_of_group: dict[Page, int] = {}
    for page in pages:
        if page.number not in deleted:
            kept_of_group.setdefault(found.first_of(page), page.number)
    twins = {}
    for number in deleted:
        page = pages[number - 1]
        original = found.repeats[page].original if page in found.repeats else page
        if original.source == source and original.number not in deleted:
            twins[number] = original.number
        elif found.first_of(page) in kept_of_group:
            twins[number] = kept_of_group[found.first_of(page)]
    return twins
