"""Serves a corpus over JSON-RPC 2.0, a message a line, so that a program in any language can drive it."""

import inspect
import json
import math
import os
import traceback
from codecs import BOM_UTF8
from collections.abc import Iterator
from types import NoneType
from typing import Any, BinaryIO, NoReturn

from textsim._util.validation import check_result_size
from textsim.documents.corpus import Corpus
from textsim.documents.excerpts import best_excerpt
from textsim.errors import UnknownIdError, UsageError
from textsim.matches import Matches
from textsim.text.inputs import read_texts
from textsim.text.tokenizer import reading_options

MAX_MESSAGE_BYTES = 2**28
MAX_BATCH = 1_000_000  # the reply to a faulty request is far longer than the request

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
UNKNOWN_ID = -32001
FILE_FAILED = -32002
OUT_OF_MEMORY = -32003

# What each parameter takes. With these checked first, a TypeError from the library is a bug.
_PARAMETER_TYPES: dict[str, tuple[str, set[type]]] = {
    **dict.fromkeys(("id", "id_a", "id_b"), ("a whole number or a string", {int, str})),
    **dict.fromkeys(("content", "path", "url", "format", "encoding", "rank"), ("a string", {str})),
    **dict.fromkeys(("threshold", "k1", "b"), ("a number", {int, float})),
    "ocr": ("true, false or a language", {bool, str}),
    "k": ("a whole number", {int}),
    "queries": ("a string or a list of strings", {str, list}),
}
_BYTES_PER_ROW, _BYTES_PER_PASSAGE = 500, 2000  # as a dict, and as JSON

Reply = dict[str, Any]


class Methods:
    """What a client may call. Arguments are JSON values, and so are results."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def add_content(self, id: Any, content: Any, format: Any = None) -> None:
        self._corpus.add_content(id, content, format)

    def add_file(
        self, id: Any, path: Any, format: Any = None, encoding: Any = None, ocr: Any = False
    ) -> None:
        try:
            os.fsencode(path)
        except UnicodeEncodeError:  # JSON can spell a lone surrogate
            raise UsageError(f"no file can have the name {path!r}") from None
        self._corpus.add_file(id, path, format, encoding, ocr=ocr or False)

    def add_url(self, id: Any, url: Any, format: Any = None, encoding: Any = None, ocr: Any = False) -> None:
        self._corpus.add_url(id, url, format, encoding, ocr=ocr or False)

    def remove(self, id: Any) -> None:
        self._corpus.remove(id)

    def ids(self) -> list[Any]:
        return self._corpus.ids

    def similarity(self, id_a: Any, id_b: Any) -> float:
        return self._corpus.similarity(id_a, id_b)

    def pairs(self, threshold: Any = None, k: Any = None) -> list[dict[str, Any]]:
        return _rows(self._corpus.pairs(threshold, k))

    def search(
        self,
        queries: Any,
        k: Any = None,
        threshold: Any = None,
        format: Any = None,
        rank: Any = None,
        k1: Any = None,
        b: Any = None,
    ) -> list[dict[str, Any]]:
        if isinstance(queries, list) and not set(map(type, queries)) <= {str, NoneType}:
            raise UsageError("queries must hold only strings and nulls")
        corpus = self._corpus
        rows = _rows(corpus.search(queries, k, threshold, format, rank=rank, k1=k1, b=b))
        if rank is not None and corpus.keep_text:
            check_result_size(len(rows), _BYTES_PER_ROW + _BYTES_PER_PASSAGE)
            column = queries if isinstance(queries, list) else [queries]
            texts = read_texts(column, "queries", format, reading_options(corpus.tokenizer)).plain
            for row in rows:
                excerpt = best_excerpt(corpus.text(row["right"]), texts[row["left"]] or "", corpus.tokenizer)
                row["passage"] = {"text": excerpt.text, "span": excerpt.span, "marks": excerpt.marks}
        return rows

    def groups(self, threshold: Any) -> list[list[Any]]:
        return self._corpus.groups(threshold)

    def explain(self, id_a: Any, id_b: Any) -> dict[str, Any]:
        score, terms, phrases = self._corpus.explain(id_a, id_b)
        return {"score": score, "terms": terms, "phrases": phrases and [each._asdict() for each in phrases]}


def _bind(name: str, signature: inspect.Signature, params: list[Any] | dict[str, Any]) -> dict[str, Any]:
    """A request's parameters by name, if they fit the method. An optional one may be null."""
    try:
        bound = signature.bind(*params) if isinstance(params, list) else signature.bind(**params)
    except TypeError as error:
        raise UsageError(f"{name}({', '.join(signature.parameters)}): {error}") from None
    for parameter, value in bound.arguments.items():
        wanted, types = _PARAMETER_TYPES[parameter]
        is_left_out = value is None and signature.parameters[parameter].default is not inspect.Parameter.empty
        if type(value) not in types and not is_left_out:
            raise UsageError(f"{parameter} must be {wanted}, not {_json_type(value)}")
    return bound.arguments


def _json_type(value: object) -> str:
    return "null" if value is None else "an object" if isinstance(value, dict) else type(value).__name__


def _rows(matches: Matches) -> list[dict[str, Any]]:
    check_result_size(len(matches), _BYTES_PER_ROW)
    return [{"left": left, "right": right, "score": score} for left, right, score in matches]


class Connector:
    """Answers messages. None, however bad, stops it or harms its corpus."""

    def __init__(self, corpus: Corpus) -> None:
        methods = inspect.getmembers(Methods(corpus), inspect.ismethod)
        self._methods = {name: method for name, method in methods if not name.startswith("_")}
        self._signatures = {name: inspect.signature(method) for name, method in self._methods.items()}

    def serve(self, requests: BinaryIO, replies: BinaryIO) -> None:
        """Answer each line of `requests`, in order, until they end."""
        for line in _lines(requests):
            if line is None:
                reply: Any = _error(
                    None, INVALID_REQUEST, f"a message is at most {MAX_MESSAGE_BYTES:,} bytes"
                )
            else:
                reply = self.answer(line)
            if reply:
                replies.write(_ENCODER.encode(reply).encode() + b"\n")
                replies.flush()

    def answer(self, line: bytes) -> Reply | list[Reply] | None:
        """The reply to a request or a batch. A notification gets none."""
        try:
            message = _DECODER.decode(line.removeprefix(BOM_UTF8).decode())
        except MemoryError:
            return _error(None, OUT_OF_MEMORY, "the message does not fit in memory")
        except (ValueError, RecursionError) as error:
            return _error(None, PARSE_ERROR, f"not one line of JSON in UTF-8: {error}")
        if isinstance(message, list) and len(message) > MAX_BATCH:
            return _error(None, INVALID_REQUEST, f"a batch is at most {MAX_BATCH:,} requests")
        if isinstance(message, list) and message:
            return list(filter(None, map(self._call, message)))
        return self._call(message)

    def _call(self, request: Any) -> Reply | None:
        id = request.get("id") if isinstance(request, dict) else None
        if not (id is None or type(id) in (str, int) or (type(id) is float and math.isfinite(id))):
            return _error(None, INVALID_REQUEST, "a request's id is a string, a number or null")
        if (
            not isinstance(request, dict)
            or request.get("jsonrpc") != "2.0"
            or not isinstance(request.get("method"), str)
            or not isinstance(request.get("params", []), list | dict)
        ):
            example = '{"jsonrpc": "2.0", "id": 1, "method": "pairs", "params": [0.8]}'
            return _error(id, INVALID_REQUEST, f"a request looks like {example}")
        reply = self._run(id, request["method"], request.get("params", []))
        return reply if "id" in request else None

    def _run(self, id: Any, name: str, params: list[Any] | dict[str, Any]) -> Reply:
        if name not in self._methods:
            return _error(
                id, METHOD_NOT_FOUND, f"no method {name!r:.60}; choose from {', '.join(self._methods)}"
            )
        try:
            result = self._methods[name](**_bind(name, self._signatures[name], params))
        except UsageError as error:
            return _error(id, INVALID_PARAMS, str(error))
        except UnknownIdError as error:
            return _error(id, UNKNOWN_ID, error.args[0])
        except (OSError, ModuleNotFoundError) as error:
            return _error(id, FILE_FAILED, str(error))
        except MemoryError as error:
            return _error(id, OUT_OF_MEMORY, str(error) or "out of memory")
        except Exception as error:
            traceback.print_exc()
            return _error(id, INTERNAL_ERROR, f"a bug in textsim: {type(error).__name__}: {error}")
        return {"jsonrpc": "2.0", "id": id, "result": result}


def _error(id: Any, code: int, message: str) -> Reply:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def _lines(stream: BinaryIO) -> Iterator[bytes | None]:
    """The lines that are not blank. One that is too long is read to its end, and yields None."""
    while line := stream.readline(MAX_MESSAGE_BYTES + 1):
        if len(line) > MAX_MESSAGE_BYTES and not line.endswith(b"\n"):
            while line and not line.endswith(b"\n"):
                line = stream.readline(2**20)
            yield None
        elif not line.isspace():
            yield line
