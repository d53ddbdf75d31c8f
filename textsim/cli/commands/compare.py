"""Find similar documents among files, folders, URLs and the rows of tables. The best pairs come first.

examples:
  textsim compare letters/ https://example.org/draft.html
  textsim compare articles.jsonl --threshold 80%
  textsim compare tickets.csv --text-column body --id-column number
  textsim compare essays/ --measure phrase --report copied.html
  textsim compare archive/ --save archive.textsim
  textsim compare new.docx --against archive.textsim
"""

import argparse
import os
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim.cli import INPUT_FAILED, corpus_options, options, table_options
from textsim.cli.output import Output, check_own_target, counted, note, note_error, show_progress
from textsim.documents.collect import NOT_SAVED, DocumentSet, drop_own_matches, find_sides
from textsim.documents.corpus import Corpus
from textsim.documents.ids import Id, id_array
from textsim.errors import UsageError
from textsim.matches import MatchArrays, Matches, PairSimilarity
from textsim.readers.registry import DOCUMENT_FORMATS, list_names

DEFAULT_TOP = 3
_NAMES_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="PATH_OR_URL",
        help=f"{list_names(DOCUMENT_FORMATS, 'or')} files, folders, URLs or tables; - is a piped table",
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
        help=f"list each document's N best matches (default without --threshold: {DEFAULT_TOP})",
    )
    parser.add_argument("--report", metavar="FILE.html", help="write a page that shows why the pairs match")
    parser.add_argument("--save", metavar="FILE", help="save all the documents as a corpus, for --against")
    parser.add_argument(
        "--keep-text",
        action="store_true",
        help="save their text too, for later reports (--report implies it)",
    )
    options.add_workers_option(parser)
    corpus_options.add_scoring_options(parser)

    group = parser.add_argument_group("tables of documents")
    group.add_argument("--text-column", metavar="NAME", help="the column with the documents (default: text)")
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
    targets = [name for name in (args.output, args.save, args.report) if name]
    sides = find_sides(args.sources, args.against, targets)
    output = _check_outputs(args, [file.name for side in sides for file in side], targets)
    new, old = DocumentSet.of_sides(sides, args.text_column, args.id_column)
    if args.against and new.saved:
        raise UsageError(f"{new.saved} is a saved corpus; name it after --against")
    indexed = old if args.against else new
    corpus = corpus_options.open_corpus(args, indexed.saved, keep_text=bool(args.report))

    try:
        read_table = partial(table_options.load_table, args)
        for side in (new, old):
            for message in side.read(read_table, args.encoding, args.workers, show_progress()):
                note(message)
        indexed.add_to(corpus, show_progress())
        if _has_work(args, corpus, new, failed=bool(new.failures or old.failures)):
            _compare(args, corpus, new, old, output)
    finally:
        if skipped := new.skipped + old.skipped:
            note(f"Skipped {counted(len(skipped), 'file')} of kinds that are not read: {_first_few(skipped)}")
        for failure in new.failures + old.failures:
            note_error(failure)
    return INPUT_FAILED if new.failures or old.failures else 0


def _check_outputs(args: argparse.Namespace, inputs: list[str], targets: list[str]) -> Output:
    """Refuse, before any work, to write over an input or to write one file twice."""
    inputs = [*inputs, args.stop_words] if args.stop_words else inputs
    for option, target, kind in (("--save", args.save, "corpus"), ("--report", args.report, "report")):
        if target is not None:
            check_own_target(target, inputs, option, kind, args.force)
    if len(set(map(os.path.realpath, targets))) < len(targets):
        raise UsageError("-o, --save and --report each need a file of their own")
    output = Output(args, inputs)
    output.expect(PairSimilarity._fields)
    return output


def _has_work(args: argparse.Namespace, corpus: Corpus, new: DocumentSet, failed: bool) -> bool:
    """Too few documents are a wrong call, unless the others failed to be read."""
    if args.against and not (new.ids and len(corpus)):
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


def _compare(
    args: argparse.Namespace, corpus: Corpus, new: DocumentSet, old: DocumentSet, output: Output
) -> None:
    saved_at = new.positions_in(corpus) if old.saved else np.full(len(new.ids), NOT_SAVED)
    known = np.flatnonzero(saved_at != NOT_SAVED).tolist()
    if args.against and args.save:
        new.check_absent_from(corpus)
    matches = _find(args, corpus, new, saved_at)
    reach = "above 0" if args.threshold is None else f"of {args.threshold:g} or more"
    result = counted(len(matches), "pair") if matches else f"no pair has a score {reach}"
    against = f" with {len(corpus):,}" if args.against else ""
    notes = [f"Compared {counted(matches.shape[0], 'document')}{against}: {result}."]
    if known:
        names = _first_few([new.ids[row] for row in known])
        notes.append(f"Already in {old.saved}, and listed with themselves only if below 1: {names}")
    empty = corpus.empty
    if new.saved or old.saved:  # the saved corpus's empty documents were reported when it was saved
        empty = list(filter({*(old if args.against else new).ids}.__contains__, empty))
    if empty := (_empty_queries(new, matches.positions, corpus) if args.against else []) + empty:
        notes.append(f"No words to compare in {counted(len(empty), 'document')}: {_first_few(empty)}")

    # Files come before standard output, whose reader may stop early.
    if args.report:
        from textsim.report.compare import write_compare_report

        queries = new.contents if args.against else None
        write_compare_report(args.report, corpus, matches, queries, args.threshold)
        lack = "" if corpus.keep_text else ", without passages: the corpus was saved without --keep-text"
        notes.append(f"Wrote the report to {args.report}{lack}.")
    if args.save:
        if args.against:
            corpus.add_many(new.contents, new.full_ids(), progress=show_progress())
        corpus.save(args.save)
        text = ", with their text," if corpus.keep_text else ""
        notes.append(f"Saved {counted(len(corpus), 'document')}{text} to {args.save}.")

    best_first = np.argsort(-matches.score, kind="stable")
    columns = [column[best_first] for column in (matches.left, matches.right, matches.score)]
    output.write(PairSimilarity._fields, columns)
    for line in notes:
        note(line)


def _find(args: argparse.Namespace, corpus: Corpus, new: DocumentSet, saved_at: NDArray[np.int64]) -> Matches:
    top = args.top or (DEFAULT_TOP if args.threshold is None else None)
    left_ids = right_ids = id_array(corpus.ids)
    if args.against:
        any_saved = bool((saved_at != NOT_SAVED).any())
        k = top and top + any_saved  # one of them may be the document itself
        found = corpus.search(new.contents, k=k, threshold=args.threshold, progress=show_progress()).positions
        if any_saved:
            found = drop_own_matches(found, saved_at, top)
        left_ids = id_array(new.ids)
    else:
        found = corpus.pairs(threshold=args.threshold, k=top, progress=show_progress()).positions
        if top:  # two documents may be among each other's best; the earlier goes on the left
            left, right, score = found.take(found.each_pair_once())
            found = MatchArrays(np.minimum(left, right), np.maximum(left, right), score).ordered()
    return Matches(found, (len(left_ids), len(right_ids)), left_ids, right_ids)


def _empty_queries(new: DocumentSet, found: MatchArrays, corpus: Corpus) -> list[Id]:
    """The new documents that have no terms. Only those that matched nothing need tokenizing again."""
    unmatched = np.setdiff1d(np.arange(len(new.ids)), found.left[found.score > 0]).tolist()
    texts, ids = ([column[row] for row in unmatched] for column in (new.contents, new.ids))
    return Corpus(texts, ids, corpus.tokenizer).empty


def _first_few(names: list[Any]) -> str:
    return ", ".join(map(str, names[:_NAMES_SHOWN])) + (", ..." if len(names) > _NAMES_SHOWN else "")
