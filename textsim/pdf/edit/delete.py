"""`delete_pages`: checks what the caller asks for, proves each copy again, and writes the rest."""

from collections.abc import Iterable
from pathlib import Path

from textsim._util.files import refuse_overwrite
from textsim.errors import AnyPath, UsageError
from textsim.pdf.edit.selection import kept_twins
from textsim.pdf.files import Page, PdfFile, check_page, open_files
from textsim.pdf.find import choose_pages, search
from textsim.pdf.identity import identical_groups
from textsim.pdf.page_pool import PagePool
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

    (opened,) = open_files(source, password)
    listed = list(pages) if isinstance(pages, Iterable) and not isinstance(pages, Duplicate) else [pages]
    copies = [page for page in listed if isinstance(page, Duplicate)]
    for copy in copies:
        _check_copy(copy, opened)
    numbers = {check_page(opened, page.page if isinstance(page, Duplicate) else page) for page in listed}
    if len(numbers) == opened.page_count:
        raise UsageError(f"that would delete every page of {opened.path}")
    named = {copy.original_file for copy in copies}
    files = open_files([source, *sorted(named)], password)
    refuse_overwrite(target, [each.path for each in files])
    check_rewritable(opened, break_signatures)

    files.reverse()  # a page that another file has is a copy here, not there
    pool = PagePool(workers, progress)
    found = search(files, choose_pages(files, None), pool, visual=False)
    by_name = {name: next(each for each in files if Path(name).samefile(each.path)) for name in named}
    claims = [
        (Page(opened, copy.page), Page(by_name[copy.original_file], copy.original_page)) for copy in copies
    ]
    _prove_again(claims, found, pool)
    write_without(opened, target, numbers, kept_twins(found, opened, numbers), progress)


def _check_copy(copy: Duplicate, file: PdfFile) -> None:
    if not Path(copy.file).samefile(file.path):
        raise UsageError(f"page {copy.page} of {copy.file} is not a page of {file.path}")
    if not copy.identical:
        raise UsageError(
            f"page {copy.page} is not identical to page {copy.original_page}; "
            "to delete it all the same, pass its number"
        )


def _prove_again(claims: list[tuple[Page, Page]], found: Duplicates, pool: PagePool) -> None:
    """Each claim is a copy and its original."""
    copies = {page for page, _ in claims}
    claims = _unproven(
        claims, {page: each.original for page, each in found.repeats.items() if each.identical}
    )
    # A page without metadata is a copy of the first of two that differ in it, so order can matter.
    while claims:
        page, original = claims[0]
        if original not in copies and original in found.texts:
            groups = identical_groups({original: ""} | dict(found.texts), pool)
            claims = _unproven(
                claims, {copy: original for group in groups if original in group for copy in group}
            )
        if (page, original) in claims:
            raise UsageError(
                f"page {page.number} of {page.file.path} is not a copy of page {original.number} "
                f"of {original.file.path}; has a file changed since the search?"
            )


def _unproven(claims: list[tuple[Page, Page]], first_copies: dict[Page, Page]) -> list[tuple[Page, Page]]:
    return [
        (page, other) for page, other in claims if first_copies.get(page) != first_copies.get(other, other)
    ]
