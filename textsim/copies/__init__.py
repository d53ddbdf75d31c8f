"""Who copied what: the passages that texts share, by seed and extend.

`find` takes the steps in order:

    terms       a text's stems and where they stand, with look-alike letters undone by `spelling`
    index       the seeds that several texts have
    template    the text that all were given, which is set aside
    candidates  the pairs of texts that share enough seeds
    passages    each pair's passages, which `sentences` widens
    results     `Copies`, with the shares that `spans` measures

`documents` is the search of `textsim copies`, whose documents may be among their own sources.
"""

from textsim.copies.find import find_copies
from textsim.copies.results import Copies, Copy

__all__ = ["Copies", "Copy", "find_copies"]
