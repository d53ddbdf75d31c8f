"""What someone who gives no option expects."""

import pytest

from textsim import Corpus, Tokenizer, document_similarity
from textsim.documents import measures

MEASURES = [name for name, row in measures.MEASURES.items() if not row.stores_embeddings]


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("pay 100 EUR", "pay 9,900 EUR"),
        ("balance -100", "balance 100"),
        ("balance -$100", "balance $100"),
        ("saldo 1.200,00- EUR", "saldo 1.200,00 EUR"),
        ("net (1,200.00)", "net 1,200.00"),
        ("net -R$50", "net R$50"),
        ("net -USD 50", "net USD 50"),
        ("net ▲500", "net 500"),
        ("net ‑5", "net 5"),
        ("net －５", "net ５"),
        ("10² cells", "102 cells"),
        ("10⁻³ mol", "10³ mol"),
        ("step 1e-5", "step 1e+5"),
        ("HER2+ tumour", "HER2- tumour"),
        ("rated AA-", "rated AA"),
        ("p <\xa00.05", "p >\xa00.05"),
        ("p＜0.05", "p＞0.05"),
        ("No estamos de acuerdo", "Estamos de acuerdo"),
        ("Il ne la paie", "Il la paie"),
        ("pay $100", "pay €100"),
        ("a rise of 5%", "a rise of 5"),
        ("dose .5 mg", "dose 5 mg"),
        ("p < 0.05", "p > 0.05"),
        ("age >= 18", "age > 18"),
        ("written in C++", "written in C#"),
        ("written in C#", "written in C"),
        ("it is safe", "it is not safe"),
        ("you can park", "you can't park"),
        ("with sugar", "without sugar"),
        ("Das ist der Fall", "Das ist nicht der Fall"),
    ],
)
def test_another_meaning_scores_under_1(a, b, measure):
    assert 0 < document_similarity(a, b, measure=measure) < 1


@pytest.mark.parametrize("measure", ["phrase", "modified_cosine"])
@pytest.mark.parametrize(
    ("a", "b"),
    [("shall pay before noon", "shall pay after noon"), ("Ann's cat", "Ann cat"), ("a cat", "cat")],
)
def test_the_measures_for_copies_count_small_words(a, b, measure):
    assert document_similarity(a, b, measure=measure) < 1


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("猫", "我的猫很可爱"),
        ("我", "我喜欢猫，你喜欢狗，他也是。"),
        ("El Al", "El Al said that it would buy two jets"),
        ("爱", "我的猫很可爱"),
        ("économie", "L’économie ralentit."),
        ("amico", "la casa dell'amico"),
        ("Shakespeare", "SHAKESPEARE'S plays"),
        ("Ankara", "Ankara'da yağmur"),
        ("404", "error 404 page"),
        ("1,250.00", "total: $1,250.00"),
        ("19", "covid-19"),
    ],
)
def test_a_word_finds_its_text(query, text, measure):
    assert Corpus(["leek soup", text], measure=measure).search(query).right.tolist() == [1]


@pytest.mark.parametrize("measure", MEASURES)
def test_equal_texts_are_duplicates_though_no_term_is_left(measure, tmp_path):
    texts = [
        "Who are you?",
        "?!",
        " ",
        "red kite",
        "Who  are\nyou?",
        "👍",
        "?!",
        " ",
        None,
        "Who is he?",
        "👍",
    ]
    Corpus(texts, tokenizer=Tokenizer(), measure=measure, keep_text=True).save(tmp_path / "saved")
    corpus = Corpus.load(tmp_path / "saved")
    assert corpus.groups(0.9) == [[0, 4], [1, 6], [5, 10]]
    assert list(corpus.pairs(0.01)) == [(0, 4, 1), (1, 6, 1), (5, 10, 1)]
    assert list(corpus.search("?!")) == [(0, 1, 1), (0, 6, 1)]
    assert corpus.empty == [0, 1, 2, *range(4, 11)]
    assert corpus.terms == ["red", "kite"]
    assert corpus.vectors(normalize=True).toarray().round(2).tolist()[2:5] == [[0, 0], [0.71, 0.71], [0, 0]]
    assert corpus.explain(0, 4) == (1, [], [("Who are you", "Who  are\nyou", (0, 11), (0, 12))])


def test_a_saved_corpus_holds_no_text_that_a_filter_removed(tmp_path):
    Corpus(["hunter2"], tokenizer=Tokenizer(filters=[lambda term: None])).save(tmp_path / "saved")
    assert b"hunter2" not in (tmp_path / "saved").read_bytes()


def test_a_score_under_1_is_not_shown_as_1():
    shown = repr(Corpus(["kite " * 1000, "kite " * 1000 + "red"]).pairs())
    assert "0.9999" in shown


def test_vectors_takes_no_texts():
    with pytest.raises(TypeError, match="takes no texts"):
        Corpus(["red kite"]).vectors(["new kite"])
