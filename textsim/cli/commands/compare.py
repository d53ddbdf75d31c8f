"""Find similar documents among files, folders, URLs and the rows of tables. The best pairs come first.

examples:
  textsim compare letters/ https://example.org/draft.html
  textsim compare articles.jsonl --threshold 80%
  textsim compare tickets.csv --text-column body --id-column number
  textsim compare essays/ --measure phrase --report copied.html
  textsim compare archive/ --save archive.textsim
  textsim compare new.docx --against archive.textsim
  textsim compare inbox/ --against archive.textsim --save archive.textsim
"""

import argparse
import os
from functools import partial

from textsim.cli import INPUT_FAILED, corpus_options, options, table_options
from textsim.cli.commands import compare_notes
from textsim.cli.commands.compare_outputs import COLUMNS, check_nothing_lost, check_outputs, without_outputs
from textsim.cli.output import counted, note, show_progress, with_flag
from textsim.documents.archive import Archive
from textsim.documents.collect import Collector, DocumentSet, TableLayout, sort_inputs
from textsim.documents.comparison import DEFAULT_TOP, Comparison, compare
from textsim.documents.corpus import Corpus
from textsim.errors import UsageError
from textsim.readers.discover import find_sources
from textsim.readers.document import DocumentOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="PATH_OR_URL",
        help="documents (text, PDF, Word...), folders, zips, mailboxes, URLs or tables; - is a piped table",
    )
    parser.add_argument(
        "--against",
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="compare the documents only with these, or with a saved corpus",
    )
    parser.add_argument(
        "--threshold",
        type=options.threshold,
        metavar="SCORE",
        help="list pairs that score at least this: 0.8 or 80%%",
    )
    parser.add_argument(
        "--top",
        type=options.count,
        metavar="N",
        help=f"list each document's N best matches (without --threshold: its copies and {DEFAULT_TOP} best)",
    )
    parser.add_argument("--report", metavar="FILE.html", help="write a page that shows why the pairs match")
    parser.add_argument("--save", metavar="FILE", help="save all the documents as a corpus, for --against")
    parser.add_argument(
        "--keep-text",
        action="store_true",
        help="save their text too, for later reports (--report implies it)",
    )
    parser.add_argument("--ocr", action="store_true", help="read scanned PDF pages through Tesseract")
    parser.add_argument(
        "--ocr-language", metavar="CODE", help="--ocr in another language than eng, such as deu or deu+eng"
    )
    options.add_workers_option(parser)
    corpus_options.add_scoring_options(parser)

    group = parser.add_argument_group("tables of documents")
    group.add_argument(
        "--text-column",
        action="append",
        default=[],
        metavar="NAME",
        help="the column with the documents (default: text); repeat it to join several",
    )
    group.add_argument(
        "--id-column", metavar="NAME", help="the column that names them (default: id, or else the row number)"
    )
    table_options.add_table_options(parser)
    options.add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.against and not args.sources:
        raise UsageError("name the new documents before --against")
    if not args.sources:
        raise UsageError("name the files, folders or URLs to compare")
    inputs = [without_outputs(args, find_sources(names)) for names in (args.sources, args.against)]
    layout = TableLayout(args.text_column, args.id_column, args.sheet)
    new_side, old_side = sort_inputs(inputs, layout)
    if args.against and new_side.saved:
        raise UsageError(f"{new_side.saved} is a saved corpus; name it after --against")
    saved = new_side.saved or old_side.saved
    output = check_outputs(args, [file for side in inputs for file in side], saved)
    corpus = corpus_options.open_corpus(args, saved, keep_text=bool(args.report))
    reading = DocumentOptions(
        encoding=args.encoding,
        workers=args.workers,
        whole_page=corpus.tokenizer.whole_page,
        keep_stray_tags=corpus.tokenizer.keep_stray_tags,
        ocr=args.ocr_language or args.ocr,
    )
    collector = Collector(layout, partial(table_options.load_table, args), reading, show_progress())

    try:
        new = collector.read(new_side) if args.against else None
        added = collector.read(old_side if args.against else new_side)
        compare_notes.note_reading(collector)
        archive = Archive(corpus)
        renamed = archive.add(added, show_progress())
        if not _has_work(args, corpus, new, failed=bool(collector.failures)):
            return INPUT_FAILED
        if args.save:
            check_nothing_lost(args, archive, new, saved)
        found = compare(archive, new, args.threshold, args.top, show_progress())
        notes = [*compare_notes.summary(args, found)]
        if saved and new:
            notes += compare_notes.saved_before(saved, archive, new, found)
        notes += compare_notes.without_words(corpus, added, new, found)

        # Files come before standard output, whose reader may stop early.
        if args.report:
            notes.append(_report(args, corpus, new, found, collector))
        if args.save:
            renamed += archive.add(new, show_progress()) if new else []
            archive.save(args.save)
            text = ", with their text," if corpus.keep_text else ""
            notes.append(f"Saved {counted(len(corpus), 'document')}{text} to {args.save}.")
        if renamed:
            notes.append(
                f"Numbered, since an earlier document has the name: {compare_notes.first_few(renamed)}"
            )
        output.write(COLUMNS, [found.matches.left, found.matches.right, found.matches.score, found.identical])
        for line in notes:
            note(line)
    finally:
        compare_notes.note_unread(collector)
    return INPUT_FAILED if collector.failures else 0


def _has_work(args: argparse.Namespace, corpus: Corpus, new: DocumentSet | None, failed: bool) -> bool:
    """Too few documents are a wrong call, unless the others failed to be read."""
    if new and not (new.ids and len(corpus)):
        lack = f"no document {'after' if new.ids else 'before'} --against"
    elif not len(corpus):
        lack = "no document"
    elif len(corpus) == 1 and not (args.against or args.save):
        twice = len(args.sources) > len(set(map(os.path.realpath, args.sources)))
        cause = "one file is named twice" if twice else "if it is a table of documents, give --text-column"
        lack = f"1 document; {cause}"
    else:
        return True
    if not failed:
        raise UsageError(f"nothing to compare: found {lack}")
    return False


def _report(
    args: argparse.Namespace, corpus: Corpus, new: DocumentSet | None, found: Comparison, collector: Collector
) -> str:
    from textsim.report.compare import write_compare_report

    queries = new.contents if new else None
    unread = list(map(with_flag, collector.failures))
    write_compare_report(
        args.report,
        corpus,
        found.matches,
        queries,
        args.threshold,
        identical=found.identical,
        own=found.own,
        unread=unread,
    )
    lack = "" if corpus.keep_text else ", without passages: the corpus was saved without --keep-text"
    return f"Wrote the report to {args.report}{lack}."
