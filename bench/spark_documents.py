"""Finds similar documents on Spark, checks the pairs, and prints the time, the shuffle and MinHashLSH's time.

Each text is halves of two documents. With --minhash, MLlib's MinHashLSH joins the first 2,500 of them, then
twice as many and so on, until it has done all or reaches the time limit. No time is scaled. It knows only the
Jaccard index of sets, so textsim then uses that measure too.
"""

import argparse
import tempfile
import threading
import time
from pathlib import Path

import pyarrow.parquet as pq
from py4j.protocol import Py4JJavaError
from pyspark.ml import Pipeline, feature
from pyspark.sql import functions as F
from samples import many_texts
from spark_scale import print_stages
from spark_session import read_parquet, start

import textsim
from textsim import spark

WARM_UP_ROWS = 200
HASH_TABLES = 2  # the fewest that find 95% of the pairs at 0.8; each one adds candidates


def minhash_pairs(frame, args):
    steps = [feature.RegexTokenizer(inputCol="text", outputCol="words", pattern=r"\W+")]
    if args.words == 1:
        steps.append(feature.StopWordsRemover(inputCol="words", outputCol="terms", locale="en_US"))
    else:
        steps.append(feature.NGram(inputCol="words", outputCol="terms", n=args.words))
    steps.append(feature.HashingTF(inputCol="terms", outputCol="set", binary=True, numFeatures=1 << 24))
    sets = Pipeline(stages=steps).fit(frame).transform(frame).where(F.size("terms") > 0).select("id", "set")
    model = feature.MinHashLSH(inputCol="set", outputCol="hashes", numHashTables=HASH_TABLES, seed=1).fit(
        sets
    )
    hashed = model.transform(sets).repartition(2).cache()
    try:
        near = model.approxSimilarityJoin(hashed, hashed, 1 - args.threshold + 1e-9)
        return near.where("datasetA.id < datasetB.id").count()
    finally:
        hashed.unpersist()


def time_minhash(session, folder, texts, args):
    count = WARM_UP_ROWS
    while True:
        frame = read_parquet(session, folder / f"first{count}", {"id": range(count), "text": texts[:count]})
        timer = threading.Timer(args.minhash, session.sparkContext.cancelAllJobs)
        began = time.perf_counter()
        timer.start()
        try:
            pairs = minhash_pairs(frame, args)
        except Py4JJavaError:
            if timer.is_alive():
                raise
            print(f"MinHashLSH, {count:,} documents: stopped after {args.minhash} s")
            return
        finally:
            timer.cancel()
        if count > WARM_UP_ROWS:
            print(f"MinHashLSH, {count:,} documents: {time.perf_counter() - began:.1f} s, {pairs:,} pairs")
        if count >= len(texts):
            return
        count = min(max(2 * count, 2500), len(texts))


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--block-rows", type=int)
    parser.add_argument("--threshold", type=float, default=0.8)
    parser.add_argument("--words", type=int, default=1, help="in a term")
    parser.add_argument("--minhash", type=int, metavar="SECONDS", help="the limit for each of its joins")
    args = parser.parse_args()

    texts, options = many_texts(args.rows), {}
    if args.words > 1:
        options["tokenizer"] = textsim.Tokenizer(stop_words=None, word_ngrams=(args.words, args.words))
    if args.minhash:
        options.update(weighting="binary", measure="jaccard")

    def search(frame, block_rows):
        return spark.similar_documents(frame, "id", "text", args.threshold, block_rows=block_rows, **options)

    (folder / "log").mkdir()
    log = {"enabled": "true", "dir": str(folder / "log"), "compress": "false", "rolling.enabled": "false"}
    with start(folder, {f"spark.eventLog.{name}": value for name, value in log.items()}) as session:
        frame = read_parquet(session, folder / "texts", {"id": range(args.rows), "text": texts})
        search(frame.where(F.col("id") < WARM_UP_ROWS), WARM_UP_ROWS // 2).write.parquet(str(folder / "few"))
        began = time.perf_counter()
        search(frame, args.block_rows).write.parquet(str(folder / "pairs"))
        print(f"Spark, {args.rows:,} documents: {time.perf_counter() - began:.1f} s")
    print_stages(next((folder / "log").glob("local-*")))

    began = time.perf_counter()
    expected = textsim.Corpus(texts, workers=2, **options).pairs(args.threshold).to_arrow()
    print(f"One process, two threads: {time.perf_counter() - began:.1f} s")
    order = [("left", "ascending"), ("right", "ascending")]
    assert pq.read_table(folder / "pairs").sort_by(order).equals(expected.sort_by(order))
    print(f"The same {len(expected):,} pairs", flush=True)

    if args.minhash:
        with start(folder, {"spark.eventLog.enabled": "false"}) as session:
            session.sparkContext.setLogLevel("OFF")
            time_minhash(session, folder, texts, args)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
