"""Examples:
  textsim copies essays/ --report copied.html
  textsim copies essays.zip --template assignment.docx
  textsim copies essays/ --against readings/ https://example.org/article
  textsim copies answers.csv --text-column answer --id-column student

Find the passages that documents have copied from each other, or from sources,
even where words were changed, added or moved.

Each row of the result is a pair of documents. left_share and right_share are
the part of each that the passages cover, from 0 to 1. The largest comes first.
"""

import argparse
import re
from collections.abc import Iterator

import numpy as np

from textsim.cli import INPUT_FAILED, document_inputs, options
from textsim.cli.document_notes import first_few, note_reading, note_unread
from textsim.cli.document_outputs import Targets
from textsim.cli.output import counted, note, show_progress, with_flag
from textsim.copies.documents import CopySearch, search_copies
from textsim.copies.find import DEFAULT_MIN_WORDS, LEAST_MIN_WORDS
from textsim.documents.archive import Archive
from textsim.documents.collect import Collector, Side
from textsim.errors import InputError, UsageError
from textsim.readers.discover import InputFile, find_sources
from textsim.report.word_diff import WORD_PATTERN
from textsim.text.tokenizer import Tokenizer

COLUMNS = ("left", "right", "left_share", "right_share", "passages")
_QUOTED_CHARACTERS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    document_inputs.add_inputs(
        parser,
        "compare the documents only with these sources, which may include the documents themselves "
        "or a corpus that was saved with --keep-text",
    )
    template = parser.add_mutually_exclusive_group()
    template.add_argument(
        "--template",
        action="append",
        default=[],
        metavar="FILE",
        help="a document or folder with text that everyone was given, which does not count as copied; "
        "repeat it for several. It is not compared itself, and the command stops if it cannot be read "
        "(default: text that at least half of the documents have, and at least six)",
    )
    template.add_argument(
        "--no-template",
        action="store_true",
        help="infer no template: count even text that most documents have",
    )
    parser.add_argument(
        "--min-words",
        type=options.count,
        default=DEFAULT_MIN_WORDS,
        metavar="N",
        help="the fewest words that a passage must have in common, not counting stop words; "
        f"at least {LEAST_MIN_WORDS} (default: %(default)s)",
    )
    parser.add_argument("--report", metavar="FILE.html", help="write an HTML report that shows the passages")
    parser.add_argument("--whole-page", action="store_true", help="also search a web page's menus and footer")
    document_inputs.add_reading_options(parser)
    options.add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.min_words < LEAST_MIN_WORDS:
        raise UsageError(f"--min-words must be at least {LEAST_MIN_WORDS}")
    targets = Targets(args, COLUMNS)
    template_files = targets.leave_out(find_sources(args.template))
    inputs = document_inputs.find_inputs(args, targets, set_aside=template_files)
    output = targets.check(inputs.files + template_files)
    saved = _load(inputs.old.saved) if inputs.old.saved else None
    # A file has to be read as the corpus read it, to be known there as itself.
    tokenizer = (
        saved.corpus.tokenizer if saved and not args.whole_page else Tokenizer(whole_page=args.whole_page)
    )
    collector = document_inputs.make_collector(args, tokenizer)
    template = _read_template(args, collector, template_files) if args.template else "auto"

    try:
        new = collector.read(inputs.new) if inputs.new else None
        old = collector.read(inputs.old)
        old = saved.documents_with(old) if saved else old
        note_reading(collector)
        if not document_inputs.has_work(args, collector, new, len(old.ids)):
            return INPUT_FAILED
        found = search_copies(
            new or old,
            old if new else None,
            None if args.no_template else template,
            args.min_words,
            args.workers,
            show_progress(),
        )
        notes = [*_summary(args, found), *_template_notes(args, found)]
        if args.report:  # before standard output, whose reader may stop early
            from textsim.report.copies import write_copies_report

            write_copies_report(args.report, found, list(map(with_flag, collector.failures)))
            notes.append(f"Wrote the report to {args.report}.")
        pairs = found.pairs
        output.write(
            COLUMNS, [pairs.left, pairs.right, pairs.left_share, pairs.right_share, pairs.passage_counts]
        )
        for line in notes:
            note(line)
    finally:
        note_unread(collector)
    return INPUT_FAILED if collector.failures else 0


def _load(saved: str) -> Archive:
    archive = Archive.documents_in(saved)
    if not archive.corpus.keep_text:
        raise UsageError(f"{saved} keeps no text to find passages in; save it again with --keep-text")
    return archive


def _read_template(args: argparse.Namespace, collector: Collector, files: list[InputFile]) -> list[str]:
    """Without all of the template, what everyone was given would count as copied. So a failure is final."""
    texts = collector.read(Side(files, [], None)).texts()
    if collector.failures:
        raise collector.failures[0]
    if not any(map(str.strip, texts)):
        raise InputError(", ".join(args.template), "the template has no text")
    return texts


def _summary(args: argparse.Namespace, found: CopySearch) -> Iterator[str]:
    against = f" with {counted(len(found.sources), 'source')}" if found.sources else ""
    result = f"no copied passage of {args.min_words} words or more, stop words aside"
    if found.pairs:
        copying = counted(int(np.count_nonzero(found.shares)), "document")
        result = f"{counted(len(found.pairs), 'pair')}, and copied passages in {copying}"
    yield f"Compared {counted(len(found.texts), 'document')}{against}: {result}."
    # Only a text of few spaces needs the pattern, which knows the scripts that have none.
    short = [
        id
        for id, text in zip(found.ids, found.texts, strict=True)
        if len(text.split(None, args.min_words)) < args.min_words
        and len(re.findall(WORD_PATTERN, text)) < args.min_words
    ]
    if short:
        yield f"Fewer words than --min-words in {counted(len(short), 'document')}: {first_few(short)}"


def _template_notes(args: argparse.Namespace, found: CopySearch) -> Iterator[str]:
    if args.template and not found.templates:
        yield "No document has any of the template."
    elif found.templates and not args.template:
        quote = " ".join(found.template_sample().split())
        if len(quote) > _QUOTED_CHARACTERS:
            quote = quote[:_QUOTED_CHARACTERS].rstrip(" .") + "..."
        having = counted(len(found.templates), "document")
        yield f'Text that {having} have was taken for a template, and does not count: "{quote}"'
        yield "To count that text as copied, give --no-template."
