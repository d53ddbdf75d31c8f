"""How failures reach the user: a remedy names a parameter in Python and a flag in the shell."""

import pickle

import pytest

from textsim.cli import main
from textsim.cli.commands import distance
from textsim.cli.output import note
from textsim.errors import InputError, MissingFileError, Note, Remedy, UsageError


@pytest.fixture
def raising(monkeypatch):
    """Run a command that fails with the given error."""

    def run(error):
        def fail(args):
            raise error

        monkeypatch.setattr(distance, "run", fail)
        return main(["distance", "a", "b"])

    return run


@pytest.mark.parametrize(
    ("setting", "parameter", "flag"),
    [
        (("encoding",), "encoding=", "--encoding"),
        (("header", False), "header=False", "--no-header"),
        (("break_signatures", True), "break_signatures=True", "--break-signatures"),
        (("separator", "\t"), r"separator='\t'", "--separator tab"),
    ],
)
def test_a_remedy_names_the_parameter_or_its_flag(raising, capsys, setting, parameter, flag):
    remedy = Remedy("try {} then", *setting)
    for error, status in (UsageError("{a}: odd", remedy), 2), (MissingFileError("{a}", "odd", remedy), 1):
        copy = pickle.loads(pickle.dumps(error))
        assert type(copy) is type(error)
        assert str(copy) == f"{{a}}: odd; try {parameter} then"
        assert raising(copy) == status
        assert capsys.readouterr().err == f"textsim: {{a}}: odd; try {flag} then\n"
    note(Note("odd", remedy))
    assert capsys.readouterr().err == f"odd; try {flag} then.\n"


def test_an_error_without_a_remedy_is_shown_as_it_is(raising, capsys):
    assert raising(InputError("encoding=.txt", "is empty")) == 1
    assert capsys.readouterr().err == "textsim: encoding=.txt: is empty\n"
