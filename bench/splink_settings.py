"""Splink on DuckDB, with settings written for each table.

Those for fake_1000, febrl3, febrl4, historical_50k and transactions take the approach of Splink's examples.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import splink.comparison_level_library as levels
import splink.comparison_library as compare
from linkage_sets import pairs_in_groups, quality
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

THRESHOLDS = [0.01, 0.1, 0.5, 0.8, 0.95, 0.99, 0.999, 0.9999]
RANDOM_PAIRS = 1e6  # for u; ten times as many add 0.001 to F1 on historical_50k, and nearly double the time


class Settings(NamedTuple):
    comparisons: list
    blocking: list  # the rules for the pairs to score
    training: list  # a rule for each session of expectation maximisation
    certain: list  # rules that only true pairs meet, which give the prior; with none, each row has a partner
    recall: float = 0.7  # of `certain`, as a guess
    select: str = "*"  # SQL for the columns


def rules(*texts):
    """Blocking rules, from columns or expressions that are joined by &."""
    return [block_on(*text.split(" & ")) for text in texts]


def by_frequency(comparison):
    return comparison.configure(term_frequency_adjustments=True)


def exact(*columns):
    return [by_frequency(compare.ExactMatch(column)) for column in columns]


def born(column="dob", **options):
    return compare.DateOfBirthComparison(column, input_is_string=True, **options)


def in_steps(column, conditions):
    return compare.CustomComparison([levels.NullLevel(column), *conditions, levels.ElseLevel()], column)


FEBRL = Settings(
    [
        *map(compare.NameComparison, ["given_name", "surname"]),
        born("date_of_birth", datetime_format="%Y%m%d"),
        compare.DamerauLevenshteinAtThresholds("soc_sec_id", [1, 2]),
        by_frequency(compare.DamerauLevenshteinAtThresholds("postcode", [1, 2])),
        by_frequency(compare.JaroWinklerAtThresholds("address_1", [0.9])),
        *exact("street_number"),
    ],
    rules("soc_sec_id", "given_name", "surname", "date_of_birth", "postcode", "street_number & address_1"),
    rules("date_of_birth", "postcode"),
    rules("soc_sec_id", "given_name & surname & date_of_birth"),
    recall=0.9,
)


def payments():
    """Money arrives within days, less fees. The example's rule on ids is left out, as it gives the answer."""
    near = "left(l.memo, 3) = left(r.memo, 3) and l.amount / r.amount between 0.7 and 1.3"
    months = [f"date_trunc('month', l.day + {shift}) = date_trunc('month', r.day)" for shift in (0, 15)]
    weeks = [
        f"round(l.amount / 2) = round((r.amount + {fee}) / 2) and yearweek(l.day + {shift}) = yearweek(r.day)"
        for fee, shift in [(0, 0), (1, 4)]
    ]
    fees = [levels.PercentageDifferenceLevel("amount", share) for share in (0.01, 0.03, 0.1, 0.3)]
    delays = [levels.CustomLevel(f"day_r - day_l between 0 and {days}") for days in (1, 4, 10, 30)]
    return Settings(
        [
            in_steps("amount", [levels.ExactMatchLevel("amount"), *fees]),
            in_steps("day", delays),
            compare.LevenshteinAtThresholds("memo", [2, 6, 10]),
        ],
        [*rules("left(memo, 9)"), *(f"{month} and {near}" for month in months), *weeks],
        rules("memo", "amount"),
        [],
        select="unique_id, memo, amount::double as amount, transaction_date::date as day",
    )


def generic(*columns):
    """Brief settings that compare text by spelling and shared words, and block on the first two columns."""
    names = [f"text{at}" for at in range(len(columns))]
    cleaned = (
        f"""nullif(trim(regexp_replace(lower("{column}"), '[^\\pL\\pN]+', ' ', 'g')), '') as {name}, """
        f"list_distinct(split({name}, ' ')) as {name}_words"
        for column, name in zip(columns, names, strict=True)
    )

    def comparison(name):
        left, right = f"{name}_words_l", f"{name}_words_r"
        dice = f"2 * len(list_intersect({left}, {right})) / (len({left}) + len({right}))"
        equal = levels.ExactMatchLevel(name, term_frequency_adjustments=True)
        shared = (levels.CustomLevel(f"{dice} >= {share}") for share in (0.8, 0.6, 0.3))
        return in_steps(name, [equal, levels.JaroWinklerLevel(name, 0.95), *shared])

    return Settings(
        list(map(comparison, names)),
        rules("left(text0, 6)", "right(text0, 10)", "left(text1, 10)"),
        rules("text0", "text1"),
        rules("text0 & left(text1, 3)"),
        recall=0.5,
        select=", ".join(["unique_id", *cleaned]),
    )


SETTINGS = {
    "fake_1000": Settings(
        [
            *map(compare.NameComparison, ["first_name", "surname"]),
            born(),
            compare.EmailComparison("email"),
            *exact("city"),
        ],
        rules("first_name", "surname", "dob", "email"),
        rules("first_name & surname", "dob"),
        rules("first_name & surname & dob", "email"),
    ),
    "febrl3": FEBRL,
    "febrl4": FEBRL,
    "historical_50k": Settings(
        [
            compare.ForenameSurnameComparison(
                "first_name", "surname", forename_surname_concat_col_name="name"
            ),
            born(),
            compare.PostcodeComparison("postcode_fake"),
            *exact("birth_place", "occupation"),
        ],
        rules(
            "left(first_name, 3) & left(surname, 4)",
            "left(first_name, 2) & left(surname, 2) & left(dob, 4)",
            *(f"dob & {column}" for column in ("first_name", "surname", "birth_place")),
            *(f"left(postcode_fake, 3) & {column}" for column in ("first_name", "surname", "dob")),
        ),
        rules("first_name & surname", "dob"),
        rules(
            "first_name & surname & dob",
            "left(first_name, 2) & surname & left(postcode_fake, 2)",
            "dob & postcode_fake",
        ),
        recall=0.6,
        select="*, first_name || ' ' || surname as name",
    ),
    "transactions": payments(),
    # A household shares its address, city and phone, so each rule also needs something of the person's own.
    "people": Settings(
        [
            *map(compare.NameComparison, ["first_name", "surname"]),
            born(),
            compare.EmailComparison("email"),
            *exact("address", "city", "phone"),
        ],
        rules(
            "email",
            "first_name & dob",
            *(
                f"{own} & {shared}"
                for own in ("first_name", "dob")
                for shared in ("surname", "address", "phone")
            ),
        ),
        rules("first_name & surname", "dob"),
        rules("first_name & surname & dob", "dob & phone"),
        recall=0.8,
    ),
    "dblp_acm": generic("title", "authors", "year"),
    "fodors_zagats": generic("name", "addr", "phone", "type"),
    "restaurant": generic("name", "addr", "phone", "type"),
    "walmart_amazon": generic("title", "modelno", "brand", "price"),
    "cora": generic("title", "author", "venue", "pages", "year"),
    "chicago_sites": generic("Site name", "Address", "Phone"),
    "cddb": generic("title", "artist", "tracks", "year"),
    "patents": generic("Name", "Coauthor", "Class", "Lat"),
}


def as_input(labelled):
    """The tables as Splink takes them, with nulls for blanks and an id."""
    return [
        pa.table(table.mask(table == "").assign(unique_id=np.arange(len(table)))) for table in labelled.tables
    ]


def predict(tables, settings, least):
    """A trained linker, and the pairs to which it gives a probability of `least` or more."""
    database, frames = DuckDBAPI(), []
    for table, name in zip(tables, "ab", strict=False):
        columns = database.duckdb_con.from_arrow(table).project(settings.select).to_arrow_table()
        frames.append(database.register(columns, dataset_display_name=name))
    return predict_registered(frames, max(map(len, tables)), settings, least)


def predict_registered(frames, rows, settings, least):
    """`predict` on any of Splink's back ends. `rows` is the larger table's count."""
    model = SettingsCreator(
        "dedupe_only" if len(frames) == 1 else "link_only",
        settings.comparisons,
        settings.blocking,
        probability_two_random_records_match=1 / rows,
        retain_matching_columns=False,
    )
    linker = Linker(frames, model, log_level="ERROR")
    if settings.certain:
        linker.training.estimate_probability_two_random_records_match(settings.certain, settings.recall)
    linker.training.estimate_u_using_random_sampling(RANDOM_PAIRS, seed=1)
    for rule in settings.training:
        linker.training.estimate_parameters_using_expectation_maximisation(
            rule, estimate_without_term_frequencies=True
        )
    return linker, linker.inference.predict(threshold_match_probability=least)


def clusters(linker, scored, threshold):
    """Each row's cluster."""
    found = linker.clustering.cluster_pairwise_predictions_at_threshold(scored, threshold)
    return found.as_duckdbpyrelation().order("unique_id").project("cluster_id").fetchnumpy()["cluster_id"]


def dedupe(tables, settings, threshold):
    """The job that is timed: training, prediction and one clustering."""
    return clusters(*predict(tables, settings, threshold), threshold)


def best_threshold(labelled, settings):
    """The highest F1 of any of THRESHOLDS, and that threshold.

    Links count in the best of four ways: all, only the best of each left row or of each right row, or both.
    """
    linker, scored = predict(as_input(labelled), settings, THRESHOLDS[0])
    if labelled.right is not None:
        columns = "unique_id_l, unique_id_r, match_probability"
        ranked = scored.as_duckdbpyrelation().order(f"match_weight desc, {columns}").project(columns).df()
        lefts, rights = (~ranked.duplicated(side) for side in ranked.columns[:2])
        ways = [links.to_numpy() for links in (ranked, ranked[lefts], ranked[rights], ranked[lefts & rights])]

    def f1(threshold):
        if labelled.right is not None:
            return max(quality(links[links[:, 2] >= threshold, :2], labelled)[2] for links in ways)
        groups = clusters(linker, scored, threshold)
        # A chain through much of the table has too many pairs to list, and an F1 under 0.02.
        is_chained = (np.bincount(groups) ** 2).sum() - len(groups) > 200 * len(labelled.pairs)
        return 0 if is_chained else quality(pairs_in_groups(groups), labelled)[2]

    return max((f1(threshold), threshold) for threshold in THRESHOLDS)
