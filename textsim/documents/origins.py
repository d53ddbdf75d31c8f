"""Tells when two documents are identical, and when they are one and the same.

Two documents are identical if their texts have the same digest. They are the same document if they were also
read in the same place. Ids cannot tell: one file has many names, and every table has a row 1.
"""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import count

import numpy as np
from numpy.typing import NDArray

from textsim._clustering import Positions
from textsim._columns import as_column
from textsim.documents.corpus import Corpus
from textsim.documents.ids import Id
from textsim.matches import MatchArrays
from textsim.text.inputs import Content
from textsim.text.normalize import apply_ignore

NOT_OLD = -1
_TEXTS_AT_ONCE = 256  # so that the texts are never all held twice

Origin = tuple[str | None, str | None]
"""A document's digest and its place. Either is None where a saved corpus does not tell."""


def text_of(content: Content) -> str:
    return content if isinstance(content, str) else content.text


def digests_of(contents: Sequence[Content]) -> list[str]:
    """For each text, a value that only those share which are equal but for white space; "" if it is blank."""
    digests = []
    for start in range(0, len(contents), _TEXTS_AT_ONCE):
        some = contents[start : start + _TEXTS_AT_ONCE]
        texts = list(map(text_of, some))
        digests += [_digest(text) if text else "" for text in apply_ignore(as_column(texts), "spacing")]
    return digests


def place_of(path: str, *part: str | None) -> str:
    """Stands for a real path or URL, or for the `part` of it that a table's sheet and columns name."""
    return _digest(ascii((path, *part)))[:16]


def _digest(text: str) -> str:
    return sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:32]


def own_positions(new: Sequence[Origin], old: Sequence[Origin]) -> Positions:
    """For each new document, its own position among the old ones, or NOT_OLD."""
    positions = dict(zip(old, count()))
    return np.array([positions.get(origin, NOT_OLD) for origin in new], np.int64)


def is_repeat(pairs: MatchArrays, own: Positions) -> NDArray[np.bool_]:
    """Which pairs came earlier the other way round: two that are both new and old find each other twice."""
    as_old = pairs._replace(left=own[pairs.left])
    repeats: NDArray[np.bool_] = as_old.left != NOT_OLD
    both = np.flatnonzero(repeats)
    repeats[both[as_old.take(both).each_pair_once()]] = False
    return repeats


def record_origins(corpus: Corpus, origins: Iterable[Origin]) -> None:
    """Give the corpus the origins of all its documents, for `save` to keep."""
    known = zip(corpus.ids, origins, strict=True)
    corpus.origins = {id: f"{digest} {place}" for id, (digest, place) in known if place}


def saved_origins(corpus: Corpus) -> list[Origin]:
    """Each document's origin. One that Python added has no place, and a digest only if its text is kept."""
    ids = corpus.ids
    origins: dict[Id, Origin] = dict.fromkeys(ids, (None, None))
    for id, recorded in corpus.origins.items():
        digest, _, place = recorded.partition(" ")
        origins[id] = digest, place
    if corpus.keep_text:
        lacking = [id for id in ids if id not in corpus.origins]
        digests = digests_of(list(map(corpus.text, lacking)))
        origins.update((id, (digest, None)) for id, digest in zip(lacking, digests, strict=True))
    return [origins[id] for id in ids]
