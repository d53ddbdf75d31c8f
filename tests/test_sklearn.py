import pickle
import random
import subprocess
import sys
from inspect import signature

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from textsim import Tokenizer
from textsim.errors import UsageError
from textsim.sklearn import Vectorizer

WORDS = ["the", "oil", "Oil", "wheat", "é", "ёж", "x1", "internationalisation", "international", "z" * 40]


def some_texts(seed, count=40):
    rng = random.Random(seed)
    words = [*WORDS, *(f"w{rng.randrange(90)}" for _ in range(40))]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return [" ".join(rng.choices(words, weights, k=rng.randrange(15))) for _ in range(count)]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"min_df": 2, "max_df": 0.4},) * 2,
        ({"min_df": 0.1, "max_df": 12},) * 2,
        ({"lowercase": False, "stop_words": []},) * 2,
        ({"word_ngrams": (1, 2)}, {"ngram_range": (1, 2)}),
        ({"word_ngrams": (2, 3), "min_df": 2}, {"ngram_range": (2, 3), "min_df": 2}),
        ({"weighting": "log_tfidf"}, {"sublinear_tf": True}),
        ({"weighting": "tf", "normalize": False}, {"use_idf": False, "norm": None}),
        ({"weighting": "binary"}, {"use_idf": False, "binary": True}),
    ],
)
def test_values_are_those_of_scikit_learn(ours, theirs):
    ours = Vectorizer(**{"stop_words": ["the"], **ours})
    theirs = TfidfVectorizer(**{"stop_words": ["the"], **theirs}, token_pattern=r"\w+")
    fitted = [each.fit_transform(some_texts(1)).toarray() for each in (ours, theirs)]
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()
    assert ours.vocabulary_ == theirs.vocabulary_
    np.testing.assert_allclose(*fitted, rtol=1e-12)
    for texts in (some_texts(2), ["oil wheat oil"], ["unknown"]):
        np.testing.assert_allclose(*(each.transform(texts).toarray() for each in (ours, theirs)), rtol=1e-12)
    if theirs.use_idf:
        np.testing.assert_allclose(ours.idf_, theirs.idf_)


def test_max_features_keeps_the_most_frequent_and_then_the_first_in_order():
    texts = ["z z z z y x", "y x w", "w q"]
    vectorizer = Vectorizer(max_features=3, stop_words=None)
    expected = TfidfVectorizer(vocabulary=["w", "x", "z"], token_pattern=r"\w+").fit_transform(texts)
    np.testing.assert_allclose(vectorizer.fit_transform(texts).toarray(), expected.toarray())
    vectorizer.set_params(weighting="binary").fit(texts)
    assert vectorizer.get_feature_names_out().tolist() == ["w", "x", "y"]


@pytest.mark.parametrize(
    "name",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_get_params_invariance",
        "check_set_params",
        "check_valid_tag_types",
        "check_mixin_order",
        "check_transformers_unfitted",
        "check_get_feature_names_out_error",
    ],
)
def test_the_estimator_checks_that_fit_no_numbers(name):
    getattr(estimator_checks, name)("Vectorizer", Vectorizer())


def test_it_has_every_option_of_the_tokenizer():
    defaults = {name: each.default for name, each in signature(Tokenizer).parameters.items()}
    assert defaults.items() <= Vectorizer().get_params().items()


def test_it_pickles_and_clones():
    texts = some_texts(3)
    fitted = Vectorizer(word_ngrams=(1, 2), stem="english").fit(texts)
    assert (pickle.loads(pickle.dumps(fitted)).transform(texts) != fitted.transform(texts)).nnz == 0
    assert not hasattr(clone(fitted), "vocabulary_")
    with pytest.raises(NotFittedError):
        clone(fitted).transform(texts)


def test_a_grid_search_finds_that_only_pairs_tell_the_classes_apart():
    table = pd.DataFrame({"text": ["dog bites man", "man bites dog"] * 6, "size": 1})
    model = make_pipeline(ColumnTransformer([("words", Vectorizer(), "text")]), MultinomialNB())
    grid = {"columntransformer__words__word_ngrams": [(1, 1), (1, 2)]}
    search = GridSearchCV(model, grid, cv=2).fit(table, [0, 1] * 6)
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1]
    assert "words__bites man" in search.best_estimator_[0].get_feature_names_out()


def test_any_column_gives_the_same_and_a_missing_text_zeros():
    texts = ["<html><p>oil</p></html>", None, "wheat", "the"]
    columns = [np.array(texts), pd.Series(texts), pl.Series(texts), pa.array(texts), iter(texts)]
    tables = [np.array(texts)[:, None], pd.DataFrame({"a": texts}), pl.DataFrame({"a": texts})]
    for column in [texts, *columns, *tables]:
        assert Vectorizer().fit_transform(column).toarray().tolist() == [[1, 0], [0, 0], [0, 1], [0, 0]]
    assert Vectorizer().fit(texts).transform([]).shape == (0, 2)


@pytest.mark.parametrize(
    ("options", "texts", "error", "message"),
    [
        ({}, "one text", TypeError, "single str"),
        ({}, ["oil", 3], TypeError, "position 1"),
        ({}, np.array([["oil", "gas"]]), TypeError, "one column"),
        ({}, [], UsageError, "no terms"),
        ({}, ["the", "a"], UsageError, "stop words"),
        ({"min_df": 2}, ["oil", "gas"], UsageError, "lower min_df"),
        ({"min_df": 3}, ["oil", "gas"], UsageError, "asks for 3 of the 2"),
        ({"max_df": 1.5}, ["oil"], UsageError, "max_df"),
        ({"max_features": 0}, ["oil"], UsageError, "max_features"),
        ({"weighting": "bm25"}, ["oil"], UsageError, "weighting"),
    ],
)
def test_a_failed_fit_names_its_cause_and_changes_nothing(options, texts, error, message):
    vectorizer = Vectorizer().fit(["wheat"])
    with pytest.raises(error, match=message):
        vectorizer.set_params(**options).fit(texts)
    assert vectorizer.transform(["wheat"]).toarray().tolist() == [[1]]


def test_a_missing_scikit_learn_is_named():
    program = "import sys; sys.modules['sklearn'] = None; import textsim; import textsim.sklearn"
    failure = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert "[sklearn] extra" in failure.stderr


@pytest.mark.parametrize("weighting", ["binary", "tf", "tfidf", "log_tfidf"])
def test_it_pickles_under_every_weighting(weighting):
    texts = ["red kite red", "red boat"]
    fitted = Vectorizer(weighting=weighting).fit(texts)
    assert not (pickle.loads(pickle.dumps(fitted)).transform(texts) != fitted.transform(texts)).nnz
