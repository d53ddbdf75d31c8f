"""Options and value types that several commands share."""

from __future__ import annotations

import argparse
import signal
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

from textsim.cli.formats import FORMATS
from textsim.cli.output import note

if TYPE_CHECKING:
    from textsim.readers.tables import Table

_DECODED_IN_A_MOMENT = 2**26  # bytes

TABLE_HELP = "a CSV, TSV, JSON Lines, Excel, ODS or Parquet file, or - for standard input"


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


def add_output_options(parser: argparse.ArgumentParser) -> None:
    """The options that `Output` reads."""
    group = parser.add_argument_group("output")
    group.add_argument("-o", "--output", metavar="FILE", help="write the result to this file")
    group.add_argument(
        "--format",
        type=str.lower,
        choices=list(FORMATS),
        help="default: by FILE's extension, a table on a terminal, and otherwise CSV",
    )
    group.add_argument(
        "--force", action="store_true", help="let an output replace any file that is not an input"
    )
    group.add_argument(
        "--raw",
        action="store_true",
        help="in CSV, put no apostrophe before cells that a spreadsheet would run as formulas",
    )


def separator(text: str) -> str:
    """One character, or a name for the tab, which is hard to type."""
    character = "\t" if text.lower() in ("tab", r"\t") else text
    if len(character) != 1 or character in '"\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} is no separator; give one character, or tab")
    return character


def add_string_options(
    parser: argparse.ArgumentParser, measures: Iterable[str], ignore: tuple[str, ...]
) -> None:
    """--measure, and --ignore with its default."""
    from textsim.strings.ignore import IGNORABLE, check_ignore

    def rules(text: str) -> tuple[str, ...]:
        try:
            return () if text.lower() == "none" else check_ignore(text.lower())
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"{error}, or none") from None

    parser.add_argument(
        "--measure",
        type=lambda text: text.lower().replace("-", "_"),
        choices=list(measures),
        default="levenshtein",
        help="how to compare (default: %(default)s)",
    )
    parser.add_argument(
        "--ignore",
        type=rules,
        default=ignore,
        metavar="LIST",
        help=f"none, or some of {','.join(IGNORABLE)} (default: {','.join(ignore) or 'none'})",
    )


def add_table_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """The options that `load_table` reads."""
    group = parser.add_argument_group("input")
    group.add_argument(
        "--separator",
        type=separator,
        metavar="CHAR",
        help="what separates the cells of a table (default: detected among , ; | and tab)",
    )
    group.add_argument(
        "--sheet",
        metavar="NAME",
        help="the sheet of a workbook, by name or number (default: the one that has the columns)",
    )
    group.add_argument("--encoding", metavar="NAME", help="the encoding of text files (default: detected)")
    return group


def add_no_header_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-header", action="store_true", help="the first row is data; columns are named 1, 2 and so on"
    )


def load_table(args: argparse.Namespace, path: str, columns: Sequence[str], header: bool = True) -> Table:
    """Read a table as the options say, and tell the user what the reader chose."""
    from textsim.readers.tables import read_table

    with _stopping_at_once(path):
        table = read_table(
            path, columns, header=header, sheet=args.sheet, encoding=args.encoding, separator=args.separator
        )
    return announced(table)


@contextmanager
def _stopping_at_once(path: str) -> Iterator[None]:
    """Python sees no Ctrl-C while it decodes a large file. Nothing is written yet, so let the system act."""
    with ExitStack() as stack:
        with suppress(OSError, ValueError):  # no such file, or not the main thread
            is_large = Path(path).stat().st_size > _DECODED_IN_A_MOMENT
            if is_large and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_DFL))
        yield


def announced(table: Table) -> Table:
    """The table, once the user has been told what its reader chose."""
    for text in table.notes:
        note(text)
    return table


def add_workers_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workers", type=count, metavar="N", help="how many cores to use (default: all)")
