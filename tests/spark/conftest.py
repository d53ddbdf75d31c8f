"""Real Spark, bound to loopback. With TEXTSIM_TEST_CONNECT=1 the tests go through Spark Connect."""

import os
import signal
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import pytest

import textsim

CONNECT = os.environ.get("TEXTSIM_TEST_CONNECT") == "1"


@pytest.fixture(scope="package")
def start_spark(need_program, tmp_path_factory):
    """`with start_spark(master, settings) as session`. One session at a time, all in one JVM."""
    if find_spec("pyspark") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("pyspark is not installed")
    need_program(str(Path(os.environ["JAVA_HOME"], "bin", "java")) if "JAVA_HOME" in os.environ else "java")
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    # A local cluster writes into Spark's home, so it gets one of its own.
    for part in ("bin", "jars", "python"):
        (folder / part).symlink_to(Path(find_spec("pyspark").origin).with_name(part))
    common = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.memory": "1g",
        # Tiny jobs never repay the optimizing compiler.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.local.dir": str(folder),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "64",
        "spark.sql.ansi.enabled": "true",
    }

    @contextmanager
    def start(master, settings=()):
        builder = SparkSession.Builder().config(map=common | dict(settings))
        on_interrupt = signal.getsignal(signal.SIGINT)
        session = (builder.remote if CONNECT else builder.master)(master).getOrCreate()
        try:
            yield session
        finally:
            session.stop()
            signal.signal(signal.SIGINT, on_interrupt)  # PySpark 3.5 leaves a handler that then fails

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_HOME", str(folder))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("PYTHONPATH", str(Path(textsim.__file__).parent.parent), prepend=os.pathsep)
        patch.setenv("SPARK_SCALA_VERSION", "2.13")  # only a local cluster asks, and only that it be set
        yield start
    if gateway := SparkContext._gateway:
        gateway.shutdown()
        gateway.proc.stdin.close()
        gateway.proc.wait()
        SparkContext._gateway = SparkContext._jvm = None


@pytest.fixture(scope="module")
def session(start_spark):
    with start_spark("local[2]") as started:
        yield started


@pytest.fixture(scope="module")
def spark(start_spark):
    """textsim.spark, which cannot be imported without pyspark."""
    from textsim import spark

    return spark


@pytest.fixture
def classic():
    if CONNECT:
        pytest.skip("needs a SparkContext, which Spark Connect has not")


@pytest.fixture
def configure(session):
    """configure(settings) changes the session's settings for one test."""
    changed = []

    def change(settings):
        for name, value in settings.items():
            session.conf.set(name, value)
            changed.append(name)

    yield change
    for name in changed:
        session.conf.unset(name)


@pytest.fixture
def frame(session, tmp_path):
    """frame(table) is an Arrow table, or a dict of columns, as a Spark frame of two partitions."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    numbers = count()

    def read(columns):
        table, folder = pa.table(columns), tmp_path / f"table{next(numbers)}"
        folder.mkdir()
        pq.write_table(table[: len(table) // 2], folder / "a.parquet")
        pq.write_table(table[len(table) // 2 :], folder / "b.parquet")
        return session.read.parquet(str(folder))

    return read
