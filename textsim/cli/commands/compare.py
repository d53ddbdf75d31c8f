"""Examples:
  textsim compare letters/ --threshold 0.8 --report similar.html
  textsim compare tickets.csv --text-column body --id-column number
  textsim compare archive/ --save archive.textsim
  textsim compare new.docx --against archive.textsim

Find similar documents among files, folders, URLs and the rows of tables.
Each pair gets a score from 0 to 1, and the best pairs come first.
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
from textsim.documents.comparison import DEFAULT_COPIES, DEFAULT_TOP, Comparison, compare
from textsim.documents.corpus import Corpus
from textsim.matches import PairSimilarity

COLUMNS = (*PairSimilarity._fields, "identical")
_RULES = f"""\
which pairs are listed:
  With neither --threshold nor --top, each document is listed with its {DEFAULT_TOP} best
  matches and up to {DEFAULT_COPIES} identical copies. Identical pairs score 1 and come first.
  Texts are identical if they differ only in the amount and kind of white space
  between words, or in invisible characters. Blank texts are never identical.

  No document is listed with itself: the same text from the same real path or
  URL and, in a table, the same row and columns. A copy is listed, and so is a
  file's earlier version in a saved corpus. A file with two names is read once.

{document_inputs.RULES}"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _RULES
    document_inputs.add_inputs(parser, "compare the inputs only with these documents or this saved corpus")
    parser.add_argument(
        "--threshold",
        type=options.threshold,
        metavar="SCORE",
        help="list the pairs that score at least this, such as 0.8 or 80%%",
    )
    parser.add_argument(
        "--top",
        type=options.count,
        metavar="N",
        help="list each document's N best matches that score above 0, or that reach --threshold",
    )
    parser.add_argument("--report", metavar="FILE.html", help="write a web page that shows why pairs match")
    parser.add_argument(
        "--save", metavar="FILE", help="save all the documents as a corpus, for --against and textsim search"
    )
    parser.add_argument(
        "--keep-text",
        action="store_true",
        help="with --save, save the texts too, so that later calls can show passages (implied by --report)",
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
