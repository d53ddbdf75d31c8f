"""`token_sort` is `indel` on sorted words, so many strings are sorted once and take indel's paths."""

from functools import cache

from textsim._backend import kernels
from textsim._columns import Column
from textsim.strings.metrics import METRICS, Metric


def scored_metric(metric: Metric) -> Metric:
    """The metric that gives `metric`'s scores on columns that have been through `scored_column`."""
    return METRICS["indel"] if metric.sorts_words else metric


def scored_column(metric: Metric, column: Column) -> Column:
    return _word_sorter().normalize(column) if metric.sorts_words else column


@cache
def _word_sorter() -> kernels.normalize.Normalizer:
    """Unlike ``ignore="order"``, it leaves every character as it is."""
    return kernels.normalize.Normalizer(str, lambda character: (character, 0, 0), False, True, True)
