import shutil
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pytest
from spark_samples import ODD_KEYS, names, rows

import textsim
from textsim.strings.metrics import METRICS


def test_values_equal_sparks_own(spark, frame):
    odd = [(a, b) for a in ODD_KEYS for b in ODD_KEYS]
    left, right = zip(*odd, *zip(names(1, 500), names(2, 500), strict=True), strict=True)
    table = frame({"a": left, "b": right})
    ours = table.select("a", "b", spark.levenshtein("a", table.b), spark.distance_similarity(table.a, "b"))
    theirs = table.selectExpr(
        "a",
        "b",
        "levenshtein(a, b)",
        "if(length(a) + length(b) = 0, 100, 100 - levenshtein(a, b) / greatest(length(a), length(b)) * 100)",
    )
    assert ours.dtypes[2:] == [("levenshtein(a, b)", "int"), ("distance_similarity(a, b)", "double")]
    assert rows(ours) == rows(theirs)


def test_large_arrow_types(spark, frame, configure):
    configure({"spark.sql.execution.arrow.useLargeVarTypes": "true"})
    table = frame({"id": [1, 2], "text": ["green tea", "green teas"]})
    assert rows(table.select(spark.levenshtein("text", "text"))) == {(0,): 2}
    for block_rows in (None, 1):
        joined = spark.fuzzy_join(table, table, "text", threshold=0.8, block_rows=block_rows)
        assert rows(joined.select("id", "id_right")) == {(1, 1): 1, (2, 2): 1}
    assert rows(spark.similar_documents(table, "id", "text", 0.1).select("left", "right")) == {(1, 2): 1}


def test_sql_functions(spark, session):
    spark.register(session)
    found = session.sql(
        """SELECT textsim_levenshtein('kitten', 'sitting'), textsim_distance_similarity('', ''),
                  textsim_distance_similarity('abcd', 'abce'), textsim_levenshtein(string(NULL), 'a')"""
    )
    assert rows(found) == {(3, 100.0, 75.0, None): 1}


def test_every_measure_in_python_and_in_sql(spark, session, frame):
    spark.register(session)
    a, b = names(1, 5)[:25], names(2, 5)[:25]
    cases = [(x, y, measure) for x, y in zip(a, b, strict=True) for measure in [*METRICS, None]]
    table = frame(dict(zip(("a", "b", "m"), zip(*cases, strict=True), strict=True)))
    options = {"measure": "damerau", "ignore": [lambda text: text[1:], "case"]}
    found = table.selectExpr("*", "textsim_similarity(a, b, m)", "textsim_distance(a, b, 'indel')").select(
        "*", spark.similarity("a", "b", **options), spark.distance("a", table.b, **options)
    )

    def local(score, x, y, **options):
        return score(pa.array([x], pa.string()), [y], **options)[0].as_py() if options["measure"] else None

    assert rows(found) == Counter(
        (
            x,
            y,
            measure,
            local(textsim.similarities, x, y, measure=measure),
            local(textsim.distances, x, y, measure="indel"),
            *(local(score, x, y, **options) for score in (textsim.similarities, textsim.distances)),
        )
        for x, y, measure in cases
    )
    with pytest.raises(ValueError, match="jaro has only a similarity"):
        spark.distance("a", "b", measure="jaro")


def test_a_column_that_is_unknown_or_no_text(spark, session):
    from pyspark.errors import AnalysisException, PythonException

    table = session.sql("SELECT 'a' AS name, 5 AS number")
    with pytest.raises(AnalysisException, match="nmae"):
        table.select(spark.levenshtein("name", "nmae")).collect()
    with pytest.raises(PythonException, match="right must hold strings"):
        table.select(spark.levenshtein("name", "number")).collect()


@pytest.mark.parametrize(
    ("sitecustomize", "message"),
    [
        ("import sys; sys.modules['textsim'] = None", "cannot import textsim"),
        ("import textsim; textsim.__version__ = '0.0.1'", "has textsim 0.0.1"),
        ("", "only textsim's slow pure-Python kernels"),
    ],
)
def test_an_executor_without_the_wheel_says_how_to_ship_it(
    classic, spark, session, tmp_path, monkeypatch, sitecustomize, message
):
    from pyspark.errors import PythonException

    binaries = shutil.ignore_patterns("*.so", "*.pyd")
    shutil.copytree(Path(textsim.__file__).parent, tmp_path / "textsim", ignore=binaries)
    # An editable install's own finder would offer the checkout's binary.
    plain = "import sys; sys.meta_path[:] = [each for each in sys.meta_path if 'editable' not in repr(each)]"
    (tmp_path / "sitecustomize.py").write_text(f"{plain}\n{sitecustomize}")
    # Spark starts other Python workers for another environment.
    workers = {"PYTHONPATH": str(tmp_path), "PYTHONSAFEPATH": "1", "TEXTSIM_PURE_PYTHON": "0"}
    monkeypatch.setattr(session.sparkContext, "environment", session.sparkContext.environment | workers)
    with pytest.raises(PythonException, match=f"{message}.* wheel on every executor"):
        session.sql("SELECT 'a' AS name").select(spark.levenshtein("name", "name")).collect()
