"""`link` and `dedupe` on local[2], beside the local calls and Splink on Spark.

python bench/spark_linkage.py quality       F1 on the labelled sets, in one task and in shards
python bench/spark_linkage.py speed [ROWS]  the time of `dedupe` on generated people
python bench/spark_linkage.py splink [ROWS] that of Splink, with the settings of splink_settings.py
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
import splink_settings
from linkage_sets import pairs_in_groups, people, public, quality
from spark_session import read_parquet, start
from splink import SparkAPI
from splink.backends.spark import similarity_jar_location

import textsim
from textsim import spark

ROW = "created"  # a column of this name is bookkeeping, which is not compared
SHARDS = 5
SPLINK_THRESHOLD = 0.99  # at 0.5 or 0.9, its clusters chain unrelated people together


def frames_of(labelled, session):
    tables = [pa.table(table.assign(**{ROW: np.arange(len(table))})) for table in labelled.tables]
    folder = Path(tempfile.mkdtemp(dir=session.conf.get("spark.local.dir")))
    return tables, [read_parquet(session, folder / str(at), table) for at, table in enumerate(tables)]


def timed_f1(labelled, library, tables, **options):
    """The F1, and the seconds until the whole result was held."""
    began = time.perf_counter()
    result = (
        library.dedupe(*tables, **options)
        if len(tables) == 1
        else library.link(*tables, how="inner", **options)
    )
    seconds = time.perf_counter() - began
    found = result.select([ROW, "group" if len(tables) == 1 else f"{ROW}_right"])
    if library is spark:
        found = found.toArrow()
        result.unpersist()
    found = found.sort_by(ROW).to_pandas()
    pairs = pairs_in_groups(found["group"]) if len(tables) == 1 else found.to_numpy()
    return f"F1 {quality(pairs, labelled)[2]:.3f} in {seconds:.1f} s"


def three_ways(name, labelled, session, block_rows):
    tables, frames = frames_of(labelled, session)
    print(name, "locally:", timed_f1(labelled, textsim, tables), flush=True)
    print(name, "by default:", timed_f1(labelled, spark, frames), flush=True)
    print(
        name,
        f"in shards of {block_rows:,}:",
        timed_f1(labelled, spark, frames, block_rows=block_rows),
        flush=True,
    )


def run_quality(session):
    for name in ["abt_buy", "febrl3", "febrl4", "historical_50k"]:
        labelled = public(name)
        three_ways(name, labelled, session, sum(map(len, labelled.tables)) // SHARDS)


def run_speed(session, rows="1000000"):
    spark.dedupe(*frames_of(people(100), session)[1])  # starts the workers
    three_ways(f"{int(rows):,} people", people(int(rows)), session, int(rows) // 4)


def run_splink(session, rows="1000000"):
    labelled, folder = people(int(rows)), Path(session.conf.get("spark.local.dir"))
    frame = read_parquet(session, folder / "people", *splink_settings.as_input(labelled))
    began = time.perf_counter()
    session.sparkContext.setCheckpointDir(str(folder / "checkpoints"))
    frames = [SparkAPI(spark_session=session).register(frame, dataset_display_name="a")]
    settings = splink_settings.SETTINGS["people"]
    linker, scored = splink_settings.predict_registered(frames, int(rows), settings, SPLINK_THRESHOLD)
    found = linker.clustering.cluster_pairwise_predictions_at_threshold(scored, SPLINK_THRESHOLD)
    groups = found.as_spark_dataframe().select("unique_id", "cluster_id").toArrow().sort_by("unique_id")
    seconds = time.perf_counter() - began
    f1 = quality(pairs_in_groups(groups["cluster_id"].to_pandas()), labelled)[2]
    print(f"{int(rows):,} people by Splink: F1 {f1:.3f} in {seconds:.1f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    job = {"quality": run_quality, "speed": run_speed, "splink": run_splink}[sys.argv[1]]
    # Two cores need few partitions, and Splink's dates need casts that do not fail.
    settings = {"spark.sql.shuffle.partitions": "8", "spark.default.parallelism": "8"}
    if job is run_splink:
        settings |= {"spark.jars": similarity_jar_location(), "spark.sql.ansi.enabled": "false"}
    with tempfile.TemporaryDirectory() as scratch:
        job(start(Path(scratch), settings), *sys.argv[2:])
