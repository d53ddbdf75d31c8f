"""Keeps `textsim compare --save` from replacing a saved corpus by one that holds less."""

import argparse
from pathlib import Path

from textsim.cli.document_notes import first_few
from textsim.cli.output import counted
from textsim.documents.archive import Archive
from textsim.documents.collect import DocumentSet
from textsim.errors import InputError, UsageError
from textsim.readers.registry import CORPUS, format_of_head
from textsim.readers.streams import HEAD_BYTES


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
        before = Archive.documents_in(target)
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
