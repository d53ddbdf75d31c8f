"""The options that say how documents are scored, and the corpus that they ask for."""

import argparse
import dataclasses
import warnings
from pathlib import Path
from typing import Any

from textsim.cli import options
from textsim.cli.output import note
from textsim.documents.corpus import Corpus, default_tokenizer
from textsim.documents.measures import MEASURES
from textsim.documents.models import Model
from textsim.documents.weighting import WEIGHTINGS
from textsim.errors import UsageError
from textsim.readers import read_text
from textsim.readers.streams import is_url
from textsim.text import stop_words
from textsim.text.tokenizer import Tokenizer

_OR_SAVE_AGAIN = "leave that out, or save the corpus again"
_ON_BY_DEFAULT = {
    "keep_numbers": "count numbers as words",
    "keep_signs": "tell -5 from 5, $5 from €5 and C++ from C",
    "keep_negations": 'count "not", "never" and the like, although they are common words',
    "split_apostrophes": "read kite's as kite, and l'eau as eau",
    "han_characters": "count each Chinese character, as well as each pair",
    "keep_stray_tags": "in a cell that contains some HTML, treat a<b or a lone <script> as text",
}
_HELP = {
    "measure": "cosine finds the same subject, modified_cosine duplicates, phrase shared wording, and "
    "semantic the same meaning (default: cosine)",
    "weighting": "how much a word counts; under tfidf and log_tfidf, rare words count more (default: tfidf)",
    "stop_words": "the words to ignore (default: auto, the common words of each document's language; none "
    "under phrase and modified_cosine)",
    "stem": "count the forms of a word as one, in a language such as english",
}


def add_scoring_options(parser: argparse.ArgumentParser, helps: dict[str, str] = _HELP) -> None:
    """Their defaults are None, so that a saved corpus can supply what the user leaves open."""
    group = parser.add_argument_group("scoring")
    group.add_argument("--measure", type=options.choice, choices=list(MEASURES), help=helps["measure"])
    group.add_argument(
        "--embed",
        metavar="MODEL",
        help="for --measure semantic, the name or folder of a sentence-transformers model (default: a small "
        "English model)",
    )
    group.add_argument("--weighting", type=options.choice, choices=list(WEIGHTINGS), help=helps["weighting"])
    group.add_argument("--stem", type=options.choice, metavar="LANGUAGE", help=helps["stem"])
    group.add_argument("--stop-words", metavar="auto|LANGUAGE|none|FILE", help=helps["stop_words"])
    group.add_argument("--keep-case", action="store_true", help="tell upper case from lower case")
    group.add_argument(
        "--char-ngrams",
        type=options.count,
        metavar="N",
        help="compare runs of N characters instead of words, which forgives typos",
    )
    group.add_argument(
        "--word-ngrams",
        type=_word_ngrams,
        metavar="N|M-N",
        help="count runs of 1 to N words, or of M to N words; 2-2 counts only pairs (default: 1)",
    )
    group.add_argument(
        "--whole-page", action="store_true", help="count a web page's menus, site header and footer too"
    )
    for name, effect in _ON_BY_DEFAULT.items():
        group.add_argument(
            _flag(name), action=argparse.BooleanOptionalAction, help=f"{effect} (default: yes)"
        )


def open_corpus(args: argparse.Namespace, saved: str | None, keep_text: bool = False) -> Corpus:
    """An empty corpus with the chosen settings, or a `saved` one, which must have those settings."""
    scoring = {name: getattr(args, name) for name in ("measure", "weighting") if getattr(args, name)}
    tokenizing = _tokenizer_options(args)
    tokenizer = dataclasses.replace(default_tokenizer(args.measure), **tokenizing)
    if saved is None:
        keep_text = keep_text or args.keep_text
        corpus = Corpus(
            tokenizer=tokenizer, keep_text=keep_text, workers=args.workers, embed=args.embed, **scoring
        )
        if MEASURES[corpus.measure].stores_embeddings:
            Model.of(args.embed).load(args.workers)  # a missing one should not wait for the inputs to be read
        return corpus
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        corpus = Corpus.load(saved, workers=args.workers, embed=args.embed)
    for warning in caught:
        note(f"{warning.message}.")
    differing = [name for name in scoring if scoring[name] != getattr(corpus, name)]
    differing += [
        name for name in tokenizing if _setting(tokenizer, name) != _setting(corpus.tokenizer, name)
    ]
    if differing:
        option = _flag("keep_case" if differing[0] == "lowercase" else differing[0])
        raise UsageError(f"{saved} was saved with another {option}; {_OR_SAVE_AGAIN}")
    if args.keep_text and not corpus.keep_text:
        raise UsageError(f"{saved} was saved without --keep-text; {_OR_SAVE_AGAIN}")
    return corpus


def _word_ngrams(text: str) -> tuple[int, int]:
    least, dash, most = text.rpartition("-")
    return options.count(least) if dash else 1, options.count(most)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _setting(tokenizer: Tokenizer, name: str) -> object:
    """A built-in stop list is known by its name, since its words may have changed."""
    return (name == "stop_words" and tokenizer.stop_words.name) or getattr(tokenizer, name)


def _tokenizer_options(args: argparse.Namespace) -> dict[str, Any]:
    """Those that the user has set."""
    chosen = {name: getattr(args, name) for name in (*_ON_BY_DEFAULT, "stem", "char_ngrams", "word_ngrams")}
    chosen = {name: value for name, value in chosen.items() if value is not None}
    if args.whole_page:
        chosen["whole_page"] = True
    if args.keep_case:
        chosen["lowercase"] = False
    keep_negations = chosen.pop("keep_negations", True)
    if args.stop_words is not None or not keep_negations:
        chosen["stop_words"] = stop_words.check_stop_words(
            _stop_words(args.stop_words or "auto"), keep_negations
        )
    return chosen


def _stop_words(value: str) -> str | list[str] | None:
    if value.lower() in ("none", *stop_words.NAMES):
        return None if value.lower() == "none" else value
    if not (is_url(value) or Path(value).exists()):
        names = ", ".join(stop_words.NAMES)
        raise UsageError(f"--stop-words takes none, a file or one of {names}; there is no file {value}")
    return read_text(value).replace(",", " ").split()
