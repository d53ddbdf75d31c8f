"""Zip archives and mailboxes, as folders that need no disk.

A member's path continues its archive's: `essays.zip/ann.docx`, `inbox.mbox/3`, `export.zip/inbox.mbox/3`.
"""

import io
import os
import re
import stat
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from textsim._util import processes
from textsim.errors import InputError, MissingFileError
from textsim.readers import registry, streams
from textsim.readers.zip_file import reporting_damage, unpack

MAX_DEPTH = 4  # of archives within archives
_MEMBER_BYTES = 2**11  # what each member counts towards the limit on size, so that empty ones are limited too
_UTF8_NAME = 0x800
_MESSAGE_START = re.compile(registry.MAILBOX.signature)


class Member(NamedTuple):
    path: str  # within the outermost archive
    size: int
    fault: str | None = None


class _Zip:
    def __init__(self, file: BinaryIO, source: str) -> None:
        with reporting_damage(source, "or cut-off zip"):
            self._archive = zipfile.ZipFile(file)
        self._members: dict[str, zipfile.ZipInfo] = {}
        for position, info in enumerate(self._archive.infolist(), 1):
            path = _path_of(info)
            if path and not info.is_dir() and not stat.S_ISLNK(info.external_attr >> 16):
                while path in self._members:  # a zip may hold a name twice
                    stem, suffix = os.path.splitext(path)  # noqa: PTH122
                    path = f"{stem} ({position}){suffix}"
                self._members[path] = info
        self.sizes = {path: info.file_size for path, info in sorted(self._members.items())}

    def read(self, path: str, source: str, size: int = 0) -> bytes:
        with reporting_damage(source, "zipped"):
            return unpack(self._archive, self._members[path], source, size)


def _path_of(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            name = name.encode("cp437").decode()
    return "/".join(
        "__" if part == ".." else part for part in re.split(r"[/\\]", name) if part not in ("", ".")
    )


class _Mailbox:
    """Python's `mailbox` needs a path, and splits a message at any line that starts with "From "."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        starts, offset, previous = [], 0, b""
        for line in iter(lambda: file.readline(streams.HEAD_BYTES), b""):
            if previous.startswith(b"From ") and _MESSAGE_START.match(previous + line):
                starts.append(offset - len(previous))
            offset += len(line)
            previous = line
        self._starts = {str(number): start for number, start in enumerate(starts, 1)}
        ends = [*starts[1:], offset]
        self.sizes = {path: ends[int(path) - 1] - start for path, start in self._starts.items()}

    def read(self, path: str, source: str, size: int = 0) -> bytes:
        self._file.seek(self._starts[path])
        return self._file.read(min(size or self.sizes[path], self.sizes[path]))


_Archive = _Zip | _Mailbox


def _open(file: BinaryIO, source: str) -> _Archive | None:
    """None if the file is no archive, though it may be a document that is zipped."""
    format = registry.format_of_head(file.read(streams.HEAD_BYTES))
    file.seek(0)
    if format is registry.MAILBOX:
        return _Mailbox(file)
    if format is registry.ZIP:
        archive = _Zip(file, source)
        if not registry.is_package(archive.sizes):
            return archive
    return None


def list_members(path: str) -> list[Member] | None:
    """The files in an archive and in those that it holds. None if it is none, or is a single message."""
    unpacked = 0

    def members(archive: _Archive, prefix: str, depth: int) -> Iterator[Member]:
        nonlocal unpacked
        if isinstance(archive, _Zip):
            unpacked += sum(archive.sizes.values()) + _MEMBER_BYTES * len(archive.sizes)
            if unpacked > streams.MAX_UNPACKED_BYTES:
                raise streams.too_large(path, streams.MAX_UNPACKED_BYTES, "unpacks to a size")
        for name, size in archive.sizes.items():
            inner, fault = None, None
            if isinstance(archive, _Zip) and registry.may_be_archive(name):
                try:
                    inner = _open_member(archive, name, path)
                except InputError as error:
                    fault = error.cause
            if not _is_folder(inner):
                yield Member(prefix + name, size, fault)
            elif inner and depth < MAX_DEPTH:
                yield from members(inner, f"{prefix}{name}/", depth + 1)
            else:
                yield Member(prefix + name, size, f"archives are nested more than {MAX_DEPTH} deep")

    with streams.open_file(path) as file:
        archive = _open(file, path)
        return list(members(archive, "", 1)) if archive and _is_folder(archive) else None


def _is_folder(archive: _Archive | None) -> bool:
    return isinstance(archive, _Zip) or (archive is not None and len(archive.sizes) > 1)


def _open_member(archive: _Archive, name: str, source: str) -> _Archive | None:
    if registry.format_of_head(archive.read(name, source, streams.HEAD_BYTES)) not in registry.ARCHIVES:
        return None
    return _open(io.BytesIO(_read(archive, name, source)), source)


def _read(archive: _Archive, name: str, source: str) -> bytes:
    if archive.sizes[name] > streams.MAX_UNPACKED_BYTES:
        raise streams.too_large(source, streams.MAX_UNPACKED_BYTES, "unpacks to a size")
    return archive.read(name, source)


class _OpenArchives:
    """An archive on disk, and the nested ones that led to the member last read."""

    def __init__(self) -> None:
        self._files = ExitStack()
        self._chain: list[tuple[str, _Archive]] = []  # each with its path and a final slash

    def find(self, source: str) -> tuple[_Archive, str]:
        path = Path(source).as_posix()
        while self._chain and not path.startswith(self._chain[-1][0]):
            self._chain.pop()
        if not self._chain:
            self.close()
            outer = next((parent for parent in Path(source).parents if os.path.isfile(parent)), None)  # noqa: PTH113
            if outer and (archive := _open(self._files.enter_context(streams.open_file(outer)), source)):
                self._chain.append((f"{outer.as_posix()}/", archive))
        while 0 < len(self._chain) <= MAX_DEPTH:
            prefix, archive = self._chain[-1]
            rest = path.removeprefix(prefix)
            if rest in archive.sizes:
                return archive, rest
            folders = (rest[: slash.start()] for slash in re.finditer("/", rest))
            name = next((folder for folder in folders if folder in archive.sizes), None)
            if not (name and (inner := _open_member(archive, name, source))):
                break
            self._chain.append((f"{prefix}{name}/", inner))
        raise MissingFileError(source, "no such file")

    def close(self) -> None:
        self._chain.clear()
        self._files.close()


_in_worker = _OpenArchives()  # a worker reads many members in a row, and ends with its batch


def read_member(source: str, check_large: Callable[[bytes, int], None] | None = None) -> bytes:
    """Return the content of a path that leads through an archive; see `streams.read_open_file`."""
    archives = _in_worker if processes.is_worker else _OpenArchives()
    try:
        archive, name = archives.find(source)
        if check_large and archive.sizes[name] > streams.LARGE_BYTES:
            check_large(archive.read(name, source, streams.HEAD_BYTES), archive.sizes[name])
        return _read(archive, name, source)
    finally:
        if archives is not _in_worker:
            archives.close()
