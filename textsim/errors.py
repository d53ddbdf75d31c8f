"""The errors that textsim adds to Python's own."""

import os


class UsageError(ValueError):
    """A call or command that asks for something wrong. Any other ValueError is a bug."""


class InputError(OSError):
    """A file or URL that cannot be read, with the cause in plain words."""

    def __init__(self, source: str | os.PathLike[str], cause: str) -> None:
        self.source = os.fspath(source)
        self.cause = cause
        super().__init__(f"{self.source}: {cause}")

    def __reduce__(self) -> tuple[type["InputError"], tuple[str, str]]:
        return type(self), (self.source, self.cause)


class MissingFileError(InputError, FileNotFoundError):
    """An input that does not exist."""
