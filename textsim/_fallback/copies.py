"""The search for copied passages. `textsim._kernels.copies` explains the terms."""

from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice, pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
Hashes = NDArray[np.uint64]
Hit = tuple[int, int]
Text = tuple[Hashes, Numbers]  # its terms, and the running total of their quarter words

_ALL_BITS = 2**64 - 1
_CODE_BITS = 21
_SHAPES = ((0, 1, 2), (0, 1, 3), (0, 2, 3))


def _mixed(value: int) -> int:
    for _ in range(2):
        value = (value ^ value >> 32) * 0xD6E8FEB86659FD93 & _ALL_BITS
    return value ^ value >> 32


def _hash(codes: list[int]) -> int:
    hashed = 0
    for code in codes:
        hashed = (hashed + code) * 0x9E3779B97F4A7C15 & _ALL_BITS
    return _mixed(hashed) | 1


def hash_stems(
    codes: NDArray[np.uint32], spans: Numbers, spellings: Hashes, stem_length: int, stop_words: Hashes
) -> Hashes:
    """For each word, the hash of its first letters, or of all if it has a digit; 0 for a stop word.

    `spellings` has up to three code points for each one, the first in the low bits. `stop_words` holds
    hashes of whole words, each in the first free slot from the one that its high half names.
    """
    listed, stems = set(stop_words[stop_words > 0].tolist()), []
    for start, end in spans.tolist():
        spelt = [
            spelling >> shift & (1 << _CODE_BITS) - 1
            for spelling in spellings[codes[start:end]].tolist()
            for shift in range(0, spelling.bit_length(), _CODE_BITS)
        ]
        has_digit = any(ord("0") <= code <= ord("9") for code in spelt)
        stems.append(0 if _hash(spelt) in listed else _hash(spelt if has_digit else spelt[:stem_length]))
    return np.array(stems, np.uint64)


def repeated_seeds(offsets: Numbers, terms: Hashes, place_bits: int) -> Hashes:
    """The seeds that occur twice or more, each as its hash with its place in the low `place_bits`.

    The kernel also gives a few that occur once.
    """
    hashes, seeds = terms.tolist(), {}
    for start, stop in pairwise(offsets.tolist()):
        for at, (shape, steps) in product(range(start, stop), enumerate(_SHAPES)):
            if at + steps[-1] < stop:
                seeds[4 * at + shape] = (
                    _mixed(sum(hashes[at + step] for step in steps) & _ALL_BITS) >> place_bits
                )
    times = Counter(seeds.values())
    return np.array(
        [seed << place_bits | place for place, seed in seeds.items() if times[seed] > 1], np.uint64
    )


def vote(
    offsets: Numbers, ballots: Numbers, postings: NDArray[np.int32], needed: int, start: int, stop: int
) -> Numbers:
    """The pairs of a text from `start` to `stop`, and one to which it gives `needed` votes, in any order.

    Text i has ballots[offsets[i]:offsets[i + 1]]. Each is a start and a stop in `postings`, and the votes
    that the texts there get.
    """
    pairs = []
    for left in range(start, stop):
        votes: Counter[int] = Counter()
        for first, last, weight in ballots[offsets[left] : offsets[left + 1]].tolist():
            votes.update(dict.fromkeys(postings[first:last].tolist(), weight))
        pairs += [(left, right) for right, count in votes.items() if count >= needed]
    return np.array(pairs, np.int64).reshape(-1, 2)


def _terms_of(place: int) -> range:
    return range(place // 4, place // 4 + 1 + _SHAPES[place % 4][-1])


def _split_at_gaps(hits: list[Hit], side: int, gap: int) -> list[list[Hit]]:
    parts: list[list[Hit]] = []
    last = -gap - 1
    for hit in sorted(hits, key=lambda hit: (hit[side], hit)):
        if _terms_of(hit[side])[0] - last > gap:
            parts.append([])
        parts[-1].append(hit)
        last = max(last, _terms_of(hit[side])[-1])
    return parts


def _split_at_jumps(hits: list[Hit], jump: int) -> list[list[Hit]]:
    """Blocks that were moved far apart are passages of their own."""
    parts: list[list[Hit]] = []
    for left, right in sorted(hits, key=lambda hit: hit[0] - hit[1]):
        if not parts or left - right - (parts[-1][-1][0] - parts[-1][-1][1]) > 4 * jump:
            parts.append([])
        parts[-1].append((left, right))
    return parts


def _without_strays(hits: list[Hit], rules: Any) -> list[Hit]:
    """A stray has most of its neighbours on the right further than `drift` to one side of its diagonal.

    But not if `support` of them are within that: then it is part of a sentence that has been moved.
    """
    diagonals, kept = [left // 4 - right // 4 for left, right in hits], []
    for at, own in enumerate(diagonals):
        near = diagonals[max(0, at - rules.neighbours) : at + rules.neighbours + 1]
        above = sum(other > own + rules.drift for other in near)
        below = sum(other < own - rules.drift for other in near)
        kept += [hits[at]] * (
            2 * max(above, below) <= len(near) or len(near) - above - below >= rules.support
        )
    return kept


def _is_patchwork(covered: list[int], sizes: Numbers, rules: Any) -> bool:
    """Whether wide gaps part long pieces that are nearly word for word. The gaps are then not copied."""
    pieces = np.split(covered, np.flatnonzero(np.diff(covered) > rules.tight_gap) + 1)
    size = sum(sizes[term + 1] - sizes[term] for term in covered)
    spanned = sum(sizes[piece[-1] + 1] - sizes[piece[0]] for piece in pieces)
    return (
        len(pieces) > 1 and size >= rules.least * len(pieces) and 100 * size >= rules.tight_percent * spanned
    )


def _share_enough(covered: list[list[int]], texts: list[Text], rules: Any) -> bool:
    """Whether stretches with their margins share `least` quarter words and `shared_percent` of terms."""
    bags, spanned = [], 0
    for own, (terms, sizes) in zip(covered, texts, strict=True):
        start, stop = max(0, own[0] - rules.margin), min(len(terms), own[-1] + 1 + rules.margin)
        bags.append(Counter(terms[start:stop].tolist()))
        spanned += sizes[stop] - sizes[start]
    shared, count = (bags[0] & bags[1]).total(), (bags[0] + bags[1]).total()
    return bool(shared * spanned >= rules.least * count and 200 * shared >= rules.shared_percent * count)


def _extend(hits: list[Hit], texts: list[Text], rules: Any) -> Iterator[list[int]]:
    """A passage is hits with no gap, that cover `least` quarter words and `percent` of their span.

    Hits that are too thin are tried again with half the gap. `least_seeded` quarter words will do, if enough
    single terms round them are shared too.
    """
    waiting = [(hits, rules.gap, False)]
    while waiting:
        hits, gap, is_trimmed = waiting.pop()
        parts = _split_at_jumps(hits, rules.jump)
        for side in (0, 1):
            parts = [part for whole in parts for part in _split_at_gaps(whole, side, gap)]
        if len(parts) != 1:
            waiting += [(part, gap, is_trimmed) for part in parts]
            continue
        hits = parts[0]
        terms = [sorted({term for hit in hits for term in _terms_of(hit[side])}) for side in (0, 1)]
        sides = list(zip(terms, (sizes for _, sizes in texts), strict=True))
        covered = min(sum(size[term + 1] - size[term] for term in own) for own, size in sides)
        spanned = sum(size[own[-1] + 1] - size[own[0]] for own, size in sides)
        if covered < rules.least_seeded:
            continue
        if not is_trimmed and len(kept := _without_strays(hits, rules)) < len(hits):
            waiting.append((kept, gap, True))
        elif any(_is_patchwork(own, size, rules) for own, size in sides):
            waiting.append((hits, rules.tight_gap, True))
        elif 200 * covered >= rules.percent * spanned:
            if covered >= rules.least or _share_enough(terms, texts, rules):
                yield [covered, terms[0][0], terms[0][-1], terms[1][0], terms[1][-1]]
        elif gap > rules.smallest_gap:
            waiting.append((hits, gap // 2, False))


def align(
    pairs: Numbers,
    offsets: Numbers,
    seeds: Numbers,
    places: Numbers,
    term_offsets: Numbers,
    terms: Hashes,
    sizes: Numbers,
    rules: Any,
) -> Numbers:
    """A row for each passage: its two texts, the size that it covers, and its first and last term in each.

    Text i has seeds[offsets[i]:offsets[i + 1]], in order. Each is a seed's number, and the start and count of
    its `places` in that text. `sizes` is the running total of quarter words, by term. Each of a seed's
    places on the left meets each on the right or, if that gives over `most_hits`, the one of the same rank.
    """
    found = []
    for pair in pairs.tolist():
        left, right = (
            {
                seed: (places[start : start + count] - 4 * term_offsets[text]).tolist()
                for seed, start, count in seeds[offsets[text] : offsets[text + 1]].tolist()
            }
            for text in pair
        )
        hits: list[Hit] = []
        for a, b in ((left[seed], right[seed]) for seed in left.keys() & right.keys()):
            by_rank = islice(zip(cycle(a), cycle(b)), max(len(a), len(b)))
            hits += product(a, b) if len(a) * len(b) <= rules.most_hits else by_rank
        texts = [
            (terms[start:stop], sizes[start:]) for start, stop in (term_offsets[at : at + 2] for at in pair)
        ]
        found += [pair + row for row in _extend(hits, texts, rules)]
    return np.array(found, np.int64).reshape(-1, 7)
