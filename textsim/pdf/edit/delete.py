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
    """Write a copy of a PDF without some of its pages.

    Bookmarks and links to a deleted page lead to its kept copy, or else to the nearest kept page.
    The source is never changed, and the target appears only once it is complete.

    Args:
        source: The path of the PDF.
        target: The path of the new PDF. An existing file is replaced, unless it is an input.
        pages: One page or several. A page number, counted from 1, is deleted whatever the page holds.
            A `Duplicate` must be an identical page of `source`. It is proven identical again, in case a
            file has changed since the search.
        password: The password, if a file needs one. The new file keeps the source's encryption.
        break_signatures: Write the copy even if the source is digitally signed. That breaks the signature.
        workers, progress: As in `find_duplicates`.

    Raises:
        ValueError: A `Duplicate` is not identical or belongs to another file, a page number is out of range,
            no page would be left, or `target` is the source or the file of an original.
        InputError: A file cannot be read, or the source is damaged, digitally signed or an XFA form.

    Example:
        >>> import runpy
        >>> from textsim import pdf
        >>> runpy.run_path("examples/make_bundle.py")["main"]("bundle.pdf")
        Wrote bundle.pdf
        >>> copies = [row for row in pdf.find_duplicates("bundle.pdf") if row.identical]
        >>> pdf.delete_pages("bundle.pdf", "clean.pdf", [*copies, 10])
        >>> pdf.find_duplicates("clean.pdf")
        <Duplicates: 0 identical, 0 similar and 3 changed of 7 pages>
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
