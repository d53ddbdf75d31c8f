"""Folds away the differences of characters that people do not see as differences."""

import html
import re
import unicodedata

from textsim._columns import as_column
from textsim._util.unicode import normal_form
from textsim.linkage.fields.lexicon import UNSPACED_LEGAL_FORMS
from textsim.text.normalize import apply_ignore

_ENTITY = re.compile(r"&#?[0-9A-Za-z]{1,10};")
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]+")
_UNSPACED_LEGAL_FORM = re.compile("|".join(map(re.escape, UNSPACED_LEGAL_FORMS)))


class _PlainCharacters(dict[int, str]):
    """For `str.translate`: what each character counts as."""

    def __missing__(self, point: int) -> str:
        self[point] = plain = self._plain(chr(point))
        return plain

    def _plain(self, character: str) -> str:
        category = unicodedata.category(character)
        if character.isascii():
            return character
        if category == "Nd":
            return str(unicodedata.digit(character))
        if category == "Pd":
            return "-"
        # Accents, selectors, and the vowel points that Hebrew and Arabic mostly leave out.
        if category == "Cf" or (category == "Mn" and not "\u0900" <= character <= "\u309a"):
            return ""
        if unicodedata.name(character, "").startswith("CJK") or category == "So":
            return f" {unicodedata.normalize('NFC', character)} "
        if (wide := unicodedata.normalize("NFKC", character)) != character:
            return wide.translate(self)
        if category[0] not in "LMN":
            return " "
        bare = apply_ignore(as_column([character]), ("case", "accents"))[0] or ""
        return bare if bare == character else bare.translate(self)


_PLAIN = _PlainCharacters(
    str.maketrans(
        {"æ": "ae", "œ": "oe", "ё": "е", "−": "-", "⁄": "/"}
        | dict(zip("آأإىیةک", "اااييهك", strict=True))  # Arabic letters that are written for one another
        | dict.fromkeys("’‘ʼʻ´ـ", "")
        | dict.fromkeys("™®©℠°№\ufffd", " ")
    )
)


def plain_lines(texts: list[str]) -> str:
    """A line for each text: without case, accents and invisible characters, and with ASCII digits and dashes.

    One pass over all the lines is far quicker than one for each.
    """
    lines = "\n".join(texts)
    if lines.count("\n") >= len(texts):
        lines = "\n".join(text.replace("\n", " ") for text in texts)
    lines = _ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\n", " "), lines)
    if not lines.isascii():
        lines = _UNSPACED_LEGAL_FORM.sub(" ", normal_form("NFC", lines))
        lines = normal_form("NFC", _BEYOND_ASCII.sub(lambda run: run[0].translate(_PLAIN), lines))
    return lines.lower()


def plain_texts(texts: list[str]) -> list[str]:
    return list(map(str.strip, plain_lines(texts).split("\n"))) if texts else []
