"""`textsim score` and `textsim match` as whole commands, beside scripts of pandas and RapidFuzz."""

import itertools
import unicodedata

import datasets
import pandas as pd
import pytest
from whole_commands import python as python

READ = {
    "CSV": "pandas.read_csv(source, dtype=str, keep_default_na=False)",
    "JSON Lines": "pandas.read_json(source, lines=True, dtype=False)",
    "Parquet": "pandas.read_parquet(source)",
}
WRITE = {
    "csv": "table.to_csv(target, index=False)",
    "json": "table.to_json(target, orient='records', force_ascii=False, double_precision=15)",
    "table": "table.to_string(target, index=False)",
}
SCORE = """
import sys, numpy, pandas
from rapidfuzz import distance, process
source, target = sys.argv[1:]
table = {read}
table["distance"] = process.cpdist(table.a.tolist(), table.b.tolist(), scorer=distance.Levenshtein.distance)
longest = numpy.maximum(table.a.str.len(), table.b.str.len())
table["distance_similarity"] = 100 - table["distance"] / longest * 100
{write}
"""
POLARS_SCORE = """
import sys, polars, polars_ds
table = polars.read_csv(sys.argv[1], infer_schema=False)
longest = polars.max_horizontal(polars.col("a").str.len_chars(), polars.col("b").str.len_chars())
table = table.with_columns(distance=polars_ds.str_leven("a", "b"))
table.with_columns(distance_similarity=100 - polars.col("distance") / longest * 100).write_csv(sys.argv[2])
"""
MATCH = """
import sys, pandas
from rapidfuzz import distance, process
source, target = sys.argv[1:]
table = pandas.read_csv(source, dtype=str, keep_default_na=False)
folded = (table[name].str.replace("İ", "i").tolist() for name in "ba")
queries, choices = ([" ".join(key.casefold().split()) for key in keys] for keys in folded)
matcher = process.Matcher(choices, distance.Levenshtein.normalized_similarity)
rows, scores = (found[:, 0] for found in matcher.topk(queries, score_cutoff=0.8))
matched = table.reindex(rows).reset_index(drop=True).add_suffix("_right")
pandas.concat([table, matched], axis=1).assign(score=scores).to_csv(target, index=False)
"""


@pytest.fixture
def saved_pairs(dataset, tmp_path):
    """saved_pairs(count, kind) is a file of names and their misspellings, in the columns a and b."""

    def save(count, kind="CSV"):
        # The command trims and normalises cells, which the scripts leave out.
        names = [unicodedata.normalize("NFC", name).strip() for name in dataset("names") if len(name) > 4]
        names = list(itertools.islice(itertools.cycle(names), count))
        slips = [unicodedata.normalize("NFC", name).strip() for name in datasets.misspelt(names)]
        table, path = pd.DataFrame({"a": names, "b": slips}), tmp_path / "pairs"
        if kind == "CSV":
            table.to_csv(path, index=False)
        elif kind == "Parquet":
            table.to_parquet(path)
        else:
            table.to_json(path, orient="records", lines=True, force_ascii=False)
        return path

    return save


@pytest.fixture
def written(python, tmp_path):
    """written(*arguments) runs Python with the name of a new file as its last argument, and gives that."""
    names = itertools.count()

    def run(*arguments):
        python(*arguments, target := tmp_path / f"out{next(names)}")
        return target

    return run


def distances(path, format="csv"):
    if format == "table":
        return [int(line.split()[-2]) for line in path.read_text("utf-8").split("\n") if line[-1:].isdigit()]
    return (pd.read_csv if format == "csv" else pd.read_json)(path)["distance"].tolist()


@pytest.mark.parametrize(
    ("count", "kind", "format"),
    [
        (10, "CSV", "csv"),
        (1_000_000, "CSV", "csv"),
        (500_000, "JSON Lines", "json"),
        (500_000, "Parquet", "csv"),
        (100_000, "CSV", "table"),
    ],
)
def test_score(race, saved_pairs, written, count, kind, format):
    source, script = saved_pairs(count, kind), SCORE.format(read=READ[kind], write=WRITE[format])
    shown = "an aligned table" if format == "table" else format.upper()
    race(
        f"`textsim score`, {count:,} pairs from {kind} to {shown}, whole command",
        lambda: written("-m", "textsim", "score", source, "--workers", "1", "--format", format, "-o"),
        {"pandas and RapidFuzz": lambda: written("-c", script, source)},
        target=2,
        agree=lambda ours, theirs: distances(ours, format) == distances(theirs, format),
        rounds=2,
    )


def test_score_beside_polars(race, saved_pairs, written):
    source = saved_pairs(1_000_000)
    race(
        "`textsim score`, 1,000,000 pairs from CSV to CSV, whole command, all cores",
        lambda: written("-m", "textsim", "score", source, "-o"),
        {"polars and polars-ds": lambda: written("-c", POLARS_SCORE, source)},
        target=1,
        agree=lambda ours, theirs: distances(ours) == distances(theirs),
        rounds=2,
    )


def test_match(race, saved_pairs, written):
    source = saved_pairs(20_000)
    options = ["--on", "b", "--right-on", "a", "--workers", "1", "-o"]

    def same_scores(ours, theirs):
        ours, theirs = (pd.read_csv(path)["score"].fillna(0) for path in (ours, theirs))
        # RapidFuzz computes 1 - 1/5, in its own precision, and so may miss a score of exactly 0.8.
        return bool(((ours - theirs).abs() < 1e-6)[ours != 0.8].all())

    race(
        "`textsim match`, two CSVs of 20,000 rows, whole command",
        lambda: written("-m", "textsim", "match", source, source, *options),
        {"pandas and RapidFuzz": lambda: written("-c", MATCH, source)},
        target=2,
        agree=same_scores,
        rounds=2,
    )
