"""Keeps the files that `textsim compare` writes from costing a document or a saved corpus."""

import argparse
import os
import warnings
from collections.abc import Sequence
from pathlib import Path

from textsim.cli.commands.compare_notes import first_few
from textsim.cli.output import Output, check_own_target, counted
from textsim.documents.archive import Archive
from textsim.documents.collect import DocumentSet
from textsim.documents.corpus import Corpus
from textsim.errors import InputError, UsageError
from textsim.matches import PairSimilarity
from textsim.readers.discover import InputFile
from textsim.readers.registry import CORPUS, format_of_head
from textsim.readers.streams import HEAD_BYTES

COLUMNS = (*PairSimilarity._fields, "identical")


def without_outputs(args: argparse.Namespace, files: list[InputFile]) -> list[InputFile]:
    """Leave out what an earlier call wrote into a folder. Any other file there stays an input."""
    in_folders = {file.identity for file in files if file.in_folder}
    earlier = {
        os.path.realpath(target)
        for option, target in _targets(args).items()
        if os.path.realpath(target) in in_folders and _is_earlier_output(args, option)
    }
    return [file for file in files if file.identity not in earlier]


def check_outputs(args: argparse.Namespace, files: list[InputFile], saved: str | None) -> Output:
    """Refuse, before any work, to write over an input or to write one file twice.

    The `saved` corpus that is read may be saved again, since it only grows.
    """
    targets = _targets(args)
    inputs = [file.name for file in files] + ([args.stop_words] if args.stop_words else [])
    for target in targets.values():  # a zip archive or a mailbox is listed only by what it holds
        inside = os.path.realpath(target) + os.sep
        inputs += [target] if any(file.identity.startswith(inside) for file in files) else []
    if len(set(map(os.path.realpath, targets.values()))) < len(targets):
        raise UsageError("-o, --save and --report each need a file of their own")
    if args.save is not None:
        _check(args, "--save", [name for name in inputs if name != saved])
    if args.report is not None:
        _check(args, "--report", inputs)
    output = Output(args, inputs)
    output.expect(COLUMNS)
    return output


def _targets(args: argparse.Namespace) -> dict[str, str]:
    named = {"-o": args.output, "--save": args.save, "--report": args.report}
    return {option: target for option, target in named.items() if target}


def _check(args: argparse.Namespace, option: str, inputs: Sequence[str]) -> None:
    target, kind = (args.save, "corpus") if option == "--save" else (args.report, "report")
    check_own_target(target, inputs, option, kind, args.force)


def _is_earlier_output(args: argparse.Namespace, option: str) -> bool:
    """Whether `option` could replace its file without --force."""
    unforced = argparse.Namespace(**{**vars(args), "force": False})
    try:
        if option == "-o":
            Output(unforced).expect(COLUMNS)
        else:
            _check(unforced, option, [])
    except UsageError:
        return False
    return True


def check_nothing_lost(
    args: argparse.Namespace, archive: Archive, new: DocumentSet | None, saved: str | None
) -> None:
    """Refuse to replace a saved corpus by one that holds less: `archive`, once it has the `new` too."""
    added = [new.origins[row] for row in archive.names_for(new)] if new else []
    target = Path(args.save)
    if args.force or not target.is_file() or (saved and target.samefile(saved)):
        return
    with target.open("rb") as file:
        if format_of_head(file.read(HEAD_BYTES)) is not CORPUS:
            return
    try:
        with warnings.catch_warnings(action="ignore"):  # its words, which may be out of date, play no part
            before = Archive(Corpus.load(target))
    except (InputError, UsageError) as error:
        raise UsageError(f"{error.problem}; name a new file for --save, or give --force") from None
    remedy = f"add to it with --against {args.save}, or give --force"
    size = len(archive.origins) + len(added)
    if lost := archive.lacking(before, added):
        some = f"{counted(len(lost), 'document')} of {args.save} ({first_few(lost)})"
        loss = f"would lose {some}"
        if not before.corpus.origins:
            loss = f"might lose {some}, which does not record where they came from"
            remedy = "name a new file, or give --force"
    elif size < len(before.corpus):
        loss = f"would replace the {len(before.corpus):,} documents of {args.save} by {size:,}"
    elif before.corpus.keep_text and not archive.corpus.keep_text:
        loss, remedy = f"would lose the text that {args.save} keeps", "give --keep-text, or --force"
    else:
        return
    raise UsageError(f"--save {loss}; {remedy}")
