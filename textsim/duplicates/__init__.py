"""Near-duplicates in large data sets: `shingles` hashes texts, `store` holds them, `search` joins them."""

from textsim.duplicates.search import NearDuplicates, check_settings, find_duplicates
from textsim.duplicates.store import ShingleStore
from textsim.text.inputs import read_texts

__all__ = ["NearDuplicates", "near_duplicates"]


def near_duplicates(
    texts: object,
    threshold: float = 0.8,
    *,
    words: int = 5,
    against: object = None,
    workers: int | None = None,
    progress: bool = False,
) -> NearDuplicates:
    """Find which texts to drop because an earlier one is nearly the same.

    The score of two texts is the Jaccard index of their sets of runs of so many `words`, ignoring case and
    punctuation. It is exact, up to collisions of 64-bit hashes. In order, a text is dropped if a kept one
    reaches the `threshold`, and the first such is its `duplicate_of`. Missing and blank texts are kept.

    With `against`, a text is dropped only if it is near one of those, and `duplicate_of` is a position there.

    >>> near_duplicates(["The cat sat on the mat.", "A dog.", "the cat sat on the mat"]).duplicate_of
    array([-1, -1,  0])
    """
    threshold, words = check_settings(threshold, words)
    column = read_texts(texts, "texts", "text").plain
    store, label = ShingleStore(words, workers), "Reading" if progress else None
    if against is not None:
        store.add(read_texts(against, "against", "text").plain, label)
    others = None if against is None else store.text_count
    store.add(column, label)
    return find_duplicates(store, threshold, others, workers, progress)
