"""The tokenizer's kernels. Rows of numbers cross as two arrays: row i is items[offsets[i]:offsets[i + 1]]."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from textsim._fallback.column import Column

    Offsets = NDArray[np.int64]
    Items = NDArray[np.int32]
    Machine = tuple[NDArray[np.uint8], NDArray[np.uint8], NDArray[np.int64]]

_STATE, _ENDS, _STARTS, _TAKES = 0x0F, 0x10, 0x20, 0x40
_CHUNK = re.compile(r"[^\0-/:-@\[-`{-\x7f]+(?:['.,][^\0-/:-@\[-`{-\x7f]+)*")
_MARKUP = re.compile("<([/!?]|[hH].[mM])")


def _pack(rows: Iterable[list[int]]) -> tuple[Offsets, Items]:
    rows = list(rows)
    return np.cumsum([0, *map(len, rows)], dtype=np.int64), np.fromiter(chain.from_iterable(rows), np.int32)


def _unpack(offsets: Offsets, items: Items) -> list[list[int]]:
    return [items[start:stop].tolist() for start, stop in pairwise(offsets.tolist())]


def _number(rows: Iterable[Iterable[str]]) -> tuple[Offsets, Items, list[str]]:
    numbers: dict[str, int] = {}
    offsets, items = _pack([numbers.setdefault(string, len(numbers)) for string in row] for row in rows)
    return offsets, items, list(numbers)


def split_chunks(column: Column, start: int, stop: int) -> tuple[Offsets, Items, str]:
    """Cut texts where no word can go on: a row of chunk numbers for each, and the chunks, a line each."""
    offsets, items, chunks = _number(_CHUNK.findall(column[i] or "") for i in range(start, stop))
    return offsets, items, "".join(f"{chunk}\n" for chunk in chunks)


def _words(
    classes: list[int], start: int, stop: int, moves: list[list[int]], widths: list[int]
) -> Iterator[tuple[int, int, int]]:
    state, end = 0, start
    for at in range(start, stop):
        move = moves[state][classes[at]]
        if move & _ENDS and widths[state]:
            yield start, end, widths[state]
        if move & _STARTS:
            start = at
        if move & _TAKES:
            end = at + 1
        state = move & _STATE
    if widths[state]:
        yield start, end, widths[state]


def find_words(codes: NDArray[np.uint32], machine: Machine) -> NDArray[np.int64]:
    """The start and end of each word that the machine keeps, a row each."""
    classes, moves, widths = machine
    words = _words(classes[codes].tolist(), 0, len(codes), moves.tolist(), widths.tolist())
    return np.array([word[:2] for word in words], np.int64).reshape(-1, 2)


def number_words(
    codes: NDArray[np.uint32], line_ends: Offsets, machine: Machine
) -> tuple[Offsets, Items, list[str]]:
    """A row of word numbers for each line, and the words. One wider than its width gives its windows."""
    classes, moves, widths = machine[0][codes].tolist(), machine[1].tolist(), machine[2].tolist()
    text = "".join(map(chr, codes.tolist()))
    return _number(
        (
            text[at : min(at + width, end)]
            for start, end, width in _words(classes, line_start, line_end, moves, widths)
            for at in range(start, max(start, end - width) + 1)
        )
        for line_start, line_end in pairwise([0, *line_ends.tolist()])
    )


def substitute(offsets: Offsets, items: Items, part_offsets: Offsets, parts: Items) -> tuple[Offsets, Items]:
    """Replace each item with its row of parts, leaving out the parts that are -1."""
    parts_of = _unpack(part_offsets, parts)
    return _pack(
        [part for item in row for part in parts_of[item] if part >= 0] for row in _unpack(offsets, items)
    )


def count_items(offsets: Offsets, items: Items, kinds: int) -> tuple[Offsets, Items, Items]:
    """Each row's distinct items, which are below `kinds`, in order of appearance, and their counts."""
    tallies = [Counter(row) for row in _unpack(offsets, items)]
    return *_pack(map(list, tallies)), _pack(list(tally.values()) for tally in tallies)[1]


def find_markup(column: Column) -> list[int]:
    """The positions of the texts that could be HTML."""
    return [i for i, text in enumerate(column.to_list()) if text and _MARKUP.search(text)]
