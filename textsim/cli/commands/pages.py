"""Examples:
  textsim pages bundle.pdf --report review.html
  textsim pages bundle.pdf --delete clean.pdf
  textsim pages bundle.pdf --delete clean.pdf --also similar --also 4,9-11
  textsim pages old.pdf new.pdf --delete cleaned --also new.pdf:7

Find the pages that repeat an earlier page, in one PDF or across several.
Each repeat is one of three kinds:

  identical  proven to be the same page
  similar    the same page with another Bates number, fax header or page
             number, or scanned again
  changed    numbers, words or pictures differ, or may differ

--delete writes a copy without the identical pages. Your input is never changed.
With several input files, each OUT is a folder.
"""

import argparse
import getpass
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import TypeVar

from textsim.cli import options
from textsim.cli.commands.pages_numbers import parse_also, parse_numbers
from textsim.cli.commands.pages_outputs import plan_outputs, write_cleaned, write_for_review
from textsim.cli.output import Output, counted, note, note_error, show_progress
from textsim.errors import InputError, UsageError
from textsim.pdf.edit.selection import pages_to_delete
from textsim.pdf.files import Page, PdfFile, list_pdfs, open_files
from textsim.pdf.find import DEFAULT_THRESHOLD, choose_pages, search
from textsim.pdf.page_pool import PagePool
from textsim.pdf.results import Duplicate, Duplicates, number_ranges

Item = TypeVar("Item")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE.pdf",
        help="PDF files, or folders of them; put the files with the originals first",
    )
    find = parser.add_argument_group("finding").add_argument
    find(
        "--threshold",
        type=options.threshold,
        default=DEFAULT_THRESHOLD,
        metavar="SCORE",
        help="the lowest score at which a similar or changed page is listed (default: %(default)s)",
    )
    find("--pages", metavar="1-50,80-", help="search only these pages of each file; the other pages are kept")
    find("--adjacent", action="store_true", help="list only repeats in an unbroken run after the original")
    find("--password", help="the password of locked files; give - to type it, or to pipe it in")
    find("--no-visual", action="store_true", help="do not match scans and pictures by how they look")
    find("--ocr", action="store_true", help="also read the words of scans with Tesseract, which is slow")
    find("--ocr-language", metavar="CODE", help="like --ocr, in a language such as deu or deu+eng")
    act = parser.add_argument_group("acting").add_argument
    act("--delete", metavar="OUT", help="write a copy without the identical pages")
    act(
        "--also",
        action="append",
        default=[],
        metavar="PAGES",
        help="with --delete, also delete these pages: 4,9-11 or FILE:4,9-11, or 'similar' for every "
        "similar page; you can repeat this option",
    )
    act("--extract", metavar="OUT", help="write only the repeats, labelled with their old page numbers")
    act("--bookmark", metavar="OUT", help="write a copy with a bookmark on each repeat")
    act("--report", metavar="FILE.html", help="write a web page that shows each repeat beside its original")
    act(
        "--unlock-report",
        action="store_true",
        help="include locked files in the report, which has no password",
    )
    act(
        "--break-signatures",
        action="store_true",
        help="write copies of signed files, which breaks the signatures",
    )
    options.add_output_options(parser)
    options.add_workers_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.also and args.delete is None:
        raise UsageError("--also needs --delete OUT")
    args.files = list_pdfs(args.files)
    output = Output(args, args.files)
    output.expect(Duplicate._fields)
    files = _open_all(args.files, _password(args.password))
    picked, all_similar = parse_also(args.also, files)
    longest = max(files, key=lambda file: file.page_count)
    pages = choose_pages(files, None if args.pages is None else parse_numbers(args.pages, longest))
    cleaned, extracts, bookmarked = plan_outputs(args, files)
    if cleaned or extracts or bookmarked:
        from textsim.pdf.edit.write import check_rewritable

        _check_each(files, lambda file: check_rewritable(file, args.break_signatures))

    pool = PagePool(args.workers, show_progress(), isolate=True)
    ocr = args.ocr_language or args.ocr
    found = search(files, pages, pool, args.threshold, ocr, args.adjacent, not args.no_visual)
    deleted = pages_to_delete(found, picked, all_similar)

    if cleaned or extracts:
        from textsim.pdf.edit.write import check_removable

        losing = {page.file for page in deleted if cleaned}
        repeats = Counter(page.file for page in found.repeats if extracts)
        losing |= {file for file, number in repeats.items() if number < file.page_count}
        _check_each([file for file in files if file in losing], check_removable)

    notes = _summary(found, bool(ocr), not args.no_visual)
    if args.report:
        from textsim.report.pages import write_review

        write_review(
            args.report, found, args.threshold, _delete_command(args, files), pool, args.unlock_report
        )
        notes.append(f"Wrote {args.report}.")
        if not args.unlock_report and any(file.password for file in files):
            notes.append(
                "It leaves out the words and pictures of locked files; --unlock-report puts them in."
            )
    if extracts or bookmarked:
        notes += write_for_review(found, extracts, bookmarked)
    if cleaned:
        notes += write_cleaned(found, deleted, cleaned)
        notes += _what_remains(found, deleted, args.report)
    output.write(Duplicate._fields, [[row[at] for row in found] for at in range(len(Duplicate._fields))])
    for line in notes:
        note(line)
    return 0


def _open_all(paths: Sequence[str], password: str | None) -> list[PdfFile]:
    try:
        return open_files(paths, password)
    except InputError:
        _check_each(paths, lambda path: open_files(path, password))
        raise


def _check_each(files: Iterable[Item], check: Callable[[Item], object]) -> None:
    """Name every file that fails `check`, so that one run finds them all. The last is raised."""
    failure = None
    for file in files:
        try:
            check(file)
        except InputError as error:
            if failure:
                note_error(failure)
            failure = error
    if failure:
        raise failure


def _password(typed: str | None) -> str | None:
    if typed != "-":
        return typed
    try:
        line = getpass.getpass("PDF password: ") if sys.stdin.isatty() else sys.stdin.readline()
    except (EOFError, UnicodeError):
        raise UsageError("standard input gave no password in valid UTF-8") from None
    return line.rstrip("\r\n")


def _delete_command(args: argparse.Namespace, files: Sequence[PdfFile]) -> list[str]:
    """The command that repeats this search, from any folder, and deletes the identical pages."""
    paths = [Path(file.path).absolute() for file in files]
    words = ["textsim", "pages", *map(str, paths)]
    if args.threshold != DEFAULT_THRESHOLD:
        words += ["--threshold", repr(args.threshold)]
    for option, value in (("--pages", args.pages), ("--ocr-language", args.ocr_language)):
        words += [option, value] if value else []
    flags = {
        "--adjacent": args.adjacent,
        "--no-visual": args.no_visual,
        "--ocr": args.ocr,
        "--break-signatures": args.break_signatures,
    }
    words += [flag for flag, given in flags.items() if given]
    if any(file.password for file in files):
        words += ["--password", "-"]  # the password itself must not be in the report
    stem, suffix = (f"{paths[0].stem}-clean", ".pdf") if len(paths) == 1 else ("clean", "")
    names = (paths[0].with_name(f"{stem}{f'-{n}' if n > 1 else ''}{suffix}") for n in count(1))
    target = Path(args.delete).absolute() if args.delete else next(n for n in names if not n.exists())
    words += ["--force"] if args.delete else []  # to replace what this run writes
    return [*words, "--delete", str(target)]


def _summary(found: Duplicates, ocr: bool, visual: bool) -> list[str]:
    kinds = found.count_kinds()
    lines = [
        f"{counted(found.pages_searched, 'page')}: {kinds['identical']:,} identical to an earlier page, "
        f"{kinds['similar']:,} similar, {kinds['changed']:,} changed."
    ]
    if found.pages_without_text and not visual:
        remedy = ", even with OCR." if ocr else "; leave out --no-visual, or add --ocr, to find rescans."
        lines.append(f"{counted(found.pages_without_text, 'page')} had no text{remedy}")
    return lines


def _what_remains(found: Duplicates, deleted: set[Page], report: str | None) -> list[str]:
    """Notes on deleted pages of which nothing alike is kept, and on the duplicates that are kept."""
    sizes = Counter(found.first_of(page) for page in found.repeats)
    losses = Counter(found.first_of(page) for page in deleted)
    lost = [first for first, number in losses.items() if number > sizes[first]]
    lines = []
    for file in found.files:
        if numbers := [page.number for page in lost if page.file == file]:
            lines.append(
                f"--also deleted pages of {file.path} that no kept page repeats: {number_ranges(numbers)}."
            )
    for page, (original, _, kind, _) in found.repeats.items():
        if kind == "identical" and page not in deleted:
            lines.append(
                f"Page {page.number} of {page.file.path} was kept in place of its original, page "
                f"{original.number} of {original.file.path}; name both in --also to delete both."
            )
    left = sum(not repeat.identical and page not in deleted for page, repeat in found.repeats.items())
    viewer = report or "--report FILE.html"
    advice = f": {viewer} shows them, and --also deletes those that you pick." if left else "."
    return [*lines, f"{counted(left, 'near-duplicate')} left to review{advice}"]
