"""A file with a true checksum but any content is refused, or gives a corpus that works."""

import json
import zlib

import numpy as np
import pytest
from test_saved_corpus import SAVED

from textsim import Corpus, InputError
from textsim.documents import serialization
from textsim.documents.scorers import phrase

NUMBERS = [0, 1, 2, 3, 255, 256, 2**31 - 1, 2**31, 2**32, 2**63, 2**64 - 1]
VALUES = [
    None,
    True,
    -1,
    1.5,
    10**30,
    "",
    "phrase",
    "cosine",
    "ab",
    [],
    [[]],
    [0, 0, 1, 2],
    ["a", "a"],
    {},
    {"a": 1},
]


def change_bytes(rng, data):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(16, len(data))
        data[at : at + rng.choice([0, 1, 1, 1, 9])] = [rng.choice([0, 1, 2, 8, 255, rng.randrange(256)])]
    return data


def change_sections(rng, data):
    sections = [section.astype(np.uint64) for section in serialization._sections(memoryview(data)[16:])]
    number = rng.randrange(len(sections))
    if number == 0:
        header = json.loads(sections[0].astype(np.uint8).tobytes())
        part = rng.choice([header, header["tokenizer"]])
        part[rng.choice(list(part))] = rng.choice(VALUES)
        sections[0] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    else:
        values = sections[number].tolist()
        at = rng.randrange(min(len(values), 12) + 1)
        values[at : at + rng.choice([0, 1, 1])] = rng.choices(NUMBERS, k=rng.choice([0, 1, 1, 1]))
        if rng.random() < 0.4:  # keeps the sums right
            values = rng.sample(sections[number].tolist(), len(sections[number]))
        sections[number] = np.array(values, np.uint64)
    return b"".join(serialization._pieces(sections))


def use(corpus):
    scores = corpus.matrix()
    assert ((scores >= 0) & (scores <= 1)).all()
    pairs = corpus.pairs(k=2)
    np.testing.assert_allclose(pairs.score, scores[pairs.positions[:2]], rtol=0, atol=2e-12)
    list(corpus.explain_each(pairs))
    corpus.add_many(["red kite la la"])
    corpus.search(["red kite"] * 8)
    corpus.remove(corpus.ids[0])
    corpus.groups(0.3)


@pytest.mark.parametrize("name", ["cosine", "phrase"])
def test_altered_files(name, fuzz_rounds, tmp_path, monkeypatch):
    monkeypatch.setattr(phrase, "_QUERIES_PER_GRAPH", 0)
    original, path, opened = (SAVED / f"{name}.textsim").read_bytes()[:-4], tmp_path / "altered", 0
    for rng in fuzz_rounds(300):
        data = rng.choice([change_bytes, change_sections, change_sections])(rng, bytearray(original))
        path.unlink(missing_ok=True)
        path.write_bytes(data + zlib.crc32(data).to_bytes(4, "little"))
        try:
            corpus = Corpus.load(path)
        except InputError:
            continue
        except ValueError as error:
            assert "custom filters" in str(error)
            continue
        use(corpus)
        opened += 1
    assert opened > 20
