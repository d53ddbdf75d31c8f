"""The embedding models that textsim runs by name: the default one, and those of sentence-transformers."""

import re
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from textsim._util.optional import require
from textsim._util.threads import map_blocks
from textsim.errors import InputError

Embed = Callable[[list[str]], ArrayLike]

DEFAULT_MODEL = "all-MiniLM-L6-v2 (int8)"  # saved corpora know it by this name: other weights need another
_REPOSITORY, _REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
_WEIGHTS = "onnx/model_quantized.onnx"
_FILES = (_WEIGHTS, "config.json", "special_tokens_map.json", "tokenizer_config.json", "tokenizer.json")
_DIMENSIONS = 384
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_NOT_LATIN = re.compile("[^a-zA-Z\xc0-\u024f\u1e00-\u1eff]+")
_BYTES_PER_TOKEN = 4  # in English
_PIECE_BYTES = 1000  # about the 256 tokens that small models are trained on
_loading = threading.Lock()


class Model(NamedTuple):
    """A model as a corpus holds it. One that has only a name is loaded when a text first needs it."""

    name: str
    function: Embed | None = None

    @staticmethod
    def of(embed: Embed | str | None) -> "Model":
        """The model that an `embed=` argument asks for."""
        if embed is None or isinstance(embed, str):
            return Model(DEFAULT_MODEL if embed is None else embed)
        # A SentenceTransformer can be called, but not with texts.
        if not callable(embed) or hasattr(embed, "encode"):
            raise TypeError(
                "embed must be a model's name, or a function from a list of texts to an array, such as "
                f"model.encode; not {type(embed).__name__}"
            )
        return Model(getattr(embed, "__qualname__", type(embed).__qualname__), embed)

    def load(self, workers: int | None) -> tuple[Embed, int]:
        """Its function, and the most bytes of a text to give that at once."""
        if self.function is not None:
            return self.function, _PIECE_BYTES
        with _loading:
            if self.name == DEFAULT_MODEL:
                default = _default_model()
                return lambda texts: _embed_english(default, texts, workers), _PIECE_BYTES
            named = _sentence_transformer(self.name)
        most = min(_PIECE_BYTES, _BYTES_PER_TOKEN * (named.max_seq_length or _PIECE_BYTES))
        return lambda texts: named.encode(texts, show_progress_bar=False), most


@cache
def _default_model() -> Any:
    # fastembed comes first, since it turns off the telemetry that ONNX Runtime starts on import.
    fastembed = require("fastembed", "the semantic measure's default model", "semantic")
    from fastembed.common.model_description import ModelSource, PoolingType
    from huggingface_hub import hf_hub_download

    try:  # with a commit for the revision, a file in the hub's cache is found without the network
        paths = [hf_hub_download(_REPOSITORY, file, revision=_REVISION) for file in _FILES]
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        cause = f"the default model is downloaded once, from huggingface.co, and that failed: {error}"
        raise InputError(_REPOSITORY, cause) from error
    name, folder = f"textsim/{_REVISION}", str(Path(paths[-1]).parent)
    if all(known["model"] != name for known in fastembed.TextEmbedding.list_supported_models()):
        fastembed.TextEmbedding.add_custom_model(
            name, PoolingType.MEAN, True, ModelSource(hf=_REPOSITORY), _DIMENSIONS, _WEIGHTS
        )
    return fastembed.TextEmbedding(name, folder, threads=1, cuda=False, specific_model_path=folder)


def _embed_english(model: Any, texts: list[str], workers: int | None) -> NDArray[np.float32]:
    """A text that is not mostly in Latin letters gets no vector: to this model, all such look alike."""
    vectors = np.zeros((len(texts), _DIMENSIONS), np.float32)

    # One text at a time: an int8 model scales a batch as a whole, so a text's vector would vary with others.
    def embed_one(row: int, _: int) -> None:
        letters = _NOT_LETTERS.sub("", texts[row])
        if 2 * len(_NOT_LATIN.sub("", letters)) > len(letters):
            [vectors[row]] = model.embed([texts[row]])

    map_blocks(embed_one, len(texts), 1, workers)
    return vectors


@cache
def _sentence_transformer(name: str) -> Any:
    library = require("sentence_transformers", f"the model {name}")
    try:
        return library.SentenceTransformer(name)
    except (OSError, ValueError) as error:
        raise InputError(name, f"sentence-transformers cannot load this model: {error}") from error
