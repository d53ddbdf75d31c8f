"""The saved-corpus file, which docs/reference/saved-corpora.md specifies.

The checksum catches damage. The checks after it hold for any bytes, so that no file can mislead a kernel.
"""

import json
import os
import struct
import warnings
import zlib
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._util.files import atomic_write
from textsim._util.validation import check_choice, check_count
from textsim.documents import saved_embeddings, saved_tokenizer
from textsim.documents.ids import Id, check_ids
from textsim.documents.measures import MEASURES
from textsim.documents.term_counts import TermCounts, TokenizedRows
from textsim.documents.text_store import KeptTexts, PackedTexts
from textsim.documents.weighting import WEIGHTINGS
from textsim.errors import AnyPath, InputError, UsageError
from textsim.readers import Document, streams
from textsim.text.inputs import Content
from textsim.text.ragged import Counts, Sequences
from textsim.text.sentences import Sentences
from textsim.text.tokenizer import TermFilter, Tokenizer

MAGIC = b"\x89textsim\r\n\x1a\n"
VERSION = 2
_PREAMBLE = struct.Struct(f"<{len(MAGIC)}sI")  # the magic and the version
_SECTION = struct.Struct("<QB")  # how many numbers follow, and the bytes of each
_CHECKSUM = struct.Struct("<I")
_WIDTHS = (1, 2, 4, 8)
_INT32_MAX = 2**31 - 1


class SavedCorpus(NamedTuple):
    tokenizer: Tokenizer
    weighting: str
    measure: str
    ids: list[Id]
    added: int  # default ids count on from here
    counts: TermCounts
    texts: KeptTexts | None
    origins: dict[Id, str]
    versions: dict[str, str]  # of the libraries that made its first terms
    embeddings: saved_embeddings.SavedEmbeddings | None


def encode(contents: SavedCorpus) -> list[NDArray[Any]]:
    """The file's sections. They share nothing with the corpus that may change."""
    header = {
        "tokenizer": saved_tokenizer.describe(contents.tokenizer),
        "versions": contents.versions,
        "weighting": contents.weighting,
        "measure": contents.measure,
        "keep_text": contents.texts is not None,
        "added": contents.added,
        "origins": list(map(contents.origins.get, contents.ids)) if contents.origins else None,
        "ids": contents.ids,
        "terms": contents.counts.names,
    }
    pages = [contents.texts[id] for id in contents.ids] if contents.texts is not None else []
    if starts := [[row, *page.page_starts] for row, page in enumerate(pages) if page.page_starts]:
        header["page_starts"] = starts
    if contents.embeddings:
        header["model"] = contents.embeddings.describe()
    sections: list[NDArray[Any]] = [_utf8(json.dumps(header, ensure_ascii=False, separators=(",", ":")))]
    counts, marked = contents.counts.rows
    if marked is None:
        more = counts.counts - 1
        large = np.flatnonzero(more >> 8)
        sections += [np.diff(counts.offsets), counts.terms, more & 255, large.repeat(more[large] >> 8)]
    else:
        firsts, words, is_heading = Sentences.from_marked(marked)
        sections += [np.diff(firsts), np.diff(words.offsets), is_heading, words.terms]
    if contents.texts is not None:
        texts = [page.text.encode("utf-8", "surrogatepass") for page in pages]
        sections += [np.array(list(map(len, texts)), np.int64), np.frombuffer(b"".join(texts), np.uint8)]
        spans = [(row, *span) for row, page in enumerate(pages) for span in page.headings]
        sections.append(np.array(spans, np.int64).ravel())
    return sections + (contents.embeddings.sections() if contents.embeddings else [])


def _utf8(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


def _pieces(sections: Iterable[NDArray[Any]]) -> Iterator[Any]:
    yield _PREAMBLE.pack(MAGIC, VERSION)
    for numbers in sections:
        width = np.min_scalar_type(int(numbers.max(initial=0))).itemsize
        yield _SECTION.pack(len(numbers), width)
        yield np.ascontiguousarray(numbers, f"<u{width}").data


def write(path: AnyPath, sections: Iterable[NDArray[Any]]) -> None:
    checksum = 0
    with atomic_write(path) as file:
        for piece in _pieces(sections):
            file.write(piece)
            checksum = zlib.crc32(piece, checksum)
        file.write(_CHECKSUM.pack(checksum))


def _read_body(path: AnyPath) -> memoryview:
    """The file's sections, once its start and its checksum have been checked."""
    with streams.open_file(path) as file:
        start = file.read(_PREAMBLE.size)
        if not start.startswith(MAGIC):
            raise InputError(path, "not a saved corpus")
        version = int.from_bytes(start[len(MAGIC) :], "little")
        if version > VERSION:
            raise InputError(path, f"saved in format {version} by a newer textsim; this one reads {VERSION}")
        size = max(os.fstat(file.fileno()).st_size - _PREAMBLE.size - _CHECKSUM.size, 0)
        body = np.empty(size, np.uint8).data
        file.readinto(body)
        checksum = zlib.crc32(body, zlib.crc32(start))
        if not version or file.read(_CHECKSUM.size) != _CHECKSUM.pack(checksum):
            raise InputError(path, "the saved corpus is damaged: it was cut short or altered")
    return body


def read(path: AnyPath, filters: Iterable[TermFilter]) -> SavedCorpus:
    given, body = Tokenizer(filters=filters).filters, _read_body(path)
    try:
        contents, saved_filters = _decode(list(_sections(body)), given)
    except (ValueError, TypeError, LookupError, RecursionError, struct.error) as error:
        raise InputError(path, f"the saved corpus is damaged: {error}") from error
    if len(saved_filters) != len(given):
        if not saved_filters:
            raise UsageError(f"{path} was saved with no custom filters, but filters= gives {len(given)}")
        raise UsageError(
            f"{path} was saved with custom filters ({', '.join(saved_filters)}), which a file cannot hold; "
            "pass the same ones again, as Corpus.load(path, filters=[...])"
        )
    if misfit := saved_tokenizer.find_misfit(contents.versions, contents.tokenizer, contents.counts.names):
        advice = "so some of its words may not be found; make it again from its documents"
        warnings.warn(f"{os.fspath(path)} {misfit}, {advice}", stacklevel=3)
    return contents


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise UsageError(fault)


def _sections(body: memoryview) -> Iterator[NDArray[Any]]:
    at = 0
    while at < len(body):
        size, width = _SECTION.unpack_from(body, at)
        at += _SECTION.size
        _require(width in _WIDTHS and size * width <= len(body) - at, "a section does not fit")
        yield np.frombuffer(body, f"<u{width}", size, at)
        at += size * width


def _below(numbers: NDArray[Any], limit: int, dtype: type = np.int64) -> NDArray[Any]:
    _require(not len(numbers) or int(numbers.max()) < limit, "a number is out of range")
    return numbers.astype(dtype)


def _offsets(sizes: NDArray[Any], rows: int, total: int) -> NDArray[np.int64]:
    offsets = np.concatenate([[0], _below(sizes, _INT32_MAX).cumsum()])
    _require(len(sizes) == rows and offsets[-1] == total, "the sections' sizes disagree")
    return offsets


def _decode(sections: list[NDArray[Any]], filters: tuple[TermFilter, ...]) -> tuple[SavedCorpus, list[str]]:
    header = json.loads(str(sections[0].data, "utf-8", "surrogatepass"))
    measure = check_choice("measure", header["measure"], MEASURES)
    weighting = check_choice("weighting", header["weighting"], WEIGHTINGS)
    tokenizer = saved_tokenizer.restore(header["tokenizer"], filters)
    ids, names = check_ids(header["ids"]), header["terms"]
    _require(isinstance(names, list) and set(map(type, names)) <= {str}, "a term is not a string")
    _require(len(set(names)) == len(names), "a term is listed twice")
    size, embeds = 8 if header["keep_text"] else 5, MEASURES[measure].stores_embeddings
    _require(len(sections) == size + embeds * saved_embeddings.SECTIONS, "the number of sections is wrong")
    vectors = saved_embeddings.decode(header["model"], len(ids), sections[size:]) if embeds else None
    decode_rows = _decode_sentences if MEASURES[measure].stores_sentences else _decode_counts
    counts = TermCounts(decode_rows(len(ids), len(names), *sections[1:5]), names)
    texts = _decode_texts(ids, header.get("page_starts", []), *sections[5:8]) if header["keep_text"] else None
    added = check_count("added", header["added"], 0)
    origins = dict(zip(ids, header["origins"], strict=True)) if header.get("origins") else {}
    _require(set(map(type, origins.values())) <= {str, type(None)}, "an origin is not a string")
    origins = {id: origin for id, origin in origins.items() if origin is not None}
    _require(isinstance(versions := header.get("versions", {}), dict), "the versions are not named")
    contents = SavedCorpus(
        tokenizer, weighting, measure, ids, added, counts, texts, origins, versions, vectors
    )
    return contents, list(map(str, header["tokenizer"]["filters"]))


def _decode_counts(row_count: int, term_count: int, *sections: NDArray[Any]) -> TokenizedRows:
    sizes, terms, low_bytes, carries = sections
    rows = Sequences(_offsets(sizes, row_count, len(terms)), _below(terms, term_count, np.int32))
    _require(len(rows.counted(term_count).terms) == len(terms), "a document lists a term twice")
    _require(len(low_bytes) == len(terms), "the sections' sizes disagree")
    counts = _below(low_bytes, 256, np.int32)
    counts += 1
    entries, times = np.unique(_below(carries, len(counts)), return_counts=True)
    counts[entries] += _below(times, _INT32_MAX >> 8, np.int32) << 8
    return TokenizedRows(Counts(*rows, counts), None)


def _decode_sentences(row_count: int, term_count: int, *sections: NDArray[Any]) -> TokenizedRows:
    sizes, lengths, is_heading, terms = sections
    words = Sequences(_offsets(lengths, len(is_heading), len(terms)), _below(terms, term_count, np.int32))
    sentences = Sentences(_offsets(sizes, row_count, len(lengths)), words, _below(is_heading, 2, bool))
    return TokenizedRows(sentences.counted(term_count), sentences.marked())


def _decode_texts(ids: list[Id], page_starts: list[list[int]], *sections: NDArray[Any]) -> KeptTexts:
    sizes, data, spans = sections
    _require(data.itemsize == 1, "the texts are not bytes")
    packed = PackedTexts(data, _offsets(sizes, len(ids), len(data)))
    filled = np.flatnonzero(sizes)
    for row in filled[np.maximum.reduceat(data, packed.offsets[filled]) > 127].tolist():
        packed.text(row)  # so that bad UTF-8 fails now
    headings: dict[int, list[tuple[int, int]]] = {}
    for row, start, end in spans.reshape(-1, 3).tolist():
        _require(row < len(ids), "a heading has no document")
        headings.setdefault(row, []).append((start, end))
    held: dict[Id, Content | int] = dict(zip(ids, count()))
    for row, own in headings.items():
        held[ids[row]] = page = Document(packed.text(row), tuple(own))
        _require(all(start <= end <= len(page.text) for start, end in own), "a heading lies outside its text")
    texts = KeptTexts(held, packed)
    for row, *starts in page_starts:
        id, checked = (
            ids[check_count("a row", row, 0)],
            tuple(check_count("a page's start", at, 0) for at in starts),
        )
        held[id] = texts[id]._replace(page_starts=checked)
    return texts
