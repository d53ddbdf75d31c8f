"""JSON Lines, or one JSON array of objects. Each key is a column."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice, repeat
from types import NoneType
from typing import Any

from textsim._backend import kernels
from textsim._table import Cells, Table, check_size
from textsim.errors import InputError

# After comment lines too, so that the error is about them and not about a strange CSV header.
_JSON_START = re.compile(r'\s*+(?:(?://|#).*+\s*+)*+(?:(?:\[\s*)?\{\s*["}]|\[\s*\]\s*\Z)')
_BATCH_RECORDS = 256
_SPACE = re.compile(r"\s*")
_COMMA = re.compile(r"\s*(?:,\s*|(?=\]))")
_INFINITIES = {name: name for name in ("Infinity", "-Infinity")}  # not JSON, so strings; NaN is a null
# Numbers keep their spelling, as bytes: 1.10 stays 1.10, and a 30-digit id loses nothing.
_DECODER = json.JSONDecoder(
    parse_int=str.encode, parse_float=str.encode, parse_constant=_INFINITIES.get, strict=False
)
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def is_json(text: str) -> bool:
    return _JSON_START.match(text) is not None


def parse_json(text: str, source: str) -> Table:
    packers: dict[str, Any] = {}
    records, count = _records(text), 0
    try:
        while batch := list(islice(records, _BATCH_RECORDS)):
            new = [name for name in dict.fromkeys(chain.from_iterable(batch)) if name not in packers]
            check_size(source, count + len(batch), len(packers) + len(new))
            for name in new:
                packers[name] = kernels.table_cells.Packer()
                packers[name].extend(repeat(None, count))
            for name, packer in packers.items():
                packer.extend(_packable(list(map(dict.get, batch, repeat(name)))))
            count += len(batch)
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno} is not a JSON record: {error.msg.removesuffix(' at')}"
        raise InputError(source, cause) from None
    except RecursionError:
        raise InputError(source, "its JSON is nested too deeply") from None
    if not packers:
        raise InputError(source, "the table is empty")
    return Table(
        source, list(packers), [Cells(each.column(), each.were_bytes()) for each in packers.values()]
    )


def _records(text: str) -> Iterator[dict[str, Any]]:
    """One at a time even from an array, which whole would take ten times its size, and ignore Ctrl-C."""
    at = _after(_SPACE, text, 0)
    if text.startswith("[", at):
        at = _after(_SPACE, text, at + 1)
        while not text.startswith("]", at):
            record, at = _record(text, at)
            yield record
            at = _after(_COMMA, text, at)
        at = _after(_SPACE, text, at + 1)
    while at < len(text):
        record, at = _record(text, at)
        yield record
        at = at + 1 if text[at : at + 2] == "\n{" else _after(_SPACE, text, at)


def _record(text: str, at: int) -> tuple[dict[str, Any], int]:
    found = _DECODER.raw_decode(text, at)
    if type(found[0]) is not dict:
        raise json.JSONDecodeError("Expecting objects", text, at)
    return found


def _after(gap: re.Pattern[str], text: str, at: int) -> int:
    if found := gap.match(text, at):
        return found.end()
    raise json.JSONDecodeError("Expecting ',' delimiter", text, at)


def _packable(values: list[Any]) -> list[Any]:
    """Strings and nulls as they are, and any other value as the bytes of its JSON."""
    plain = {str, bytes, NoneType}
    if plain.issuperset(map(type, values)):
        return values
    return [each if type(each) in plain else _spell(each).encode("utf-8", "surrogatepass") for each in values]


def _spell(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, dict):
        return "{" + ", ".join([f"{_spell(key)}: {_spell(item)}" for key, item in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_spell, value)) + "]"
    return ("true" if value else "false") if isinstance(value, bool) else _ENCODER.encode(value)
