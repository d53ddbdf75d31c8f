"""Damage anywhere in a file gives a well-formed document or an `InputError`, and nothing else."""

from itertools import chain
from pathlib import Path

from made_files import STORY, story_docx, story_html, story_mhtml, story_odt, story_pdf, story_rtf

from textsim import InputError
from textsim.readers.document import DocumentOptions
from textsim.readers.read import parse_document

MAKERS = (STORY.encode, story_html, story_mhtml, story_pdf, story_docx, story_odt, story_rtf)
PIECES = rb"""
    <h1> </h1> <svg> <template> <script/> <?xml <meta charset=utf-16> &#xD800; { } \u \u-1 \uc9 \'f \bin
    \pict \deleted \ansicpg932 ( ) BT ET Tf 0 -1 99999999999 charset=x multipart/mixed message/rfc822 base64
""".split()


def damaged(whole, rng):
    data = bytearray(whole if rng.random() < 0.8 else whole[: rng.randrange(10, len(whole))])
    for _ in range(rng.randint(1, 4)):
        at, change = rng.randrange(len(data)), rng.random()
        if change < 0.6:
            data[at] = rng.randrange(256)
        else:
            data[at : at + rng.randrange(3)] = rng.choice(PIECES) + b" " * (change < 0.8)
    return bytes(data)


def test_damaged_files(fuzz_rounds):
    files, refused, read = [make() for make in MAKERS], 0, 0
    files += [path.read_bytes() for path in sorted(Path(__file__).with_name("libreoffice").iterdir())]
    for rng in fuzz_rounds(1500):
        try:
            text, headings, *_ = parse_document(damaged(rng.choice(files), rng), "file", DocumentOptions())
        except InputError:
            refused += 1
        else:
            edges = [0, *chain.from_iterable(headings), len(text)]
            assert edges == sorted(edges)
            read += 1
    assert min(refused, read) > 100
