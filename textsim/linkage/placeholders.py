"""What people and programs write in a cell that has no value."""

import numpy as np
from numpy.typing import NDArray

from textsim._columns import Column
from textsim.strings.index import StringIndex
from textsim.text.normalize import drop_invisible

# Case-folded and trimmed. "NA" is not here: it is also Namibia, North America, sodium and a surname.
PLACEHOLDERS = frozenset(
    {
        *("-", "--", "---", "–", "—", ".", "..", "...", "…", "?", "??", "???"),
        *("n/a", "n.a.", "n.a", "#n/a", "<na>", "\\n", "nan", "none", "(none)"),
        *("null", "(null)", "<null>", "[null]", "(blank)", "(empty)", "undefined", "unknown"),
        *("not available", "not applicable", "not known", "not provided", "not specified"),
    }
)

# Spelled just so, these are people's names. Programs write NULL, null, NaN or nan.
REAL_NAMES = frozenset({"Null", "Nan"})

# By `Column.initials`. Ruling out most cells by their first character is far quicker than a search.
_INITIALS = {each[0] for each in PLACEHOLDERS}
_MAY_START = np.array([c.lower() in _INITIALS or c.isspace() for c in map(chr, range(128))] + [True])


def is_placeholder(text: str) -> bool:
    """Whether a whole cell, as it was typed, stands for a missing value."""
    text = " ".join(drop_invisible(text).split())
    return text.casefold() in PLACEHOLDERS and text not in REAL_NAMES


def placeholder_rows(cells: Column) -> NDArray[np.int64]:
    """The ascending rows for which `is_placeholder` holds. Python sees only the likely ones."""
    index = StringIndex(sorted(PLACEHOLDERS), ignore=("case", "spacing"), workers=1)
    rows = np.flatnonzero(_MAY_START[cells.initials()])
    rows = rows[index.search(cells.take(rows), threshold=1).left]
    texts = cells.take(rows).to_list()
    verdicts = {text: is_placeholder(text or "") for text in set(texts)}
    found: NDArray[np.int64] = rows[np.fromiter(map(verdicts.__getitem__, texts), bool, len(rows))]
    return found
