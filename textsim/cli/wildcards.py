"""Expands ``*.txt`` among a command's input files, which the shells of Windows leave to each program."""

import argparse
import glob
import os

from textsim._util.files import spelled_like
from textsim.errors import UsageError
from textsim.readers.streams import is_url

# The arguments that name inputs, in any command. A pattern, a query or an output is never expanded.
_TAKE_SEVERAL = ("sources", "against", "files", "inputs")
_TAKE_ONE = ("table", "right", "saved", "synonyms", "decisions", "stop_words")


def expand_inputs(args: argparse.Namespace) -> None:
    values = vars(args)
    for argument in _TAKE_SEVERAL:
        if values.get(argument):
            values[argument] = [name for typed in values[argument] for name in _matches(typed)]
    if "left" in values:  # `match *.csv` may name both tables
        tables = _matches(args.left)
        if len(tables) == 2 and args.right is None:
            args.left, args.right = tables
        else:
            args.left = _only_match(args.left)
    for argument in _TAKE_ONE:
        if isinstance(values.get(argument), str):
            values[argument] = _only_match(values[argument])


def _only_match(typed: str) -> str:
    first, *others = _matches(typed)
    if others:
        raise UsageError(f"{typed} matches {len(others) + 1:,} files; name one of them")
    return first


def _matches(typed: str) -> list[str]:
    """The paths that `typed` stands for, in order. If there are none, itself, for the reader to report."""
    if is_url(typed):
        return [typed]
    # Windows reads ".\my essays\" with a quotation mark for its last backslash.
    typed = typed.removesuffix('"')
    drive, rest = os.path.splitdrive(typed)  # a drive such as \\?\C: has no wildcard
    if "*" not in rest and "?" not in rest:
        return [typed]
    # Only * and ? are wildcards there, and no name can hold them. Word's lock files start with ~$.
    found = glob.glob(drive + rest.replace("[", "[[]"), recursive=True)  # noqa: PTH207
    shown = [path for path in found if not os.path.basename(path).startswith("~$")]  # noqa: PTH119
    return sorted(spelled_like(typed, path) for path in shown) or [typed]
