"""Cleans a column of strings, each by the definition."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from textsim._fallback.column import Column


def clean(
    column: Column,
    clean_text: Callable[[str], str],
    table: NDArray[np.uint64],
    describe: Callable[[str], tuple[str | None, int, int]],
    split_words: bool,
    sort_words: bool,
) -> Column:
    """Return `clean_text` of each string. The other arguments only let the compiled kernel do it faster."""
    return Column([None if text is None else clean_text(text) for text in column])
