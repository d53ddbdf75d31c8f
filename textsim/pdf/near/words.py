"""Scores pages by their words, weighted by how rare each is in the bundle."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

from textsim.documents.corpus import Corpus
from textsim.matches import Matches
from textsim.pdf.files import Page
from textsim.pdf.near.revisions import MOST_CHANGED_CHARACTERS, REVISION_SCORE, Revisions
from textsim.pdf.results import letter_sum

_PAGES_OF_A_TEMPLATE = 10  # a line on this many different pages counts as one word
_NEIGHBOURS = 8

# A page that has all of another's words and a few more, such as RECEIVED and a date, is that page again.
# Those words are rare, and would outweigh the rest.
_MOST_ADDED_WORDS = 20
_ADDED_WORD_WEIGHT = 0.2  # of one of the page's own
_LEAST_SCORE_WITH_ADDITIONS = 0.15
_RAREST_WORD = 100  # at most, as a squared weight: so added words can lower a score only so far
_SAMPLE = 40  # characters at each end, whose words rule out most pairs
_MOST_ADDITIONS = 5  # a page that more pages add to is a blank form

# A revision that is not mostly template scores this much anyway.
_LEAST_SCORE_OF_A_REVISION = 0.7


class WordScores:
    """`bodies` has the text of each page without its stamps, in the bundle's order."""

    def __init__(self, bodies: Mapping[Page, str], workers: int | None, progress: bool) -> None:
        self.first_with_words = _first_with_words(bodies)
        """For each page, the first that has just the same words, in any order."""
        self._progress = progress
        self._pages = [page for page, first in self.first_with_words.items() if page == first]
        self._ids = {page: position for position, page in enumerate(self._pages)}
        self._bodies = [bodies[page] for page in self._pages]
        self._texts = _with_templates_shortened(self._bodies)
        self._revisions = Revisions(self._bodies)
        self._corpus = Corpus(
            self._texts, weighting="log_tfidf", measure="modified_cosine", workers=workers, format="text"
        )

    def score(self, page: Page, other: Page) -> float:
        """0 if either has no words."""
        if page not in self.first_with_words or other not in self.first_with_words:
            return 0.0
        a, b = (self._ids[self.first_with_words[each]] for each in (page, other))
        if a == b:
            return 1.0
        added = _score_as_addition(*sorted((self._bodies[a], self._bodies[b]), key=len))
        score = max(self._corpus.similarity(a, b), added)
        return score if score >= REVISION_SCORE else max(score, self._revisions.score(a, b))

    def best_earlier(self, threshold: float) -> dict[Page, Page]:
        """For each page, the earlier one that it scores best against, if that is `threshold` or more."""
        if len(self._pages) < 2:
            return {}
        found = self._corpus.pairs(min(threshold, _LEAST_SCORE_WITH_ADDITIONS), _NEIGHBOURS, self._progress)
        rows: list[tuple[Any, Any, float]] = list(found[found.score.round(12) >= threshold])
        # Later versions of a page may have crowded out its original.
        later = Counter(left for left, right, _ in rows if right > left)
        if crowded := [left for left, count in later.items() if count == _NEIGHBOURS and left]:
            more = self._corpus.search(
                [self._texts[at] for at in crowded], threshold=threshold, format="text"
            )
            rows += [(crowded[left], right, score) for left, right, score in more if right < crowded[left]]
        rows += [
            row for row in self._additions(found) + self._amended(found) if round(row[2], 12) >= threshold
        ]
        best: dict[Page, Page] = {}
        for a, b, _ in sorted(rows, key=lambda row: (-round(row[2], 12), min(row[:2]))):
            best.setdefault(self._pages[max(a, b)], self._pages[min(a, b)])
        return best

    def _additions(self, found: Matches) -> list[tuple[int, int, float]]:
        """The pairs in which one page is the other with a few more words, and their scores as such."""
        lengths = np.array(list(map(len, self._bodies)))
        pairs = np.stack([found.left, found.right])
        shorter, longer = np.take_along_axis(pairs, lengths[pairs].argsort(axis=0), axis=0)
        own, added = np.array(list(map(len, self._texts)))[shorter], lengths[longer] - lengths[shorter]
        likely = found.score * (own + _RAREST_WORD * added) >= own
        additions = defaultdict(list)
        for a, b in set(zip(shorter[likely].tolist(), longer[likely].tolist(), strict=True)):
            if score := _score_as_addition(self._bodies[a], self._bodies[b]):
                additions[a].append((a, b, score))
        return [row for rows in additions.values() if len(rows) <= _MOST_ADDITIONS for row in rows]

    def _amended(self, found: Matches) -> list[tuple[int, int, float]]:
        """The pairs that may score more as revisions, and their scores as such."""
        lengths, shortened = (np.array(list(map(len, texts))) for texts in (self._bodies, self._texts))
        on_template = shortened < 0.8 * lengths
        likely = (
            on_template[found.left] | on_template[found.right] | (found.score >= _LEAST_SCORE_OF_A_REVISION)
        )
        likely &= abs(lengths[found.left] - lengths[found.right]) <= MOST_CHANGED_CHARACTERS
        pairs = {(min(a, b), max(a, b)) for a, b, _ in found[likely & (found.score < REVISION_SCORE)]}
        return [(a, b, score) for a, b in pairs if (score := self._revisions.score(a, b))]


def _first_with_words(bodies: Mapping[Page, str]) -> dict[Page, Page]:
    sums = list(map(letter_sum, bodies.values()))
    counts, firsts = Counter(sums), dict[object, Page]()
    return {
        page: firsts.setdefault(sum(map(hash, body.split())), page) if counts[key] > 1 else page
        for (page, body), key in zip(bodies.items(), sums, strict=True)
    }


def _score_as_addition(shorter: str, longer: str) -> float:
    """0 unless `longer` has all the words of `shorter` and a few more."""
    sample = shorter[:_SAMPLE].split() + shorter[-_SAMPLE:].split()
    if not all(map(longer.__contains__, sample)):
        return 0.0
    words, more = shorter.split(), longer.split()
    if 0 < len(more) - len(words) <= _MOST_ADDED_WORDS and set(more).issuperset(words):
        return len(words) / (len(words) + _ADDED_WORD_WEIGHT * (len(more) - len(words)))
    return 0.0


def _with_templates_shortened(bodies: list[str]) -> list[str]:
    """Even the commonest word has a weight of 1, so a long template would drown what is filled into it."""
    pages = [body.split("\n") for body in bodies]
    counts = Counter(chain.from_iterable(map(set, pages)))
    common = (line for line, count in counts.items() if count >= _PAGES_OF_A_TEMPLATE)
    names = {line: f"templateline{number}" for number, line in enumerate(common)}
    return ["\n".join(map(names.get, lines, lines)) for lines in pages] if names else bodies
