"""Find similar documents among files, folders, URLs and the rows of tables. The best pairs come first.

Text, HTML, PDF, Word, RTF and ODT are recognised by their content.

  textsim compare letters/ https://example.org/draft.html
  textsim compare articles.jsonl --threshold 80%
  textsim compare tickets.csv --text-column body --id-column number
"""

from __future__ import annotations

import argparse
import dataclasses
from typing import Any

import numpy as np

from textsim.cli import INPUT_FAILED, options
from textsim.cli.compare_inputs import Inputs
from textsim.cli.output import Output, counted, note, show_progress
from textsim.documents import MEASURES, WEIGHTINGS
from textsim.documents.corpus import Corpus, default_tokenizer
from textsim.documents.ids import id_array
from textsim.matches import Found, Matches
from textsim.readers import read_text
from textsim.readers.folders import find_sources

DEFAULT_TOP = 3
_NAMES_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", metavar="PATH_OR_URL", help="files, folders, URLs or tables; - is a piped table"
    )
    parser.add_argument(
        "--against",
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="compare the documents only with these",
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
    options.add_workers_option(parser)

    group = parser.add_argument_group("scoring")
    group.add_argument("--measure", type=_name, choices=list(MEASURES), help="default: cosine")
    group.add_argument("--weighting", type=_name, choices=list(WEIGHTINGS), help="default: tfidf")
    group.add_argument("--keep-case", action="store_true", help="tell upper from lower case")
    group.add_argument(
        "--keep-numbers",
        action=argparse.BooleanOptionalAction,
        help="count numbers as words (default: only under modified_cosine)",
    )
    group.add_argument(
        "--stop-words",
        metavar="english|none|FILE",
        help="words to leave out (default: english; none under modified_cosine)",
    )
    group.add_argument(
        "--stem", type=_name, metavar="LANGUAGE", help="reduce words to their stems: english, ..."
    )
    group.add_argument(
        "--char-ngrams",
        type=options.count,
        metavar="N",
        help="compare runs of N characters, which forgives typos",
    )

    group = parser.add_argument_group("tables of documents")
    group.add_argument("--text-column", metavar="NAME", help="the column with the documents (default: text)")
    group.add_argument(
        "--id-column", metavar="NAME", help="the column that names them (default: id, or else the row number)"
    )
    options.add_table_options(parser)
    options.add_output_options(parser)


def _name(text: str) -> str:
    return text.lower().replace("-", "_")


def run(args: argparse.Namespace) -> int:
    sources = find_sources(args.sources)
    named = {source.identity for source in sources}
    # A new file that lies in the old folder is not its own match.
    old_sources = [source for source in find_sources(args.against) if source.identity not in named]
    output = _check_outputs(args, [source.name for source in sources + old_sources])
    corpus = _new_corpus(args)

    new, old = Inputs.read(args, sources, old_sources)
    try:
        if args.against and new.saved:
            raise ValueError(f"{new.saved} is a saved corpus; name it after --against")
        indexed = old if args.against else new
        indexed.add_to(corpus)
        if _has_work(args, corpus, new, failed=bool(new.failures or old.failures)):
            _compare(args, corpus, new, output)
    finally:
        if skipped := new.skipped + old.skipped:
            note(f"Skipped {counted(len(skipped), 'file')} of kinds that are not read: {_some(skipped)}")
        for failure in new.failures + old.failures:
            note(f"textsim: {failure}")
    return INPUT_FAILED if new.failures or old.failures else 0


def _check_outputs(args: argparse.Namespace, inputs: list[str]) -> Output:
    """Refuse, before any work, to write over an input or to write one file twice."""
    inputs = [*inputs, args.stop_words] if args.stop_words else inputs
    return Output(args, inputs)


def _new_corpus(args: argparse.Namespace) -> Corpus:
    scoring = {name: getattr(args, name) for name in ("measure", "weighting") if getattr(args, name)}
    tokenizer = dataclasses.replace(default_tokenizer(args.measure), **_tokenizer_options(args))
    return Corpus(tokenizer=tokenizer, workers=args.workers, **scoring)


def _tokenizer_options(args: argparse.Namespace) -> dict[str, Any]:
    """Those that the user has set."""
    chosen = {name: getattr(args, name) for name in ("keep_numbers", "stem", "char_ngrams")}
    chosen = {name: value for name, value in chosen.items() if value is not None}
    if args.keep_case:
        chosen["lowercase"] = False
    if args.stop_words is not None:
        built_in, name = {"english": "english", "none": None}, args.stop_words.lower()
        chosen["stop_words"] = (
            built_in[name] if name in built_in else read_text(args.stop_words).replace(",", " ").split()
        )
    return chosen


def _has_work(args: argparse.Namespace, corpus: Corpus, new: Inputs, failed: bool) -> bool:
    """Too few documents are a wrong call, unless the others failed to be read."""
    if args.against:
        lack = (
            None if new.ids and len(corpus) else f"no document {'after' if new.ids else 'before'} --against"
        )
    else:
        lack = None if len(corpus) >= 2 else counted(len(corpus), "document")
    if lack and not failed:
        raise ValueError(f"nothing to compare: found {lack}")
    return not lack


def _compare(args: argparse.Namespace, corpus: Corpus, new: Inputs, output: Output) -> None:
    top = args.top or (DEFAULT_TOP if args.threshold is None else None)
    if args.against:
        found = corpus.search(
            new.contents, k=top, threshold=args.threshold, progress=show_progress()
        ).positions
        left_ids, right_ids = id_array(new.ids), id_array(corpus.ids)
        compared = f"{counted(len(new.ids), 'document')} with {len(corpus):,}"
    else:
        found = corpus.pairs(k=top, threshold=args.threshold, progress=show_progress()).positions
        found = _each_once(found, len(corpus)) if top else found
        left_ids = right_ids = id_array(corpus.ids)
        compared = counted(len(corpus), "document")
    matches = Matches(found, (len(left_ids), len(right_ids)), left_ids, right_ids)
    empty = list(corpus.empty)

    best_first = np.argsort(-matches.score, kind="stable")
    output.write(
        ["left", "right", "score"],
        [matches.left[best_first].tolist(), matches.right[best_first].tolist(), matches.score[best_first]],
    )
    reach = "above 0" if args.threshold is None else f"of {args.threshold:g} or more"
    result = counted(len(matches), "pair") if matches else f"no pair has a score {reach}"
    note(f"Compared {compared}: {result}.")
    if empty:
        note(f"No words to compare in {counted(len(empty), 'document')}: {_some(empty)}")


def _each_once(found: Found, count: int) -> Found:
    """Two documents that are among each other's best are one pair, with the earlier on the left."""
    earlier, later = np.minimum(found.left, found.right), np.maximum(found.left, found.right)
    _, firsts = np.unique(earlier * count + later, return_index=True)
    return Found(earlier, later, found.score).take(firsts).ordered()


def _some(names: list[Any]) -> str:
    return ", ".join(map(str, names[:_NAMES_SHOWN])) + (", ..." if len(names) > _NAMES_SHOWN else "")
