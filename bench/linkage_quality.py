"""The quality of `link` and `dedupe` with no options, as the Markdown tables of docs/measurements/links.md.

Without TEXTSIM_TEST_DATA only the generated sets are run.
"""

import argparse
import re
import warnings

import datasets
import numpy as np
import pandas as pd
from linkage_sets import FITTED_ON, companies, pairs_in_groups, people, public, quality, titles
from publish import ROOT, replace_block, table

import textsim
from textsim.linkage import fuzzy_group

PAGE = ROOT / "docs" / "measurements" / "links.md"
# The public sets, each with the columns that the exact join compares.
KEYS = {
    "abt_buy": ["name"],
    "amazon_google_dm": ["title"],
    "walmart_amazon": ["title"],
    "dblp_acm": ["title"],
    "dblp_acm_dirty": ["title"],
    "imdb_tmdb": ["title", "name"],
    "imdb_dbpedia": ["title"],
    "fodors_zagats": ["name"],
    "febrl4": ["given_name", "surname"],
    "transactions": ["memo"],
    "titles": ["title"],
    "febrl3": ["given_name", "surname"],
    "fake_1000": ["first_name", "surname"],
    "historical_50k": ["first_name", "surname"],
    "restaurant": ["name"],
    "chicago_sites": ["Site name"],
    "patents": ["Name"],
    "cora": ["title"],
    "cddb": ["artist", "title"],
    "shopee": ["title"],
}
INCOMPLETE = {"amazon_google_dm", "imdb_tmdb", "walmart_amazon"}  # their labels omit true pairs
BANDS = {"0.5 to 0.7": 0.5, "0.7 to 0.85": 0.7, "0.85 to 0.95": 0.85, "0.95 or more": 0.95}
LEAST_IN_BAND = 20  # a set with fewer scores in a band is left out of that band's mean


def all_sets():
    """Each set's name, its parts, and the exact join's columns."""
    for name, keys in KEYS.items() if datasets.FOLDER else ():
        yield name, [public(part) for part in (titles() if name == "titles" else [name])], keys
    yield "companies", [companies(3000, 0.5)], ["name"]
    yield "people", [people(200_000)], ["first_name", "surname"]


def links(labelled, join=textsim.link, **options):
    """The pairs of row numbers, and their scores. An index is carried along, but not compared."""
    joined = join(*(side.rename_axis("row") for side in labelled.tables), how="inner", **options)
    return joined[["row", "row_right"]].to_numpy(np.int64), joined["score"].to_numpy()


def is_true(pairs, labelled):
    true = labelled.pairs if labelled.right is not None else np.sort(labelled.pairs, axis=1)
    return pd.MultiIndex.from_arrays(pairs.T).isin(pd.MultiIndex.from_arrays(true.T))


def run_model(labelled):
    """The pairs found, and each score with its truth: for a grouped row, its share of true group-mates."""
    if labelled.right is not None:
        pairs, scores = links(labelled)
        return pairs, pd.DataFrame({"score": scores, "true": is_true(pairs, labelled)})
    grouped = textsim.dedupe(labelled.left)
    pairs = pairs_in_groups(grouped["group"])
    true = pd.Series(is_true(pairs, labelled).repeat(2)).groupby(pairs.ravel()).mean()
    return pairs, pd.DataFrame({"score": grouped["score"], "true": true}).dropna()


def run_exact(labelled, keys):
    if labelled.right is not None:
        return links(labelled, textsim.fuzzy_join, on=keys, threshold=0.8)[0]
    return pairs_in_groups(fuzzy_group(labelled.left, keys, threshold=0.8)["group"])


def run_splink(name, labelled):
    from splink_settings import SETTINGS, best_threshold

    return f"{best_threshold(labelled, SETTINGS[name])[0]:.3f}" if name in SETTINGS else "–"


def published_splink(name, _):
    row = re.search(rf"^\| `{name}`.* \| (\S+) \| \S+ \|$", PAGE.read_text("utf-8"), re.MULTILINE)
    return row[1] if row else "not run"


def sets_and_calibration(splink):
    rows, scored = [], {"link": [], "dedupe": []}
    for name, parts, keys in all_sets():
        task = "dedupe" if parts[0].right is None else "link"
        pairs, scores = zip(*map(run_model, parts), strict=True)
        if name not in INCOMPLETE:
            scored[task].append(pd.concat(scores, ignore_index=True))
        sizes = np.mean([list(map(len, part.tables)) for part in parts], axis=0)
        exact = np.mean([quality(run_exact(part, keys), part)[2] for part in parts])
        note = ", generated" * (name not in KEYS) + ", incomplete labels" * (name in INCOMPLETE)
        rows.append(
            [
                f"`{name}`{note}" + f", mean of {len(parts)}" * (len(parts) > 1),
                "yes" if name in FITTED_ON else "no",
                task,
                " × ".join(f"{size:,.0f}" for size in sizes),
                *(f"{figure:.3f}" for figure in np.mean(list(map(quality, pairs, parts)), axis=0)),
                splink(name, parts[0]),
                f"{exact:.3f}",
            ]
        )
    header = "Set | Fitted on | Task | Rows | Precision | Recall | F1 | Splink's F1 | Exact join's F1"
    return {
        "sets": table(header, "---|---|---|--:|--:|--:|--:|--:|--:", rows),
        "calibration": calibration(scored),
    }


def calibration(scored):
    def cells(sets, band):
        within = (found[np.digitize(found["score"], list(BANDS.values())[1:]) == band] for found in sets)
        shares = [found["true"].mean() for found in within if len(found) >= LEAST_IN_BAND]
        if not shares:
            return "–", "–", "0"
        return f"{np.mean(shares):.2f}", f"{min(shares):.2f}", str(len(shares))

    rows = (
        [f"`{task}`", label, *cells(sets, band)]
        for task, sets in scored.items()
        for band, label in enumerate(BANDS)
    )
    return table("Function | Score | Share true | In the worst set | Sets", "---|---|--:|--:|--:", rows)


def little_overlap():
    def row(name, few, none):
        precision, recall, _ = quality(links(few)[0], few)
        linked = len(np.unique(links(none)[0][:, 0])) / len(none.left)
        return name, f"{precision:.3f}", f"{recall:.3f}", f"{linked:.2%}"

    rows = []
    for name in ["febrl4", "dblp_acm", "abt_buy", "fodors_zagats"] if datasets.FOLDER else ():
        labelled = public(name)
        rows.append(row(f"`{name}`", labelled.without_partners(0.9), labelled.with_overlap(0)))
    rows.append(row("`companies`, generated", companies(3000, 0.5).without_partners(0.9), companies(3000, 0)))
    header = "Set | Precision, with 90% of partners removed | Recall | Left rows linked, with no true pair"
    return table(header, "---|--:|--:|--:", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--publish", action="store_true", help="write the tables into the page")
    parser.add_argument("--keep-splink", action="store_true", help="take Splink's column from the page")
    args = parser.parse_args()
    if args.publish and not datasets.FOLDER:
        parser.error("--publish replaces whole tables, so it needs the public sets in TEXTSIM_TEST_DATA")
    warnings.simplefilter("ignore", UserWarning)  # notes on ties and unused columns
    blocks = sets_and_calibration(published_splink if args.keep_splink else run_splink)
    blocks["overlap"] = little_overlap()
    print(*blocks.values(), sep="\n\n")
    if args.publish:
        for name, text in blocks.items():
            replace_block(PAGE, name, text)


if __name__ == "__main__":
    main()
