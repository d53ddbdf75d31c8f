"""The texts that a corpus keeps under `keep_text`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.documents.ids import Id
from textsim.readers import Document
from textsim.text.inputs import Content, as_document


class PackedTexts(NamedTuple):
    """Texts as a file holds them. Each is decoded only when it is read."""

    utf8: NDArray[np.uint8]
    offsets: NDArray[np.int64]

    def text(self, row: int) -> str:
        return str(self.utf8[self.offsets[row] : self.offsets[row + 1]].data, "utf-8", "surrogatepass")


class KeptTexts:
    """A corpus's texts by id. An int stands for that row of `packed`."""

    def __init__(self, held: dict[Id, Content | int], packed: PackedTexts | None = None) -> None:
        self.held, self.packed = held, packed

    def __getitem__(self, id: Id) -> Document:
        content = self.held[id]
        if isinstance(content, int):
            assert self.packed is not None
            return Document(self.packed.text(content))
        return as_document(content)
