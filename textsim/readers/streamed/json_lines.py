"""JSON Lines: an object on each line."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from textsim.errors import InputError
from textsim.readers.streamed.base import StreamOptions, as_text
from textsim.readers.streamed.lines import LineTable, Row, TextFile

_NAMING_RECORDS = 1000  # the columns are looked for in so many
# Numbers keep their spelling, and NaN is a null.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None, strict=False)


class JsonLinesTable(LineTable):
    format, suffixes, newline = "JSON Lines", (".jsonl", ".ndjson", ".json"), "\n"

    def __init__(self, text: TextFile, options: StreamOptions) -> None:
        super().__init__(text, options)
        top = islice(filter(None, self._records()), _NAMING_RECORDS)
        names = list(dict.fromkeys(chain.from_iterable(top)))
        texts, ids = self._locate(names)
        self._text_keys = [names[at] for at in texts]
        self._id_key = None if ids is None else names[ids]

    def _records(self) -> Iterator[dict[Any, Any] | None]:
        """None for a blank line."""
        for number, line in enumerate(self.text.lines(self.text.codec, self.newline), 1):
            try:
                record = _DECODER.decode(line)
            except json.JSONDecodeError as error:
                if not line.isspace():
                    raise self._bad_line(number, error.msg.removesuffix(" at")) from None
                yield None
            except RecursionError:
                raise self._bad_line(number, "Nested too deeply") from None
            else:
                if type(record) is not dict:
                    raise self._bad_line(number, "Expecting an object")
                yield record

    def _bad_line(self, number: int, cause: str) -> InputError:
        return InputError(self.file.source, f"line {number} is not a JSON record: {cause}")

    def _entries(self) -> Iterator[tuple[int, Row | None]]:
        for record in self._records():
            if record is None:
                yield 1, None
            else:
                texts = [as_text(record.get(key)) for key in self._text_keys]
                yield 1, (texts, self._id_key and as_text(record.get(self._id_key)))
