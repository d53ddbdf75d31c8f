"""Finds the vectors that point the same way as a query, without multiplying it by them all.

Such vectors have many of their greatest elements in the same places, so those places are indexed like words.
"""

import numpy as np
from numpy.typing import NDArray

from textsim.pdf.visual.fingerprint import unit_rows
from textsim.pdf.visual.ink import Levels

_PEAKS = 96
_FEWEST_SHARED = 8  # unrelated fingerprints share about 3, and those with a cosine of 0.5 about 20


class PeakIndex:
    def __init__(self, rows: NDArray[np.int8]) -> None:
        self.rows = rows
        places = np.concatenate([_peaks(row) for row in rows])
        order = np.argsort(places, kind="stable")
        owners = (order // (len(places) // len(rows))).astype(np.int32)
        self._owners = np.split(owners, np.searchsorted(places[order], np.arange(1, rows.shape[1])))

    def search(self, forms: Levels, most: int | None) -> dict[int, float]:
        """Positions and cosines, best first, of the `most` rows that share most peaks with one of `forms`."""
        votes = [np.concatenate([self._owners[place] for place in _peaks(form).tolist()]) for form in forms]
        shared = np.max([np.bincount(each, minlength=len(self.rows)) for each in votes], axis=0)
        found = np.flatnonzero(shared >= _FEWEST_SHARED)
        found = found[np.argsort(-shared[found], kind="stable")[:most]]
        cosines = (unit_rows(self.rows[found]) @ unit_rows(forms).T).max(axis=1)
        order = np.argsort(-cosines, kind="stable")
        return dict(zip(found[order].tolist(), cosines[order].tolist(), strict=True))


def _peaks(row: NDArray[np.int8] | Levels) -> NDArray[np.intp]:
    count = min(_PEAKS, len(row))
    return np.argpartition(row, -count)[-count:].copy()
