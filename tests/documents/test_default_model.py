"""The semantic measure's default model. Its first use downloads it."""

import csv
import io
import json
import os
import pickle
import socket
from unittest.mock import Mock

import pytest

from textsim import Corpus, document_similarity
from textsim.cli import main
from textsim.connector import Connector
from textsim.documents import models

pytestmark = [pytest.mark.compiled, pytest.mark.usefixtures("default_model")]

OLD = ["How do I reset my password?", "When will my parcel arrive?", "I want my money back"]
NEW = ["I forgot the login", "The delivery is late", "Please refund the order"]


def test_paraphrases_find_each_other():
    assert not Corpus(OLD).search(NEW)
    corpus = Corpus(OLD, measure="semantic")
    assert corpus.search(NEW, k=1).right.tolist() == [0, 1, 2]
    alone = pickle.loads(pickle.dumps(Corpus(OLD, measure="semantic", workers=1)))
    assert [alone.search(text).score.tolist() for text in NEW] == [
        corpus.search(NEW)[corpus.search(NEW).left == row].score.tolist() for row in range(3)
    ]


def test_the_end_of_a_long_text_counts():
    start = "The committee met on Monday and approved the minutes. " * 60
    ends = ["Puppies need walks and a vet. " * 30, "Stocks fell as the bank raised rates. " * 30]
    corpus = Corpus([start + end for end in ends], measure="semantic")
    assert corpus.search(["dog care", "financial markets"], k=1).right.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("a", "b"),
    [("我忘记了密码", "包裹丢了"), ("Как сбросить пароль?", "Где посылка?"), ("👍", "🐕"), ("12", "13")],
)
def test_texts_that_the_model_cannot_read_are_compared_by_their_words(a, b):
    assert document_similarity(a, b, measure="semantic") == document_similarity(a, b)
    assert document_similarity(a, a, measure="semantic") == 1


def test_compare_embeds_each_document_once(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    embedded, embed = [], models._embed_english
    monkeypatch.setattr(models, "_embed_english", lambda *given: embedded.extend(given[1]) or embed(*given))
    for name, texts in (("old.csv", OLD), ("new.csv", NEW)):
        (tmp_path / name).write_text("\n".join(["text", *texts]))
    assert not main(["compare", "old.csv", "--measure", "semantic", "--save", "saved", "--keep-text"])
    capsys.readouterr()
    options = ["--top", "1", "--report", "page.html", "--save", "saved"]
    assert not main(["compare", "new.csv", "--against", "saved", *options])
    rows = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert {row["left"]: row["right"] for row in rows} == {"1": "1", "2": "2", "3": "3"}
    assert embedded == OLD + NEW
    assert len(Corpus.load("saved")) == 6
    assert '"meaning": 1' in (tmp_path / "page.html").read_text("utf-8")


def test_only_the_first_use_needs_the_network(monkeypatch):
    score = document_similarity(OLD[0], NEW[0], measure="semantic")
    models._default_model.cache_clear()
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *given, **_: attempts.append(given) or [])
    monkeypatch.setattr(socket.socket, "connect", lambda *given: attempts.append(given))
    assert document_similarity(OLD[0], NEW[0], measure="semantic") == score
    assert not attempts
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_the_connector_survives_a_failed_download(monkeypatch):
    connector = Connector(Corpus(measure="semantic"))

    def call(method, *params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return connector.answer(json.dumps(request).encode())

    with monkeypatch.context() as patch:
        patch.setattr(models, "_default_model", models._default_model.__wrapped__)
        patch.setattr("huggingface_hub.hf_hub_download", Mock(side_effect=OSError("no route")))
        assert "downloaded once" in call("add_content", "a", OLD[0])["error"]["message"]
    assert call("ids")["result"] == []
    call("add_content", "a", OLD[0])
    assert call("search", NEW[0])["result"][0]["right"] == "a"
