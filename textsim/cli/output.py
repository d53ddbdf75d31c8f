"""Where results and notes go: standard output or a file, and standard error."""

import argparse
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from textsim._util.files import (
    STANDARD_ERROR,
    STANDARD_INPUT_PATH,
    STANDARD_OUTPUT,
    atomic_write,
    ends_in_separator,
    names_descriptor,
    naming_errors,
    refuse_locked,
    refuse_overwrite,
)
from textsim.errors import AnyPath, InputError, Note, UsageError
from textsim.readers.registry import HTML, format_of_head, format_of_name, is_named_as_binary
from textsim.writers.tables import FORMATS, Style, format_of_suffix, has_header
from textsim.writers.terminal import visible
from textsim.writers.values import Values

_HEAD_BYTES = 2**24  # enough for a result's first row, which in JSON holds whole cells


def note(message: str | Note) -> None:
    """Tell the user one line on standard error."""
    with naming_errors(STANDARD_ERROR):
        print(visible(message if isinstance(message, str) else f"{with_flag(message)}."), file=sys.stderr)


def note_error(error: UsageError | InputError) -> None:
    note(f"textsim: {with_flag(error)}")


def with_flag(message: Note | UsageError | InputError) -> str:
    """A message of the library, whose remedy names the flag in place of the parameter."""
    if message.remedy is None:
        return message.problem
    advice, parameter, value = message.remedy
    # header=False is --no-header, and separator="," is --separator ,
    flag = f"--{'no-' if value is False else ''}{parameter.replace('_', '-')}"
    if isinstance(value, str):
        flag += " " + value.replace("\t", "tab")
    return f"{message.problem}; {advice.format(flag)}"


def show_progress() -> bool:
    """Whether someone is watching who would want a progress bar."""
    return sys.stderr.isatty()


def counted(number: int, noun: str) -> str:
    """``1 row``, ``1,200 rows``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Output:
    """The destination that `add_output_options` describes.

    Make it before the work starts: it refuses a file that cannot or must not be written.
    """

    def __init__(self, args: argparse.Namespace, inputs: Iterable[AnyPath] = (), option: str = "-o") -> None:
        self._option = option
        self._path = None if args.output in (None, "-") else Path(args.output)
        self._on_terminal = self._path is None and sys.stdout.isatty()
        self._raw: bool = args.raw
        self._force: bool = args.force
        self.format: str = args.format or self._default_format()
        self._workers: int | None = getattr(args, "workers", 1)
        load = FORMATS[self.format].load
        if load and self._on_terminal:
            raise UsageError(f"--format {self.format} cannot be shown on a terminal; name a file with -o")
        self._binary_writer = load and load()
        if self._path is not None:
            check_target(args.output, inputs, option)

    def needs_check(self) -> bool:
        """Whether a file stands in the result's place, which `expect` may refuse to replace."""
        return self._path is not None and not self._force and self._path.is_file()

    def expect(self, names: Sequence[str]) -> None:
        """Refuse to replace any file but a result with just these columns. `write` would, but later."""
        if (path := self._path) is None or self._force:
            return

        def is_own(head: bytes) -> bool:
            writer = self._binary_writer
            return bool(writer.has_columns(names, path)) if writer else has_header(names, head)

        refuse_foreign(path, self._option, "an earlier result with these columns", is_own)

    def expect_new_file(self) -> None:
        """Refuse to replace any file, for a result that nothing tells from the user's own tables."""
        if self._path is not None and not self._force:
            refuse_foreign(self._path, self._option, "known to be an earlier result", lambda head: False)

    def _default_format(self) -> str:
        if self._path is None:
            return "table" if self._on_terminal else "csv"
        suffix = self._path.suffix.lower()
        format, name = format_of_suffix(suffix), self._path.name
        if not FORMATS[format].load and (is_named_as_binary(name) or format_of_name(name) is HTML):
            # A file of such a name with CSV in it would not open.
            raise UsageError(
                f"{self._option} cannot write {suffix} files; name a .csv, .xlsx, .parquet or .json file"
            )
        return format

    def write(self, names: Sequence[str], columns: Sequence[Values]) -> None:
        """Write the result, given column by column. None, NaN and masked entries are empty."""
        self.expect(names)
        style = Style(
            guard_formulas=not self._raw,
            width=shutil.get_terminal_size().columns if self._on_terminal else None,
            workers=self._workers,
        )
        pieces = FORMATS[self.format].write(names, columns, style)
        if self._path is None:
            write_standard_output(pieces)
        else:
            with atomic_write(self._path) as file:
                file.writelines(pieces)
        if style.guarded:
            note(
                f"An apostrophe was added before {counted(style.guarded, 'cell')} that a spreadsheet "
                "would run as a formula; --raw leaves cells as they are."
            )
        if style.shortened:
            note("Long cells are shortened to fit; --format csv or -o FILE gives them whole.")


def write_standard_output(pieces: Iterable[bytes]) -> None:
    """Write UTF-8 text: as it is, or to a terminal in its own encoding and without control characters."""
    with naming_errors(STANDARD_OUTPUT):
        if sys.stdout.isatty():
            encoding = sys.stdout.encoding  # which may lack some of the characters
            for piece in pieces:
                text = visible(piece.decode(), keep_layout=True)
                sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
        else:
            sys.stdout.flush()
            for piece in pieces:
                rest = memoryview(piece)
                while rest:  # under PYTHONUNBUFFERED, a write may stop short
                    rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.flush()


def check_target(target: AnyPath, inputs: Iterable[AnyPath], option: str = "-o") -> None:
    """Refuse, before the work starts, a file that `option` could not write or that is an input."""
    path = Path(target)
    if path.is_dir():
        raise UsageError(f"{option} {path} is a folder; name a file")
    if ends_in_separator(target):
        raise UsageError(f"{option} {target} names a folder; name a file")
    if not path.parent.is_dir():
        raise UsageError(f"{option} {path}: there is no folder {path.parent}")
    with suppress(FileNotFoundError):
        path.stat()  # which fails on a loop of links
    if path.is_file():
        refuse_overwrite(path, (STANDARD_INPUT_PATH if source == "-" else source for source in inputs))
        refuse_locked(path)


def check_own_target(target: AnyPath, inputs: Iterable[AnyPath], option: str, kind: str, force: bool) -> None:
    """As `check_target`, for a "report" or a "corpus", which replaces only another unless forced."""
    check_target(target, inputs, option)
    if not force:
        refuse_foreign(
            Path(target), option, f"a textsim {kind}", lambda head: format_of_head(head).name == kind
        )


def refuse_foreign(path: Path, option: str, what: str, is_own: Callable[[bytes], bool]) -> None:
    """Where the output's name is forgotten, as in ``--report *.docx``, a document takes its place."""
    if not path.is_file() or names_descriptor(path):
        return
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head and not is_own(head):
        raise UsageError(
            f"{option} would replace {path}, which is not {what}; name a new file, or give --force"
        )
