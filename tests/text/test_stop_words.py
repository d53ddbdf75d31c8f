import pickle

import numpy as np
import pytest
import Stemmer

from textsim import Corpus, Tokenizer, document_similarity
from textsim._backend import kernels
from textsim._fallback import tokenizer as twin
from textsim.text.stop_words import NAMES

# A sentence, and its terms.
SENTENCES = {
    "german": ("Der Hund und die Katze sind nicht in der Küche", "hund katze nicht küche"),
    "french": ("L'ours n'est pas dans la forêt avec de l'or", "ours n pas forêt or"),
    "spanish": ("El perro no está en la casa con los tres gatos", "perro no casa tres gatos"),
    "portuguese": ("O cão não está em casa com os gatos dela", "cão não casa gatos"),
    "italian": ("Il cane non è nella casa dell'amico con i gatti", "cane non casa amico gatti"),
    "dutch": ("De hond is niet in het huis van een been", "hond niet huis been"),
    "swedish": ("Hunden är inte i huset och det var två katter", "hunden inte huset två katter"),
    "danish": ("Hunden er ikke i den by og det er hendes hus", "hunden ikke by hus"),
    "russian": ("Собака не в доме, и она была с кошкой", "собака не доме кошкой"),
    "polish": ("Pies nie jest w domu, ale się bawi", "pies nie domu bawi"),
    "finnish": ("Koira ei ole talossa, mutta hän ja kissa ovat", "koira ei talossa kissa"),
    "turkish": ("Köpek ve kedi için bu ev değil", "köpek kedi ev değil"),
    "greek": ("Ο σκύλος και η γάτα δεν είναι στο σπίτι", "σκύλοσ γάτα δεν σπίτι"),
    "arabic": ("الكلب في البيت مع القطة التي لا تنام", "الكلب البيت القطة لا تنام"),
    "chinese": ("猫是我的", "猫 猫是 是我 我 我的"),
    "english": ("Men die in the war, and never come home", "men die war never come home"),
}


@pytest.mark.parametrize("language", SENTENCES)
def test_a_text_gets_its_own_languages_list(language):
    text, terms = SENTENCES[language]
    assert Tokenizer()(text) == Tokenizer(stop_words=language)(text) == terms.split()
    assert [term.casefold() for term in Tokenizer(lowercase=False)(text)] == terms.split()


@pytest.mark.parametrize("measure", ["cosine", "phrase"])
def test_a_documents_terms_do_not_depend_on_the_others(measure):
    texts, terms = zip(*SENTENCES.values(), strict=True)
    corpus = Corpus(texts, tokenizer=Tokenizer(), weighting="tf", measure=measure)
    names = np.array(corpus.terms)
    assert [set(names[row.indices]) for row in corpus.vectors()] == [set(row.split()) for row in terms]


def test_a_short_sentence_takes_its_documents_language():
    text = "Der Hund und die Katze sind in der Küche. Die Maus."
    assert "die" not in Corpus([text, "x"], tokenizer=Tokenizer(), measure="phrase").terms


@pytest.mark.parametrize(
    "text",
    [
        "die hard",
        "cold war",
        "man bites dog",
        "EU AI act",
        "MIT man page",
        "El Salvador",
        "El Al",
        "Le Van Anh",
        "MIT DAS lab",
        "x y z",
    ],
)
def test_english_that_looks_foreign_stays(text):
    assert Tokenizer()(text) == text.lower().split()


def test_a_text_in_two_languages_gets_both_lists():
    text = "The dog and the cat are in the kitchen. Der Hund und die Katze sind in der Küche."
    assert Tokenizer()(text) == ["dog", "cat", "kitchen", "hund", "katze", "küche"]


def test_a_foreign_name_does_not_change_a_texts_language():
    text = "Ursula von der Leyen said that the war is over, and that no man should die in it."
    assert {"war", "man", "die"} <= set(Tokenizer()(text))


def test_unrelated_sentences_score_0_in_any_language():
    assert document_similarity(SENTENCES["german"][0], "Der Minister und die Bank sind in der Krise") == 0


def test_negations_can_be_dropped():
    assert Tokenizer(keep_negations=False)("It isn't red, not blue") == ["red", "blue"]
    assert Tokenizer(stop_words="German", keep_negations=False)("nicht rot") == ["rot"]
    assert Tokenizer(stop_words=["not"])("not red") == ["red"]


def test_snowballs_languages_have_lists():
    lacking = set(Stemmer.algorithms()) - set(NAMES) - {"porter", "dutch_porter"}
    assert lacking <= {"nepali", "tamil", "yiddish"}
    assert all(len(Tokenizer(stop_words=name).stop_words.lists[0]) > 10 for name in NAMES)


def test_a_tokenizer_shows_its_lists_name():
    for name in ("auto", "english", "german", None, ["a", "b"]):
        tokenizer = pickle.loads(pickle.dumps(Tokenizer(stop_words=name)))
        assert f"stop_words={name!r}," in repr(tokenizer)


@pytest.mark.compiled
def test_the_kernel_chooses_as_its_twin(fuzz_rounds):
    for rng in fuzz_rounds(150):
        bits = [1, 2, 4, 1 << 62, 1 << 63]
        masks = [sum(rng.sample(bits, rng.randrange(4))) for _ in range(12)]
        offsets = np.cumsum([0, *(rng.randrange(25) for _ in range(9))])
        items = np.array(rng.choices(range(12), k=offsets[-1]), np.int32)
        part_offsets = np.cumsum([0, *rng.choices([0, 1, 1, 1, 3], k=12)])
        parts = part_offsets, np.array(rng.choices(range(12), k=part_offsets[-1]), np.int32)
        arguments = offsets, items, *parts, np.array([0, 0, 1, 2, 3, 6, 9]), np.array(masks, np.uint64)
        arguments += (rng.random() < 0.5,)
        expected, ours = twin.drop_stop_words(*arguments), kernels.tokenizer.drop_stop_words(*arguments)
        assert [part.tolist() for part in ours] == [part.tolist() for part in expected]
