"""Which pages go, and which kept page takes the place of each."""

from collections.abc import Collection

from textsim.errors import UsageError
from textsim.pdf.files import Page, PdfFile
from textsim.pdf.results import Duplicates


def pages_to_delete(found: Duplicates, picked: set[Page], all_similar: Collection[PdfFile]) -> set[Page]:
    """The identical copies, the `picked` pages, and the similar pages of the files `all_similar`.

    A page that is not picked goes only if its original stays, or is itself a duplicate. Otherwise the first
    such page stays in the original's place.
    """
    deleted = set(picked)
    unreplaced = picked - found.repeats.keys()
    for page, repeat in found.repeats.items():
        goes = repeat.identical or (repeat.kind == "similar" and page.file in all_similar)
        if goes and repeat.original in unreplaced and page not in picked:
            unreplaced.remove(repeat.original)
        elif goes:
            deleted.add(page)
    if len(deleted) == sum(file.page_count for file in found.files):
        raise UsageError("that would delete every page")
    return deleted


def kept_twins(found: Duplicates, file: PdfFile, deleted: Collection[int]) -> dict[int, int]:
    """For each deleted page that has one, a kept page of the same file: its original, or one of its group."""
    pages = file.pages()
    kept_of_group: dict[Page, int] = {}
    for page in pages:
        if page.number not in deleted:
            kept_of_group.setdefault(found.first_of(page), page.number)
    twins = {}
    for number in deleted:
        page = pages[number - 1]
        original = found.repeats[page].original if page in found.repeats else page
        if original.file == file and original.number not in deleted:
            twins[number] = original.number
        elif found.first_of(page) in kept_of_group:
            twins[number] = kept_of_group[found.first_of(page)]
    return twins
