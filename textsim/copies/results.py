"""What `find_copies` returns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from textsim._util.optional import require
from textsim.copies.index import Numbers, pair_edges
from textsim.copies.spans import Spans, covered, outside
from textsim.copies.terms import Terms
from textsim.documents.ids import Id
from textsim.documents.passages import Passage
from textsim.matches import ROWS_SHOWN, format_score, preview
from textsim.text.ragged import offsets_of


class Copy(NamedTuple):
    """One pair of texts that share passages: a row of `Copies`.

    Attributes:
        left: The id of a text. Without sources it is the earlier of the two in `texts`, which does not
            tell who copied.
        right: The id of the source, or of the other text.
        left_share, right_share: The part of each text's characters that the passages cover, from 0 to 1.
            The template is not counted.
        passages: A list of `Passage`. Each has the `left` and `right` wording, which may differ, and its
            `left_span` and `right_span` in characters.

    Example:
        >>> essays = textsim.read_documents("examples/essays/class")
        >>> copies = textsim.find_copies(essays.values())
        >>> copy = copies[0]
        >>> copy.left, copy.right, round(copy.left_share, 2)
        (4, 5, 0.77)
        >>> copy.passages[0].right[:28]
        'Snow worked like a detective'
    """

    left: Id
    right: Id
    left_share: float
    right_share: float
    passages: list[Passage]


class Collection(NamedTuple):
    """The texts and then the sources. Characters are counted through them all, as in `Terms`."""

    texts: list[str]
    starts: Numbers
    template: Spans
    sizes: Numbers  # each text's characters, but for the template and for white space round the rest
    ids: NDArray[Any]
    right_ids: NDArray[Any]
    first_right: int  # the position of the first source, or 0 without sources

    @staticmethod
    def of(
        terms: Terms, template: Spans, ids: NDArray[Any], source_ids: NDArray[Any], first_source: int | None
    ) -> Collection:
        texts, starts = terms.texts, terms.starts
        sizes = np.array([len(text.strip()) for text in texts], np.int64)
        owners = starts.searchsorted(template[:, 0], "right") - 1
        for owner in set(owners.tolist()):
            start, stop = owners.searchsorted([owner, owner + 1])
            edges = [0, *(template[start:stop] - starts[owner]).ravel().tolist(), len(texts[owner])]
            own = (texts[owner][at:end] for at, end in zip(edges[::2], edges[1::2], strict=True))
            sizes[owner] = sum(len(part.strip()) for part in own)
        return Collection(
            texts,
            starts,
            template,
            sizes,
            ids,
            ids if first_source is None else source_ids,
            first_source or 0,
        )

    def shares(self, spans: Spans, groups: Numbers, owners: Numbers) -> NDArray[np.float64]:
        """For each group of spans, the part that they cover of its text, which `owners` names."""
        sizes = np.maximum(self.sizes[owners], 1)
        return np.minimum(covered(outside(spans, self.template), groups, len(owners)) / sizes, 1)


class Copies(Sequence[Copy]):
    """The result of `find_copies`: a sequence of `Copy`, with the largest share first.

    An integer index gives one `Copy`. A slice or a boolean mask gives a `Copies` of those rows. Each
    attribute is a NumPy array with an entry for each pair.

    Attributes:
        left, right: The ids of the two texts. With sources, `right` is the source.
        left_share, right_share: The part of each text that the pair's passages cover, as in `Copy`.
        passage_counts: How many passages the pair shares.
        left_positions, right_positions: The positions of the two texts in their columns.

    Example:
        >>> essays = textsim.read_documents("examples/essays/class")
        >>> copies = textsim.find_copies(essays.values())
        >>> copies[copies.left_share > 0.5]
        Copies: 1 pair
        left  right  left_share  right_share  passages
           4      5      0.7731       0.7432         1
    """

    def __init__(
        self, collection: Collection, pairs: Numbers, shares: NDArray[np.float64], rows: Spans, spans: Spans
    ) -> None:
        self._collection, self._pairs, self._shares, self._rows, self._spans = (
            collection,
            pairs,
            shares,
            rows,
            spans,
        )
        self.left_positions: Numbers = pairs[:, 0]
        self.right_positions: Numbers = pairs[:, 1] - collection.first_right
        self.left: NDArray[Any] = collection.ids[self.left_positions]
        self.right: NDArray[Any] = collection.right_ids[self.right_positions]
        self.left_share, self.right_share = shares.T
        self.passage_counts: Numbers = rows[:, 1] - rows[:, 0]

    @staticmethod
    def of(collection: Collection, pairs: Numbers, spans: Spans) -> Copies:
        """From each passage's two texts and two spans, in order of the texts.

        :meta private:
        """
        edges = pair_edges(pairs)
        pairs, numbers = pairs[edges[:-1]], np.arange(len(edges) - 1).repeat(np.diff(edges))
        groups = (2 * numbers[:, None] + (0, 1)).ravel()
        shares = collection.shares(spans.reshape(-1, 2), groups, pairs.ravel()).reshape(-1, 2)
        order = np.lexsort(-np.sort(shares).T)
        return Copies(collection, pairs[order], shares[order], edges[order[:, None] + (0, 1)], spans)

    def __len__(self) -> int:
        return len(self._pairs)

    @overload
    def __getitem__(self, rows: int) -> Copy: ...
    @overload
    def __getitem__(self, rows: slice | NDArray[Any]) -> Copies: ...
    def __getitem__(self, rows: Any) -> Copy | Copies:
        if not isinstance(rows, int | np.integer):
            return Copies(
                self._collection, self._pairs[rows], self._shares[rows], self._rows[rows], self._spans
            )
        pair, (start, stop) = self._pairs[rows], self._rows[rows]
        left, right = map(self._collection.texts.__getitem__, pair)
        spans = self._spans[start:stop] - self._collection.starts[pair, None]
        passages = [Passage(left[a:b], right[c:d], (a, b), (c, d)) for (a, b), (c, d) in spans.tolist()]
        row = int(rows)
        shares = self.left_share.item(row), self.right_share.item(row)
        return Copy(self.left.item(row), self.right.item(row), *shares, passages)

    def __iter__(self) -> Iterator[Copy]:
        return map(self.__getitem__, range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Copies | list) and list(self) == list(other)

    def __repr__(self) -> str:
        shown = self[:ROWS_SHOWN]._columns()
        rows = [tuple(shown)] + [
            (repr(left), repr(right), format_score(a), format_score(b), str(count))
            for left, right, a, b, count in zip(*(column.tolist() for column in shown.values()), strict=True)
        ]
        return preview("Copies", len(self), rows)

    def to_pandas(self) -> Any:
        """Convert the pairs to a pandas table.

        Returns:
            A DataFrame with the columns `left`, `right`, `left_share`, `right_share` and `passages`, which
            is the number of passages.

        Example:
            >>> essays = textsim.read_documents("examples/essays/class")
            >>> copies = textsim.find_copies(essays.values())
            >>> copies.to_pandas().round(2)
               left  right  left_share  right_share  passages
            0     4      5        0.77         0.74         1
        """
        return require("pandas", "to_pandas()").DataFrame(self._columns())

    def _columns(self) -> dict[str, NDArray[Any]]:
        columns = self.left, self.right, self.left_share, self.right_share, self.passage_counts
        return dict(zip(Copy._fields, columns, strict=True))

    def copied_shares(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Tell how much of each text is covered by the passages of all its pairs together.

        Returns:
            Two arrays of shares from 0 to 1, by position: one for the texts and one for the sources.
            Without sources, the two are the same.

        Example:
            >>> essays = textsim.read_documents("examples/essays/class")
            >>> copies = textsim.find_copies(essays.values())
            >>> of_texts, of_sources = copies.copied_shares()
            >>> of_texts.round(2).tolist()
            [0.0, 0.0, 0.0, 0.0, 0.77, 0.74, 0.0, 0.0]
        """
        collection, counts = self._collection, self.passage_counts
        rows = (self._rows[:, 0] - offsets_of(counts)[:-1]).repeat(counts) + np.arange(counts.sum())
        owners = self._pairs.repeat(counts, axis=0).ravel()
        shares = collection.shares(self._spans[rows].reshape(-1, 2), owners, np.arange(len(collection.texts)))
        return shares[: len(collection.ids)], shares[collection.first_right :][: len(collection.right_ids)]

    def template_spans(self, position: int, is_source: bool = False) -> list[tuple[int, int]]:
        """Tell where one text contains the template.

        Args:
            position: The text's position in `texts`, or in `sources`.
            is_source: Whether the position is in `sources`.

        Returns:
            The `(start, end)` of each stretch of template, in characters.

        Raises:
            IndexError: There is no text at that position.

        Example:
            >>> essays = textsim.read_documents("examples/essays/class")
            >>> copies = textsim.find_copies(essays.values())
            >>> copies.template_spans(0)
            [(0, 216)]
        """
        collection = self._collection
        count = len(collection.right_ids if is_source else collection.ids)
        if not -count <= position < count:
            kind = "source" if is_source else "text"
            raise IndexError(f"there is no {kind} at position {position}; the number of {kind}s is {count:,}")
        position %= count
        edges = collection.starts[position + is_source * collection.first_right :][:2]
        start, stop = collection.template[:, 0].searchsorted(edges)
        return [(at, end) for at, end in (collection.template[start:stop] - edges[0]).tolist()]
