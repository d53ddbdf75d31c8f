"""The pairs that `textsim copies` lists, with what its notes and its report need to know."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.copies.find import find_copies
from textsim.copies.results import Copies
from textsim.documents.collect import DocumentSet
from textsim.documents.ids import Id
from textsim.documents.origins import is_repeat, own_positions
from textsim.matches import MatchArrays


class CopySearch(NamedTuple):
    ids: Sequence[Id]
    texts: list[str]
    sources: list[str] | None
    own: NDArray[np.int64]  # for each text, its own position among the sources, or NOT_OLD
    copies: Copies  # none is of a document with itself
    repeats: NDArray[np.bool_]  # which of them came earlier the other way round
    shares: NDArray[np.float64]  # for each text, how much of it all its copies cover
    templates: dict[int, list[tuple[int, int]]]  # by position, the spans of the texts that have some template
    is_template_inferred: bool
    min_words: int

    @property
    def pairs(self) -> Copies:
        """Each pair of documents once."""
        return self.copies[~self.repeats]

    def template_sample(self) -> str:
        """The template as a typical text has it: the one with the median amount."""
        by_amount = sorted(
            self.templates.items(), key=lambda item: sum(end - start for start, end in item[1])
        )
        position, spans = by_amount[len(by_amount) // 2]
        return " … ".join(self.texts[position][start:end] for start, end in spans)


def search_copies(
    documents: DocumentSet,
    sources: DocumentSet | None,
    template: str | list[str] | None,
    min_words: int,
    workers: int | None = None,
    progress: bool = False,
) -> CopySearch:
    """`find_copies` for documents that may be among their own sources."""
    texts, source_texts = documents.texts(), sources.texts() if sources else None
    copies = find_copies(
        texts,
        source_texts,
        ids=documents.ids,
        source_ids=sources.ids if sources else None,
        template=template,
        min_words=min_words,
        workers=workers,
        progress=progress,
    )
    own = own_positions(documents.origins, sources.origins if sources else [])
    copies = copies[own[copies.left_positions] != copies.right_positions]
    repeats = is_repeat(
        MatchArrays(copies.left_positions, copies.right_positions, np.zeros(len(copies))), own
    )
    templates = {
        position: spans for position in range(len(texts)) if (spans := copies.template_spans(position))
    }
    shares = copies.copied_shares()[0]
    return CopySearch(
        documents.ids,
        texts,
        source_texts,
        own,
        copies,
        repeats,
        shares,
        templates,
        template == "auto",
        min_words,
    )
