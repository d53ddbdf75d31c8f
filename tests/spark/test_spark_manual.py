"""The manual's examples need Spark, so they run here."""

import doctest
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_the_checkout(session, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(type(session), "stop", lambda self: None)


def test_the_example_script(classic, capsys):
    runpy.run_path("examples/spark_names.py", run_name="__main__")
    printed = capsys.readouterr().out
    assert re.search(r"Zoë Brennan *\|Zoe Brennan *\|90.9", printed)
    assert re.search(r"Harbor Light Bakery .*Harbour Light Bakery.*\|0.95", printed)


def assert_runs(text, names):
    # The JVM takes relative paths from the folder that it was started in.
    text = text.replace('"examples/', f'"{ROOT.as_posix()}/examples/')
    examples = doctest.DocTestParser().get_doctest(text, names, "example", None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS).run(examples)
    assert result.attempted and not result.failed


@pytest.mark.parametrize("page", ["tutorials/spark.md", "spark/jobs.md", "spark/linking.md"])
def test_the_page(session, page, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    blocks = re.findall(r"```py\n(.*?)```", Path("docs", page).read_text(encoding="utf-8"), re.DOTALL)
    assert_runs("\n".join(blocks), {})


def test_the_docstrings(session):
    from textsim import spark

    for name in spark.__all__:
        assert_runs(getattr(spark, name).__doc__, {"ts": spark, "session": session})
