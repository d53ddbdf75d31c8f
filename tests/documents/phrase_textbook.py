"""The phrase measure straight from its definition, and random documents to try it on."""

import random

import textbook


def random_documents(seed, count, words=12, longest=8):
    """Lists of (terms, weight) sentences, with copies, borrowed runs, lone terms and boilerplate."""
    rng = random.Random(seed)

    def fresh():
        return [f"w{int(words ** rng.random())}" for _ in range(rng.randint(1, longest))]

    boilerplate, documents, pool = [(fresh(), 1), (fresh(), 1)], [], [fresh()]
    for _ in range(count):
        sentences = []
        for _ in range(rng.randrange(5)):
            borrowed = rng.choice(pool)
            terms = rng.choice(
                [fresh(), fresh(), borrowed, borrowed[rng.randrange(len(borrowed)) :] + fresh()]
            )
            pool.append(terms[: 3 * longest])
            sentences.append((terms, rng.choice([1, 1, 1, 2])))
        sentences += boilerplate[: rng.randrange(3)]
        documents.append(rng.choice(documents) if documents and rng.random() < 0.15 else sentences)
    return documents


def as_html(document):
    blocks = (
        f"<h2>{' '.join(terms)}</h2>" if weight == 2 else f"{' '.join(terms)}. " for terms, weight in document
    )
    return "<html>" + "".join(blocks)


def earnings(a, b):
    """For each term of `a`: itself, its weight, and what it earns."""
    runs = {
        tuple(terms[start:end])
        for terms, _ in b
        for start in range(len(terms))
        for end in range(start + min(2, len(terms)), len(terms) + 1)
    }
    for terms, weight in a:
        shared = [
            range(start, end)
            for start in range(len(terms))
            for end in range(start + min(2, len(terms)), len(terms) + 1)
            if tuple(terms[start:end]) in runs
        ]
        for at, term in enumerate(terms):
            longest = max((len(run) for run in shared if at in run), default=0)
            yield term, weight, weight * (longest / len(terms)) ** 0.2


def coverage(a, b):
    rows = [*earnings(a, b), *earnings(b, a)]
    return sum(earned for _, _, earned in rows) / (sum(weight for _, weight, _ in rows) or 1)


def scores(queries, documents, weighting):
    texts = [" ".join(term for terms, _ in document for term in terms) for document in queries + documents]
    vectors = textbook.vectors(texts, texts[len(queries) :], weighting)
    return [
        [
            0.7 * coverage(a, b) + 0.3 * textbook.score(a_vector, b_vector, "cosine")
            for b, b_vector in zip(documents, vectors[len(queries) :], strict=True)
        ]
        for a, a_vector in zip(queries, vectors, strict=False)
    ]
