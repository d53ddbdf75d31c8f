"""Texts that share nothing by chance."""

import random


def prose(seed, words):
    """So many made-up words, none a stop word, in sentences of ten."""
    choose = random.Random(seed).choice
    made = ["".join(choose("bdfgklmprtvz") + choose("aiou") for _ in range(3)) + "k" for _ in range(words)]
    return " ".join(" ".join(made[at : at + 10]).capitalize() + "." for at in range(0, words, 10))
