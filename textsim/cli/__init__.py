"""The ``textsim`` command: choose a subcommand, run it, and report what went wrong.

A subcommand is the module of its name in `commands`, with ``add_arguments(parser)`` and ``run(args) -> int``.
Its docstring starts its ``--help``, and itself starts with an example. Only the chosen one is imported.
The user's mistakes and the system's failures get one line. Anything else is a bug, and keeps its traceback.
"""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import textsim
from textsim._util.files import STANDARD_OUTPUT, naming_errors
from textsim.cli.output import note, with_flag
from textsim.errors import InputError, UsageError

INTRODUCTION = """Examples:
  textsim compare reports/ --report similar.html
  textsim match orders.csv customers.csv -o linked.csv

Tell how alike texts are: documents, PDF pages, names and tables."""
COMMANDS = {
    "compare": "find similar documents among files, folders and URLs",
    "search": "find the documents that best answer a query, and show their best passages",
    "copies": "find the passages that documents have copied, and from where",
    "grep": "find a phrase in documents, despite spelling mistakes",
    "uniq": "remove the near-duplicate texts from large JSON Lines, Parquet or CSV files",
    "pages": "find and delete duplicate pages in PDF files",
    "score": "add the edit distance between two columns to each row of a table",
    "match": "link the rows of two tables that are the same thing, or group the duplicates in one",
    "distance": "show the edit distance between two strings, step by step",
    "connector": "serve a corpus over JSON-RPC on standard input and output",
}

INPUT_FAILED = 1
WRONG_CALL = 2
# What a shell reports for a process that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
PIPE_CLOSED = 141


class _Parser(argparse.ArgumentParser):
    introduction = ""

    def format_help(self) -> str:
        # argparse puts a description after the usage, which can fill a screen.
        return f"{self.introduction.strip()}\n\n{super().format_help()}"

    def error(self, message: str) -> NoReturn:
        note(f"{self.prog}: {message} (see {self.prog} --help)")
        raise SystemExit(WRONG_CALL)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    _replace_closed_streams()
    if sys.platform == "win32":
        _use_utf8_in_pipes()
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv))
        with naming_errors(STANDARD_OUTPUT):
            sys.stdout.flush()
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)
    except BrokenPipeError:
        _discard_standard_output()
        return PIPE_CLOSED
    except UsageError as error:
        return _fail(with_flag(error), WRONG_CALL)
    except InputError as error:
        return _fail(with_flag(error), INPUT_FAILED)
    except ModuleNotFoundError as error:  # an extra that is not installed
        return _fail(str(error), INPUT_FAILED)
    except OSError as error:
        if error.filename == STANDARD_OUTPUT:
            _discard_standard_output()
        where = f"{error.filename}: " if error.filename else ""
        return _fail(f"{where}{error.strerror or error}", INPUT_FAILED)
    except MemoryError as error:
        return _fail(str(error) or "out of memory", INPUT_FAILED)
    return status


def _replace_closed_streams() -> None:
    """A result for a closed standard output must fail, and notes for a closed standard error just go."""
    for name, access in (("stdout", os.O_RDONLY), ("stderr", os.O_WRONLY)):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), "w"))


def _use_utf8_in_pipes() -> None:
    """Results are UTF-8. Notes, help and a piped password would be in the system's code page."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            with suppress(io.UnsupportedOperation):  # a program that calls `main` may have read from it
                stream.reconfigure(encoding="utf-8", errors=stream.errors)


def _discard_standard_output() -> None:
    """Python flushes it again at exit, and would complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(cause: str, status: int) -> int:
    note(f"textsim: {cause}")
    return status


def _run(argv: list[str]) -> int:
    try:
        name = _choose_command(argv[:1])
        command = importlib.import_module(f"textsim.cli.commands.{name}")
        parser = _Parser(prog=f"textsim {name}", formatter_class=argparse.RawDescriptionHelpFormatter)
        parser.introduction = command.__doc__ or ""
        command.add_arguments(parser)
        # Options may stand between file names. That mode mishandles "--" before Python 3.13.
        parse = parser.parse_args if "--" in argv else parser.parse_intermixed_args
        args = parse(argv[1:])
    except SystemExit as stop:
        return int(stop.code or 0)
    if sys.platform == "win32":
        from textsim.cli.wildcards import expand_inputs

        expand_inputs(args)
    return int(command.run(args))


def _choose_command(first: list[str]) -> str:
    if first and first[0] in COMMANDS:
        return first[0]
    parser = _Parser(prog="textsim", epilog="textsim COMMAND --help describes a command.")
    parser.introduction = INTRODUCTION
    build = ", ".join(f"{key}: {value}" for key, value in textsim.build_info().items())
    parser.add_argument("--version", action="version", version=f"textsim {textsim.__version__} ({build})")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    if not first:
        parser.print_help(sys.stderr)
        raise SystemExit(WRONG_CALL)
    parser.parse_args(first)
    raise AssertionError("the parser exits on anything but a command")
