"""Whatever it is sent, the connector answers in JSON-RPC and keeps its corpus."""

import io
import json
from functools import partial

import pytest

from textsim import Corpus, InputError
from textsim.connector import INTERNAL_ERROR, Connector

METHODS = "add_content add_file add_url remove ids similarity pairs search groups explain _corpus".split()  # noqa: SIM905
SCALARS = [
    None,
    True,
    0,
    1,
    2,
    -1,
    0.5,
    80,
    10**40,
    10**400,
    1e308,
    "",
    "a",
    "html",
    "red kite. <p>é</p>",
    "\ud800\0",
]
NAMES = ["id", "content", "k", "threshold", "queries", "format", "self"]


def value(rng, depth=0):
    kind = rng.randrange(10) if depth < 2 else 9
    if kind == 0:
        return [value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return {rng.choice(NAMES): value(rng, depth + 1)} if kind == 1 else rng.choice(SCALARS)


def message(rng):
    params = [value(rng) for _ in range(rng.randrange(4))]
    request = {"jsonrpc": "2.0", "id": 1, "method": rng.choice(METHODS), "params": params}
    if rng.random() < 0.3:
        request[rng.choice(list(request))] = value(rng)
    line = bytearray(json.dumps([request, value(rng)] if rng.random() < 0.1 else request).encode())
    while rng.random() < 0.2:
        at = rng.randrange(len(line) + 1)
        line[at : at + rng.randrange(3)] = rng.choices(b'{}[]",:\\0e-\n\xff\0', k=rng.randrange(3))
    return bytes(line)


@pytest.mark.parametrize("measure", ["cosine", "phrase"])
def test_any_message(measure, fuzz_rounds, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    refused = set()

    def refuse(kind, source):
        refused.add(kind)
        raise InputError(source, "nothing is read here")

    # These are the only ways to a file or the network, so the checks of the options before them still run.
    monkeypatch.setattr("textsim.readers.streams.open_file", partial(refuse, "file"))
    monkeypatch.setattr("textsim.readers.web.download", partial(refuse, "url"))
    for method in ("add_file", "add_url"):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": [0, ""]}
        Connector(Corpus()).answer(json.dumps(request).encode())
    assert refused == {"file", "url"}

    outcomes = set()
    for rng in fuzz_rounds(30):
        corpus = Corpus(["red kite", "red boat", "needle"], [0, 1, "kept"], measure=measure, keep_text=True)
        replies = io.BytesIO()
        Connector(corpus).serve(io.BytesIO(b"\n".join(message(rng) for _ in range(50))), replies)
        for line in replies.getvalue().splitlines():
            answer = json.loads(line, parse_constant=pytest.fail)
            for reply in answer if isinstance(answer, list) else [answer]:
                assert set(reply) in ({"jsonrpc", "id", "result"}, {"jsonrpc", "id", "error"})
                outcomes.add(code := reply.get("error", {}).get("code"))
                assert code != INTERNAL_ERROR, reply
        assert list(corpus.search("needle")) == [(0, "kept", 1)]
    assert outcomes >= {None, -32700, -32600, -32601, -32602, -32001, -32002}
