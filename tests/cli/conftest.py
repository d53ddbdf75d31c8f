import pytest

from textsim.cli import main


@pytest.fixture
def run(capsys):
    """run(...) is the command's standard output; run.notes is its standard error."""

    def run(*argv):
        status = main(list(map(str, argv)))
        out, run.notes = capsys.readouterr()
        assert status == 0, run.notes
        return out

    return run


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save
