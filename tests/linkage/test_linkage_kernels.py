"""Candidates, comparisons and clustering, against independent answers and against the kernels' twins."""

import random
from types import SimpleNamespace

import numpy as np
import pytest
from linkage_samples import mistyped, word

from textsim import _fallback
from textsim._backend import kernels
from textsim.linkage.fields.choice import choose_fields
from textsim.linkage.fields.source import Source
from textsim.linkage.fields.words import clean_texts
from textsim.linkage.model import candidates, vectors
from textsim.linkage.model.duplicates import cluster
from textsim.linkage.model.records import EQUAL, ONE_EDIT, WHOLE, Flag, Records

SPECIAL = [
    *("ii", "2", "iii", "02", "ltd", "the", "a", "b", "j", "xl", "red", "blue", "north", "st", "ж", "山"),
    *("500mg", "1.5", "-3", "ab1234", "1234", "5551234", "2125551234"),
]


def records_of(tables, has_blocks=False):
    """Each table is a dict of columns. With blocks, the last column is theirs."""
    sources = [Source(list(each), each.__getitem__, len(next(iter(each.values())))) for each in tables]
    on = [list(each)[: len(each) - has_blocks] for each in tables]
    exact = [list(each)[-1:] for each in tables] if has_blocks else None
    chosen = choose_fields(sources, on, exact, clean_texts)
    return Records(chosen.fields, [source.count for source in sources], chosen.blocks)


def random_records(rng, count, lengths=(0, 1, 1, 2, 3, 4)):
    stems = [word(rng) for _ in range(8)] + [word(rng) * rng.choice([5, 10, 20])]

    def random_word():
        stem, other = rng.choices(stems, k=2)
        changed = [
            mistyped(rng, stem),
            stem[: rng.randint(1, 5)],
            stem[::2],
            stem + other,
            stem[0] + other[0],
        ]
        return rng.choice([stem, stem, rng.choice(SPECIAL), rng.choice(changed), rng.choice(changed)])

    def cell():
        return " ".join(random_word() for _ in range(rng.choice(lengths)))

    def table():
        return {
            "name": [stems[0], *(cell() for _ in range(count - 1))],
            "more": [cell() for _ in range(count)],
            "day": [f"2020-{rng.randint(1, 3):02}-{rng.randint(1, 28):02}" for _ in range(count)],
            "price": [f"{rng.lognormvariate(5, 0.2):.2f}" for _ in range(count)],
            "block": rng.choices(["a", "a", "a", "b", ""], k=count),
        }

    return records_of([table() for _ in range(rng.randint(1, 2))], rng.random() < 0.5)


def on_both_back_ends(function):
    compiled = function()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "linkage", _fallback.linkage)
        return compiled, function()


@pytest.mark.parametrize(
    ("left", "right", "levels", "flags"),
    [
        ("oak fund", "fund oak", [EQUAL], 0),
        ("oak fund ii", "oak fund 2", [EQUAL], 0),
        ("north field", "northfield", [EQUAL], 0),
        ("harbour", "harbuor", [ONE_EDIT], 0),
        ("oak fund 21", "oak fund 35", range(2, EQUAL), Flag.CLASH | Flag.CONFLICT),
        ("oak fund", "oak growth fund", range(2, ONE_EDIT), Flag.EXTRA),
        ("harbour", "mill", [1], Flag.CONFLICT),
    ],
)
def test_a_comparison(left, right, levels, flags):
    records = records_of([{"name": [left]}, {"name": [right]}])
    found = records.compare(*records.of_row.astype(np.int32).reshape(2, 1))
    assert found.level.item() in levels
    assert found.flags.item() & (Flag.CLASH | Flag.CONFLICT | Flag.EXTRA) == flags
    assert (found.left.item() == WHOLE) == (levels == [EQUAL] or flags == Flag.EXTRA)


@pytest.mark.compiled
@pytest.mark.parametrize(("count", "lengths"), [(12, (0, 1, 1, 2, 3, 4)), (3, (1, 19, 21, 64, 64, 200))])
def test_comparisons_equal_their_twin(fuzz_rounds, count, lengths):
    for rng in fuzz_rounds(12):
        records = random_records(rng, count, lengths)
        left, right = np.indices((records.count, records.count), np.int32).reshape(2, -1)
        np.testing.assert_array_equal(*on_both_back_ends(lambda: records.compare(left, right)))  # noqa: B023


def cosines_of(records):
    """Of all pairs that may match, by a dense product of the vectors that the twin holds."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vectors, "kernels", SimpleNamespace(linkage=_fallback.linkage))
        held = vectors.index_records(records, 4000)._vectors
    dense = np.zeros((records.count, 1 + max(max(vector) for vector in held)))
    for row, vector in zip(dense, held, strict=True):
        row[list(vector)] = list(vector.values())
    dense /= np.linalg.norm(dense, axis=1, keepdims=True)
    side = records.side if records.is_link else np.arange(records.count)
    may_match = (side[:, None] != side) & (records.block[:, None] == records.block) & (records.block > 0)
    return dense @ dense.T * may_match


def test_neighbours_are_the_nearest_by_cosine(fuzz_rounds):
    for rng in fuzz_rounds(10):
        records = random_records(rng, 18)  # so few that every posting is read, and every record rescored
        cosines, found = cosines_of(records), candidates.find_candidates(records, 1, None)
        left, right, cosine = found.pairs
        np.testing.assert_allclose(found.best, cosines.max(axis=1), atol=1e-5)
        np.testing.assert_allclose(cosine, cosines[left, right], atol=1e-3)
        assert cosines[left, right].all()
        is_found = np.zeros(cosines.shape, bool)
        is_found[left, right] = is_found[right, left] = True
        assert is_found.sum() == 2 * len(left)
        is_near = cosines > np.maximum(np.sort(cosines)[:, -4:-3], 0.3)
        assert is_found[is_near].all()


@pytest.mark.compiled
def test_neighbours_equal_their_twin_under_any_limits(fuzz_rounds, monkeypatch):
    real = candidates.Limits
    for rng in fuzz_rounds(20):
        records = random_records(rng, 40, rng.choice([(0, 1, 2, 3), (1, 1, 1, 1, 2, 64)]))
        tight = {"budget": rng.choice([1, 30, 4000]), "window": rng.choice([1, 2, 7, 1000])}
        monkeypatch.setattr(candidates, "Limits", lambda *given, tight=tight: real(*given)._replace(**tight))
        found, twin = on_both_back_ends(lambda: candidates.find_candidates(records, 1, None))  # noqa: B023
        np.testing.assert_array_equal(found.pairs[:2], twin.pairs[:2])
        np.testing.assert_allclose(found.pairs.cosine, twin.pairs.cosine, atol=1e-3)
        np.testing.assert_allclose(found[1:], twin[1:], atol=1e-5)


def clustered(count, strengths):
    left, right = np.array(list(strengths), np.int32).T.copy()
    probability = np.array(list(strengths.values()), np.float32)
    return cluster(
        np.arange(count) // 30 * 20 + 1, left, right, probability, probability - (probability < 0.1), 0.5
    ).tolist()


def test_one_pair_does_not_join_two_cliques():
    cliques = {(a, b): 0.99 for a in range(8) for b in range(a + 1, 8) if a // 4 == b // 4}
    heads = clustered(9, cliques | {(3, 4): 0.9, (7, 8): 0.4})
    assert [heads.index(head) for head in heads] == [0, 0, 0, 0, 4, 4, 4, 4, 8]


@pytest.mark.compiled
def test_clusters_equal_their_twin():
    for rng in map(random.Random, range(30)):
        ends = (sorted(rng.sample(range(40), 2)) for _ in range(rng.choice([20, 100, 600])))
        strengths = {(a, b): rng.randint(0, 16) / 16 for a, b in sorted(ends)}
        found, twin = on_both_back_ends(lambda: clustered(40, strengths))  # noqa: B023
        assert found == twin
