"""Tells a raised note number, which is a word of its own, from a power that is part of its word."""


def takes_note(text: str) -> bool:
    """Whether a raised number stands apart from a text with this ending: "dues" or "2019", but not "km"."""
    ending = text[-3:]
    if ending[-1:].isalpha():
        return len(ending) == 3 and ending.isalpha()
    return ending.rstrip(".,")[-1:].isdigit()
