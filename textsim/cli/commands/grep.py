"""Examples:
  textsim grep "harbor wall" examples/documents --max-distance 1
  textsim grep -il "jon smyth" contracts.zip scans/ -k 2 --ocr
  textsim grep Müller letters/ -k 1 --ignore accents -o found.csv

Find a phrase in documents and tables, despite spelling mistakes.

Each matching line is shown as FILE:PLACE:TEXT, or as PLACE:TEXT if you name
one file. PLACE is the line number, the page of a PDF on which the match
starts, or the row (from 1) and column of a JSON Lines, Parquet or gzipped
table. Any run of spaces and line breaks counts as one space, so a phrase is
found even where it wraps. Its lines are then shown as one.

On a terminal, long lines are cut down to the text around the match. Control
characters are always shown as escapes.

-o or --format gives a table with a row for each match. Its columns are file,
line, page, row, column, start, end, distance and match. start and end are
offsets into the extracted text, or into the cell.

The exit status is 0 if something was found, 1 if nothing was, and 2 after an
error. A file that cannot be read is reported, and the rest are still searched.
"""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from textsim._util.files import STANDARD_OUTPUT, naming_errors
from textsim.cli import options, table_options
from textsim.cli.commands.grep_inputs import Inputs, Text
from textsim.cli.commands.grep_lines import COLUMNS, Lines, matching_lines, rows_of, shown
from textsim.cli.output import Output, note
from textsim.errors import UsageError
from textsim.strings.find import Occurrence, find
from textsim.writers.terminal import MAGENTA, coloured, visible, wants_colour

FOUND, NOT_FOUND, FAILED = 0, 1, 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", metavar="PATTERN", help="the text to look for; not a regular expression")
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="INPUT",
        help="documents, tables, folders, zips, mailboxes or URLs; - or none is standard input",
    )
    parser.add_argument(
        "-k",
        "--max-distance",
        type=int,
        required=True,
        metavar="N",
        help="how many characters may be inserted, deleted or replaced (required)",
    )
    parser.add_argument("-i", "--ignore-case", action="store_true", help="the same as --ignore case")
    parser.add_argument(
        "--ignore",
        type=options.ignore_rules,
        metavar="LIST",
        help="differences to ignore: any of case,accents,punctuation. Spacing is ignored unless LIST is none",
    )
    summary = parser.add_mutually_exclusive_group()
    summary.add_argument(
        "-c", "--count", action="store_true", help="print only the number of matching lines in each file"
    )
    summary.add_argument(
        "-l", "--files-with-matches", action="store_true", help="print only the names of the files that match"
    )
    summary.add_argument("-q", "--quiet", action="store_true", help="print nothing; only set the exit status")
    parser.add_argument(
        "--color",
        "--colour",
        choices=["auto", "always", "never"],
        default="auto",
        help="when to colour matches (default: on a terminal, unless NO_COLOR is set)",
    )
    # What these ask of grep is always done.
    parser.add_argument("-n", "-r", "-R", "-F", action="store_true", help=argparse.SUPPRESS)
    options.add_ocr_options(parser)
    options.add_workers_option(parser)
    table_options.add_table_options(parser)
    options.add_output_options(parser, otherwise="and otherwise lines like grep's")


def run(args: argparse.Namespace) -> int:
    rules = [] if args.ignore == () else ["spacing", *(args.ignore or ())]
    if args.ignore_case:
        rules.append("case")
    search = partial(find, args.pattern, max_distance=args.max_distance, ignore=",".join(rules))
    search("")  # refuses a wrong call before anything is read
    if not args.sources and sys.stdin.isatty():
        raise UsageError("name the files or folders to search, after the pattern")
    inputs = Inputs(args)
    results = ((name, _matches(texts, search)) for name, texts in inputs.read())
    try:
        if args.output or args.format:
            found = _write_table(args, inputs, results)
        elif args.quiet:
            found = any(any(lines) for _, lines in results)
        else:
            found = _print_lines(args, inputs.are_several, results)
    except BrokenPipeError:
        raise
    except OSError as error:  # the usual status for it would say "not found"
        note(f"textsim: {error.filename}: {error.strerror}" if error.filename else f"textsim: {error}")
        return FAILED
    inputs.note_problems()
    return FAILED if inputs.failures and not (args.quiet and found) else FOUND if found else NOT_FOUND


def _matches(texts: Iterable[Text], search: Callable[[str], list[Occurrence]]) -> Iterator[Lines]:
    for text in texts:
        yield from matching_lines(text, search(text.text))


def _print_lines(
    args: argparse.Namespace, names_files: bool, results: Iterable[tuple[str, Iterator[Lines]]]
) -> bool:
    in_colour = (args.color != "never" and wants_colour(sys.stdout)) or args.color == "always"
    on_terminal = sys.stdout.isatty()
    encoding = sys.stdout.encoding if on_terminal else "utf-8"
    found = False
    for name, matches in results:
        file = coloured(visible(name), MAGENTA) if in_colour else visible(name)
        prefix = f"{file}:" if names_files else ""
        if args.count:
            count = sum(1 for _ in matches)
            printed, found = [f"{prefix}{count}"], found or count > 0
        else:
            if args.files_with_matches:
                printed = [file] if any(matches) else []
            else:
                printed = [prefix + shown(lines, in_colour, shorten=on_terminal) for lines in matches]
            found = found or bool(printed)
        with naming_errors(STANDARD_OUTPUT):
            sys.stdout.buffer.writelines(f"{line}\n".encode(encoding, "backslashreplace") for line in printed)
            sys.stdout.buffer.flush()
    return found


def _write_table(
    args: argparse.Namespace, inputs: Inputs, results: Iterable[tuple[str, Iterator[Lines]]]
) -> bool:
    if args.count or args.files_with_matches or args.quiet:
        raise UsageError("-o and --format give a row for each match; drop -c, -l or -q")
    output = Output(args, [file.name for file in inputs.files if not file.in_folder])
    output.expect(COLUMNS)
    rows = [row for name, matches in results for lines in matches for row in rows_of(name, lines)]
    output.write(COLUMNS, [[row[at] for row in rows] for at in range(len(COLUMNS))])
    return bool(rows)
