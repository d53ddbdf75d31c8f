"""The options that say how documents are scored, and the corpus that they ask for."""

import argparse
import dataclasses
from pathlib import Path
from typing import Any

from textsim.cli import options
from textsim.documents.corpus import Corpus, default_tokenizer
from textsim.documents.measures import MEASURES
from textsim.documents.weighting import WEIGHTINGS
from textsim.errors import UsageError
from textsim.readers import read_text
from textsim.readers.streams import is_url

_OR_SAVE_AGAIN = "leave that out, or save the corpus again"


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
    group.add_argument(
        "--whole-page", action="store_true", help="count a web page's menus, site header and footer too"
    )


def open_corpus(args: argparse.Namespace, saved: str | None, keep_text: bool = False) -> Corpus:
    """An empty corpus with the chosen settings, or a `saved` one, which must have those settings."""
    scoring = {name: getattr(args, name) for name in ("measure", "weighting") if getattr(args, name)}
    tokenizing = _tokenizer_options(args)
    tokenizer = dataclasses.replace(default_tokenizer(args.measure), **tokenizing)
    if saved is None:
        keep_text = keep_text or args.keep_text
        return Corpus(tokenizer=tokenizer, keep_text=keep_text, workers=args.workers, **scoring)
    corpus = Corpus.load(saved, workers=args.workers)
    differing = [name for name in scoring if scoring[name] != getattr(corpus, name)]
    differing += [name for name in tokenizing if getattr(tokenizer, name) != getattr(corpus.tokenizer, name)]
    if differing:
        option = "keep-case" if differing[0] == "lowercase" else differing[0].replace("_", "-")
        raise UsageError(f"{saved} was saved with another --{option}; {_OR_SAVE_AGAIN}")
    if args.keep_text and not corpus.keep_text:
        raise UsageError(f"{saved} was saved without --keep-text; {_OR_SAVE_AGAIN}")
    return corpus


def _tokenizer_options(args: argparse.Namespace) -> dict[str, Any]:
    """Those that the user has set."""
    chosen = {name: getattr(args, name) for name in ("keep_numbers", "stem", "char_ngrams")}
    chosen = {name: value for name, value in chosen.items() if value is not None}
    if args.whole_page:
        chosen["whole_page"] = True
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
