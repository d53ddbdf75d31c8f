import pickle
import random
import runpy
import sys
import textwrap
import unicodedata
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from textsim import Copy, Passage, _fallback, find_copies
from textsim._backend import kernels

NOTICE = (
    "Choose one event in international trade and explain the consequences for producers and consumers. "
    "Describe how prices, wages and exchange rates responded over the following decade, and compare two "
    "countries that reacted differently."
)
CHINESE = (
    "央行今天宣布下调存款准备金率，这是今年以来的第二次调整。"
    "分析人士认为，这一政策的目的是支持实体经济的发展。"
)


def prose(rng, sentences):
    """Sentences of twelve made-up words, which no two calls share."""
    words = ("".join(rng.choices("bcdfgklmnprstvwz", k=8)) for _ in range(12 * sentences))
    return " ".join(word + "." * (at % 12 == 11) for at, word in enumerate(words))


def edited(rng, text, share):
    """With that share of its words replaced, added, dropped or swapped with the next."""
    words = text.split()
    for at in sorted(rng.sample(range(1, len(words) - 2), int(share * len(words))), reverse=True):
        new, (one, other) = prose(rng, 1).split()[0], words[at : at + 2]
        words[at : at + 2] = rng.choice([[new, other], [one, new, other], [other], [other, one]])
    return " ".join(words)


def pairs(copies):
    return sorted((copy.left, copy.right) for copy in copies)


@pytest.fixture
def rng():
    return random.Random(0)


def test_a_passage_has_its_exact_place_and_share(rng):
    stolen, before, after = prose(rng, 3), prose(rng, 3), prose(rng, 20)
    essay, source = f"{before} {stolen}", f"{after} {stolen} {prose(rng, 20)}"
    spans = (len(before) + 1, len(essay)), (len(after) + 1, len(after) + 1 + len(stolen))
    shares = len(stolen) / len(essay), len(stolen) / len(source)
    copies = find_copies([prose(rng, 5), essay], [source, prose(rng, 5)], ids=["a", "b"], source_ids=[7, 8])
    assert list(copies) == [Copy("b", 7, *shares, [Passage(stolen, stolen, *spans)])]
    assert (copies.left_positions, copies.right_positions) == (1, 0)


def test_texts_are_compared_with_each_other_unless_there_are_sources(rng):
    a, b = prose(rng, 3), prose(rng, 3)
    assert pairs(find_copies([a, b, a, b, b])) == [(0, 2), (1, 3), (1, 4), (3, 4)]
    assert pairs(find_copies([a, a, b], [b, prose(rng, 3), b])) == [(2, 0), (2, 2)]
    assert pairs(find_copies([a, a], [])) == []


def test_rewording_and_moved_sentences_are_seen_through(rng):
    source = prose(rng, 10)
    (copy,) = find_copies([edited(rng, source, 0.25)], [source])
    assert len(copy.passages) == 1
    assert min(copy.left_share, copy.right_share) > 0.9
    moved = " ".join(rng.sample([f"{each.strip()}." for each in source.split(".")[:-1]], 10))
    assert find_copies([moved], [source])[0].left_share > 0.9


@pytest.mark.parametrize(
    "disguise",
    [
        lambda text: text.translate(str.maketrans("aeopcC", "аеорсС")),
        lambda text: text.translate(str.maketrans("ovD", "ονＤ")),
        lambda text: text.replace("e", "e\u200b").replace("n", "\u2062n"),
        lambda text: text.replace("e", "e\u0301").replace("ff", "ﬀ").upper(),
        lambda text: text.translate(str.maketrans("ocsCD", "ᴏᴄꜱᏟꓓ")).replace(" ", "\u3164"),
        lambda text: text.replace("ter", "t-\ner").replace("es", "e-\r\ns"),
        lambda text: text.replace("consumers", "consuming").replace("responded", "respond"),
    ],
)
def test_a_disguise_hides_nothing(disguise):
    hidden = disguise(NOTICE)
    (copy,) = find_copies([f"😀\u200b Some words first. {hidden} And more."], [NOTICE], min_words=18)
    assert [passage[:2] for passage in copy.passages] == [(hidden, NOTICE)]


def test_chinese():
    other = "我的猫是一只很可爱的动物，它每天早上都在窗台上晒太阳。邻居的孩子们也很喜欢它。"
    changed = CHINESE.replace("今天", "昨日").replace("分析", "业内")
    (copy,) = find_copies([other + changed, "央行宣布下调存款准备金率。" + other[::-1]], [CHINESE])
    assert [passage[:2] for passage in copy.passages] == [(changed, CHINESE)]


@pytest.mark.parametrize(
    ("text", "disguise"),
    [
        (CHINESE, " ".join),
        ("أعلن البنك المركزي خفض أسعار الفائدة دعما للاقتصاد الوطني", lambda text: text.replace("ل", "لَـ")),
        (
            "중앙은행은 오늘 기준 금리를 인하한다고 공식 발표했다",
            lambda text: unicodedata.normalize("NFD", text),
        ),
    ],
)
def test_a_disguise_in_another_script(text, disguise):
    assert find_copies([disguise(text), text], min_words=6)[0][2:4] == (1, 1)


@pytest.mark.parametrize(
    "name", ["オブジェクト指向プログラミングとデータベースマネジメント", "มหาวิทยาลัยธรรมศาสตร์ กรุงเทพมหานคร"]
)
def test_a_long_name_is_no_passage(name):
    assert not find_copies([name, name])


def test_a_writers_own_sentences_between_lifted_ones_are_not_copied(rng):
    lifted = [prose(rng, 2) for _ in range(4)]
    (copy,) = find_copies([" ".join(f"{piece} {prose(rng, 2)}" for piece in lifted)], [" ".join(lifted)])
    assert [passage.left for passage in copy.passages] == lifted


def test_shares_do_not_depend_on_the_order(rng):
    once = prose(rng, 8)
    for texts in ([once, f"{once} {once}"], [f"{once} {once}", once]):
        assert min(find_copies(texts)[0][2:4]) > 0.99


@pytest.mark.parametrize("is_given", [False, True])
def test_a_worksheet_with_short_questions(is_given, rng):
    questions = [f"{number}. What is {word}?" for number, word in enumerate(prose(rng, 1).split()[:10], 1)]
    answers = [[" ".join(prose(rng, 1).split()[:2]) for _ in questions] for _ in range(5)]
    answers += [answers[0], *(rng.choices(["no", "it is not", "I do"], k=10) for _ in range(4))]
    texts = ["\n".join(map(" ".join, zip(questions, own, strict=True))) for own in answers]
    copies = find_copies(texts, template="\n".join(questions) if is_given else "auto")
    assert pairs(copies) == [(0, 5)]
    assert [texts[1][start:end] for start, end in copies.template_spans(1)] == questions


def test_a_passage_is_found_in_a_text_of_another_language():
    german = (
        "Der Hafen wird im April für die Fähren gesperrt, weil die Mauer nach dem Sturm schwere Schäden "
        "zeigt und die Stadt den Auftrag erst im Winter an eine Firma aus Bremen vergeben konnte."
    )
    (copy,) = find_copies([f"{NOTICE * 20} {german}"], [german], min_words=12)
    assert copy.right_share == 1


@pytest.mark.parametrize("min_words", [3, 5, 14, 40])
def test_min_words_is_the_shortest_passage(min_words, rng):
    words = prose(rng, 5).replace(".", "").split()
    texts = [
        f"{prose(rng, 2)} {' '.join(words[:count])} {prose(rng, 2)}" for count in (min_words - 1, min_words)
    ]
    assert pairs(find_copies(texts, [" ".join(words)], min_words=min_words)) == [(1, 0)]


@pytest.mark.compiled
def test_a_passage_that_hundreds_have_copied_is_found(rng):
    stolen = prose(rng, 5)
    copiers = [f"{prose(rng, 3)} {edited(rng, stolen, 0.05)}" for _ in range(300)]
    honest = [prose(rng, 5) for _ in range(400)]
    assert len(find_copies(copiers + honest)) > 0.995 * 300 * 299 / 2
    assert pairs(find_copies(copiers, [stolen, *honest])) == [(at, 0) for at in range(300)]


def test_a_stock_phrase_is_no_copy(rng):
    signature = " ".join(prose(rng, 1).split()[:10])
    assert not find_copies([f"{prose(rng, 1)} {signature}" for _ in range(60)], template=None)


@pytest.mark.parametrize("how", ["auto", "given", "listed"])
def test_a_template_is_no_copy_and_no_part_of_a_share(how, rng):
    sheet, stolen = prose(rng, 6), prose(rng, 3)
    essays = [stolen, f"{prose(rng, 3)} {stolen}", *(prose(rng, 1) for _ in range(6))]
    texts = [f"{sheet}\n\n{essay}" for essay in essays] + [prose(rng, 3)]
    template = {"auto": "auto", "given": sheet, "listed": sheet.split(". ")}[how]
    copies = find_copies(texts, template=template)
    assert [copy[:4] for copy in copies] == [(0, 1, 1, len(stolen) / len(essays[1]))]
    assert [copies.template_spans(at) for at in (1, 8)] == [[(0, len(sheet))], []]
    assert len(find_copies(texts, template=None)) == 8 * 7 / 2


def test_a_template_in_the_sources_too_is_inferred_but_a_popular_source_is_not(rng):
    sheet, stolen = prose(rng, 4), prose(rng, 4)
    essays = [f"{sheet} {prose(rng, 2)} {stolen}" for _ in range(8)]
    old = [f"{sheet} {prose(rng, 3)}" for _ in range(3)]
    assert pairs(find_copies(essays, [stolen, *old])) == [(at, 0) for at in range(8)]
    mirrors = [stolen, f"{stolen} {prose(rng, 1)}"]
    assert len(find_copies(essays, mirrors)) == 16
    more = [f"{sheet} {prose(rng, 1)}" if at < 6 else prose(rng, 1) for at in range(30)]
    assert not find_copies(essays, more)


@pytest.mark.parametrize("is_given", [False, True])
def test_a_sheet_that_some_have_wrapped_and_altered(is_given, rng):
    sheet = prose(rng, 6)
    altered = textwrap.fill(sheet.replace(sheet.split()[20], "typo"), 50)
    texts = [f"{own} {prose(rng, 2)}" for own in [sheet] * 6 + [altered] * 2]
    assert not find_copies(texts, template=sheet if is_given else "auto")


def test_stock_phrases_in_a_row_are_no_template(rng):
    words = prose(rng, 1).split()
    phrases = [" ".join(words[at : at + 4]) for at in (0, 4, 8)]
    texts = [" ".join(f"{phrase} {prose(rng, 1)}" for phrase in phrases) for _ in range(8)]
    assert find_copies([" ".join(phrases), *texts]).template_spans(0) == []


def test_blocks_that_were_moved_far_are_passages_of_their_own(rng):
    blocks = [prose(rng, 8) for _ in range(3)]
    (copy,) = find_copies([" ".join(blocks), " ".join(blocks[::-1])])
    assert [passage[:2] for passage in copy.passages] == [(block, block) for block in blocks]


def test_a_text_that_many_hand_in_whole_is_no_template(rng):
    assert len(find_copies([prose(rng, 3)] * 8 + [prose(rng, 3)])) == 8 * 7 / 2


def test_a_passage_that_is_pasted_many_times_is_found_each_time(rng):
    stolen = prose(rng, 2)
    (copy,) = find_copies([" ".join(f"{stolen} {prose(rng, 4)}" for _ in range(12))], [stolen])
    assert [passage.left for passage in copy.passages] == [stolen] * 12


def test_missing_and_empty_texts_match_nothing():
    assert pairs(find_copies([None, "", " ", "the of", NOTICE, None, "", "\ud800 " + NOTICE])) == [(4, 7)]
    for texts in ([], [None], [""] * 9):
        assert (list(find_copies(texts)), list(find_copies(texts, texts, template=""))) == ([], [])


@pytest.mark.compiled
def test_one_word_a_million_times():
    (copy,) = find_copies(["kite " * 1_000_000, "kite " * 900_000])
    assert (copy.right_share, copy.left_share > 0.89) == (1, True)


def test_the_result(rng):
    a, b, c = (prose(rng, 3) for _ in range(3))
    copies = find_copies(pa.array([f"{a} {b}", f"{c} {a} {prose(rng, 3)}", b]))
    assert [copy[:2] for copy in copies] == [(0, 2), (0, 1)]
    assert copies[-1] == copies[1:][0] == copies[copies.right == 1][0]
    assert pickle.loads(pickle.dumps(copies)) == copies
    assert copies.to_pandas().round(2).to_numpy().tolist() == [[0, 2, 0.5, 1, 1], [0, 1, 0.5, 0.33, 1]]
    assert list(copies.to_pandas()) == ["left", "right", "left_share", "right_share", "passages"]
    assert copies.copied_shares()[0].round(2).tolist() == [1, 0.33, 1]
    assert repr(copies).splitlines()[0] == "Copies: 2 pairs"


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"texts": "one text"}, TypeError, "texts"),
        ({"sources": [1]}, TypeError, "sources"),
        ({"template": 5}, TypeError, "template"),
        ({"ids": [1]}, ValueError, "2 texts but 1 ids"),
        ({"source_ids": [1]}, ValueError, "give those too"),
        ({"min_words": 2}, ValueError, "at least 3"),
        ({"workers": 0}, ValueError, "workers"),
    ],
)
def test_bad_arguments(options, error, words):
    with pytest.raises(error, match=words):
        find_copies(**{"texts": ["a", "b"], **options})


def test_a_file_name_is_not_taken_for_the_template():
    with pytest.raises(ValueError, match=r"pass read_text\('given/assignment.txt'\)"):
        find_copies(["a", "b"], template="given/assignment.txt")
    assert not find_copies(["a", "b"], template="Hand in your answer as essay.docx")


@pytest.mark.compiled
def test_the_kernels_agree_with_their_twins(fuzz_rounds, monkeypatch):
    """Texts of few distinct words have strays, repeats and frequent seeds."""
    monkeypatch.setattr("textsim.copies.candidates._MOST_TEXTS", 3)
    monkeypatch.setattr("textsim.copies.passages._TEXTS_PER_BLOCK", 2)
    monkeypatch.setattr("textsim.copies.terms._BLOCK_SIZES", (300, 900))
    found = 0
    for rng in fuzz_rounds(25):
        words = [*prose(rng, 12).split()[: rng.choice([4, 12, 30, 140])], "the", "Ünd", "12", "天气好"]
        parts = [" ".join(rng.choices(words, k=rng.randrange(4, 50))) for _ in range(6)]
        texts = [edited(rng, " ".join(rng.choices(parts, k=rng.randint(1, 3))), 0.15) for _ in range(7)]
        call = {
            "sources": rng.choice([None, texts[4:]]),
            "template": rng.choice([None, "auto", parts[0]]),
            "min_words": rng.choice([3, 8, 14]),
        }
        ours = find_copies(texts, **call, workers=2)
        with monkeypatch.context() as patch:
            patch.setattr(kernels, "copies", _fallback.copies)
            assert find_copies(texts, **call, workers=1) == ours
        assert (np.diff(np.maximum(ours.left_share, ours.right_share)) <= 0).all()
        found += len(ours)
    assert found > 100


@pytest.mark.compiled
def test_quality_on_labelled_passages(data_dir, monkeypatch):
    bench = Path(__file__).parents[2] / "bench"
    monkeypatch.setattr(sys, "path", [*sys.path, str(bench)])
    script = runpy.run_path(bench / "copy_quality.py")
    by_kind, false_alarms, _ = script["alignment_quality"](data_dir, "dev")
    assert by_kind["all"] >= 0.97
    assert false_alarms <= 1
    assert script["copying_auc"](data_dir) >= 0.95


def test_a_position_with_no_text_is_named():
    copies = find_copies(["one text", "another"], ["a source"])
    assert copies.template_spans(-2) == []
    with pytest.raises(IndexError, match="no text at position 2; the number of texts is 2"):
        copies.template_spans(2)
    with pytest.raises(IndexError, match="no source at position -2"):
        copies.template_spans(-2, is_source=True)
