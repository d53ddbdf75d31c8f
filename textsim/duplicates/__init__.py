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
    """Find the texts to drop because an earlier text is nearly the same.

    Each text is treated as the set of its runs of neighbouring words. The score of two texts is the
    Jaccard index of their sets. It is exact, unless two runs have the same 64-bit hash.

    Texts are taken in order. A text is dropped if its score with a kept text reaches the threshold. A
    dropped text causes no other to be dropped, so every dropped text is near a kept one.

    - Case, punctuation and signs such as `$` and `-` are ignored. Stop words, numbers and HTML tags count.
      The words are those of
      `Tokenizer(stop_words=None, keep_signs=False, split_apostrophes=False, han_characters=False)`.
    - In Chinese, Japanese and Thai, every two neighbouring characters are a word, so a run of five words
      is six characters.
    - A text that is shorter than a run is one run.
    - A text with no words, such as `???`, matches only the same characters.
    - Missing and blank texts are kept, and match nothing.

    Args:
        texts: A list of strings, or a column of NumPy, pandas, polars or Arrow.
        threshold: The score from which a text is dropped. It is above 0, and at most 1.
        words: How many words make a run, from 1 to 100. Lower it for short texts.
        against: A list or column of other texts, such as a test set. If it is given, a text is dropped
            only if it is near one of these, and `texts` are not compared with each other.
        workers: How many threads to use. The default is one for each core. The answer is the same.
        progress: Whether to show a progress bar.

    Returns:
        A `NearDuplicates`, whose arrays `keep`, `duplicate_of` and `score` have an entry for each text.

    Raises:
        ValueError: `threshold` or `words` is out of range.
        TypeError: `texts` or `against` is not a column of strings.

    Example:
        >>> texts = ["The cat sat on the mat.", "A dog.", "the cat sat on the mat"]
        >>> textsim.near_duplicates(texts).keep
        array([ True,  True, False])
        >>> textsim.near_duplicates(texts, against=["A dog!"]).keep
        array([ True, False,  True])
    """
    threshold, words = check_settings(threshold, words)
    column = read_texts(texts, "texts", "text").plain
    store, label = ShingleStore(words, workers), "Reading" if progress else None
    if against is not None:
        store.add(read_texts(against, "against", "text").plain, label)
    others = None if against is None else store.text_count
    store.add(column, label)
    return find_duplicates(store, threshold, others, workers, progress)
