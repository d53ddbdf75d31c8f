"""Seeded strings that reach every path of the string kernels, and independent answers for them."""

from rapidfuzz.distance import OSA, Indel, JaroWinkler, Levenshtein

DISTANCES = {"levenshtein": Levenshtein.distance, "osa": OSA.distance, "indel": Indel.distance}
MEASURES = [*DISTANCES, "jaro_winkler"]

ALPHABETS = [
    "ab",
    "abcdefghijklmnopqrstuvwxyz ",
    "aé\0\xff",
    "абвгд e",
    "a\u0161\u6161\u6100\ud800\0",  # code points that share a byte
    "a\U00010061\U00020061\U0001f375\u0161\U0010ffff",
    "".join(map(chr, range(0x4E00, 0x5600))),
]


def expected_similarity(measure, a, b):
    if measure == "jaro_winkler":
        return JaroWinkler.similarity(a, b)
    span = len(a) + len(b) if measure == "indel" else max(len(a), len(b))
    return (span - DISTANCES[measure](a, b)) / span if span else 1.0


def random_text(rng, alphabet, length):
    return "".join(rng.choices(alphabet, k=length))


def edited(rng, text, alphabet, count):
    """`text` after `count` swaps, or insertions, deletions and replacements of a character or a run."""
    for _ in range(count):
        at = rng.randrange(len(text) + 1)
        run = rng.randrange(len(text) // 3 + 1) if rng.random() < 1 / (3 * count) else 1
        added = random_text(rng, alphabet, run)
        middle, skipped = rng.choice([(added, 0), ("", run), (added, run), (text[at : at + 2][::-1], 2)])
        text = text[:at] + middle + text[at + skipped :]
    return text


def random_pair(rng, lengths, alphabets=ALPHABETS):
    alphabet = rng.choice(alphabets)
    a = random_text(rng, alphabet, rng.choice(lengths))
    if rng.random() < 0.1:
        alphabet = rng.choice(alphabets)
    if rng.random() < 0.4:
        return a, random_text(rng, alphabet, rng.choice(lengths))
    return a, edited(rng, a, alphabet, int((len(a) / 2 + 2) ** rng.random()))
