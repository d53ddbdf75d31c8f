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
_CAPITALS = str.maketrans("ΗΝΥӀ", "HNYI")  # whose small letters look like others
# Format characters, selectors and fillers, which show nothing.
INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef]"
)
_ACCENTS = re.compile("[\u0300-\u036f]")


def _spell(character: str) -> int:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", character)).translate(_CAPITALS)
    plain = unicodedata.normalize("NFC", bare.casefold()).translate(_LOOKALIKES)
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
