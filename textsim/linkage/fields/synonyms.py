"""The user's own equivalents, such as Bill and William."""

from collections.abc import Iterable, Mapping
from functools import partial

from textsim.errors import UsageError
from textsim.linkage.fields.words import Cleaner, clean_texts

Synonyms = Mapping[str, str | Iterable[str]] | Iterable[Iterable[str]] | None


def cleaner(synonyms: Synonyms) -> Cleaner:
    """`clean_texts`, which then writes each of the user's equivalents in one way."""
    spellings = _spellings(synonyms)
    return partial(_clean_and_replace, spellings) if spellings else clean_texts


def _spellings(synonyms: Synonyms) -> dict[str, str]:
    """Each phrase, and the one that stands for all that are connected to it."""
    example = "such as {'Bill': 'William'} or [['IBM', 'Big Blue']]"
    if isinstance(synonyms, Mapping):
        synonyms = [
            [key, *(rest if isinstance(rest, list | tuple | set | frozenset) else [rest])]
            for key, rest in synonyms.items()
        ]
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
