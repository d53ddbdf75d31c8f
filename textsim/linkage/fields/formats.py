"""Dates, amounts and phone numbers: each is read in any spelling, and written in one.

A reader takes one column's distinct texts, and gives "" for a text that is not of its kind.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from itertools import chain

_MONTH_NAMES = """
january januar janvier enero gennaio janeiro januari,
february februar fevrier febrero febbraio fevereiro februari,
march marz mars marzo marco maart, april avril abril aprile, may mai mayo maggio maio mei,
june juni juin junio giugno junho, july juli juillet julio luglio julho, august aout agosto augustus,
september sept septembre septiembre settembre setembro, october oktober octobre octubre ottobre outubro,
november novembre noviembre novembro, december dezember decembre diciembre dicembre dezembro
"""
_MONTHS = {
    spelling: f"{month:02}"
    for month, names in enumerate(_MONTH_NAMES.split(","), 1)
    for name in names.split()
    for spelling in (name, name[:4] if name[:3] == "jui" else name[:3])
}
_TIME = re.compile(r"[t ]+(\d\d?):(\d\d)(?::(\d\d))?[.\d]* ?([ap]m)? ?(?:z|utc|[-+]\d\d:?\d\d)?$")
_ZONED = re.compile(r"\d{4}-\d\d-\d\d[t ][\d:.]+[-+][\d:]+")
_DATE_FILLER = re.compile(r"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)\b")
_DATE = re.compile(r"[ ,]*(\d{1,4}|[a-z]{3,9})[-./, 年년]+(\d\d?|[a-z]{3,9})[-./, 月월]+(\d{1,4})[. 日일]*")
_ISO_DATE = re.compile(r"(?:1[6-9]|20)\d\d-?\d\d-?\d\d")
_CENTURY_TURNS = 40  # a year of two digits up to this is more likely 20xx

_CURRENCY = r"(?:[a-z]{0,2}\$|usd|eur|gbp|chf|jpy|inr|cad|aud|sek|nok|dkk|pln|kr|rs\.?|%)?"
_AMOUNT = re.compile(rf"([-(]?) ?{_CURRENCY} ?(-?)(\d(?:[\d.,' ]*\d)?|\.\d+) ?{_CURRENCY}\)?")
_DECIMAL_COMMA = re.compile(r",\d\d?$|\.\d{3}[.,]|^0,")
_DECIMAL_POINT = re.compile(r"\.\d\d?$|,\d{3}[.,]|^0\.")
_GROUPED = re.compile(r"(?:\d{1,3}(?:[,' ]\d\d\d?)*[,' ]\d{3}|\d*)(?:\.\d+)?")

_PHONE = re.compile(r"(?:tel:? ?)?\(?(\+|00)?([-\d ()./]{7,24})(?: ?(?:x|ext\.?) ?\d+)?")
# ITU-T E.164: codes have one digit in zones 1 and 7, these have two, and the rest three.
_COUNTRY_CODE = re.compile(r"[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3}")
_NO_DIGIT = re.compile(r"\D+")


def moment_text(moment: datetime) -> str:
    """Midnight stands for its day. Any other time with a zone is given in UTC."""
    return str(
        moment.date() if moment.time() == time() else moment.astimezone(UTC) if moment.tzinfo else moment
    )


def _iso_day(text: str) -> str:
    day = text.replace("-", "") if _ISO_DATE.fullmatch(text) else ""
    return day if day and day_number(day) else ""


def date_readings(text: str) -> dict[str, list[str]]:
    """The days that a text can mean, as YYYYMMDD and any time, by the order of its parts."""
    clock = ""
    if ":" in text and _ZONED.fullmatch(text):
        with suppress(ValueError, OverflowError):
            text = moment_text(datetime.fromisoformat(text.upper()))
    if ":" in text and (at := _TIME.search(text)):
        hour = int(at[1]) % 12 + 12 * (at[4] == "pm") if at[4] else int(at[1])
        clock, text = f"{hour:02}{at[2]}{at[3] or '00'}".replace("000000", ""), text[: at.start()]
    if day := _iso_day(text):
        return {"ymd": [day + clock]}
    found = _DATE.fullmatch(text) or _DATE.fullmatch(_DATE_FILLER.sub("", text))
    if not found:
        return {}
    first, second, third = found.groups()
    if first.isdigit() and len(first) == 4:
        orders = {"ymd": (first, second, third)}
    elif first.isdigit() and second.isdigit():
        orders = {"dmy": (third, second, first), "mdy": (third, first, second)}
    else:
        orders = {"named": (third, second, first) if first.isdigit() else (third, first, second)}
    readings = {}
    for order, (year, month, day) in orders.items():
        if len(year) == 2:
            years = ["20" + year, "19" + year][:: 1 if int(year) <= _CENTURY_TURNS else -1]
        else:
            years = [year]
        rest = (_MONTHS.get(month) or month.zfill(2)) + day.zfill(2)
        if days := [
            each + rest + clock for each in years if len(each + rest) == 8 and day_number(each + rest)
        ]:
            readings[order] = days
    return readings


def read_dates(columns: list[list[str]]) -> list[list[str]]:
    """The dates of columns that face each other.

    Whether 03/04 is in March is told by the rest of its column, else by which of the two days occurs
    elsewhere. Failing both, the day comes first.
    """
    days = [list(map(_iso_day, texts)) for texts in columns]  # most are, and those need no more
    readings = [
        {at: date_readings(texts[at]) for at, day in enumerate(read) if not day}
        for texts, read in zip(columns, days, strict=True)
    ]
    sole = (own for column in readings for each in column.values() if len(each) == 1 for own in each.values())
    certain = {own[0] for own in sole if len(own) == 1}.union(*days)
    for column, read in zip(readings, days, strict=True):
        shown = {order for each in column.values() if len(each) == 1 for order in each}
        for at, each in column.items():
            orders = [order for order in each if order in shown] or each
            read[at] = max(chain(*map(each.__getitem__, orders)), key=certain.__contains__, default="")
        certain.update(read)
    return days


def day_number(day: str) -> float:
    """0 for a day that no calendar has."""
    try:
        return date.fromisoformat(day[:8]).toordinal()
    except ValueError:
        return 0


def read_amounts(texts: list[str]) -> list[str]:
    """Whether 1.200 is over a thousand is told by the rest of its column."""
    found = [_AMOUNT.fullmatch(text) for text in texts]
    digits = [each[3] for each in found if each]
    uses_comma = sum(map(bool, map(_DECIMAL_COMMA.search, digits))) > sum(
        map(bool, map(_DECIMAL_POINT.search, digits))
    )

    def read(amount: re.Match[str] | None) -> str:
        if not amount:
            return ""
        text = amount[3]
        if _DECIMAL_COMMA.search(text) or (uses_comma and not _DECIMAL_POINT.search(text)):
            text = text.replace(",", "_").replace(".", ",").replace("_", ".")
        if not _GROUPED.fullmatch(text):
            return ""
        whole, _, fraction = text.partition(".")
        number = f"{_NO_DIGIT.sub('', whole).lstrip('0') or 0}.{fraction}".rstrip("0").rstrip(".")
        return "-" * bool(amount[1] or amount[2]) + number

    return list(map(read, found))


def read_phones(texts: list[str]) -> list[str]:
    """The number within its country, without the prefix that is dialled there."""

    def read(text: str) -> str:
        if not (phone := _PHONE.fullmatch(text)):
            return ""
        digits = phone[2] if phone[2].isdigit() else _NO_DIGIT.sub("", phone[2])
        if phone[1] and (code := _COUNTRY_CODE.match(digits)):
            digits = digits[code.end() :]
        digits = digits.lstrip("0")
        digits = digits[1:] if len(digits) == 11 and digits[0] in "18" else digits
        return digits if 6 <= len(digits) <= 13 else ""

    return list(map(read, texts))
