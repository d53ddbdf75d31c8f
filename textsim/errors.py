"""The errors that textsim adds to Python's own, and the remedies that they suggest."""

import os
import re
from typing import NamedTuple

AnyPath = str | os.PathLike[str]


def without_login(name: str) -> str:
    """A URL without its user:password@, which must not reach a message, a result or a report."""
    return re.sub("(?i)^(https?://)[^/?#]*@", r"\1", name) if "@" in name else name


class Remedy(NamedTuple):
    """Advice to set a parameter. It stays data, so that the command line can name its flag in its place."""

    advice: str  # with {} for the parameter: "name the columns with {}"
    parameter: str
    value: str | bool | None = None  # None leaves the value to the user

    def __str__(self) -> str:
        return self.advice.format(f"{self.parameter}={'' if self.value is None else repr(self.value)}")


class Note(NamedTuple):
    """Something that the user should know, though the call succeeded."""

    problem: str
    remedy: Remedy | None = None

    def __str__(self) -> str:
        return f"{self.problem}; {self.remedy}" if self.remedy else self.problem


class UsageError(ValueError):
    """A call or command that asks for something wrong. Any other ValueError is a bug."""

    def __init__(self, problem: str, remedy: Remedy | None = None) -> None:
        self.problem = problem
        self.remedy = remedy
        super().__init__(str(Note(problem, remedy)))


class UnknownIdError(KeyError):
    """An id that no document of the corpus has."""


class InputError(OSError):
    """A file or URL cannot be read. This is a kind of `OSError`.

    A file raises it if it is missing, damaged, cut off, locked, over a limit, or of a format that is not
    read. A URL also raises it after an HTTP error, a partial answer, a time-out or a redirect loop.

    Attributes:
        source: The path or the URL, without any `user:password@`.
        cause: What is wrong, in plain words.

    Example:
        >>> try:
        ...     textsim.read_text("absent.pdf")
        ... except textsim.InputError as error:
        ...     print(error.source, "-", error.cause)
        absent.pdf - no such file
    """

    def __init__(self, source: AnyPath, cause: str, remedy: Remedy | None = None) -> None:
        self.source = without_login(os.fspath(source))
        self.cause = cause
        self.problem = f"{self.source}: {cause}"
        self.remedy = remedy
        super().__init__(str(Note(self.problem, remedy)))

    def __reduce__(self) -> tuple[type["InputError"], tuple[str, str, Remedy | None]]:
        return type(self), (self.source, self.cause, self.remedy)


class MissingFileError(InputError, FileNotFoundError):
    """An input that does not exist."""
