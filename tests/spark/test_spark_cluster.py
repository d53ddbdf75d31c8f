"""Two executors in processes of their own."""

import os
import signal
import sys
from pathlib import Path

import pytest
from spark_samples import documents, local_join, local_pairs, name_tables, people_tables, rows

import textsim


@pytest.fixture(scope="module")
def session(start_spark):
    if sys.platform != "linux" or os.environ.get("TEXTSIM_TEST_CONNECT") == "1":
        pytest.skip("the executors are found through /proc, and started without Spark Connect")
    settings = {
        "spark.cores.max": "2",
        "spark.executor.memory": "640m",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
        "spark.shuffle.io.maxRetries": "0",  # do not wait for the dead to answer
    }
    with start_spark("local-cluster[2,1,640]", settings) as started:
        yield started


def executor_finder():
    # Nested, so that it is pickled by value: the executors cannot import this file.
    def find():
        """The process id of the executor, whose child is the daemon that forked this Python worker."""
        return int(Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()[1])

    return find


def executors(session):
    find = executor_finder()
    return set(session.sparkContext.parallelize(range(2), 2).map(lambda _: find()).collect())


def test_two_executors_give_the_local_answers(spark, session, frame):
    assert len(executors(session)) == 2
    left, right = name_tables()
    assert rows(spark.fuzzy_join(frame(left), frame(right), "name", threshold=0.8)) == rows(
        local_join(left, right)
    )
    found = spark.similar_documents(frame(documents()), "id", "text", k=2, block_rows=50)
    assert rows(found) == local_pairs(documents(), k=2)


def joined_names(spark, frame):
    left, right = name_tables()
    joined = spark.fuzzy_join(frame(left), frame(right), "name", threshold=0.8, k=2, block_rows=70)
    return joined, rows(local_join(left, right, k=2))


def similar_pairs(spark, frame):
    found = spark.similar_documents(frame(documents()), "id", "text", 0.3, block_rows=50)
    return found, local_pairs(documents(), threshold=0.3)


@pytest.mark.parametrize("job", [joined_names, similar_pairs])
def test_the_answer_survives_the_death_of_an_executor(spark, session, frame, tmp_path, job):
    ours, find, note = executors(session), executor_finder(), tmp_path / "killed"

    def kill_the_executor_once(batches):
        if not note.exists() and (executor := find()) in ours:
            with note.open("x") as file:
                file.write(str(executor))
            os.kill(executor, signal.SIGKILL)
        yield from batches

    found, expected = job(spark, frame)
    # In the last stage, so that the matches which that executor found are lost with it.
    assert rows(found.mapInArrow(kill_the_executor_once, found.schema)) == expected
    killed = int(note.read_text())
    assert killed in ours and not Path(f"/proc/{killed}").exists()


def test_links_in_shards_survive_the_death_of_an_executor(spark, session, frame, monkeypatch):
    from textsim.spark.linkage import pipeline

    def kill_an_executor_first(*arguments):
        """By now it holds half of the cached records and pairs."""
        os.kill(min(executors(session)), signal.SIGKILL)
        return components(*arguments)

    components = pipeline.components
    monkeypatch.setattr(pipeline, "components", kill_an_executor_first)
    monkeypatch.setattr("textsim.spark.linkage.sample._LINK_PAIRS", 1000)
    left, right = people_tables(300)
    options = {"on": ["name", "address", "town", "born"], "how": "outer"}
    linked = spark.link(frame(left), frame(right), block_rows=599, **options)
    local = textsim.link(left, right, **options)
    assert rows(linked.select("id", "id_right")) == rows(local.select(["id", "id_right"]))
