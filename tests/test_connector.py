"""`textsim connector` as a child process."""

import io
import json
import subprocess
import sys

import pytest

from textsim import Corpus, connector

TEXTS = {"kite": "The red kite flies.", 7: "<p>A red kite falls</p>", "boat": "Blue boat, café"}


class Client:
    def __init__(self, *arguments):
        command = [sys.executable, "-m", "textsim", "connector", *arguments]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        assert self.process.communicate(timeout=60) == (b"", None)
        assert self.process.returncode == 0

    def send(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())

    def ask(self, method, *params):
        reply = self.send(request(method, params))
        assert (reply["jsonrpc"], reply["id"]) == ("2.0", 1)
        return reply

    def __call__(self, method, *params):
        return self.ask(method, *params)["result"]


def request(method, params=(), **changes):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params, **changes}
    return json.dumps(
        {key: value for key, value in message.items() if value != ...}, ensure_ascii=False
    ).encode()


def rows(matches):
    return [pair._asdict() for pair in matches]


@pytest.fixture(scope="module")
def client():
    with Client("--measure", "phrase", "--keep-text") as client:
        for id, text in TEXTS.items():
            assert client("add_content", id, text) is None
        yield client


def test_it_answers_as_a_corpus_does(client):
    corpus = Corpus(TEXTS.values(), TEXTS, measure="phrase", keep_text=True)
    assert client("similarity", "kite", 7) == corpus.similarity("kite", 7)
    assert client("pairs") == rows(corpus.pairs())
    assert client("pairs", 0.5) == rows(corpus.pairs(0.5))
    assert client("pairs", None, 1) == rows(corpus.pairs(k=1))
    assert client("search", "café", 1) == rows(corpus.search("café", 1))
    assert client("search", [None, "kite"], None, 0.1) == rows(corpus.search([None, "kite"], threshold=0.1))
    assert client("groups", 0.3) == [["kite", 7]]
    assert client("explain", "kite", 7)["phrases"] == [
        {"left": "red kite", "right": "red kite", "left_span": [4, 12], "right_span": [2, 10]}
    ]
    assert client.send(request("pairs", {"k": 1}))["result"] == rows(corpus.pairs(k=1))


def test_files_and_urls(client, tmp_path):
    import functools
    import http.server
    import threading

    (tmp_path / "kite.txt").write_text(TEXTS["kite"])
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        client("add_url", "served", f"http://127.0.0.1:{server.server_port}/kite.txt")
    client("add_file", "file", str(tmp_path / "kite.txt"))
    assert client("similarity", "served", "file") == client("similarity", "kite", "file") == 1
    client("remove", "served")
    client("remove", "file")


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        (b'{"jsonrpc": "2.0", "id"', -32700, "JSON"),
        (b'"caf\xe9"', -32700, "UTF-8"),
        (request("pairs", [float("nan")]), -32700, "NaN"),
        pytest.param(b"[" * 100_000, -32700, "JSON", id="deep"),
        (b"[]", -32600, "looks like"),
        (b"7", -32600, "looks like"),
        (request("ids", jsonrpc="1.0"), -32600, "looks like"),
        (request("ids", "text"), -32600, "looks like"),
        (request("ids", id=True), -32600, "id is"),
        (b'{"jsonrpc": "2.0", "method": "ids", "id": 1e999}', -32600, "id is"),
        (request("__init__", [0]), -32601, "add_content"),
        (request("similarity", ["kite"]), -32602, "similarity(id_a, id_b)"),
        (request("add_content", ["kite", "again"]), -32602, "already has"),
        (request("add_content", ["new", 5]), -32602, "int"),
        (request("add_file", ["new", 0]), -32602, "path must be a string"),
        (request("pairs", [80]), -32602, "0.8"),
        (request("pairs", [10**400]), -32602, "from 0 to 1"),
        (request("pairs", {"k": True}), -32602, "k must be a whole number"),
        (request("groups", [None]), -32602, "not null"),
        (request("search", [["kite", 7]]), -32602, "only strings"),
        (request("add_file", ["new", "a", None, "\0"]), -32602, "unknown encoding"),
        (request("add_file", ["new", "a\0"]), -32002, "no such file"),
        (request("remove", ["nobody"]), -32001, "no document has the id 'nobody'"),
        (request("add_file", ["new", "no such file.txt"]), -32002, "no such file.txt"),
    ],
)
def test_a_bad_message_gets_an_error_and_changes_nothing(client, line, code, words):
    error = client.send(line)["error"]
    assert error["code"] == code and words in error["message"]
    assert client("ids") == list(TEXTS)


def test_batches_notifications_and_line_ends(client):
    silent = request("remove", ["nobody"], id=...)
    batch = b"[" + b",".join([request("ids", id="a"), silent, b"1", request("ids", id=None)]) + b"]"
    replies = client.send(silent + b"\n[" + silent + b"]\n\r\n\xef\xbb\xbf" + batch + b"\r")
    assert [(reply["id"], "result" in reply) for reply in replies] == [
        ("a", True),
        (None, False),
        (None, True),
    ]


def test_it_starts_from_a_saved_corpus(tmp_path):
    corpus = Corpus(TEXTS.values(), TEXTS, measure="dice")
    corpus.save(tmp_path / "saved")
    with Client(str(tmp_path / "saved")) as client:
        assert client("pairs") == rows(corpus.pairs())


def test_a_line_past_the_limit_is_skipped(monkeypatch):
    monkeypatch.setattr(connector, "MAX_MESSAGE_BYTES", len(request("ids")))
    replies = io.BytesIO()
    lines = [b"x" * 3_000_000, request("ids"), request("ids") + b" ", request("ids")]
    connector.Connector(Corpus()).serve(io.BytesIO(b"\n".join(lines)), replies)
    assert ["result" in json.loads(line) for line in replies.getvalue().splitlines()] == [
        False,
        True,
        False,
        True,
    ]


def test_wrong_types_are_named_as_in_json(client):
    assert client.ask("add_content", "new", None)["error"]["message"].endswith("a string, not null")
    assert client.ask("search", {"a": "kite"})["error"]["message"].endswith("strings, not an object")


def test_too_long_a_batch_is_refused_whole(monkeypatch):
    monkeypatch.setattr(connector, "MAX_BATCH", 2)
    server, calls = (
        connector.Connector(corpus := Corpus()),
        [request("add_content", [n, "a"]) for n in range(3)],
    )
    assert server.answer(b"[%b]" % b",".join(calls))["error"]["code"] == connector.INVALID_REQUEST
    assert len(corpus) == 0
    assert len(server.answer(b"[%b]" % b",".join(calls[:2]))) == len(corpus) == 2


@pytest.mark.parametrize("kind", [ValueError, TypeError, KeyError, OverflowError, ImportError])
def test_a_bug_is_not_blamed_on_the_caller(monkeypatch, capsys, kind):
    def fail(*arguments, **options):
        raise kind("a slip")

    monkeypatch.setattr(Corpus, "groups", fail)
    error = connector.Connector(Corpus()).answer(request("groups", [0.5]))["error"]
    assert error["code"] == -32603 and kind.__name__ in error["message"]
    assert "Traceback" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows such names")
def test_a_path_that_no_file_can_have(client):
    line = rb'{"jsonrpc": "2.0", "id": 1, "method": "add_file", "params": ["new", "\ud800"]}'
    assert client.send(line)["error"]["code"] == -32602


def answers(corpus, *requests):
    return [connector.Connector(corpus).answer(request(*each)) for each in requests]


def test_ranked_search():
    corpus = Corpus(TEXTS.values(), TEXTS, keep_text=True)
    params = {"queries": [None, "<b>the kite</b> falls"], "k": 1, "rank": "bm25", "k1": 2, "b": 0}
    found, wrong = answers(corpus, ("search", params), ("search", params | {"b": 2}))
    (row,) = found["result"]
    assert row.pop("passage") == {"text": "A red kite falls", "span": (0, 16), "marks": [(6, 10), (11, 16)]}
    assert [row] == rows(corpus.search(**params))
    assert wrong["error"]["code"] == connector.INVALID_PARAMS
    assert answers(Corpus(TEXTS.values(), TEXTS), ("search", params))[0]["result"] == [row]


@pytest.mark.parametrize("ocr", [False, None, "deu"])
def test_add_file_takes_ocr(tmp_path, ocr):
    (tmp_path / "a.txt").write_text("kite")
    assert answers(Corpus(), ("add_file", [1, str(tmp_path / "a.txt"), None, None, ocr]))[0]["result"] is None
