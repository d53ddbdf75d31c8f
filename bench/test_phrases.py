"""The phrase measure has no peer, so its cost is held against the cosine's."""

from functools import partial

from corpora import CORPORA, corpus

from textsim import Corpus


def neighbours(name, measure):
    return Corpus(corpus(name), measure=measure, workers=1).pairs(k=10)


def test_ten_neighbours(race):
    cases = {
        name: {
            "ours": partial(neighbours, name, "phrase"),
            "peers": {"textsim by `cosine`": partial(neighbours, name, "cosine")},
            "agree": lambda ours, theirs: len(ours) > 0.9 * len(theirs),  # only the cosine drops stop words
        }
        for name in CORPORA
    }
    race.worst("Texts to ten neighbours of each, by `phrase`", cases, target=1 / 4, rounds=1)
