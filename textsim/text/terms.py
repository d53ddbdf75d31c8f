"""Terms as the kernels hold them. A large vocabulary costs more as Python strings than to find."""

from typing import cast

from textsim._backend import kernels
from textsim._columns import Column

Vocabulary = kernels.vocabulary.Vocabulary


def strings_of(terms: Column) -> list[str]:
    """The strings of a column that has no missing value."""
    return cast("list[str]", terms.to_list())
