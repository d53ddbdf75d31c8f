"""The PDFs that `textsim pages` writes: where each goes, and writing it."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from textsim._util.files import ends_in_separator, refuse_overwrite
from textsim.cli.commands.pages_numbers import is_page_list
from textsim.cli.output import check_own_target, check_target, counted, show_progress
from textsim.errors import UsageError
from textsim.matches import format_score
from textsim.pdf.edit.selection import kept_twins
from textsim.pdf.files import Page, PdfFile
from textsim.pdf.results import Duplicates

Targets = dict[PdfFile, Path]


def plan_outputs(args: argparse.Namespace, files: Sequence[PdfFile]) -> list[Targets]:
    """The files for --delete, --extract and --bookmark. What cannot be written is refused before any work."""
    plans = [_targets(option, getattr(args, option), files) for option in ("delete", "extract", "bookmark")]
    copies = [path for plan in plans for path in plan.values()]
    paths = list(copies)
    if args.report is not None:
        if Path(args.report).suffix.lower() == ".pdf":
            raise UsageError(
                f"--report writes a web page; name a file such as review.html, not {args.report}"
            )
        check_own_target(args.report, args.files, "--report", "report", args.force)
        paths.append(Path(args.report))
    if args.output not in (None, "-"):
        paths.append(Path(args.output))
    taken, inputs_by_size = set(), defaultdict(list)  # trying each input against each output is quadratic
    for file in files:
        inputs_by_size[file.size].append(file.path)
    for path in paths:
        if path.exists():
            refuse_overwrite(path, inputs_by_size[path.stat().st_size])
        name = str(path.resolve()).casefold()  # many file systems ignore case
        if name in taken:
            raise UsageError(f"two outputs would be written to {path}")
        taken.add(name)
    # With OUT forgotten, `--delete *.pdf` names the first of the user's own files.
    for path in copies:
        if not args.force and path.is_file() and path.stat().st_size:
            raise UsageError(f"{path} exists; name a new file for the output, or replace it with --force")
    return plans


def _targets(option: str, typed: str | None, files: Sequence[PdfFile]) -> Targets:
    if typed is None:
        return {}
    if not typed:
        raise UsageError(f"--{option} needs a name")
    path = Path(typed)
    if is_page_list(typed):
        remedy = (
            f"--delete clean.pdf --also {typed} deletes"
            if option == "delete"
            else f"--pages {typed} searches"
        )
        raise UsageError(f"--{option} names the output, not pages: {remedy} those; ./{typed} is a name")
    if not path.is_dir():
        check_target(path, [file.path for file in files], f"--{option}")
        if len(files) == 1 and not ends_in_separator(typed):
            return {files[0]: path}
        if path.exists() or path.suffix.lower() == ".pdf":
            raise UsageError(f"with several files, --{option} names a folder, not {typed}")
    return {file: path / Path(file.path).name for file in files}


def write_for_review(found: Duplicates, extracts: Targets, bookmarked: Targets) -> list[str]:
    from textsim.pdf.edit.write import write_bookmarked, write_extract

    titles: dict[PdfFile, dict[int, str]] = {file: {} for file in found.files}
    for page, (original, score, kind, _) in found.repeats.items():
        where = "" if original.file == page.file else f" of {Path(original.file.path).name}"
        shown = "" if kind == "identical" else f" ({format_score(score)})"
        relation = f"{kind}{shown} {'from' if kind == 'changed' else 'to'}"
        titles[page.file][page.number] = f"Page {page.number}: {relation} page {original.number}{where}"
    lines = []
    for targets, write in ((extracts, write_extract), (bookmarked, write_bookmarked)):
        for file, target in targets.items():
            if write is write_extract and not titles[file]:
                lines.append(f"{file.path} has no duplicate pages, so {target} was not written.")
                continue
            target.parent.mkdir(exist_ok=True)
            write(file, target, titles[file], show_progress())
            lines.append(f"Wrote {target}, with {counted(len(titles[file]), 'duplicate page')}.")
    return lines


def write_cleaned(found: Duplicates, deleted: set[Page], targets: Targets) -> list[str]:
    from textsim.pdf.edit.write import write_without

    lines = []
    for file, target in targets.items():
        numbers = {page.number for page in file.pages() if page in deleted}
        if len(numbers) == file.page_count:
            lines.append(f"{file.path} would lose every page, so {target} was not written.")
            continue
        target.parent.mkdir(exist_ok=True)
        write_without(file, target, numbers, kept_twins(found, file, numbers), show_progress())
        kept = counted(file.page_count - len(numbers), "page")
        lines.append(f"Wrote {target}: {kept} kept, {len(numbers):,} deleted.")
    return lines
