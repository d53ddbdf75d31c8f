"""Keeps the files that a command writes from costing one of the documents that it reads."""

import argparse
import os
from collections.abc import Sequence

from textsim._util.files import place_of
from textsim.cli.output import Output, check_own_target
from textsim.errors import UsageError
from textsim.readers.discover import InputFile

_KINDS = {"--save": "corpus", "--report": "report"}


class Targets:
    """The files of -o, --report and, where a command has it, --save. The result has these `columns`."""

    def __init__(self, args: argparse.Namespace, columns: Sequence[str], save: str | None = None) -> None:
        self._args, self._columns = args, columns
        named = {"-o": args.output, "--save": save, "--report": args.report}
        self._paths: dict[str, str] = {option: path for option, path in named.items() if path is not None}

    def leave_out(self, files: list[InputFile]) -> list[InputFile]:
        """Leave out what an earlier call wrote into a folder. Any other file there stays an input."""
        in_folders = {file.identity for file in files if file.in_folder}
        earlier = {
            os.path.realpath(path)
            for option, path in self._paths.items()
            if os.path.realpath(path) in in_folders and self._is_earlier_output(option)
        }
        return [file for file in files if file.identity not in earlier]

    def check(self, files: list[InputFile], saved: str | None = None, also_read: str | None = None) -> Output:
        """Refuse, before any work, to write over an input or to write one file twice.

        The `saved` corpus that is read may be saved again, since it only grows.
        """
        inputs = [file.name for file in files] + ([also_read] if also_read else [])
        options: dict[str, str] = {}
        for option, path in self._paths.items():
            if (first := options.setdefault(place_of(path), option)) != option:
                raise UsageError(f"{first} and {option} each need a file of their own")
            real = os.path.realpath(path)
            # A zip archive or a mailbox is listed only by what it holds.
            inputs += [path] if any(file.identity.startswith(real + os.sep) for file in files) else []
        for option, kind in _KINDS.items():
            if option in self._paths:
                guarded = [name for name in inputs if (option, name) != ("--save", saved)]
                check_own_target(self._paths[option], guarded, option, kind, self._args.force)
        output = Output(self._args, inputs)
        output.expect(self._columns)
        return output

    def _is_earlier_output(self, option: str) -> bool:
        """Whether `option` could replace its file without --force."""
        try:
            if option == "-o":
                Output(argparse.Namespace(**{**vars(self._args), "force": False})).expect(self._columns)
            else:
                check_own_target(self._paths[option], [], option, _KINDS[option], force=False)
        except UsageError:
            return False
        return True
