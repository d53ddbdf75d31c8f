"""Options and value types that several commands share."""

import argparse
from collections.abc import Iterable
from decimal import Decimal

from textsim.errors import UsageError
from textsim.text.normalize import IGNORABLE, IgnoreRules, check_ignore
from textsim.writers.tables import FORMATS


def threshold(text: str) -> float:
    """A score typed as ``0.8``, ``0,8`` or ``80%``."""
    typed = text.strip().replace(",", ".")
    try:
        # Decimal, so that 57.7% is the same float as 0.577.
        number = Decimal(typed.removesuffix("%")) / (100 if typed.endswith("%") else 1)
        if 0 <= number <= 1:
            return float(number)
        example = f"{number / 100} or {number}%" if 1 < number <= 100 else "0.8 or 80%"
    except ArithmeticError:
        example = "0.8 or 80%"
    raise argparse.ArgumentTypeError(f"{text!r} is not a score from 0 to 1; write {example}")


def count(text: str) -> int:
    """A whole number of at least 1."""
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def add_output_options(
    parser: argparse.ArgumentParser, otherwise: str = "a table on a terminal, and otherwise CSV"
) -> None:
    """The options that `Output` reads."""
    group = parser.add_argument_group("output")
    group.add_argument(
        "-o", "--output", metavar="FILE", help="write to this file: a new one, or an earlier result"
    )
    group.add_argument(
        "--format",
        type=str.lower,
        choices=list(FORMATS),
        help=f"default: by FILE's extension, {otherwise}",
    )
    group.add_argument(
        "--force", action="store_true", help="let an output replace any file that is not an input"
    )
    group.add_argument(
        "--raw",
        action="store_true",
        help="in CSV, put no apostrophe before cells that a spreadsheet would run as formulas",
    )


def choice(text: str) -> str:
    """A name as the library spells it, from one typed as ``Jaro-Winkler``."""
    return text.lower().replace("-", "_")


def ignore_rules(text: str) -> IgnoreRules:
    """The rules that --ignore names."""
    try:
        return () if text.lower() == "none" else check_ignore(text.lower())
    except UsageError as error:
        raise argparse.ArgumentTypeError(f"{error}, or none") from None


def add_string_options(
    parser: argparse._ActionsContainer, measures: Iterable[str], ignore: tuple[str, ...]
) -> None:
    """--measure, and --ignore with its default."""
    parser.add_argument(
        "--measure",
        type=choice,
        choices=list(measures),
        default="levenshtein",
        help="how to compare (default: levenshtein)",
    )
    parser.add_argument(
        "--ignore",
        type=ignore_rules,
        default=ignore,
        metavar="LIST",
        help=f"none, or some of {','.join(IGNORABLE)} (default: {','.join(ignore) or 'none'})",
    )


def add_ocr_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ocr", action="store_true", help="read scanned PDF pages through Tesseract")
    parser.add_argument(
        "--ocr-language", metavar="CODE", help="--ocr in another language than eng, such as deu or deu+eng"
    )


def add_workers_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workers", type=count, metavar="N", help="how many cores to use (default: all)")
