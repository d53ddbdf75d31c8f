"""The page that shows which documents match and why: groups, pairs, their passages, and two pictures."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim.documents.corpus import Corpus
from textsim.documents.measures import MEASURES
from textsim.documents.origins import NOT_OLD, digests_of
from textsim.errors import AnyPath, UsageError
from textsim.matches import MatchArrays, Matches
from textsim.report.compare_pictures import corpus_heat_map, histogram, search_heat_map
from textsim.report.render import MAX_CHARACTERS, MAX_PAIRS, MAX_PASSAGES, write_report
from textsim.report.word_diff import WORD_PATTERN
from textsim.text.inputs import Content, as_document, read_content
from textsim.text.tokenizer import reading_options

MAX_ALL_SCORED = 150  # documents, of which the histogram shows every pair and not only the listed ones
_TERMS_SHOWN = 12

Span = tuple[int, int]


@cache
def _is_counted(character: str) -> bool:
    """Spaces and punctuation lie between passages, however much is shared."""
    return character == "%" or unicodedata.category(character).startswith(("L", "N", "Sc", "Sm"))


class _PageDocuments:
    """The page numbers the corpus's documents by position, and any queries after them."""

    def __init__(
        self, corpus: Corpus, queries: Sequence[Content | None] | None, own: NDArray[np.int64] | None
    ) -> None:
        self.corpus, self.ids, self.queries, self._own = corpus, corpus.ids, queries, own
        self._texts: dict[int, str] = {}
        self._letters: dict[int, NDArray[np.int32]] = {}

    def left_number(self, left: int) -> int:
        """A query that the corpus holds too, to the last space, is one document on the page."""
        if self.queries is None:
            return left
        number, own = len(self.ids) + left, NOT_OLD if self._own is None else self._own.item(left)
        is_held = own != NOT_OLD and (not self.corpus.keep_text or self.text(own) == self.text(number))
        return own if is_held else number

    def text(self, number: int) -> str:
        if number not in self._texts:
            if self.queries is None or number < len(self.ids):
                self._texts[number] = self.corpus.text(self.ids[number])
            else:
                query = read_content(
                    self.queries[number - len(self.ids)],
                    "queries",
                    None,
                    reading_options(self.corpus.tokenizer),
                )
                self._texts[number] = as_document(query).text
        return self._texts[number]

    def share(self, number: int, spans: list[Span]) -> int:
        """The percentage of a text's letters, digits and signs that lie in `spans`. Only all make 100."""
        text = self.text(number)
        if spans == [(0, len(text))]:
            return 100
        if number not in self._letters:
            points = np.frombuffer(f" {text}".encode("utf-32-le", "surrogatepass"), "<u4")
            counted = [ord(each) for each in set(text) if _is_counted(each)]
            self._letters[number] = np.isin(points, counted).cumsum(dtype=np.int32)
        before = self._letters[number]  # how many come before each place
        covered = reached = 0
        for start, end in sorted(spans):
            if end > reached:
                covered += before.item(end) - before.item(max(start, reached))
                reached = end
        return 100 * covered // max(before.item(-1), 1)


def write_compare_report(
    target: AnyPath,
    corpus: Corpus,
    matches: Matches,
    queries: Sequence[Content | None] | None = None,
    threshold: float | None = None,
    *,
    identical: NDArray[np.bool_] | None = None,
    own: NDArray[np.int64] | None = None,
    unread: Sequence[str] = (),
) -> None:
    """Write the HTML report of `textsim compare`, as one file that needs no network.

    Args:
        target: The file to write.
        corpus: The corpus. The report shows texts, passages and differences only under `keep_text`.
        matches: A result of `corpus.pairs` or `corpus.search`.
        queries: For a result of `search`, the list of queries.
        threshold: The score at which the report first forms groups. The default is 0.8.
        identical: Whether the texts of each match are identical, if you know.
        own: Each query's own position in the corpus, or -1 if it is not there.
        unread: A line to show for each file that could not be read.

    Raises:
        ValueError: `matches` does not fit the corpus as it is now, or the queries are missing.

    Example:
        >>> from textsim.report.compare import write_compare_report
        >>> corpus = textsim.Corpus(["The red kite flies.", "A red kite lands."], keep_text=True)
        >>> write_compare_report("similar.html", corpus, corpus.pairs(k=3))
    """
    documents = _PageDocuments(corpus, queries, own)
    if matches.shape != (len(corpus if queries is None else queries), len(corpus)):
        raise UsageError("these matches are not of this corpus as it is now; for a search, pass its queries")
    both_ways = queries is None and (matches.positions.left > matches.positions.right).any()
    listed = matches.positions.each_pair_once() if both_ways else np.arange(len(matches))
    listed = listed[np.argsort(-matches.score[listed], kind="stable")]
    known = np.zeros(len(matches), bool) if identical is None else np.asarray(identical)
    rows = _rows_that_fit(matches.positions, listed, known, searched=queries is not None)
    pairs = _describe_pairs(
        documents, matches.positions.take(rows), None if identical is None else known[rows]
    )
    best = matches.positions.take(rows[: len(pairs)])._replace(
        left=np.array([pair["left"] for pair in pairs], np.int64)
    )

    heat_map = corpus_heat_map(corpus, best) if queries is None else search_heat_map(best)
    names = {number: documents.ids[number] for number in [*best.right.tolist(), *heat_map.columns]}
    names.update(zip(best.left.tolist(), matches.left[rows].tolist(), strict=False))
    shares = _add_shares(documents, pairs) if corpus.keep_text else {}
    all_scored = queries is None and len(corpus) <= MAX_ALL_SCORED
    data = {
        "names": {number: str(name) for number, name in names.items()},
        "texts": {number: documents.text(number) for number in shares},
        "shares": shares,
        "pairs": sorted(pairs, key=lambda pair: (-pair["score"], not pair["identical"])),
        "searched": queries is not None,
        "wordPattern": WORD_PATTERN,
        "map": heat_map._asdict(),
        "listed": histogram(matches.score[listed]),
        "all": histogram(corpus.matrix()[np.triu_indices(len(corpus), 1)]) if all_scored else None,
    }
    counts = {
        "query_count": None if queries is None else len(queries),
        "pair_count": len(listed),
        "identical_count": max(known.sum(), sum(pair["identical"] for pair in pairs)),
    }
    write_report(
        target, "compare/report.html", data=data, corpus=corpus, threshold=threshold, unread=unread, **counts
    )


def _rows_that_fit(
    found: MatchArrays, rows: NDArray[np.intp], identical: NDArray[np.bool_], searched: bool
) -> NDArray[np.intp]:
    """The first `rows`. If they are too many, a set of copies keeps only enough pairs to name them all."""
    if len(rows) > MAX_PAIRS:
        copies, needed = np.flatnonzero(identical[rows]), ~identical[rows]
        for side in (found.left, found.right) if searched else (found.right,):
            needed[copies[np.unique(side[rows[copies]], return_index=True)[1]]] = True
        rows = rows[needed]
    return rows[:MAX_PAIRS]


def _describe_pairs(
    documents: _PageDocuments, best: MatchArrays, identical: NDArray[np.bool_] | None
) -> list[dict[str, Any]]:
    """As many of the best pairs as fit, with their terms and the spans of their passages."""
    corpus, ids = documents.corpus, documents.ids
    pairs: list[dict[str, Any]] = []
    matches, characters = [], 0
    digests: dict[int, str] = {}
    for row, (left, right, score) in enumerate(zip(*(column.tolist() for column in best), strict=True)):
        if characters > MAX_CHARACTERS:
            break
        number = documents.left_number(left)
        for each in {number, right}.difference(digests) if corpus.keep_text else ():
            characters += len(documents.text(each))
            [digests[each]] = digests_of([documents.text(each)])
        by_text = bool(digests.get(right)) and digests[number] == digests[right]
        is_identical = by_text if identical is None else identical.item(row)
        pairs.append({"left": number, "right": right, "score": score, "identical": is_identical})
        matches.append((ids[left] if documents.queries is None else left, ids[right], score))
    passages = 0
    for count, (_, terms, phrases) in enumerate(corpus.explain_each(matches, documents.queries), 1):
        pair = pairs[count - 1]
        pair["terms"] = [(term, round(share, 3)) for term, share in terms[:_TERMS_SHOWN]]
        if MEASURES[corpus.measure].stores_embeddings:
            pair["meaning"] = round(1 - sum(share for _, share in terms), 3)
        pair["spans"] = [(*each.left_span, *each.right_span) for each in phrases or ()]
        if pair["identical"] and corpus.keep_text:
            pair["spans"] = [(0, len(documents.text(pair["left"])), 0, len(documents.text(pair["right"])))]
        passages += len(pair["spans"])
        if passages > MAX_PASSAGES:
            return pairs[:count]
    return pairs


def _add_shares(documents: _PageDocuments, pairs: list[dict[str, Any]]) -> dict[int, int]:
    """Give each pair the shared share of both its texts. Returns each text's share in all its pairs."""
    shared: dict[int, set[Span]] = defaultdict(set)
    for pair in pairs:
        pair["shares"] = []
        for number, at in ((pair["left"], 0), (pair["right"], 2)):
            spans = [span[at : at + 2] for span in pair["spans"]]
            pair["shares"].append(documents.share(number, spans))
            shared[number].update(spans)
    return {number: documents.share(number, list(spans)) for number, spans in shared.items()}
