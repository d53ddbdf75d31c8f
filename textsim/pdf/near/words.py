"""Scores pages by their words, weighted by how rare each is in the bundle."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import chain

from textsim.documents.corpus import Corpus
from textsim.pdf.files import Page

_PAGES_OF_A_TEMPLATE = 10  # a line on this many different pages counts as one word
_NEIGHBOURS = 8

# A page that has all of another's words and a few more, such as RECEIVED and a date, is that page again.
# Those words are rare, and would outweigh the rest.
_MOST_ADDED_WORDS = 20
_ADDED_WORD_WEIGHT = 0.2  # of one of the page's own
_LEAST_SCORE_WITH_ADDITIONS = 0.15
_MOST_ADDITIONS = 5  # a page that more pages add to is a blank form


class WordScores:
    """`bodies` has the text of each page without its stamps, in the bundle's order."""

    def __init__(self, bodies: Mapping[Page, str], workers: int | None, progress: bool) -> None:
        firsts: dict[int, Page] = {}
        self._sizes = {}
        self.first_with_words: dict[Page, Page] = {}
        """For each page, the first that has just the same words, in any order."""
        for page, body in bodies.items():
            words = body.split()
            self._sizes[page] = len(words)
            self.first_with_words[page] = firsts.setdefault(sum(map(hash, words)), page)
        self._bodies, self._progress = bodies, progress
        self._pages = list(firsts.values())
        self._ids = {page: position for position, page in enumerate(self._pages)}
        self._texts = _with_templates_shortened([bodies[page] for page in self._pages])
        self._corpus = Corpus(
            self._texts, weighting="log_tfidf", measure="modified_cosine", workers=workers, format="text"
        )

    def score(self, page: Page, other: Page) -> float:
        """0 if either has no words."""
        if page not in self._bodies or other not in self._bodies:
            return 0.0
        page, other = self.first_with_words[page], self.first_with_words[other]
        if page == other:
            return 1.0
        score = self._corpus.similarity(self._ids[page], self._ids[other])
        return max(score, self._score_as_addition(page, other))

    def neighbours(self, threshold: float) -> dict[tuple[Page, Page], float]:
        """Scores of (later, earlier) pages: each one's best that reaches `threshold`, and some lower ones."""
        found = self._corpus.pairs(min(threshold, _LEAST_SCORE_WITH_ADDITIONS), _NEIGHBOURS, self._progress)
        rows = list(zip(found.left.tolist(), found.right.tolist(), found.score.tolist(), strict=True))
        # Later versions of a page may have crowded out its original.
        later = Counter(left for left, right, score in rows if right > left and score >= threshold)
        if crowded := [left for left, count in later.items() if count == _NEIGHBOURS and left]:
            more = self._corpus.search(
                [self._texts[at] for at in crowded], threshold=threshold, format="text"
            )
            rows += [(crowded[left], right, score) for left, right, score in more if right < crowded[left]]
        scores = {(self._pages[max(a, b)], self._pages[min(a, b)]): score for a, b, score in rows}
        additions: dict[Page, dict[tuple[Page, Page], float]] = defaultdict(dict)
        for pair in scores:
            if score := self._score_as_addition(*pair):
                additions[min(pair, key=self._sizes.__getitem__)][pair] = max(score, scores[pair])
        for added in additions.values():
            scores |= added if len(added) <= _MOST_ADDITIONS else {}
        return scores

    def _score_as_addition(self, shorter: Page, longer: Page) -> float:
        size, added = self._sizes[shorter], self._sizes[longer] - self._sizes[shorter]
        if added < 0:
            return self._score_as_addition(longer, shorter)
        if not 0 < added <= _MOST_ADDED_WORDS:
            return 0.0
        words, text = self._bodies[shorter].split(), self._bodies[longer]
        if all(word in text for word in words) and Counter(words) <= Counter(text.split()):
            return size / (size + _ADDED_WORD_WEIGHT * added)
        return 0.0


def _with_templates_shortened(bodies: list[str]) -> list[str]:
    """Even the commonest word has a weight of 1, so a long template would drown what is filled into it."""
    pages = [body.split("\n") for body in bodies]
    counts = Counter(chain.from_iterable(map(set, pages)))
    common = (line for line, count in counts.items() if count >= _PAGES_OF_A_TEMPLATE)
    names = {line: f"templateline{number}" for number, line in enumerate(common)}
    return ["\n".join(map(names.get, lines, lines)) for lines in pages] if names else bodies
