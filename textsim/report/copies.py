"""The page that shows who copied what: documents by their copied share, their sources, and pairs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim.copies.documents import CopySearch
from textsim.documents.origins import NOT_OLD
from textsim.errors import AnyPath
from textsim.report.render import MAX_CHARACTERS, MAX_PAIRS, MAX_PASSAGES, write_report
from textsim.report.word_diff import WORD_PATTERN

MAX_RANKED = 20_000  # documents, which cost only their names
_SAMPLE_CHARACTERS = 3_000


def write_copies_report(target: AnyPath, found: CopySearch, unread: Sequence[str] = ()) -> None:
    """Write one self-contained HTML page. `unread` has a line for each file that could not be read.

    The page numbers the documents by position, and any sources after them.
    """
    copies, count = found.copies, len(found.texts)
    texts = found.texts + (found.sources or [])
    left, right = copies.left_positions, _right_numbers(found)
    # A pair is listed under both its documents, but not under a source.
    holders = left if found.sources else np.concatenate([left, right])
    pairs = _pairs_that_fit(found, _rows_by_need(found, holders), left, right, texts)
    ranked = np.argsort(-found.shares, kind="stable")[:MAX_RANKED].tolist()
    partners = np.bincount(holders, minlength=count)

    names = {number: str(found.ids[number]) for number in ranked}
    shown: dict[int, None] = {}
    for row, pair in pairs.items():
        for number, id in ((pair["left"], copies.left[row]), (pair["right"], copies.right[row])):
            names.setdefault(number, str(id))
        shown |= dict.fromkeys([pair["left"], pair["right"]])
    data = {
        "names": names,
        "texts": {number: texts[number] for number in shown},
        "templates": {
            number: copies.template_spans(number - count, is_source=True)
            if number >= count
            else found.templates.get(number, [])
            for number in shown
        },
        "ranked": [
            {
                "number": number,
                "share": _percent(found.shares.item(number)),
                "partners": partners.item(number),
            }
            for number in ranked
        ],
        "pairs": [pairs[row] for row in sorted(pairs)],
        "searched": bool(found.sources),
        "wordPattern": WORD_PATTERN,
    }
    write_report(
        target,
        "copies/report.html",
        data=data,
        found=found,
        copying_count=np.count_nonzero(partners),
        pair_count=np.count_nonzero(~found.repeats),
        held_count=sum(not pair["repeat"] for pair in pairs.values()),
        sample=found.template_sample() if found.templates else "",
        sample_length=_SAMPLE_CHARACTERS,
        unread=unread,
    )


def _right_numbers(found: CopySearch) -> NDArray[np.int64]:
    """A source that is one of the documents, to the last space, has that one's number."""
    if found.sources is None:
        return found.copies.right_positions
    numbers = len(found.texts) + np.arange(len(found.sources))
    for position, own in enumerate(found.own.tolist()):
        if own != NOT_OLD and found.sources[own] == found.texts[position]:
            numbers[own] = position
    return numbers[found.copies.right_positions]


def _percent(share: float) -> float:
    """To a hundredth, and only all or nothing make 100 or 0."""
    return 100 * share if share in (0, 1) else min(max(round(100 * share, 2), 0.01), 99.99)


def _rows_by_need(found: CopySearch, holders: NDArray[np.int64]) -> list[int]:
    """Each document's largest pair, then its second, and so on: one large group must not fill the page."""
    copies = found.copies
    shares = np.concatenate([copies.left_share, copies.right_share])[: len(holders)]
    order = np.lexsort((-shares, holders))
    in_order = holders[order]
    places = np.arange(len(order)) - in_order.searchsorted(in_order)
    # A pair comes at most twice, so these are enough.
    order = order[np.lexsort((-found.shares[in_order], places))[: 2 * MAX_PAIRS]]
    return list(dict.fromkeys(row % len(copies) for row in order.tolist()))[:MAX_PAIRS]


def _pairs_that_fit(
    found: CopySearch, rows: list[int], left: NDArray[np.int64], right: NDArray[np.int64], texts: list[str]
) -> dict[int, dict[str, Any]]:
    """By row, as many of the pairs as the page's limits allow."""
    pairs: dict[int, dict[str, Any]] = {}
    held: set[int] = set()
    characters = passages = 0
    for row in rows:
        if characters > MAX_CHARACTERS or passages > MAX_PASSAGES:
            break
        copy, numbers = found.copies[row], (left.item(row), right.item(row))
        characters += sum(len(texts[number]) for number in numbers if number not in held)
        passages += len(copy.passages)
        held.update(numbers)
        pairs[row] = {
            "left": numbers[0],
            "right": numbers[1],
            "shares": [_percent(copy.left_share), _percent(copy.right_share)],
            "spans": [(*each.left_span, *each.right_span) for each in copy.passages],
            "repeat": found.repeats.item(row),
        }
    return pairs
