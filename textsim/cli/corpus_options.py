"""The options that say how documents are scored, and the corpus that they ask for."""

from __future__ import annotations

import argparse
import dataclasses
from pathlib import Path
from typing import Any

from textsim.cli import options
from textsim.documents import MEASURES, WEIGHTINGS
from textsim.documents.corpus import Corpus, default_tokenizer
from textsim.errors import UsageError
from textsim.readers import read_text
from textsim.readers.read import is_url


def add_scoring_options(parser: argparse.ArgumentParser) -> None:
    """Their defaults are None, so that a saved corpus can supply what the user leaves open."""
    group = parser.add_argument_group("scoring")
    group.add_argument("--measure", type=options.choice, choices=list(MEASURES), help="default: cosine")
    group.add_argument("--weighting", type=options.choice, choices=list(WEIGHTINGS), help="default: tfidf")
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
        "--stem",
        type=options.choice,
        metavar="LANGUAGE",
        help="reduce words to their stems, in a language such as english",
    )
    group.add_argument(
        "--char-ngrams",
        type=options.count,
        metavar="N",
        help="compare runs of N characters, which forgives typos",
    )


def new_corpus(args: argparse.Namespace, keep_text: bool = False) -> Corpus:
    """An empty corpus with the chosen settings."""
    scoring = {name: getattr(args, name) for name in ("measure", "weighting") if getattr(args, name)}
    tokenizer = dataclasses.replace(default_tokenizer(args.measure), **_tokenizer_options(args))
    return Corpus(tokenizer=tokenizer, keep_text=keep_text, workers=args.workers, **scoring)


def saved_corpus(path: str, args: argparse.Namespace) -> Corpus:
    """Load a corpus, refusing options that ask for other settings than its own."""
    wanted, corpus = new_corpus(args), Corpus.load(path, workers=args.workers)
    settings: list[tuple[str, object, object]] = [
        (name, wanted, corpus) for name in ("measure", "weighting") if getattr(args, name)
    ]
    settings += [(name, wanted.tokenizer, corpus.tokenizer) for name in _tokenizer_options(args)]
    for name, asked, own in settings:
        if getattr(asked, name) != getattr(own, name):
            option = "keep-case" if name == "lowercase" else name.replace("_", "-")
            raise UsageError(
                f"{path} was saved with another --{option}; leave that out, or save the corpus again"
            )
    return corpus


def _tokenizer_options(args: argparse.Namespace) -> dict[str, Any]:
    """Those that the user has set."""
    chosen = {name: getattr(args, name) for name in ("keep_numbers", "stem", "char_ngrams")}
    chosen = {name: value for name, value in chosen.items() if value is not None}
    if args.keep_case:
        chosen["lowercase"] = False
    if args.stop_words is not None:
        built_in, name = {"english": "english", "none": None}, args.stop_words.lower()
        if not (name in built_in or is_url(name) or Path(args.stop_words).exists()):
            raise UsageError(
                f"--stop-words takes english, none or a file; there is no file {args.stop_words}"
            )
        chosen["stop_words"] = (
            built_in[name] if name in built_in else read_text(args.stop_words).replace(",", " ").split()
        )
    return chosen
