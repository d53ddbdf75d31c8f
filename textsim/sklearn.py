"""textsim's tokenizer and term weights as a scikit-learn transformer."""

from __future__ import annotations

from collections.abc import Iterable
from inspect import signature
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from textsim._util.optional import require
from textsim._util.validation import check_choice, check_count
from textsim.documents.features import Columns, choose_features, count_terms
from textsim.documents.weighting import WEIGHTINGS
from textsim.errors import UsageError
from textsim.text.tokenizer import TermFilter, Tokenizer

require("sklearn", "textsim.sklearn", "sklearn")

from scipy.sparse import csr_array, csr_matrix  # noqa: E402
from sklearn import get_config  # noqa: E402
from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402
from sklearn.utils import Tags, _safe_indexing  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

if TYPE_CHECKING:
    from textsim._columns import Column
    from textsim.text.ragged import Counts

__all__ = ["Vectorizer"]


class Vectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer from texts to a sparse matrix, in place of `TfidfVectorizer`.

    For the same terms, it gives the same values as `TfidfVectorizer`. The matrix has a column for each term,
    in sorted order. A fitted vectorizer can be pickled, with its stop words, if its `filters` can.

    Args:
        min_df, max_df: Keep the terms that occur in at least `min_df` and at most `max_df` of the texts. An
            int counts texts, and a float is a share of them.
        max_features: Of those terms, keep only this many of the most frequent. In a tie, the term that
            sorts first stays.
        weighting: "tfidf", "log_tfidf", "tf" or "binary".
        normalize: Scale each row to length 1. Without this, "tf" gives the counts.
        lowercase, stop_words, keep_numbers, stem, filters, char_ngrams, word_ngrams: As in `Tokenizer`.
        keep_negations, keep_signs, split_apostrophes, han_characters: As in `Tokenizer`.
        whole_page, keep_stray_tags: As in `Tokenizer`.
        format: "text" or "html", as in `Corpus`.
        workers: How many threads to use. The default is one for each core.

    Attributes:
        tokenizer_: After `fit`, the `Tokenizer` in use. Call it to see a text's terms.

    Example:
        >>> from textsim.sklearn import Vectorizer
        >>> Vectorizer().fit_transform(["red kite", "red wine"]).shape
        (2, 3)
    """

    def __init__(
        self,
        *,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        weighting: str = "tfidf",
        normalize: bool = True,
        lowercase: bool = True,
        stop_words: str | Iterable[str] | None = "auto",
        keep_numbers: bool = True,
        stem: str | None = None,
        filters: Iterable[TermFilter] = (),
        char_ngrams: int | None = None,
        word_ngrams: tuple[int, int] = (1, 1),
        keep_negations: bool = True,
        keep_signs: bool = True,
        split_apostrophes: bool = True,
        han_characters: bool = True,
        whole_page: bool = False,
        keep_stray_tags: bool = True,
        format: str | None = None,
        workers: int | None = None,
    ) -> None:
        self.min_df, self.max_df, self.max_features = min_df, max_df, max_features
        self.weighting, self.normalize, self.format, self.workers = weighting, normalize, format, workers
        self.lowercase, self.stop_words, self.keep_numbers = lowercase, stop_words, keep_numbers
        self.stem, self.filters, self.char_ngrams, self.word_ngrams = stem, filters, char_ngrams, word_ngrams
        self.keep_negations, self.keep_signs = keep_negations, keep_signs
        self.split_apostrophes, self.han_characters = split_apostrophes, han_characters
        self.whole_page, self.keep_stray_tags = whole_page, keep_stray_tags

    def fit(self, X: Any, y: object = None) -> Self:
        """Choose the terms, and learn their weights.

        Args:
            X: Plain texts or HTML pages, in a list or in one column from NumPy, pandas, polars or Arrow.
            y: Ignored.

        Returns:
            This vectorizer.

        Raises:
            ValueError: An option is wrong, or no term is left.

        Example:
            >>> from textsim.sklearn import Vectorizer
            >>> Vectorizer().fit(["red kite", "red wine"]).vocabulary_
            {'kite': 0, 'red': 1, 'wine': 2}
        """
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """Do `fit` and `transform` together, which reads the texts only once.

        Args:
            X, y: As in `fit`.

        Returns:
            The matrix, as in `transform`.

        Raises:
            ValueError: As in `fit`.

        Example:
            >>> from textsim.sklearn import Vectorizer
            >>> Vectorizer(weighting="tf", normalize=False).fit_transform(["red red kite"]).toarray()
            array([[1., 2.]])
        """
        return self._matrix(*self._fit(X))

    def transform(self, X: Any) -> Any:
        """Turn texts into rows of weights. Terms that `fit` did not choose are ignored.

        Args:
            X: Texts, as in `fit`. A missing value gives a row of zeros.

        Returns:
            A SciPy CSR matrix with a row for each text.

        Raises:
            ValueError: The vectorizer is not fitted. The error is scikit-learn's `NotFittedError`.

        Example:
            >>> from textsim.sklearn import Vectorizer
            >>> Vectorizer().fit(["red kite", "red wine"]).transform(["blue kite", None]).toarray()
            array([[1., 0., 0.],
                   [0., 0., 0.]])
        """
        check_is_fitted(self)
        rows, terms = self._count(X, self.tokenizer_)
        return self._matrix(rows, self._features.find(terms))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Get the term of each column.

        Args:
            input_features: Ignored.

        Returns:
            A NumPy array of strings.

        Raises:
            ValueError: The vectorizer is not fitted.

        Example:
            >>> from textsim.sklearn import Vectorizer
            >>> Vectorizer().fit(["red kite", "red wine"]).get_feature_names_out().tolist()
            ['kite', 'red', 'wine']
        """
        check_is_fitted(self)
        return np.array(self._features.names(), object)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """A dict from each term to the number of its column."""
        check_is_fitted(self)
        return self._features.columns

    @property
    def idf_(self) -> NDArray[np.float64]:
        """Each column's inverse document frequency, or 1 if the weighting uses none."""
        check_is_fitted(self)
        return self._features.by_term

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.allow_nan, tags.input_tags.two_d_array = True, True, False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _fit(self, texts: Any) -> tuple[Counts, Columns]:
        weighting = WEIGHTINGS[check_choice("weighting", self.weighting, WEIGHTINGS)]
        limit = None if self.max_features is None else check_count("max_features", self.max_features)
        tokenizer = Tokenizer(**{name: getattr(self, name) for name in signature(Tokenizer).parameters})
        rows, terms = self._count(texts, tokenizer)
        size = len(rows.offsets) - 1
        least, most = _text_count("min_df", self.min_df, size), _text_count("max_df", self.max_df, size)
        if size and least > most:
            raise UsageError(f"min_df asks for {least:g} of the {size:,} texts, but max_df allows {most:g}")
        self._features, columns = choose_features(rows, terms, weighting, least, most, limit)
        self.tokenizer_ = tokenizer
        return rows, columns

    def _count(self, texts: Any, tokenizer: Tokenizer) -> tuple[Counts, Column]:
        if getattr(texts, "shape", ())[1:] == (1,):  # as from a ColumnTransformer that was given ["text"]
            texts = _safe_indexing(texts, 0, axis=1)
        return count_terms(texts, tokenizer, self.format, self.workers)

    def _matrix(self, rows: Counts, columns: Columns) -> Any:
        kind = csr_array if get_config().get("sparse_interface") == "sparray" else csr_matrix
        shape = len(rows.offsets) - 1, len(self._features)
        return kind(csr_matrix(self._features.weigh(rows, columns, bool(self.normalize)), shape=shape))


def _text_count(name: str, value: object, size: int) -> float:
    """The number of texts that a count, or a share of `size` texts, stands for."""
    if isinstance(value, Integral):
        return check_count(name, value, 0)
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise UsageError(f"{name} must be a whole number of texts or a share from 0.0 to 1.0, not {value!r}")
    return float(value) * size
