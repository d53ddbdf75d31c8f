"""The score of two texts, for those who have no corpus."""

from textsim.documents.corpus import Corpus
from textsim.documents.models import Embed
from textsim.text.tokenizer import Tokenizer


def document_similarity(
    a: str | None,
    b: str | None,
    tokenizer: Tokenizer | None = None,
    weighting: str = "tf",
    measure: str = "cosine",
    format: str | None = None,
    *,
    embed: Embed | str | None = None,
) -> float:
    """How alike two plain texts or HTML pages are, from 0 to 1.

    The options are those of `Corpus`, but `weighting` defaults to "tf": two texts say little of how rare a
    term is.
    """
    return Corpus((a, b), None, tokenizer, weighting, measure, format=format, embed=embed).similarity(0, 1)
