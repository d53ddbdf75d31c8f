"""Examples:
  textsim search "ferry timetable" letters/ minutes.pdf
  textsim search '"red kite" nesting' archive.textsim
  textsim search "late parcel" tickets.csv --text-column body -o hits.xlsx

Find the documents that best answer a query, and show the best passage of each.
They are ranked by BM25, as in a search engine. To find a misspelt phrase, use
textsim grep.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from textsim._util.validation import DEFAULT_SEARCH_K
from textsim.cli import INPUT_FAILED, corpus_options, document_inputs, options
from textsim.cli.commands.search_hits import in_plain_marks, show_hits
from textsim.cli.document_notes import first_few, note_reading, note_unread
from textsim.cli.document_outputs import Targets
from textsim.cli.output import counted, note, show_progress
from textsim.documents.archive import Archive
from textsim.documents.corpus import Corpus
from textsim.documents.query import operators
from textsim.documents.scorers.bm25 import Bm25
from textsim.documents.text_search import Answer, Request, search
from textsim.errors import UsageError

COLUMNS = ("document", "score", "page", "passage")
_RULES = f"""\
how the query is read:
  A word also finds its other forms, with or without accents. A word or phrase
  in quotation marks must be in the document. There are no other operators.
  Stop words are ignored, unless they are in capitals, as in "WHO report". A
  query of only stop words is searched as a phrase, and failing that as words.
  The language is the documents' commonest among those in the query's script.
  In a script without spaces, each pair of characters counts as a word, and so
  does each Chinese character. An e-mail's subject is searched too, unless an
  input is a saved corpus.

{document_inputs.RULES}"""
# A search ranks by BM25 and detects the language, so these options differ from those of `compare`.
_SCORING_HELP = {
    "measure": "semantic ranks by meaning too; the other measures do not change the ranking",
    "weighting": "does not change the ranking",
    "stop_words": "the words to ignore (default: the common words of the documents' language)",
    "stem": "find a word's other forms in this language; none finds only the form that you type (default: "
    "the documents' language)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _RULES
    parser.add_argument("query", metavar="QUERY", help='words, a question, or "phrases" in quotation marks')
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="INPUT",
        help="files, folders, zip archives, mailboxes, URLs, tables or a saved corpus; - reads a table from "
        "standard input",
    )
    parser.add_argument(
        "--top",
        type=options.count,
        metavar="N",
        help=f"list the N best documents (default: {DEFAULT_SEARCH_K}, or all that reach --threshold)",
    )
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="SCORE",
        help="list the documents that score at least this; scores may exceed 1",
    )
    usual = Bm25()
    parser.add_argument(
        "--k1", type=float, help=f"how much a word's repeats count, from 0 to 1000 (default: {usual.k1})"
    )
    parser.add_argument(
        "--b", type=float, help=f"how much a document's length counts, from 0 to 1 (default: {usual.b})"
    )
    corpus_options.add_scoring_options(parser, _SCORING_HELP)
    document_inputs.add_reading_options(parser)
    options.add_output_options(parser)
    parser.set_defaults(against=[], report=None, keep_text=False)


def run(args: argparse.Namespace) -> int:
    keeps_stop_words = (args.stop_words or "").lower() == "none"
    request = Request.checked(
        args.query, args.top, args.threshold, args.k1, args.b, args.stem, keeps_stop_words
    )
    _refuse_unquoted_query(args)
    targets = Targets(args, COLUMNS)
    inputs = document_inputs.find_inputs(args, targets)
    saved = inputs.old.saved
    output = targets.check(inputs.files, saved, args.stop_words)
    corpus = _open_corpus(args, saved)
    collector = document_inputs.make_collector(args, corpus.tokenizer)
    # A saved corpus knows its files by their texts, which it holds without subjects.
    collector.options = collector.options._replace(with_subject=not saved)
    try:
        added = collector.read(inputs.old)
        note_reading(collector)
        if added.ids:
            Archive(corpus).add(added, show_progress())
        if not len(corpus):
            if collector.failures:
                return INPUT_FAILED
            raise UsageError("nothing to search: found no document")
        answer = search(corpus, request)
        if output.format == "table" and not args.format:
            show_hits(answer.hits)
        else:
            rows = [
                (id, score, page, excerpt and in_plain_marks(excerpt))
                for id, score, page, excerpt in answer.hits
            ]
            output.write(COLUMNS, [[row[at] for row in rows] for at in range(len(COLUMNS))])
        for line in _notes(corpus, saved, args.query, answer):
            note(line)
    finally:
        note_unread(collector)
    return INPUT_FAILED if collector.failures else 0


def _refuse_unquoted_query(args: argparse.Namespace) -> None:
    word = args.sources[0]
    if args.sources[1:] and word.isalnum() and not Path(word).exists():
        raise UsageError(
            f'there is no file {word}; put a query of several words in quotes: "{args.query} {word}"'
        )


def _open_corpus(args: argparse.Namespace, saved: str | None) -> Corpus:
    """New documents keep every word as it is. The search stems them, once it knows their language."""
    changes: dict[str, str | None] = {} if args.char_ngrams and args.stem != "none" else {"stem": None}
    if not (saved or args.stop_words or args.keep_negations is False):
        changes["stop_words"] = "none"
    corpus = corpus_options.open_corpus(argparse.Namespace(**vars(args) | changes), saved, keep_text=True)
    if corpus.tokenizer.stem and args.stem not in (None, corpus.tokenizer.stem):
        raise UsageError(f"{saved} was saved with --stem {corpus.tokenizer.stem}; leave --stem out")
    return corpus


def _notes(corpus: Corpus, saved: str | None, query: str, answer: Answer) -> Iterator[str]:
    documents = counted(len(corpus), "document")
    stems = f", by {answer.stem.capitalize()} stems" if answer.stem else ""
    yield f"Searched {documents}{stems}{'' if answer.hits else ', and found nothing'}."
    if answer.unknown:
        yield f"No document has {first_few(list(map(repr, answer.unknown)))}."
    if not (answer.hits or saved):
        yield "If the query or the documents may be misspelt, try textsim grep."
    if typed := operators(query):
        yield f'A query has no operators, so {typed[0]} is a plain word. A "quoted" word must be there.'
    if answer.lacks_words:
        yield "The query gives no term: the documents were counted without its words, or only in longer runs."
    if not corpus.keep_text:
        phrases = ", and phrases count as separate words" if answer.lacks_phrases else ""
        yield f"{saved} was saved without --keep-text, so there are no passages{phrases}."
