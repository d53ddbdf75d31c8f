"""What people and programs write in a cell that has no value."""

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
_NAMES = frozenset({"Null", "Nan"})


def is_placeholder(text: str) -> bool:
    """Whether a whole cell, as it was typed, stands for a missing value."""
    text = " ".join(text.split())
    return text.casefold() in PLACEHOLDERS and text not in _NAMES
