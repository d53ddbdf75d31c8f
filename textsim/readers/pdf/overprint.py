"""Hides the second copy of text that is printed twice, for a fake bold or a shadow.

pdfium does so only for a copy that is drawn within five objects of its original.
"""

import math
from collections import defaultdict
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim.readers.pdf.pdfium import api, call_each, page_object

_SHIFT = 0.2  # of the text's height, at most
_SAME_SIZE = 0.01  # points


def hide_overprints(bounds: NDArray[np.float32], characters: Any) -> bool:
    """Switch off each text object that repeats another at nearly the same place. Tell whether any did."""
    if not _has_twins(bounds):
        return False
    indexes = range(api.FPDFText_CountChars(characters))
    owners = call_each(api.FPDFText_GetTextObject, characters, indexes)
    codes = call_each(api.FPDFText_GetUnicode, characters, indexes)
    letters: defaultdict[int, list[int]] = defaultdict(list)
    first: dict[int, int] = {}
    for index, owner, code in zip(indexes, owners, codes, strict=True):
        if owner and code not in (10, 13, 32):
            letters[owner].append(ord("-") if code == 2 else code)  # 2 is a hyphen that ends a line
            first.setdefault(owner, index)
    # These places are on the page, unlike the bounds of objects in forms.
    left, right, bottom, top = np.zeros((4, len(first)))
    call_each(api.FPDFText_GetCharBox, characters, list(first.values()), left, right, bottom, top)
    shown: defaultdict[tuple[Any, ...], list[tuple[float, float]]] = defaultdict(list)
    hidden = False
    for owner, x, y, height in zip(
        first, left.tolist(), bottom.tolist(), (top - bottom).tolist(), strict=True
    ):
        reach = _SHIFT * round(height, 1)
        if not (reach > 0 and math.isfinite(x + y + reach)):
            continue
        text, column, row = (*letters[owner], reach), x // reach, y // reach
        cells = product([text], (column - 1, column, column + 1), (row - 1, row, row + 1))
        if any(max(abs(x - x0), abs(y - y0)) <= reach for cell in cells for x0, y0 in shown.get(cell, ())):
            hidden = bool(api.FPDFPageObj_SetIsActive(page_object(owner), False))
        else:
            shown[text, column, row].append((x, y))
    return hidden


def _has_twins(bounds: NDArray[np.float32]) -> bool:
    """Whether two objects of one width nearly coincide. Sorted along a slant, those are neighbours."""
    left, bottom, right, top = bounds
    with np.errstate(invalid="ignore"):
        widths = np.rint((right - left) / _SAME_SIZE)
        if len(set(widths.tolist())) == len(widths):  # as on most pages that are drawn line by line
            return False
        order = np.lexsort((left + 0.7 * bottom, widths))
        ordered = bounds[:, order]
        shifts = np.abs(ordered[:, 1:] - ordered[:, :-1]).max(axis=0)
        return bool((shifts < _SHIFT * (top - bottom)[order[1:]]).any())
