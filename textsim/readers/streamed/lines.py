"""Tables in plain text. Reading notes the lines of each row, so that copying need not parse them again."""

import codecs
import io
from abc import abstractmethod
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, compress, islice
from typing import BinaryIO, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from textsim._columns import as_column
from textsim.errors import InputError, Note, Remedy
from textsim.readers.encoding import decode_text, guess_encoding
from textsim.readers.streamed.base import BATCH_ROWS, BATCH_SIZE, Batch, StreamedTable, StreamOptions, as_text
from textsim.readers.streamed.file import TableFile

Row = tuple[Sequence[str | None], str | None]  # its texts, and its id

_MARKED = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")  # a mark may start another's
_NAME_IT = Remedy("mend it there, or name its encoding with {}", "encoding")
_LINES_AT_ONCE = 64


class TextFile:
    """A file whose encoding is named, marked, or guessed from its `head`."""

    def __init__(self, file: TableFile, encoding: str | None) -> None:
        self.file = file
        self.notes: list[Note] = []
        head = file.head()
        marked = next((name for name in _MARKED if head.startswith("\ufeff".encode(name))), None)
        self.mark = "\ufeff".encode(marked) if marked else b""
        self.codec = codecs.lookup(marked or encoding or self._guess(head)).name
        self.head = head.removeprefix(self.mark).decode(self.codec, "replace")
        # Where line ends are single bytes, Latin-1 carries any line through unchanged.
        self.verbatim_codec = self.codec if b"\0" in "\n".encode(self.codec) else "latin-1"

    def _guess(self, head: bytes) -> str:
        whole = head[: max(head.rfind(b"\n"), head.rfind(b" ")) + 1] or head.decode(errors="ignore").encode()
        self.notes += decode_text(whole, self.file.source).notes
        if not self.notes:
            return "utf-8"
        name = guess_encoding(whole, self.file.source)
        try:
            return codecs.lookup(name.replace("windows-", "cp")).name
        except LookupError:
            raise InputError(self.file.source, f"seems to be {name} text", _NAME_IT) from None

    def lines(self, codec: str, newline: str) -> Iterator[str]:
        """With their line ends. `newline` is as for `open`."""
        count = 0
        with self.file.open() as stream:
            stream.read(len(self.mark))
            text = io.TextIOWrapper(stream, codec, newline=newline)
            try:
                for count, line in enumerate(text, 1):  # noqa: B007
                    yield line
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):  # in bytes that were decoded ahead
                    count += error.object[: error.start].count(b"\n")
                raise InputError(
                    self.file.source, f"line {count + 1} is not {codec} text", _NAME_IT
                ) from None
            text.detach()


class LineTable(StreamedTable):
    """A table whose lines are a header, and then entries: rows, and blank lines. Those stay as they are."""

    newline: ClassVar[str]

    def __init__(self, text: TextFile, options: StreamOptions) -> None:
        super().__init__(text.file, options)
        self.text, self.notes = text, text.notes
        self._header_lines = 0
        self._heights = array("I")  # the lines of each entry
        self._blanks = array("q")  # for each blank entry, the number of rows above it

    @abstractmethod
    def _entries(self) -> Iterator[tuple[int, Row | None]]:
        """Each entry's number of lines, and its row unless it is blank."""

    def _difference(self, other: Self) -> str | None:
        return "encoding" if self.text.codec != other.text.codec else None

    def batches(self) -> Iterator[Batch]:
        texts: list[str | None] = []
        ids: list[str | None] = []
        size = 0
        for height, row in self._entries():
            if row is None:
                self._blanks.append(len(self._heights) - len(self._blanks))
            else:
                texts.append(text := row[0][0] if len(row[0]) == 1 else as_text(row[0]))
                ids.append(row[1])
                size += len(text or "")
            self._heights.append(height)
            if size > BATCH_SIZE or len(texts) == BATCH_ROWS:
                yield Batch(as_column(texts), ids)
                texts, ids, size = [], [], 0
        yield Batch(as_column(texts), ids)

    def _kept_lines(self, keep: NDArray[np.bool_], with_header: bool) -> Iterator[str]:
        entries = np.insert(keep, np.asarray(self._blanks), True)
        heights = np.asarray(self._heights)
        choices = (
            entries[start : start + BATCH_ROWS].repeat(heights[start : start + BATCH_ROWS]).tobytes()
            for start in range(0, len(entries), BATCH_ROWS)
        )
        header = [with_header] * self._header_lines
        lines = self.text.lines(self.text.verbatim_codec, self.newline)
        return compress(lines, chain(header, chain.from_iterable(choices)))

    @classmethod
    def write(cls, parts: Sequence[tuple[Self, NDArray[np.bool_]]], out: BinaryIO) -> None:
        first = parts[0][0]
        codec, line_end = first.text.verbatim_codec, "\r\n" if "\r\n" in first.text.head else "\n"
        out.write(first.text.mark)
        owed = ""  # a file's last line may lack its end
        for table, keep in parts:
            lines = table._kept_lines(keep, table is first)
            while piece := "".join(islice(lines, _LINES_AT_ONCE)):
                out.write((owed + piece).encode(codec))
                owed = "" if piece.endswith(("\n", cls.newline or "\r")) else line_end
