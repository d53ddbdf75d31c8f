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


@pytest.mark.parametrize("name", ["spark.md", "spark-linkage.md"])
def test_the_page(session, name):
    blocks = re.findall(r"```py\n(.*?)```", Path("docs", name).read_text(encoding="utf-8"), re.DOTALL)
    # The JVM takes relative paths from the folder that it was started in.
    text = "\n".join(blocks).replace('"examples/', f'"{ROOT.as_posix()}/examples/')
    page = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(page)
    assert result.attempted and not result.failed
