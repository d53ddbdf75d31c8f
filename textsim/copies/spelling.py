"""Spells each character plainly, so that case, accents and look-alikes from other scripts hide no copy."""

import re
import sys
import unicodedata

import numpy as np
from numpy.typing import NDArray

_CODE_BITS, _LONGEST = 21, 3  # of a spelling in the table
# Cyrillic, Greek, Armenian and rare Latin letters. Both cases count, so that true Russian still agrees.
_LOOKALIKES = str.maketrans(
    "авеһнкморѕтухсіјԁԛԝӏүαβεζηικμνορτυχϲօսհոıɑɡ’‘",
    "abehhkmopstyxcijdqwlyabeznikmvoptuxcouhniag''",
)
_CAPITALS = str.maketrans(  # Greek ones whose small letters look like others; Cherokee; Lisu
    "ΗΝΥӀᎪᏴᏟᎠᎬᏀᎻᎫᏦᏞᎷᏢᎡᏚᎢᏙᎳᎩᏃꓮꓐꓚꓓꓰꓝꓖꓧꓲꓙꓗꓡꓟꓠꓳꓑꓣꓢꓔꓴꓦꓪꓫꓬꓜ", "HNYIABCDEGHJKLMPRSTVWYZABCDEFGHIJKLMNOPRSTUVWXYZ"
)
_SMALL_CAPITAL = re.compile("LATIN LETTER SMALL CAPITAL ([A-Z])")
# Accents, the vowel marks of Hebrew and Arabic, and Arabic's stroke for stretching a word.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]")
_BLANKS = re.compile("[\u115f\u1160\u3164\uffa0]")  # letters, to Unicode
_LINE_END_HYPHEN = r"-(?<=[^\W\d_]-)\r?\n(?=[^\W\d_])"
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff]"
# What parts a word without showing: format characters and selectors; white space within Chinese or Japanese.
_HIDDEN = (
    "[\x7f\u00ad\u034f\u061c\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f"
    "\ufeff\ufff9-\ufffb\U0001d173-\U0001d17a\U000e0000-\U000e01ef]+"
    rf"|\s(?<={_UNSPACED}\s)\s?(?={_UNSPACED})|{_LINE_END_HYPHEN}"
)


def without_disguise(text: str) -> tuple[str, list[int]]:
    """The text without what splits its words, and the positions of the characters that were taken out."""
    pattern = _LINE_END_HYPHEN
    if not text.isascii() or "\x7f" in text:
        text, pattern = _BLANKS.sub(" ", text), _HIDDEN
    hidden = [at for found in re.finditer(pattern, text) for at in range(*found.span())]
    return re.sub(pattern, "", text) if hidden else text, hidden


def _spell(character: str) -> int:
    small_capital = _SMALL_CAPITAL.fullmatch(unicodedata.name(character, ""))
    bare = small_capital[1] if small_capital else _ACCENTS.sub("", unicodedata.normalize("NFKD", character))
    plain = bare.translate(_CAPITALS).casefold().translate(_LOOKALIKES)
    return sum(ord(letter) << _CODE_BITS * at for at, letter in enumerate(plain[:_LONGEST]))


# Filled as characters are met.
_SPELLINGS = np.zeros(sys.maxunicode + 1, np.uint64)
_SPELLINGS[:128] = [_spell(chr(code)) for code in range(128)]


def spellings_for(codes: NDArray[np.uint32]) -> NDArray[np.uint64]:
    """The table that `kernels.copies.hash_stems` takes, filled for these code points."""
    others = codes[codes > 127]
    for code in set(others[_SPELLINGS[others] == 0].tolist()):
        _SPELLINGS[code] = _spell(chr(code))
    return _SPELLINGS
