"""Find similar documents among files, folders, URLs and the rows of tables. The best pairs come first.

examples:
  textsim compare letters/ https://example.org/draft.html
  textsim compare articles.jsonl --threshold 80%
  textsim compare tickets.csv --text-column body --id-column number
  textsim compare drafts/ --measure phrase --report similar.html
  textsim compare questions.csv --measure semantic
  textsim compare archive/ --save archive.textsim
  textsim compare new.docx --against archive.textsim
  textsim compare inbox/ --against archive.textsim --save archive.textsim
"""

import argparse

from textsim.cli import INPUT_FAILED, corpus_options, document_inputs, options
from textsim.cli.commands import compare_notes
from textsim.cli.commands.compare_save import check_nothing_lost
from textsim.cli.document_notes import first_few, note_reading, note_unread
from textsim.cli.document_outputs import Targets
from textsim.cli.output import counted, note, show_progress, with_flag
from textsim.documents.archive import Archive
from textsim.documents.collect import Collector, DocumentSet
from textsim.documents.comparison import DEFAULT_TOP, Comparison, compare
from textsim.documents.corpus import Corpus
from textsim.matches import PairSimilarity

COLUMNS = (*PairSimilarity._fields, "identical")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    document_inputs.add_inputs(parser, "compare the documents only with these, or with a saved corpus")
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
    corpus_options.add_scoring_options(parser)
    document_inputs.add_reading_options(parser)
    options.add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    targets = Targets(args, COLUMNS, args.save)
    inputs = document_inputs.find_inputs(args, targets)
    saved = inputs.old.saved
    output = targets.check(inputs.files, saved, args.stop_words)
    corpus = corpus_options.open_corpus(args, saved, keep_text=bool(args.report))
    collector = document_inputs.make_collector(args, corpus.tokenizer)

    try:
        new = collector.read(inputs.new) if inputs.new else None
        added = collector.read(inputs.old)
        note_reading(collector)
        archive = Archive(corpus)
        renamed = archive.add(added, show_progress())
        if not document_inputs.has_work(args, collector, new, len(corpus), one_will_do=bool(args.save)):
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
            notes.append(f"Numbered, since an earlier document has the name: {first_few(renamed)}")
        output.write(COLUMNS, [found.matches.left, found.matches.right, found.matches.score, found.identical])
        for line in notes:
            note(line)
    finally:
        note_unread(collector)
    return INPUT_FAILED if collector.failures else 0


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
