"""Turn the paths, folders and URLs that a user names into a list of files to read."""

import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from textsim._util.files import spelled_like
from textsim.errors import InputError
from textsim.readers import registry
from textsim.readers.streams import is_url

_HIDDEN = (".", "~$")  # the second starts the lock file of an open Word document
_HIDDEN_MEMBER = re.compile(r"(?:^|/)(?:\.|~\$|__MACOSX/)")


class InputFile(NamedTuple):
    """A file or URL to read."""

    name: str  # as the user would write it
    identity: str  # the real path or the URL, which is the same under every name
    size: int = 0  # in bytes; 0 for a URL or a pipe
    in_folder: bool = False  # found in a folder, not named outright
    fault: str | None = None  # why it cannot be read, if listing it showed that


def find_sources(names: Iterable[str]) -> list[InputFile]:
    """List each file and URL once, in the order given, and a folder's files in order of name.

    A zip archive or a mailbox is listed as a folder.
    """
    found: dict[str, InputFile] = {}
    visited: set[str] = set()
    for name in names:
        for source in chain.from_iterable(map(_members_or_self, _sources_under(name, visited))):
            if found.setdefault(source.identity, source).in_folder and not source.in_folder:
                found[source.identity] = source
    return list(found.values())


def _sources_under(name: str, visited: set[str]) -> Iterator[InputFile]:
    if is_url(name):
        yield InputFile(name, name)
    elif name and Path(name).is_dir():
        yield from _walk(name, visited)
    else:
        size = 0
        with suppress(OSError):  # reading it will say why
            size = Path(name).stat().st_size
        yield InputFile(name, os.path.realpath(name), size)


def _members_or_self(file: InputFile) -> list[InputFile]:
    is_unknown = not (file.in_folder or registry.format_of_name(file.name))
    if not (file.size and (is_unknown or registry.may_be_archive(file.name))):  # a pipe can be read only once
        return [file]
    from textsim.readers.archives import list_members

    try:
        members = list_members(file.name)
    except InputError as error:
        return [file._replace(fault=error.cause)]
    if members is None:
        return [file]
    return [
        InputFile(f"{file.name}/{path}", os.path.normpath(f"{file.identity}/{path}"), size, True, fault)
        for path, size, fault in members
        if not _HIDDEN_MEMBER.search(path)
    ]


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    if sys.platform == "win32" and (
        entry.stat(follow_symlinks=False).st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN
    ):
        return True  # as desktop.ini is
    return entry.name.startswith(_HIDDEN)


def _walk(top: str, visited: set[str]) -> Iterator[InputFile]:
    """Yield a folder's files, then those of its subfolders. Links are followed, but never in a circle."""
    folders = [top]
    while folders:
        folder = folders.pop()
        real = os.path.realpath(folder)
        if real in visited:
            continue
        visited.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield InputFile(folder, real, fault=f"cannot list the folder ({error.strerror})")
            continue
        subfolders = []
        for entry in entries:
            if _is_hidden(entry):
                continue
            path = spelled_like(top, entry.path)
            identity = os.path.realpath(entry.path) if entry.is_symlink() else real + os.sep + entry.name
            try:
                if entry.is_dir():
                    subfolders.append(path)
                elif entry.is_file():  # a pipe or device might never answer
                    yield InputFile(path, identity, entry.stat().st_size, in_folder=True)
            except OSError as error:
                yield InputFile(path, identity, fault=f"cannot be read ({error.strerror})")
        folders += reversed(subfolders)
