"""The tokenizer's kernels. Rows of numbers cross as two arrays: row i is items[offsets[i]:offsets[i + 1]]."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from textsim._fallback.column import Column

Offsets = NDArray[np.int64]
Items = NDArray[np.int32]

_STATE, _ENDS, _STARTS, _TAKES = 0x0F, 0x10, 0x20, 0x40
_NUMBER_START = r"(?=[$-=\x80-\U0010ffff])"
_MARK = rf"[-.<=>(]{_NUMBER_START}|[<=>] {_NUMBER_START}|-(?=[A-Z])|(?<=[0-9A-Z])-|(?<=[0-9])\)"
_CHUNK_PART = rf"(?:[^\0-\x7f]|[#-%+0-9A-Za-z]|{_MARK})+"
_CHUNK = re.compile(rf"{_CHUNK_PART}(?:['.,]{_CHUNK_PART})*")
_TELLING = 1 << 63
_MARKUP = re.compile("<([/!?]|[hH].[mM])")


def _pack(rows: Iterable[list[int]]) -> tuple[Offsets, Items]:
    rows = list(rows)
    return np.cumsum([0, *map(len, rows)], dtype=np.int64), np.fromiter(chain.from_iterable(rows), np.int32)


def _unpack(offsets: Offsets, items: Items) -> list[list[int]]:
    return [items[start:stop].tolist() for start, stop in pairwise(offsets.tolist())]


def _intern_rows(rows: Iterable[Iterable[str]]) -> tuple[Offsets, Items, Column]:
    numbers: dict[str, int] = {}
    offsets, items = _pack([numbers.setdefault(string, len(numbers)) for string in row] for row in rows)
    return offsets, items, Column(list(numbers))


def split_chunks(column: Column) -> tuple[Offsets, Items, NDArray[np.uint8]]:
    """Cut texts where no word can go on: a row of chunk numbers for each, and the chunks as UTF-8 lines."""
    offsets, items, chunks = _intern_rows(_CHUNK.findall(text or "") for text in column)
    lines = "".join(f"{chunk}\n" for chunk in chunks)
    return offsets, items, np.frombuffer(lines.encode("utf-8", "surrogatepass"), np.uint8)


def fold_lines(
    lines: NDArray[np.uint8], table: NDArray[np.uint64], describe: Callable[[int], int]
) -> tuple[NDArray[np.uint32], Offsets, Offsets, str]:
    """Replace each character of UTF-8 lines: the code points, and where each line ends among them.

    `table` is by code point, and `describe` fills in its zeros as they are met. An entry has the replacement,
    from bit 32 the kinds of clash that the character starts, and from bit 48 those that it ends. A line with
    a clash between two neighbours, counting line feeds, is left empty. Those lines' numbers and text follow.
    """
    codes, ends, left = list[int](), [], {}
    for number, line in enumerate(str(lines.data, "utf-8", "replace").split("\n")[:-1]):
        points = list(map(ord, f"\n{line}\n"))
        for point in points:
            table[point] = table.item(point) or describe(point)
        entries = list(map(table.item, points))
        if any(before >> 32 & after >> 48 for before, after in pairwise(entries)):
            left[number] = f"{line}\n"
        else:
            codes += (entry & 0x1FFFFF for entry in entries[1:])
        ends.append(len(codes))
    numbers = np.fromiter(left, np.int64)
    return np.array(codes, np.uint32), np.array(ends, np.int64), numbers, "".join(left.values())


class StateMachine:
    """The tokenizer's finite state machine.

    `classes` is by code point, and `classify` fills in its zeros as they are met. `transitions` is by state
    and class. `widths` is by the state that a word ends in: 0 drops it, and n cuts a wider one into windows
    of n characters. Within such a word, a character of the class `alone` is also a window by itself.
    """

    def __init__(
        self,
        classes: NDArray[np.uint8],
        classify: Callable[[int], int],
        transitions: NDArray[np.uint8],
        widths: NDArray[np.int64],
        alone: int = 0,
    ) -> None:
        self._classes, self._classify, self._alone = classes, classify, alone
        self._transitions: list[list[int]] = transitions.tolist()
        self._widths: list[int] = widths.tolist()

    def _class_of(self, character: str) -> int:
        code = ord(character)
        if not self._classes[code]:
            self._classes[code] = self._classify(code)
        return self._classes.item(code)

    def _spans(self, text: str) -> Iterator[tuple[int, int, int]]:
        state = start = end = 0
        for at, character in enumerate(text):
            transition = self._transitions[state][self._class_of(character)]
            if transition & _ENDS and self._widths[state]:
                yield start, end, self._widths[state]
            if transition & _STARTS:
                start = at
            if transition & _TAKES:
                end = at + 1
            state = transition & _STATE
        if self._widths[state]:
            yield start, end, self._widths[state]

    def _windows(self, text: str) -> Iterator[tuple[int, int]]:
        for start, end, width in self._spans(text):
            width = min(width, end - start)
            for at in range(start, end):
                if width > 1 and self._class_of(text[at]) == self._alone:
                    yield at, at + 1
                if at + width <= end:
                    yield at, at + width

    def code_points(self, text: str) -> NDArray[np.uint32]:
        """The text as `intern_words` takes it."""
        return np.fromiter(map(ord, text), np.uint32)

    def find_words(self, text: str) -> NDArray[np.int64]:
        """The start and end of each of the `words`, a row each."""
        return np.array(list(self._windows(text)), np.int64).reshape(-1, 2)

    def blank_gaps(self, text: str, dropped: int) -> str:
        """The text without the class `dropped`, and with spaces for all between words but line feeds."""
        text = "".join(character for character in text if self._class_of(character) != dropped)
        kept = ["\n" if character == "\n" else " " for character in text]
        for start, end, _ in self._spans(text):
            kept[start:end] = text[start:end]
        return "".join(kept)

    def words(self, text: str) -> list[str]:
        """The words that are kept, or their windows."""
        return [text[start:end] for start, end in self._windows(text)]

    def intern_words(
        self, codes: NDArray[np.uint32], line_ends: Offsets, starts: Offsets | None = None
    ) -> tuple[Offsets, Items, Column]:
        """The `words` of each line as a row of numbers, and what those stand for.

        A line starts where the last one ends, or else at its entry in `starts`. No two overlap.
        """
        text, ends = "".join(map(chr, codes.tolist())), line_ends.tolist()
        spans = pairwise([0, *ends]) if starts is None else zip(starts.tolist(), ends, strict=True)
        return _intern_rows(self.words(text[start:end]) for start, end in spans)


def substitute(offsets: Offsets, items: Items, part_offsets: Offsets, parts: Items) -> tuple[Offsets, Items]:
    """Replace each item with its row of parts, leaving out the parts that are -1."""
    parts_of = _unpack(part_offsets, parts)
    return _pack(
        [part for item in row for part in parts_of[item] if part >= 0] for row in _unpack(offsets, items)
    )


def _choose_lists(words: list[int], masks: list[int]) -> int:
    """The bits of a document's stop lists: first the one that covers most of its words, the lowest of equals.

    But for list 0, a list needs two distinct telling words, or one and two more that list 0 lacks. A text in
    several languages then gets each further list that covers four of the words left, and a tenth of all; for
    this, only telling words and those of list 0 count.
    """
    chosen = 0
    while True:
        counting = _TELLING | 1 if chosen else -1
        left = Counter(word for word in words if masks[word] & counting and not masks[word] & chosen)
        covered = {}
        for bit in (1 << number for number in range(63)):
            own = [masks[word] for word in left if masks[word] & bit and not masks[word] & 1]
            if bit == 1 or sum(mask >= _TELLING for mask in own) >= (1 if len(own) > 2 else 2):
                covered[bit] = sum(times for word, times in left.items() if masks[word] & bit)
        best = max(covered, key=covered.__getitem__)
        if chosen and (covered[best] < 4 or covered[best] * 10 < len(words)):
            return chosen
        chosen |= best


def drop_stop_words(
    offsets: Offsets,
    items: Items,
    part_offsets: Offsets,
    parts: Items,
    firsts: Offsets,
    masks: NDArray[np.uint64],
    counted: bool = False,
) -> tuple[Offsets, Items, Items, Items]:
    """`substitute` without stop words, numbered anew as they appear; any counts; and the old numbers.

    Document i is the rows from firsts[i] to firsts[i + 1]. A word's mask has a bit for each list that holds
    it, and the top bit if it is telling. If `counted`, each document gives one row, as from `count_items`.
    """
    offsets, items = substitute(offsets, items, part_offsets, parts)
    rows, mask_of, numbers = _unpack(offsets, items), masks.tolist(), dict[int, int]()
    for start, stop in pairwise(firsts.tolist()):
        chosen = _choose_lists(items[offsets[start] : offsets[stop]].tolist(), mask_of)
        rows[start:stop] = (
            [numbers.setdefault(word, len(numbers)) for word in row if not mask_of[word] & chosen]
            for row in rows[start:stop]
        )
    (offsets, items), kept = _pack(rows), np.fromiter(numbers, np.int32)
    if counted:
        return *count_items(offsets[firsts], items, len(kept)), kept
    return offsets, items, items[:0], kept


def renumber_counts(
    offsets: Offsets, items: Items, counts: Items, numbers: Items
) -> tuple[Offsets, Items, Items]:
    """Replace each item with its entry in `numbers`. Leave out -1, and add up a row's equal items."""
    tallies = []
    for row, times in zip(_unpack(offsets, numbers[items]), _unpack(offsets, counts), strict=True):
        tallies.append(tally := Counter[int]())
        for number, count in zip(row, times, strict=True):
            tally[number] += count
        del tally[-1]
    return _pack_tallies(tallies)


def _pack_tallies(tallies: list[Counter[int]]) -> tuple[Offsets, Items, Items]:
    return *_pack(map(list, tallies)), _pack(list(tally.values()) for tally in tallies)[1]


def tally_items(items: Items, item_count: int) -> NDArray[np.int64]:
    """How often each number below `item_count` occurs."""
    return np.bincount(items, minlength=item_count).astype(np.int64)


def count_items(offsets: Offsets, items: Items, item_count: int) -> tuple[Offsets, Items, Items]:
    """Each row's distinct items, which are below `item_count`, in order of appearance, and their counts."""
    return _pack_tallies([Counter(row) for row in _unpack(offsets, items)])


def take_rows(offsets: Offsets, items: Items, rows: NDArray[np.int64]) -> tuple[Offsets, Items]:
    return _pack(items[offsets[row] : offsets[row + 1]].tolist() for row in rows.tolist())


def find_markup(column: Column) -> list[int]:
    """The positions of the texts that could be HTML."""
    return [i for i, text in enumerate(column.to_list()) if text and _MARKUP.search(text)]
