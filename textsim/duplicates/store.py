"""Holds the shingles of all texts between the passes of a search: in memory, or mostly in a file."""

import threading
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._columns import Column
from textsim._util.threads import map_sized_blocks
from textsim.duplicates.shingles import Hashes, to_shingles
from textsim.errors import UsageError

BLOCK_SIZES = (1 << 18, 1 << 21)  # the least and most characters in a block
HELD_SHINGLES = 1 << 24  # stay in memory though there is a file
_MOST_TEXTS = 2**31 - 1
_SHINGLE_BYTES = 8


class Block(NamedTuple):
    """Some consecutive texts."""

    first: int  # the position of the first among all texts
    offsets: NDArray[np.int64]
    held: Hashes | None  # their shingles, if those are in memory
    stored_at: int  # else how many shingles precede them in the file; -1 if they are held

    @property
    def positions(self) -> slice:
        return slice(self.first, self.first + len(self.offsets) - 1)


class ShingleStore:
    """Texts as sets of shingles of `width` words. `file` is an empty temporary file."""

    def __init__(self, width: int, workers: int | None, file: IO[bytes] | None = None) -> None:
        self.blocks: list[Block] = []
        self.text_count = 0
        self._digests = [np.empty(0, np.uint64)]
        self._width, self._workers, self._file = width, workers, file
        self._held = self._stored = 0
        self._lock = threading.Lock()

    def add(self, texts: Column, label: str | None = None) -> None:
        if self.text_count + len(texts) > _MOST_TEXTS:
            raise UsageError(f"there are more than the limit of {_MOST_TEXTS:,} texts")

        def shingle(start: int, stop: int) -> tuple[Block, Hashes]:
            offsets, shingles, digests = to_shingles(texts.part(start, stop), self._width)
            return Block(self.text_count + start, offsets, *self._put_away(shingles)), digests

        for block, digests in map_sized_blocks(shingle, texts.sizes(), BLOCK_SIZES, self._workers, label):
            self.blocks.append(block)
            self._digests.append(digests)
        self.text_count += len(texts)

    def _put_away(self, shingles: Hashes) -> tuple[Hashes | None, int]:
        with self._lock:
            if self._file is None or self._held < HELD_SHINGLES:
                self._held += len(shingles)
                return shingles, -1
            self._file.write(shingles.data)
            self._stored += len(shingles)
            return None, self._stored - len(shingles)

    def take_digests(self) -> Hashes:
        """The digest of each text. The store forgets them, and takes no more texts."""
        digests, self._digests = self._digests, []
        return np.concatenate(digests)

    def shingles(self, block: Block) -> Hashes:
        if block.held is not None:
            return block.held
        shingles = np.empty(block.offsets[-1], np.uint64)
        self.read(block.stored_at, shingles.data)
        return shingles

    def read(self, position: int, out: memoryview) -> None:
        """Fill `out` with the file's shingles from `position` on."""
        file: Any = self._file
        with self._lock:
            file.seek(position * _SHINGLE_BYTES)
            file.readinto(out)
