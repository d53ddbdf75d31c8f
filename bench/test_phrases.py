"""The phrase measure has no peer, so its cost is held against the cosine's."""

import timeit

import pytest
from corpora import CORPORA, corpus

from textsim import Corpus


def neighbours_time(texts, measure):
    return timeit.timeit(lambda: Corpus(texts, measure=measure, workers=1).pairs(k=10), number=1)


@pytest.mark.xfail(reason="each query's best candidates need an exact coverage, which walks both texts")
def test_ten_neighbours(limit):
    times = {name: [neighbours_time(corpus(name), each) for each in ("phrase", "cosine")] for name in CORPORA}
    print({name: round(phrase / cosine, 1) for name, (phrase, cosine) in times.items()})
    name = max(times, key=lambda name: times[name][0] / times[name][1])
    job = f"Ten neighbours by `phrase`, in 4× the cosine's time (worst of {len(times)}: {name})"
    limit(job, times[name][0], 4 * times[name][1], "s")
