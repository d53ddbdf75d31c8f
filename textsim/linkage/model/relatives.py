"""Tells relatives and sibling products from duplicates. They are alike in all but what is their own.

Among duplicates, a wrong given name and a wrong date of birth are independent slips. So the pairs where one
of the two agrees tell how many duplicates to expect where neither does. The rest are not duplicates.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim.linkage.model.features import AGREES
from textsim.linkage.model.records import Floats

# Until a table shows otherwise: how often the names of duplicates agree, are unknown, and differ.
_NAME_RATES, _PAIRS_ASSUMED = np.array([1, 1, 0.01]), 20
_ALLOWANCE = 1.35  # slips come together a little more often than by chance
_BIRTHS_ASSUMED = np.array([1, 1, 0.05])


def true_shares(identity: NDArray[np.uint8], probability: NDArray[Any]) -> Floats:
    """By `Described.identity`: the share of true matches among the seeming ones."""
    seen = np.bincount(identity, probability, 9).reshape(3, 3)
    name_rates = (seen[:, AGREES] + _PAIRS_ASSUMED * _NAME_RATES) / (seen[AGREES, AGREES] + _PAIRS_ASSUMED)
    expected = _ALLOWANCE * np.outer(name_rates, seen[AGREES] + _BIRTHS_ASSUMED)
    shares = np.minimum(1, expected / (seen + 1e-9), dtype=np.float32)
    shares[AGREES] = shares[:, AGREES] = 1
    return np.asarray(shares.ravel())
