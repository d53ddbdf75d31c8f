import json
import os
import unicodedata
import warnings
import zlib
from pathlib import Path

import numpy as np
import pytest
import Stemmer
from phrase_textbook import as_html, random_documents

from textsim import Corpus, InputError, Tokenizer
from textsim.documents import serialization
from textsim.documents.measures import MEASURES
from textsim.text.stop_words import StopLists

SAVED = Path(__file__).parents[1] / "cases" / "saved"


FORMAT_1 = {
    "keep_signs": False,
    "split_apostrophes": False,
    "han_characters": False,
    "whole_page": True,
    "keep_stray_tags": False,
}
RELEASED = json.loads((SAVED / "scores.json").read_text("utf-8"))


def sample(measure):
    """What cosine.textsim and phrase.textsim hold."""
    texts = ["<title>Red kites</title><p>A red kite flies. Look!", "Red kites fly. 船", None, "la " * 600]
    tokenizer = Tokenizer(stop_words=["a"], keep_numbers=False, stem="english", **FORMAT_1)
    return Corpus(texts, ["page", 7, "é", 2**70], tokenizer, "log_tfidf", measure, keep_text=True)


def assert_same(a, b):
    assert (a.ids, a.tokenizer, a.weighting, a.measure) == (b.ids, b.tokenizer, b.weighting, b.measure)
    assert sorted(a.terms) == sorted(b.terms)
    assert list(a.pairs()) == list(b.pairs())
    assert list(a.search("red kite w1 w2 la")) == list(b.search("red kite w1 w2 la"))
    assert list(a.explain_each(a.pairs(k=1))) == list(b.explain_each(b.pairs(k=1)))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "corpus.textsim"


@pytest.mark.parametrize("measure", [name for name in MEASURES if name != "semantic"])
@pytest.mark.parametrize("keep_text", [False, True])
def test_a_loaded_corpus_is_the_same_and_goes_on_alike(measure, keep_text, path):
    texts = [*map(as_html, random_documents(0, 12)), "la " * 256, "la " * 257 + "w1 \ud83d\ude00"]
    corpus = Corpus(texts, measure=measure, weighting="log_tfidf", keep_text=keep_text)
    corpus.remove(13 if keep_text else 2)
    corpus.add_content("\ud83d\ude00\0", "red kite \ud800")
    corpus.save(path)
    loaded = Corpus.load(path)
    assert_same(loaded, corpus)
    for each in (corpus, loaded):
        each.add_many(["a new red kite"])
        each.remove(0)
    assert_same(loaded, corpus)


@pytest.mark.parametrize("measure", ["cosine", "phrase"])
def test_an_empty_corpus(measure, path):
    Corpus(measure=measure, keep_text=True).save(path)
    assert_same(Corpus.load(path), Corpus(measure=measure))


@pytest.mark.compiled
def test_numbers_too_wide_for_two_bytes(path):
    corpus = Corpus([" ".join(f"w{number}" for number in range(66_000)), "w65999 " * 66_000])
    corpus.save(path)
    assert_same(Corpus.load(path), corpus)


@pytest.mark.parametrize("measure", ["cosine", "phrase"])
def test_the_committed_files_open(measure):
    loaded = Corpus.load(SAVED / f"{measure}.textsim")
    assert_same(loaded, sample(measure))
    assert loaded.text("page") == "Red kites\n\nA red kite flies. Look!"


@pytest.mark.parametrize("name", RELEASED["files"])
def test_format_1_gives_the_scores_that_it_gave_even_when_saved_again(name, path):
    Corpus.load(SAVED / f"{name}.textsim").save(path)
    for corpus in map(Corpus.load, [SAVED / f"{name}.textsim", path]):
        assert corpus.pairs().score.tolist() == RELEASED["files"][name]["pairs"]
        assert list(map(list, corpus.search(RELEASED["queries"]))) == RELEASED["files"][name]["search"]


def test_options_restore_the_released_defaults():
    tokenizer = Tokenizer(stop_words="english", keep_numbers=False, keep_negations=False, **FORMAT_1)
    assert tokenizer == Corpus.load(SAVED / "default.textsim").tokenizer
    found = Corpus(RELEASED["texts"], tokenizer=tokenizer).search(RELEASED["queries"][:-1])
    assert list(map(list, found)) == RELEASED["files"]["default"]["search"]


def test_the_stop_lists_are_saved_since_their_library_changes(path):
    lists = StopLists((frozenset(["the"]), frozenset(["der", "hund", "war"])), frozenset(["war"]))
    Corpus(["der Hund war rot"], tokenizer=Tokenizer(stop_words=lists)).save(path)
    tokenizer = Corpus.load(path).tokenizer
    assert (tokenizer("der Hund und the"), tokenizer("the war")) == (["und", "the"], ["war"])


def test_another_stemmer_is_named_even_after_saving_again(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Stemmer, "version", lambda: "1.9")
        sample("cosine").save(path)
        Corpus(["unstemmed"]).save(path.with_name("plain"))
    for _ in range(2):
        with pytest.warns(UserWarning, match="Snowball 1.9, and this is .* make it again"):
            Corpus.load(path).save(path)
    with warnings.catch_warnings(action="error"):
        Corpus.load(path.with_name("plain"))


def test_another_unicode_matters_only_for_letters_that_this_one_lacks(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(unicodedata, "unidata_version", "99.0")
        Corpus(["kite"], tokenizer=Tokenizer(filters=[lambda term: "\U000efffd"])).save(path)
        Corpus(["kite"]).save(path.with_name("plain"))
    with pytest.warns(UserWarning, match="Unicode 99.0"):
        Corpus.load(path, filters=[str])
    with warnings.catch_warnings(action="error"):
        Corpus.load(path.with_name("plain"))


def test_origins_are_saved_for_the_documents_that_stay(path):
    corpus = Corpus(["red", "kite", "soup"], [1, "1", 2])
    corpus.origins.update({1: "a.txt", 2: "c.txt"})
    corpus.remove(2)
    corpus.add_content(2, "leek")
    corpus.save(path)
    assert Corpus.load(path).origins == {1: "a.txt"}


def test_text_is_saved_only_when_kept(path):
    Corpus(["Meet at the Old Mill"], measure="phrase").save(path)
    assert b"Old Mill" not in path.read_bytes()
    assert not Corpus.load(path).keep_text


def test_custom_filters_must_be_given_again(path):
    corpus = Corpus(["red kite", "red boat"], tokenizer=Tokenizer(filters=[str.upper]))
    corpus.save(path)
    with pytest.raises(ValueError, match=r"custom filters \(upper\).*filters=\["):
        Corpus.load(path)
    assert_same(Corpus.load(path, filters=[str.upper]), corpus)
    with pytest.raises(ValueError, match="no custom filters"):
        Corpus.load(SAVED / "cosine.textsim", filters=[str.upper])


def test_every_cut_and_every_changed_byte_is_refused(path):
    data = (SAVED / "phrase.textsim").read_bytes()
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(
                InputError, match="not a saved corpus" if at < len(serialization.MAGIC) else r"damaged|newer"
            ):
                Corpus.load(path)
            path.unlink()  # writing over a file waits for the disk


def test_a_newer_format_is_named(path):
    data = bytearray((SAVED / "cosine.textsim").read_bytes()[:-4])
    data[len(serialization.MAGIC)] = 3
    path.write_bytes(data + zlib.crc32(data).to_bytes(4, "little"))
    with pytest.raises(InputError, match="format 3 by a newer textsim"):
        Corpus.load(path)


def test_an_option_too_large_for_the_kernels_is_refused(path):
    sections = list(serialization._sections(serialization._read_body(SAVED / "cosine.textsim")))
    header = sections[0].tobytes().replace(b'"char_ngrams":null', b'"char_ngrams":%d' % 10**30)
    serialization.write(path, [np.frombuffer(header, np.uint8), *sections[1:]])
    with pytest.raises(InputError, match="char_ngrams"):
        Corpus.load(path)


def test_a_missing_file(path):
    with pytest.raises(FileNotFoundError, match=path.name):
        Corpus.load(path)


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def disk_full(descriptor):
        raise OSError("no space left")

    Corpus(["old"]).save(path)
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="no space"):
        Corpus(["new"]).save(path)
    assert list(path.parent.iterdir()) == [path]
    assert Corpus.load(path).terms == ["old"]
