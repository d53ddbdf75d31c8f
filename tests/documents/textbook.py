"""Document scores straight from their definitions, and random texts to try them on."""

import math
import random
from collections import Counter

WEIGHTINGS = ["binary", "tf", "tfidf", "log_tfidf"]
MEASURES = ["cosine", "modified_cosine", "jaccard", "dice", "euclidean"]


def random_texts(seed, count, words=60, longest=25):
    """Skewed word frequencies, with copies, shuffled copies and empty texts, so that ties abound."""
    rng = random.Random(seed)
    texts = []
    for _ in range(count):
        if texts and rng.random() < 0.2:
            terms = rng.choice(texts).split()
            if rng.random() < 0.5:
                rng.shuffle(terms)
        else:
            terms = [f"w{int(words ** rng.random())}" for _ in range(rng.randrange(longest))]
        texts.append(" ".join(terms))
    return texts


def vectors(texts, collection, weighting):
    frequency = Counter(term for text in collection for term in set(text.split()))

    def weight(term, count):
        idf = math.log((1 + len(collection)) / (1 + frequency[term])) + 1
        return {"binary": 1, "tf": count, "tfidf": count * idf, "log_tfidf": (1 + math.log(count)) * idf}[
            weighting
        ]

    return [{term: weight(term, count) for term, count in Counter(text.split()).items()} for text in texts]


def score(a, b, measure):
    if not a or not b:
        return 0.0
    dot = sum(weight * b.get(term, 0) for term, weight in a.items())
    aa, bb = (sum(weight**2 for weight in vector.values()) for vector in (a, b))
    if measure == "euclidean":
        apart = math.hypot(*(a.get(term, 0) - b.get(term, 0) for term in a.keys() | b.keys()))
        return 1 - apart / math.sqrt(aa + bb)
    sizes = {"cosine": math.sqrt(aa * bb), "modified_cosine": max(aa, bb), "jaccard": aa + bb - dot}
    return dot / sizes.get(measure, (aa + bb) / 2)


def select(scores, threshold, k, among="all"):
    """The rows that a search must give, from a table of every score."""
    rows = []
    for left, row in enumerate(scores):
        allowed = {"all": range(len(row)), "later": range(left + 1, len(row))}.get(among)
        allowed = [right for right in range(len(row)) if right != left] if allowed is None else allowed
        kept = [
            right for right in allowed if row[right] >= round(threshold or 0, 12) and (row[right] or not k)
        ]
        rows += [(left, right, row[right]) for right in sorted(kept, key=lambda right: -row[right])[:k]]
    return rows


def groups(scores, threshold, contents):
    """Documents whose `contents` are equal, and not empty, go where the first of them went."""
    found, leaders = {}, []
    for item, row in enumerate(scores):
        best = max(found, key=row.__getitem__, default=None)
        if contents[item] and (first := contents.index(contents[item])) < item:
            leaders.append(leaders[first])
        else:
            leaders.append(best if best is not None and row[best] >= threshold else item)
        found.setdefault(leaders[item], []).append(item)
    return [group for group in found.values() if len(group) > 1]
