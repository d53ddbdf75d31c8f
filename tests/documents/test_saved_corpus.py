import os
import zlib
from pathlib import Path

import numpy as np
import pytest
from phrase_textbook import as_html, random_documents

from textsim import Corpus, InputError, Tokenizer
from textsim.documents import serialization
from textsim.documents.measures import MEASURES

SAVED = Path(__file__).parents[1] / "cases" / "saved"


def sample(measure):
    """What the files in cases/saved hold."""
    texts = ["<title>Red kites</title><p>A red kite flies. Look!", "Red kites fly. 船", None, "la " * 600]
    tokenizer = Tokenizer(stop_words=["a"], stem="english")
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


@pytest.mark.parametrize("measure", MEASURES)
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
