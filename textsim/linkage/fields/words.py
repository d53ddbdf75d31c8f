"""Cleans a text into its words, with single spaces between."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from textsim._columns import as_column
from textsim.errors import UsageError
from textsim.linkage.fields.lexicon import UNITS, UNSPACED_LEGAL_FORMS
from textsim.text.normalize import apply_ignore

Synonyms = Mapping[str, str | Iterable[str]] | Iterable[Iterable[str]] | None
Cleaner = Callable[[list[str]], list[str]]

_LETTERS = r"[0-9a-z\x80-\U0010ffff]+"
# A sign or a point belongs to the number that it starts, and + or # to the word that it ends.
_RUN = re.compile(rf"(?:(?<![^(])[-.](?=\d))?{_LETTERS}(?:[-./,]{_LETTERS})*(?:[+#]+(?!\w))?")
_NUMBER = re.compile(r"(-?)(\d{1,3}(?:,\d{3})+(?!\d)|\d*)(?:[.,](\d+))?([a-z]*)")
_DOTTED_LETTERS = re.compile(r"\w(?:[./]\w)+")
_DIGIT = re.compile(r"\d")
_JOINING_MARK = re.compile(r"[-./,]")
_MARK_BETWEEN_DIGITS = re.compile(r"(?<=\d)[-./](?=\d)")
_MARK_BESIDE_LETTER = re.compile(r"(?<!\d)[-./]|[-./](?!\d)")
_LONGEST_FRACTION = 5  # digits. In 1/2 or 2.5.1 the marks matter; in a long code they are layout.
_ALPHABETIC = "[a-zα-ωа-я]"
# The spaces in "i b m" and in "500 mg". The pattern starts with one, since a search for that is quick.
_NEEDLESS_SPACES = re.compile(
    rf" (?:(?<=(?<!\S){_ALPHABETIC} )(?:{_ALPHABETIC} )*{_ALPHABETIC}|(?<=\d )(?:{'|'.join(UNITS)}))(?!\S)"
)
_MOST_INITIALS = 5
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
        | dict.fromkeys("’‘ʼʻ´ـ", "")
        | dict.fromkeys("™®©℠°№\ufffd", " ")
    )
)


def plain_text(text: str) -> str:
    """Without case, accents and invisible characters, and with ASCII digits and punctuation."""
    if "&" in text and ";" in text:
        text = html.unescape(text)
    if not text.isascii():
        text = _UNSPACED_LEGAL_FORM.sub(" ", unicodedata.normalize("NFC", text))
        text = unicodedata.normalize("NFC", text.translate(_PLAIN))
    return text.lower()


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
        return sign + f"{whole.replace(',', '') or 0}.{fraction}".rstrip("0").rstrip(".") + unit
    if "," in run:
        return " ".join(map(_words_of_run, run.split(",")))
    run = _MARK_BESIDE_LETTER.sub("", run)
    return _MARK_BETWEEN_DIGITS.sub("." * (len(_DIGIT.findall(run)) <= _LONGEST_FRACTION), run)


class _Chunks(dict[str, str]):
    """The words of each stretch of text between spaces."""

    def __missing__(self, chunk: str) -> str:
        runs = _RUN.findall(chunk.replace("'", "").replace("&", " and "))
        self[chunk] = words = " ".join(map(_words_of_run, runs))
        return words


def _closed_up(found: re.Match[str]) -> str:
    return found[0].replace(" ", "") if found[0].count(" ") < _MOST_INITIALS else found[0]


def clean_texts(texts: list[str]) -> list[str]:
    chunks = _Chunks()
    lines = [
        text
        if text.isalnum()
        else " ".join(
            [word for chunk in text.split() if (word := chunk if chunk.isalnum() else chunks[chunk])]
        )
        for text in map(plain_text, texts)
    ]
    return _NEEDLESS_SPACES.sub(_closed_up, "\n".join(lines)).split("\n") if lines else []


def cleaner(synonyms: Synonyms) -> Cleaner:
    """`clean_texts`, which then writes each of the user's equivalents in one way."""
    spellings = _spellings(synonyms)
    return partial(_clean_and_replace, spellings) if spellings else clean_texts


def _spellings(synonyms: Synonyms) -> dict[str, str]:
    """Each phrase, and the one that stands for all that are connected to it."""
    example = "such as {'Bill': 'William'} or [['IBM', 'Big Blue']]"
    if isinstance(synonyms, Mapping):
        synonyms = [[key, *([rest] if isinstance(rest, str) else rest)] for key, rest in synonyms.items()]
    groups: dict[str, set[str]] = {}
    for listed in () if synonyms is None else synonyms:
        phrases = [] if isinstance(listed, str) else list(listed)
        if not phrases or not all(isinstance(phrase, str) for phrase in phrases):
            raise TypeError(f"synonyms must hold groups of strings, {example}, not {listed!r}")
        if not all(cleaned := clean_texts(phrases)):
            raise UsageError(f"a synonym must have a word in it, and one of {phrases} has none")
        group = set(cleaned).union(*(groups.get(phrase, ()) for phrase in cleaned))
        groups.update(dict.fromkeys(group, group))
    # The longest, since it is the most like its own misspellings.
    return {phrase: max(group, key=lambda each: (len(each), each)) for phrase, group in groups.items()}


def _clean_and_replace(spellings: dict[str, str], texts: list[str]) -> list[str]:
    longest = {}
    for phrase in sorted(spellings, key=lambda phrase: phrase.count(" ")):
        longest[phrase.partition(" ")[0]] = phrase.count(" ") + 1

    def replaced(words: list[str]) -> Iterable[str]:
        at = 0
        while at < len(words):
            size = longest.get(words[at], 1)
            while size > 1 and " ".join(words[at : at + size]) not in spellings:
                size -= 1
            phrase = " ".join(words[at : at + size])
            yield spellings.get(phrase, phrase)
            at += size

    return [" ".join(replaced(text.split())) for text in clean_texts(texts)]
