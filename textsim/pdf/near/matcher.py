"""Gives each page its best original, and the kind of repeat that it is."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain

from textsim.pdf.files import Page
from textsim.pdf.near.content import LITTLE_TEXT, Content, read_content
from textsim.pdf.near.kind import digest_look, judge
from textsim.pdf.near.words import WordScores
from textsim.pdf.page_pool import PagePool, Pair
from textsim.pdf.reading import PageText
from textsim.pdf.results import Repeat, Verdict, has_words

_READ_PER_TASK, _JUDGED_PER_TASK = 32, 2
_VERSIONS_TRIED = 2  # of the earlier pages with the same words, besides the first
_ADDED_CELL_WEIGHT = 0.2
_MOST_TEMPLATE_CELLS = 300


class Matcher:
    """`texts` has the pages that are no identical copies, in order, and OCR gave those of `read_by_ocr`."""

    def __init__(
        self,
        texts: Mapping[Page, PageText],
        read_by_ocr: Collection[Page],
        pool: PagePool,
        threshold: float,
        visual: bool,
    ) -> None:
        self._pool, self._threshold, self._visual = pool, round(threshold, 12), visual
        self._rank = {page: position for position, page in enumerate(texts)}
        self._contents: dict[Page, Content] = {}
        self._verdicts: dict[Pair, Verdict] = {}
        self._looks: dict[Page, bytes] = {}
        self._template_sizes: dict[Page, int] = {}
        self._read_contents(
            page for page, read in texts.items() if read.is_scan or len(read.body) <= LITTLE_TEXT
        )
        # The few words on a picture may be a stamp, which says nothing of the picture.
        stamped = {page for page in self._contents if self._is_picture(page) and page not in read_by_ocr}
        worded = {
            page: read.body for page, read in texts.items() if page not in stamped and has_words(read.body)
        }
        self._words = WordScores(worded, pool.workers, pool.progress)

    def best_originals(self) -> dict[Page, Repeat]:
        """A page that is similar is nobody's original, so what --also similar keeps was compared itself."""
        waiting = self._candidates()
        best: dict[Page, Repeat] = {}
        while waiting:
            pairs = [Pair(page, originals.pop(0)) for page, originals in waiting.items()]
            for (page, _), repeat in self.repeats(pairs).items():
                best[page] = max(best.get(page, repeat), repeat, key=_merit)
            settled = {page for page in waiting if page in best and best[page].kind == "similar"}
            waiting = {page: rest for page, rest in waiting.items() if rest and page not in settled}
        while chained := [page for page in best if _is_similar(best.get(best[page].original))]:
            pairs = [Pair(page, _kept_original(best, best[page].original)) for page in chained]
            again = self.repeats(pairs)
            for pair in pairs:
                if pair in again:
                    best[pair.page] = again[pair]
                else:
                    del best[pair.page]
        return best

    def repeats(self, pairs: Collection[Pair]) -> dict[Pair, Repeat]:
        """Those of the pairs that reach the threshold."""
        self._judge([pair for pair in pairs if pair not in self._verdicts])
        found = {}
        for pair in pairs:
            verdict = self._verdicts[pair]
            score = max(self._words.score(*pair), self._visual_score(pair, verdict))
            if round(score, 12) >= self._threshold:
                found[pair] = Repeat(
                    pair.original, score, "similar" if verdict.is_same else "changed", verdict.spots
                )
        return found

    def _candidates(self) -> dict[Page, list[Page]]:
        """For each page, the earlier ones that may be its original, the likeliest first."""
        firsts = self._words.first_with_words
        twins = [page for page, first in firsts.items() if first != page]
        self._read_contents(chain(twins, map(firsts.__getitem__, twins)))
        by_words = {page: [original] for page, original in self._words.best_earlier(self._threshold).items()}
        candidates = defaultdict(list, by_words | self._same_words(twins))
        pictures = {page for page in self._contents if self._is_picture(page)}
        if self._visual and pictures:
            from textsim.pdf.visual.candidates import look_alikes

            # Only a scan can show a page of text.
            has_scans = any(self._contents[page].is_scan for page in pictures)
            pages = [page for page in self._rank if page in pictures or (has_scans and page in firsts)]
            alike, self._template_sizes = look_alikes(pages, pictures, self._pool)
            for page, originals in alike.items():
                candidates[page] = list(dict.fromkeys(candidates[page] + originals))
        return {page: candidates[page] for page in self._rank if candidates.get(page)}

    def _same_words(self, twins: list[Page]) -> dict[Page, list[Page]]:
        """Among pages with the same words, a digest finds each one's equal without trying every pair."""
        groups = defaultdict(list)
        for page in twins:
            groups[self._words.first_with_words[page]].append(page)
        for first, group in groups.items():
            group.insert(0, first)
        by_letters = defaultdict(list)
        for first, group in groups.items():
            for page in group:
                by_letters[first, self._contents[page].letters].append(page)
        drawn = self._in_order(page for group in by_letters.values() if len(group) > 1 for page in group)
        self._looks = self._pool.map(digest_look, drawn, "Drawing look-alikes", _READ_PER_TASK // 4)
        candidates = {}
        for first, group in groups.items():
            versions: dict[object, Page] = {}
            latest: list[Page] = []
            for page in group:
                equal = versions.setdefault(self._looks.get(page, page), page)
                if equal != page:
                    candidates[page] = [equal]
                elif page != first:
                    candidates[page] = [first, *latest]
                    latest = [page, *latest][:_VERSIONS_TRIED]
        return candidates

    def _judge(self, pairs: list[Pair]) -> None:
        firsts, unsure = self._words.first_with_words, []
        for pair in pairs:
            page, original = pair
            same_words = page in firsts and firsts[page] == firsts.get(original)
            if same_words and self._looks.get(page, page) == self._looks.get(original):
                self._verdicts[pair] = Verdict(True)
            elif (self._visual and any(map(self._is_picture, pair))) or (
                same_words and self._contents[page].may_repeat(self._contents[original])
            ):
                unsure.append(pair)
            else:
                self._verdicts[pair] = Verdict(False)
        self._verdicts |= self._pool.map_pairs(judge, unsure, "Comparing look-alikes", _JUDGED_PER_TASK)

    def _visual_score(self, pair: Pair, verdict: Verdict) -> float:
        """The modified cosine of the marked cells, in which those that differ weigh as rare words do."""
        if not verdict.shared or not any(map(self._is_picture, pair)):
            return 0.0
        pages = max(self._template_sizes.get(page, 2) for page in pair)
        rarity = math.log((1 + pages) / 2) + 1
        shared = min(verdict.shared, _MOST_TEMPLATE_CELLS) if pages > 2 else verdict.shared
        added = _ADDED_CELL_WEIGHT * verdict.added * shared / verdict.shared
        return shared / (shared + rarity**2 * verdict.replaced + added)

    def _is_picture(self, page: Page) -> bool:
        return page in self._contents and self._contents[page].is_picture

    def _read_contents(self, pages: Iterable[Page]) -> None:
        unread = self._in_order(set(pages) - self._contents.keys())
        self._contents |= self._pool.map(read_content, unread, "Looking for stamps and scans", _READ_PER_TASK)

    def _in_order(self, pages: Iterable[Page]) -> list[Page]:
        return sorted(pages, key=self._rank.__getitem__)


def _is_similar(repeat: Repeat | None) -> bool:
    return repeat is not None and repeat.kind == "similar"


def _merit(repeat: Repeat) -> tuple[bool, float]:
    return _is_similar(repeat), repeat.score


def _kept_original(best: Mapping[Page, Repeat], page: Page) -> Page:
    while _is_similar(best.get(page)):
        page = best[page].original
    return page
