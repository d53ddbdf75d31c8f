"""Cleans a text into its words, with single spaces between."""

import re
from collections.abc import Callable
from functools import cache

from textsim.linkage.fields.characters import plain_lines
from textsim.linkage.fields.lexicon import UNITS

Cleaner = Callable[[list[str]], list[str]]

# For `bytes.translate`: ASCII that is never part of a word becomes a space.
_KEPT = b"\n&+#-./,"
_SPACED = bytes(byte if byte > 127 or chr(byte).isalnum() or byte in _KEPT else 32 for byte in range(256))
_FULL_STOP = re.compile(r"\.(?:(?<=[a-z]{2}\.)(?=[a-z])|(?<=[a-z]\.)(?=[a-z]{2}))")  # as in an e-mail address
_END_OF_TEXT = "\0"
_BLOOD_GROUPS = {"a-", "b-", "o-", "ab-"}
_BOUND = re.compile(r"[<>](?==? ?\d)")
_LETTERS = r"[0-9a-z\x80-\U0010ffff]+"
# A sign or a point belongs to the number that it starts, and + or # to the word that it ends.
_RUN = re.compile(rf"(?:^[-.](?=\d))?{_LETTERS}(?:[-./,]{_LETTERS})*(?:[+#]+(?!\w))?")
_NUMBER = re.compile(r"(-?)(\d{1,3}(?:,\d{3})+(?!\d)|\d*)(?:[.,](\d+))?([a-z]*)")
_DOTTED_LETTERS = re.compile(r"\w(?:[./]\w)+")
_DIGIT = re.compile(r"\d")
_JOINING_MARK = re.compile(r"[-./,]")
_MARK_BETWEEN_DIGITS = re.compile(r"(?<=\d)[-./](?=\d)")
_MARK_BESIDE_LETTER = re.compile(r"(?<!\d)[-./]|[-./](?!\d)")
_LONG_NUMBER = re.compile(r"\d{4}")  # beside which marks are layout. In 1/2 or 10.0.1.11 they matter.
_ALPHABETIC = "[a-zα-ωа-я]"
# The spaces in "i b m" and in "500 mg". The pattern starts with one, since a search for that is quick.
_NEEDLESS_SPACES = re.compile(
    rf" (?:(?<=(?<!\S){_ALPHABETIC} )(?:{_ALPHABETIC} )*{_ALPHABETIC}|(?<=\d )(?:{'|'.join(UNITS)}))(?!\S)"
)
_MOST_INITIALS = 5


def _words_of_run(run: str) -> str:
    if run.isalnum():
        return run
    if run[-1] in "+#":
        stem = run.rstrip("+#")
        return run if len(stem) == 1 else _words_of_run(stem) + " plus" * (run[-1] == "+")
    if not _DIGIT.search(run):
        return _JOINING_MARK.sub("" if _DOTTED_LETTERS.fullmatch(run) else " ", run)
    if number := _NUMBER.fullmatch(run):
        sign, whole, fraction, unit = number.groups("")
        # 1.50 l is 1.5 l, but version 3.10 is not 3.1.
        fraction = fraction.rstrip("0") if unit or "," in whole or not fraction.strip("0") else fraction
        return sign + f"{whole.replace(',', '') or 0}.{fraction}".rstrip(".") + unit
    if "," in run:
        return " ".join(map(_words_of_run, run.split(",")))
    run = _MARK_BESIDE_LETTER.sub("", run)
    return _MARK_BETWEEN_DIGITS.sub("" if _LONG_NUMBER.search(run) else ".", run)


def _words_of_chunk(chunk: str) -> str:
    if chunk in _BLOOD_GROUPS:
        return chunk
    return "\n" if chunk == _END_OF_TEXT else " ".join(map(_words_of_run, _RUN.findall(chunk)))


def _closed_up(found: re.Match[str]) -> str:
    return found[0].replace(" ", "") if found[0].count(" ") < _MOST_INITIALS else found[0]


def clean_texts(texts: list[str]) -> list[str]:
    lines = _BOUND.sub(lambda sign: " under " if sign[0] == "<" else " over ", plain_lines(texts))
    lines = lines.encode().translate(_SPACED, b"'").decode().replace("&", " and ")
    chunks = _FULL_STOP.sub(" ", lines).replace("\n", f" {_END_OF_TEXT} ").split()
    words_of = cache(_words_of_chunk)
    lines = " ".join(filter(None, [chunk if chunk.isalnum() else words_of(chunk) for chunk in chunks]))
    lines = _NEEDLESS_SPACES.sub(_closed_up, lines.replace(" \n", "\n").replace("\n ", "\n"))
    return lines.split("\n") if texts else []
