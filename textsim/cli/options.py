"""Options and value types that several commands share."""

import argparse
from collections.abc import Collection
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
        "-o", "--output", metavar="FILE", help="write the result to this file (default: standard output)"
    )
    group.add_argument(
        "--format",
        type=str.lower,
        choices=list(FORMATS),
        help=f"the result's format (default: by the extension of -o, {otherwise})",
    )
    group.add_argument(
        "--force",
        action="store_true",
        help="overwrite an existing file even if it is not an earlier result; inputs are never overwritten",
    )
    group.add_argument(
        "--raw",
        action="store_true",
        help="in CSV and TSV, do not put an apostrophe before cells that a spreadsheet would run as formulas",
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
    parser: argparse._ActionsContainer, measures: Collection[str], ignore: tuple[str, ...]
) -> None:
    """--measure, and --ignore with its default."""
    parser.add_argument(
        "--measure",
        type=choice,
        choices=list(measures),
        default="levenshtein",
        metavar="NAME",
        help=f"how to score two strings: {', '.join(measures)} (default: levenshtein)",
    )
    parser.add_argument(
        "--ignore",
        type=ignore_rules,
        default=ignore,
        metavar="LIST",
        help=f"the differences to ignore, with commas between: any of {', '.join(IGNORABLE)}; or none "
        f"(default: {','.join(ignore) or 'none'})",
    )


def add_ocr_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ocr", action="store_true", help="read the text of scanned PDF pages (needs Tesseract)"
    )
    parser.add_argument(
        "--ocr-language",
        metavar="CODE",
        help="like --ocr, for scans in this language, such as deu or deu+eng (default: eng)",
    )


def add_workers_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workers", type=count, metavar="N", help="how many cores to use (default: all)")
