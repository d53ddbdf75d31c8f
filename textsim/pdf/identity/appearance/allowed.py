"""Strict readers of operands and entries. Viewers mend a mistake each in its own way, so none is allowed."""

from collections.abc import Collection, Container
from decimal import Decimal
from typing import Any

from textsim.pdf.objects import name_of, pikepdf

PACKING_KEYS = ("/Length", "/Filter", "/DecodeParms", "/DL")
_LARGEST_NUMBER = 2**31 - 1  # ISO 32000-1, annex C
_NUMBER_TYPES = {int, Decimal}


class NotAllowedError(Exception):
    """The page has something that the appearance proof is not known to compare."""


def require(condition: object, what: str) -> None:
    if not condition:
        raise NotAllowedError(what)


def numbers(values: Any, count: int | None = None) -> list[float]:
    require(isinstance(values, list | pikepdf.Array), "no array")
    require(count in (None, len(values)) and _NUMBER_TYPES.issuperset(map(type, values)), "wrong operands")
    found = list(map(float, values))
    require(not found or max(map(abs, found)) <= _LARGEST_NUMBER, "a huge number")
    return found


def number(value: Any, least: float = -_LARGEST_NUMBER, most: float = _LARGEST_NUMBER) -> float:
    require(type(value) in _NUMBER_TYPES and least <= value <= most, "a number out of range")
    return float(value)


def whole(value: Any, choices: Container[int]) -> int:
    require(type(value) is int and value in choices, "a number out of range")
    return int(value)


def flag(value: Any) -> bool:
    require(isinstance(value, bool), "no flag")
    return bool(value)


def name(value: Any, choices: Container[str]) -> str:
    written = name_of(value)
    require(written in choices, f"the name {written}")
    return written


def entries(dictionary: Any, keys: Collection[str]) -> dict[str, Any]:
    require(isinstance(dictionary, dict | pikepdf.Dictionary | pikepdf.Stream), "no dictionary")
    found = {key: value for key, value in dictionary.items() if value is not None}
    require(found.keys() <= set(keys), f"the keys {sorted(found.keys() - set(keys))}")
    return found


def rounded(*values: float) -> str:
    """Five digits of a width or a colour, which is what survives arithmetic in single precision."""
    return " ".join([f"{value + 0.0:.5g}" for value in values])
