"""Fits the starting weights of `link` and `dedupe`, and prints them for textsim/linkage/model/weights.py.

The small and link weights maximise the likelihood of the true pairs. The dedupe weights then maximise F1,
since clustering is not smooth. It needs the public sets, of which it uses only FITTED_ON.
"""

import argparse
from types import SimpleNamespace

import cma
import linkage_sets as sets
import numpy as np
from scipy.optimize import minimize

from textsim.linkage.fields.choice import choose_fields
from textsim.linkage.fields.source import Source
from textsim.linkage.fields.words import clean_texts
from textsim.linkage.model import competition, duplicates, learning, weights
from textsim.linkage.model.candidates import find_candidates
from textsim.linkage.model.features import FirstGuess, logistic
from textsim.linkage.model.records import Records
from textsim.linkage.model.weights import WEIGHTS

NAMES = list(WEIGHTS)
RIDGE = 0.01


def samples(labelled, count=14):
    """Small tables drawn from a set: true pairs, and rows that are next to those in the alphabet."""
    rng = np.random.default_rng(0)
    ranked = labelled.right.sort_values(list(labelled.right)).index.to_numpy()
    for size in rng.choice([2, 4, 8, 16, 40], count):
        pairs = labelled.pairs[rng.choice(len(labelled.pairs), size, replace=False)]
        beside = ranked[np.argsort(ranked)[pairs[:, 1]] - 1]
        rights = np.append(pairs[rng.random(size) < 0.7, 1], beside[rng.random(size) < 0.4])
        yield labelled.keeping(np.unique(pairs[:, 0]), np.unique(np.append(rights, ranked[:1])))


def link_groups():
    """Lists of labelled sets, each with what it counts in all."""
    whole = [sets.public(name) for name in ("abt_buy", "dblp_acm", "febrl4", "amazon_google_dm")]
    whole += [sets.companies(3000, 0.7), sets.as_two_tables(sets.people(10_000, seed=2))]
    sparse = [each for one in whole[:3] for each in (one.without_partners(0.9), one.with_overlap(0.1))]
    pairs = list(sets.small_cases())
    yield from ((1, [each]) for each in whole)
    yield from ((2.5, [each]) for each in [*sparse, sets.companies(3000, 0.1)])
    yield from ((0.3, list(samples(each))) for each in whole[:4])
    yield from ((4, list(samples(each, 40))) for each in whole[4:])  # these have typing errors anywhere
    yield 5, list(map(sets.public, sets.titles()))
    yield 14, [*pairs, *map(sets.as_one_table, pairs)]
    yield 14, list(sets.small_tables())


def dedupe_sets():
    """Each with the F1 below which a loss counts for more."""
    least = {"cddb": 0.83, "chicago_sites": 0.93, "cora": 0.89, "fake_1000": 0.96, "shopee": 0.525}
    yield from ((name, sets.public(name), f1) for name, f1 in (least | {"historical_50k": 0.954}).items())
    yield "people", sets.people(40_000, seed=3), 0.985
    yield "companies", sets.as_one_table(sets.companies(3000, 0.3, seed=2)), 0
    yield "vendors", sets.retyped_list("companies", 2000, 4000), 0
    yield "places", sets.retyped_list("names", 4000, 5000), 0
    yield "papers", sets.as_one_table(sets.public("dblp_acm")), 0


def prepared(labelled):
    sources = [Source(list(table), table.get, len(table)) for table in labelled.tables]
    fields, blocks, _ = choose_fields(sources, None, None, clean_texts)
    records = Records(fields, [source.count for source in sources], blocks)
    found = find_candidates(records, None, None)
    ends = records.of_row[labelled.pairs + np.array([0, len(labelled.left) * records.is_link])]
    ends = ends if records.is_link else np.sort(ends)
    return FirstGuess(records, found, None), found.pairs, ends @ np.array([2**32, 1])


def link_example(labelled):
    guess, candidates, true = prepared(labelled)
    describer = guess.describer
    described = describer.describe(candidates, *describer.compare(candidates))
    kept, records = described.is_possible, describer.records
    features = {name: described.features[name][kept] for name in NAMES}
    design = np.array(list(features.values()), np.float32)
    left, right = candidates.left[kept], candidates.right[kept]
    is_true = np.isin(left.astype(np.int64) << 32 | right, true)
    example = SimpleNamespace(
        design=design, small=records.census.smallness, is_true=is_true, contest=None, offset=0
    )
    if records.is_link and len(left):
        surplus = (is_true.sum() - len(np.unique(ends[is_true])) for ends in (left, right))
        repeats = competition.Repeats(*(min(1, 3 * each / (is_true.sum() + 1)) for each in surplus))
        by_pair = repeats.by_pair(*learning.nearness(features), records.census)
        example.contest = competition.Contest(left, right, by_pair)
        known = is_true if records.count > 2 else np.array([0.5])
        example.contest.expect(known, repeats, records.sizes)
    return example


def fit_link():
    """A weight keeps the sign that it has, and one that is 0 stays so."""
    examples = []
    for importance, group in link_groups():
        size = sum(max(len(each.pairs), 0.3 * len(each.left)) for each in group)
        examples += [(importance / size, link_example(each)) for each in group]
    design = np.concatenate([np.kron([[e.small], [1 - e.small]], e.design) for _, e in examples], axis=1)
    counts = np.concatenate([np.full(len(e.is_true), count) for count, e in examples])
    is_true = np.concatenate([e.is_true for _, e in examples])
    fitted = np.array([[each.small, each.link] for each in WEIGHTS.values()], float).T.ravel()
    bounds = [sorted((0.01 * np.sign(each), 20 * np.sign(each))) for each in fitted]
    bounds[0] = bounds[len(NAMES)] = (-20, 20)
    for _ in range(4):
        for _, e in examples:
            if e.contest:
                odds = np.exp(np.array([e.small, 1 - e.small]) @ fitted.reshape(2, -1) @ e.design)
                for _ in range(3):
                    e.contest.sweep(odds)
                e.offset = np.log(np.multiply(*e.contest.messages))
        offset = np.concatenate([np.broadcast_to(e.offset, len(e.is_true)) for _, e in examples])

        def loss(trial, offset=offset):
            log_odds = trial @ design + offset
            value = counts @ (np.logaddexp(0, log_odds) - is_true * log_odds) + RIDGE * trial @ trial / 2
            return value, design @ (counts * (logistic(log_odds) - is_true)) + RIDGE * trial

        fitted = minimize(loss, fitted, jac=True, bounds=bounds, options={"maxiter": 100}).x
    for name, (small, link) in zip(NAMES, fitted.reshape(2, -1).T.round(2).tolist(), strict=True):
        WEIGHTS[name] = WEIGHTS[name]._replace(small=small, link=link)


def fit_dedupe(generations):
    examples = []
    for name, labelled, least in dedupe_sets():
        guess, candidates, _ = prepared(labelled)
        describer, model = guess.describer, duplicates.DuplicateModel(guess)
        examples.append(
            (
                name,
                labelled,
                least,
                describer.records,
                model,
                candidates,
                model.describe(describer, candidates),
            )
        )
    free = [name for name in NAMES if WEIGHTS[name].dedupe]
    start = np.array([*(WEIGHTS[name].dedupe for name in free), *weights.BLEND])
    scale = np.abs(start) / 4 + np.append(np.full(len(free), 0.4), np.full(len(weights.BLEND), 0.02))

    def scores(change):
        trial = np.sign(start) * np.maximum(np.sign(start) * (start + change * scale), 0.01)
        WEIGHTS.update(
            {
                name: WEIGHTS[name]._replace(dedupe=x)
                for name, x in zip(free, trial.round(2).tolist(), strict=False)
            }
        )
        weights.BLEND = weights.Blend(*trial[len(free) :].round(2).tolist())
        for name, labelled, least, records, model, candidates, described in examples:
            judged = duplicates.without_relatives(model.judge(*described))
            group = duplicates.cluster(records.copies, *candidates[:2], *judged, 0.5)[records.of_row]
            sizes, right = np.bincount(group), np.equal(*group[labelled.pairs.T]).sum()
            yield name, 2 * right / (sizes @ (sizes - 1) / 2 + len(labelled.pairs)), least

    def loss(change):
        return sum(8 * max(0, least - f1) - f1 for _, f1, least in scores(change)) + 0.002 * change @ change

    search = cma.CMAEvolutionStrategy(np.zeros(len(start)), 0.7, {"seed": 1, "verbose": -9})
    search.optimize(loss, iterations=generations)
    print("#", *(f"{name} {f1:.3f}" for name, f1, _ in scores(search.result.xfavorite)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["link", "dedupe"], help="link fits the small weights too")
    parser.add_argument("--generations", type=int, default=80)
    args = parser.parse_args()
    fit_link() if args.task == "link" else fit_dedupe(args.generations)
    for name, each in WEIGHTS.items():
        print(f'"{name}": Weights({each.small:g}, {each.link:g}, {each.dedupe:g}),')
    print(f"BLEND = Blend{tuple(weights.BLEND)}")
