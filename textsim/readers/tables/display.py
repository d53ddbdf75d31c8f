"""A number or date as an Excel number format shows it (ECMA-376, part 1, 18.8.31).

This covers digit masks, decimals, per cent, currencies, dates and times. Under any other format, such as a
fraction, and under one that would hide it, a value is spelled plainly and in full.
"""

import datetime
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import Any, NamedTuple

_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|(?P<padding>[_*].)'
    r"|\[(?P<relation><=|>=|<>|<|>|=)(?P<bound>-?\d+\.?\d*)\]"
    r"|(?P<code>general|am/pm|e[+-]|\[(?:h+|m+|s+)\]|y+|m+|d+|h+|s+(?:\.0+)?|[0#?.,%;@/a-z])"
    r"|\[[^\]]*\]|(?P<other>.)",
    re.IGNORECASE,
)
_RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = ("0", "#", "?")
_LONGEST_FORMAT = 255
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}
_NAMES = {"yyyy": "%Y", "yy": "%y", "mmmm": "%B", "mmm": "%b", "dddd": "%A", "ddd": "%a"}


class _Section(NamedTuple):
    """One of a format's alternatives, between semicolons."""

    codes: list[str]  # in lower case; "" for a literal
    texts: list[str]
    conditions: list[tuple[str, float]]


def show(value: Any, number_format: str | None) -> str:
    if type(value) is int and 0 <= value < 10**15 and not (number_format or "").strip("0"):
        return str(value).zfill(len(number_format or ""))  # by far the commonest case
    if number_format and len(number_format) <= _LONGEST_FORMAT and not isinstance(value, bool):
        shown = _formatted(value, number_format)
        if any(map(str.isalnum, shown)):
            return shown.strip()
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        text = f"{value + 0:.15g}"  # the digits that Excel keeps
        return f"{Decimal(text):f}" if "e" in text and 1e-10 < abs(value) < 1e21 else text
    if isinstance(value, datetime.timedelta):
        return _formatted(value, "[h]:mm:ss.000").removesuffix(".000")
    return str(value)


@lru_cache(4096, typed=True)
def _formatted(value: Any, number_format: str) -> str:
    """Empty if the format is not covered."""
    sections = _parse(number_format)
    if not isinstance(value, int | float):
        return _moment(value, sections[0])
    if value - value != 0:  # not finite
        return ""
    if not sections[0].conditions:
        at = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
        return _number(abs(value) if at else value, sections[at])
    fitting = (
        each for each in sections if all(_RELATIONS[how](value, bound) for how, bound in each.conditions)
    )
    return next((_number(value, each) for each in fitting if value >= 0), "")


@lru_cache(1024)
def _parse(number_format: str) -> list[_Section]:
    sections = [_Section([], [], [])]
    for token in _TOKEN.finditer(number_format):
        if token["relation"]:
            sections[-1].conditions.append((token["relation"], float(token["bound"])))
        elif token["code"] == ";":
            sections.append(_Section([], [], []))
        elif token.lastgroup not in (None, "padding"):  # None is a colour
            sections[-1].codes.append((token["code"] or "").lower())
            sections[-1].texts.append(token[token.lastgroup or 0])
    return sections


def _number(value: float, section: _Section) -> str:
    codes, texts = section.codes, section.texts.copy()
    if "general" in codes:
        texts[codes.index("general")] = show(value, None)
        return "".join(texts)
    point = codes.index(".") if "." in codes else len(codes)
    whole = [at for at in range(point) if codes[at] in _DIGITS]
    fraction = [at for at in range(point, len(codes)) if codes[at] in _DIGITS]
    commas = [at for at, code in enumerate(codes) if code == ","]
    # A comma after the digits scales by a thousand.
    if not whole or not {"", ".", ",", "%", *_DIGITS}.issuperset(codes) or max(commas, default=0) > whole[-1]:
        return ""
    scaled = Decimal(f"{abs(value):.15g}").scaleb(2 * codes.count("%"))
    rounded = _EXACT.quantize(scaled, Decimal(1).scaleb(-len(fraction)))
    digits, _, decimals = f"{rounded:f}".partition(".")
    decimals = decimals.rstrip("0")
    for place, at in enumerate(fraction):
        texts[at] = decimals[place : place + 1] or "0" * (codes[at] == "0")
    digits = digits.lstrip("0").zfill(len("".join(codes[at] for at in whole).lstrip("#?")))
    if commas:  # then the digits stay together
        for at in (*commas, *whole):
            texts[at] = ""
        digits, whole = re.sub(r"\B(?=(?:\d{3})+$)", ",", digits), whole[:1]
    for at in reversed(whole[1:]):
        digits, texts[at] = digits[:-1], digits[-1:]
    texts[whole[0]] = digits
    return "-" * (value < 0 and rounded != 0) + "".join(texts)


def _moment(value: datetime.date | datetime.time | datetime.timedelta, section: _Section) -> str:
    """A date, a time of day or a duration."""
    codes, texts = section.codes, section.texts.copy()
    day = value if isinstance(value, datetime.date) else None
    if isinstance(value, datetime.timedelta):
        seconds = value.total_seconds()
    else:
        clock = value if isinstance(value, datetime.datetime | datetime.time) else datetime.time()
        seconds = clock.hour * 3600 + clock.minute * 60 + clock.second + clock.microsecond / 1e6
    whole, milliseconds = divmod(round(abs(seconds) * 1000), 1000)
    hour = whole // 3600 % 24
    units = [(at, code.strip("[]")) for at, code in enumerate(codes) if code not in ("", ".", ",", "/")]
    for place, (at, unit) in enumerate(units):
        before, after = (
            units[near][1][0] if 0 <= near < len(units) else "" for near in (place - 1, place + 1)
        )
        unit, point, decimals = unit.partition(".")
        if unit == "am/pm":
            texts[at] = "AM" if hour < 12 else "PM"
            continue
        if codes[at][0] == "[":
            number = whole // _SECONDS_IN[unit[0]]
        elif unit[0] == "h":
            number = (hour % 12 or 12) if "am/pm" in codes else hour
        elif unit[0] == "s" or (unit in ("m", "mm") and (before == "h" or after == "s")):
            number = whole // _SECONDS_IN[unit[0]] % 60
        elif day and unit in _NAMES:
            texts[at] = day.strftime(_NAMES[unit])
            continue
        elif day and unit in ("d", "dd", "m", "mm"):
            number = day.day if unit[0] == "d" else day.month
        else:
            return ""
        texts[at] = f"{number:0{len(unit)}}{point}" + f"{milliseconds:03}"[: len(decimals)]
    return "-" * (seconds < 0) + "".join(texts)
