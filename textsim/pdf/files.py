"""The input files and their pages."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from textsim._util.validation import check_count
from textsim.errors import AnyPath, InputError, Remedy, UsageError
from textsim.readers.pdf.pdfium import PDFIUM_LOCK, open_pdf, pdfium
from textsim.readers.streams import LockedError


class PdfFile(NamedTuple):
    """A PDF that is known to open."""

    path: str
    password: str | None  # None if it needs none
    page_count: int
    size: int  # in bytes
    modified: int  # in nanoseconds, as `os.stat` gives it

    def __repr__(self) -> str:
        return f"PdfFile({self.path!r})"  # never the password

    def pages(self) -> list[Page]:
        return [Page(self, number) for number in range(1, self.page_count + 1)]

    def check_unchanged(self) -> None:
        """What was found out about its pages holds only for the file as it was."""
        status = Path(self.path).stat()
        if (status.st_size, status.st_mtime_ns) != (self.size, self.modified):
            raise InputError(self.path, "was changed while it was being read; try again")


class Page(NamedTuple):
    file: PdfFile
    number: int  # from 1


def check_page(file: PdfFile, number: object) -> int:
    checked = check_count("a page number", number)
    if checked > file.page_count:
        raise UsageError(f"{file.path} has no page {checked}: its last page is {file.page_count}")
    return checked


def list_pdfs(paths: AnyPath | Iterable[AnyPath]) -> list[str]:
    """The paths, with each folder replaced by its PDFs."""
    named = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [path for each in named for path in _pdfs_at(os.fsdecode(each))]


def _pdfs_at(typed: str) -> list[str]:
    """A file, or a folder's PDFs. Subfolders are left out, since one may hold an earlier run's output."""
    if not typed or not Path(typed).is_dir():
        return [typed]
    shown = (path for path in Path(typed).iterdir() if not path.name.startswith("."))
    paths = sorted(str(path) for path in shown if path.suffix.lower() == ".pdf" and not path.is_dir())
    if not paths:
        raise InputError(typed, "the folder has no PDF files")
    return paths


def open_files(paths: AnyPath | Iterable[AnyPath], password: str | None) -> list[PdfFile]:
    """Check each file. One that is named twice, even through a link, counts once."""
    if password and any("\ud800" <= character <= "\udfff" for character in password):
        raise UsageError("the password is not valid UTF-8")
    files: dict[tuple[int, int | Path], PdfFile] = {}
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        file = _open_file(os.fsdecode(path), password)
        status = Path(path).stat()
        files.setdefault((status.st_dev, status.st_ino or Path(path).resolve()), file)
    return list(files.values())


def _open_file(path: str, password: str | None) -> PdfFile:
    with PDFIUM_LOCK:
        try:
            document = open_pdf(path, password)
        except InputError as error:
            for other in _other_passwords(password):
                with suppress(InputError):
                    document, password = open_pdf(path, other), other
                    break
            else:
                if isinstance(error, LockedError):
                    raise LockedError(path, remedy=Remedy("give it with {}", "password")) from None
                raise error from None
        with document:
            if pdfium.raw.FPDF_GetSecurityHandlerRevision(document) < 0:
                password = None
            status = Path(path).stat()
            file = PdfFile(path, password, len(document), status.st_size, status.st_mtime_ns)
            repaired = not pdfium.raw.FPDF_DocumentHasValidCrossReferenceTable(document)
    if repaired:
        from textsim.pdf.objects import check_whole

        check_whole(file)
    return file


def _other_passwords(password: str | None) -> Iterator[str | None]:
    """What else may open a file that `password` does not (ISO 32000-2, 7.6.4.3)."""
    if password:
        yield None  # among locked files there may be one that only restricts printing or editing
    if password and not password.isascii():
        import textsim.pdf.objects  # noqa: F401  # pikepdf registers the codec

        yield unicodedata.normalize("NFKC", password)  # from revision 5 on
        with suppress(UnicodeError):  # before that, PDFDocEncoding, whose bytes pdfium takes as Latin-1
            yield unicodedata.normalize("NFC", password).encode("pdfdoc_pikepdf").decode("latin-1")
