"""Pairs of records in the match report: the original cells side by side, with differences marked."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._table import Table, distinct_names
from textsim.linkage.fields.words import Cleaner
from textsim.linkage.model.records import EQUAL
from textsim.linkage.scoring import Scored
from textsim.report.word_diff import unshared_words
from textsim.writers.tables import FORMATS, Style

# In characters. A card holds its records' whole texts, since a decision names them by those.
_LONGEST_CELL, _LONGEST_OTHER_CELL, _MOST_TEXT = 500, 80, 1_000_000
_MARKUP_OF_LINE = 100
_MOST_OTHER_CELLS = 12


class _Line(NamedTuple):
    label: str
    cells: list[list[tuple[str, bool]]]  # of each row: its pieces, and whether each is marked


class _Row(NamedTuple):
    number: int  # from 1, below the header
    copies: int  # other rows that are equal in all that is compared
    others: list[tuple[str, str]]  # the names and cells of columns that are not compared


class Card(NamedTuple):
    key: str  # the start of its line in the file of decisions
    probability: float
    is_match: bool
    rows: list[_Row]
    lines: list[_Line]


def csv_line(cells: Sequence[str]) -> str:
    """Quoted and guarded against formulas as a result is, but with no line end."""
    return next(FORMATS["csv"].write(cells, [[] for _ in cells], Style())).decode().removesuffix("\n")


class PairCards:
    def __init__(
        self, tables: Sequence[Table], scored: Scored, is_match: NDArray[np.bool_], clean: Cleaner
    ) -> None:
        self._scored, self._is_match, self._clean = scored, is_match, clean
        self._columns = [dict(zip(distinct_names(each.names), each.columns, strict=True)) for each in tables]
        records = scored.records
        self._first_row = np.unique(records.of_row, return_index=True)[1] - np.where(
            records.side, len(tables[0]), 0
        )

    def of(self, pairs: NDArray[np.int64]) -> list[Card]:
        """A card for each of these scored pairs, or for as many of the first as a page can bear."""
        cards, size = [], 0
        for pair in pairs.tolist():
            cards.append(card := self._card(pair))
            size += len(card.key) + _MARKUP_OF_LINE * len(card.lines)
            if size > _MOST_TEXT:
                break
        return cards

    def _card(self, pair: int) -> Card:
        scored, records = self._scored, self._scored.records
        ends = int(scored.left[pair]), int(scored.right[pair])
        levels = records.compare(scored.left[pair : pair + 1], scored.right[pair : pair + 1]).level[:, 0]
        lines = []
        for field, level in zip(records.fields, levels.tolist(), strict=True):
            texts = [self._text(end, field.names[records.side[end]]) for end in ends]
            shown = [_cut(text, _LONGEST_CELL) for text in texts]
            if 0 < level < EQUAL:
                cells = [unshared_words(*both, self._clean) for both in zip(shown, texts[::-1], strict=True)]
            else:
                cells = [[(text, False)] if text else [] for text in shown]
            if any(texts):
                lines.append(_Line(" / ".join(dict.fromkeys(map(" + ".join, field.names))), cells))
        key = csv_line([records.text(end) for end in ends])
        rows = list(map(self._row, ends))
        return Card(key, float(scored.probability[pair]), bool(self._is_match[pair]), rows, lines)

    def _text(self, record: int, names: Sequence[str]) -> str:
        columns, row = self._columns[self._scored.records.side[record]], int(self._first_row[record])
        return " ".join(columns[name].texts[row] or "" for name in names).strip()

    def _row(self, record: int) -> _Row:
        records = self._scored.records
        side = records.side[record]
        compared = {name for field in records.fields for name in field.names[side]}
        names = [name for name in self._columns[side] if name not in compared][:_MOST_OTHER_CELLS]
        others = [(name, _cut(self._text(record, [name]), _LONGEST_OTHER_CELL)) for name in names]
        number, copies = int(self._first_row[record]) + 1, int(records.copies[record]) - 1
        return _Row(number, copies, [(name, text) for name, text in others if text])


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]} …"
