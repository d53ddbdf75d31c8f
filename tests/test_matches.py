import pickle

import numpy as np
import pytest

from textsim import Corpus, PairSimilarity, StringIndex
from textsim._util import validation
from textsim.matches import MatchArrays

ROWS = [(0, 1, 0.75), (0, 2, 0.5), (1, 2, 0.75)]


@pytest.fixture
def matches():
    return StringIndex(["abcd", "abce", "abxe"]).pairs()


def test_rows_are_named_tuples_of_plain_values(matches):
    assert list(matches) == ROWS and len(matches) == 3
    assert matches[-1] == PairSimilarity(left=1, right=2, score=0.75)
    assert list(map(type, matches[0])) == [int, int, float]
    assert list(pickle.loads(pickle.dumps(matches))) == ROWS


def test_slices_and_masks_keep_ids_and_positions():
    found = Corpus(["kite", "soup", "kite"], ["a", "b", "c"]).pairs()
    assert list(found[found.score > 0.5]) == list(found[:1]) == [("a", "c", 1)]
    assert found[:1].to_sparse()[0, 2] == 1


def test_a_threshold_in_the_place_of_k_is_explained():
    with pytest.raises(TypeError, match=r"threshold=0\.8"):
        Corpus(["kite"]).search("kite", 0.8)


def test_conversions(matches):
    assert list(matches.to_pandas().itertuples(index=False)) == ROWS
    assert matches.to_polars().rows() == ROWS
    assert [tuple(row.values()) for row in matches.to_arrow().to_pylist()] == ROWS
    assert matches.to_sparse().toarray().tolist() == [[0, 0.75, 0.5], [0, 0, 0.75], [0, 0, 0]]


@pytest.mark.parametrize(("ids", "expected"), [(["a", "b"], ("a", "b")), ([7, "b"], ("7", "b"))])
def test_a_typed_column_has_one_type(ids, expected):
    corpus = Corpus(["kite", "kite"], ids)
    assert corpus.pairs().to_polars().rows() == [(*expected, 1.0)]
    assert corpus.pairs().to_arrow().to_pylist() == [{"left": expected[0], "right": expected[1], "score": 1}]


def test_an_empty_result_keeps_the_type_of_its_ids():
    none = Corpus(["kite", "soup"], ["a", "b"]).pairs(0.5)
    assert str(none.to_arrow().schema.field("left").type) == "string"
    assert str(none.to_polars().schema["left"]) == "String"


def test_displays_are_short_and_keep_ids_as_text():
    found = Corpus(["kite"] * 6, [f"<b>{number}" for number in range(6)]).pairs()
    assert repr(found).splitlines()[0] == "Matches: 15 pairs, the first 10 shown"
    assert "<b>" not in found._repr_html_() and found._repr_html_().count("<tr>") == 11


@pytest.mark.parametrize(
    "call",
    [
        lambda texts: Corpus(texts).pairs(),
        lambda texts: Corpus(texts).pairs(0.4),
        lambda texts: Corpus(texts).pairs(0.9),
        lambda texts: Corpus(texts).matrix(),
        lambda texts: Corpus(texts, measure="phrase").pairs(0.9),
        lambda texts: StringIndex(texts).pairs(),
        lambda texts: StringIndex(texts).pairs(0.9),
    ],
)
def test_a_result_too_large_for_memory_is_refused(call, monkeypatch):
    monkeypatch.setattr(validation, "memory_limit", lambda: 500_000)
    with pytest.raises(MemoryError, match="threshold= or k="):
        call(np.full(300, "red kite"))


def test_each_pair_once_drops_only_a_mirrored_row_of_the_same_score():
    rows = [(3, 1, 0.5), (0, 2, 0.25), (1, 3, 0.5 + 1e-12), (2, 0, 0.75), (1, 1, 1.0)]
    found = MatchArrays(*map(np.array, zip(*rows, strict=True)))
    assert found.each_pair_once().tolist() == [1, 3, 4, 0]
    assert MatchArrays.joined([]).each_pair_once().tolist() == []
