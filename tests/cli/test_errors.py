"""How failures reach the user: a mistake as one line that names a flag, and a bug as a traceback."""

import errno
import io
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from made_files import pdf_of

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


@pytest.mark.parametrize("kind", [ValueError, TypeError, KeyError, OverflowError, ImportError])
def test_a_bug_keeps_its_traceback(raising, capsys, kind):
    with pytest.raises(kind):
        raising(kind("a bug"))
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("error", "line"),
    [
        (OSError(errno.ENOSPC, "No space left", "out.csv"), "out.csv: No space left"),
        (ModuleNotFoundError("this needs an extra"), "this needs an extra"),
        (MemoryError(), "out of memory"),
    ],
)
def test_a_failure_of_the_system_is_one_line(raising, capsys, error, line):
    assert raising(error) == 1
    assert capsys.readouterr().err == f"textsim: {line}\n"


@pytest.mark.skipif(os.name != "posix", reason="needs links")
@pytest.mark.parametrize(
    ("call", "status"),
    [
        ("score t.csv --encoding undefined", 2),
        ("score t.csv --encoding punycode", 1),
        ("score t.csv -o loop", 1),
        ("compare t.csv p.pdf --save loop", 1),
        ("pages p.pdf --password \udcff", 2),
    ],
)
def test_a_mistake_that_python_itself_objects_to_is_one_line(tmp_path, monkeypatch, capsys, call, status):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("a,text\nkitten,sitting\n")
    Path("p.pdf").write_bytes(pdf_of("red kite"))
    Path("loop").symlink_to("loop")
    assert main(call.split()) == status
    assert capsys.readouterr().err.count("\n") == 1


def test_a_terminal_that_lacks_a_character_gets_an_escape(monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii")
    monkeypatch.setattr(terminal, "isatty", lambda: True)
    monkeypatch.setattr(sys, "stdout", terminal)
    assert main(["distance", "é", "e"]) == 0
    assert rb"replace '\xe9' with 'e'" in terminal.buffer.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and a POSIX shell")
@pytest.mark.parametrize(
    ("redirection", "status", "message"),
    [
        ("-o /dev/full", 1, "textsim: /dev/full: No space left on device"),
        ("> /dev/full", 1, "textsim: standard output: No space left on device"),
        (">&-", 1, "textsim: standard output: Bad file descriptor"),
        ("-o out.csv >&-", 0, ""),
    ],
)
def test_a_failed_write_names_its_file(saved, tmp_path, redirection, status, message):
    table = saved("a,b\nx,y\n")
    command = f"{sys.executable} -m textsim score {table} --columns a b {redirection}"
    done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status
    assert done.stderr.strip() == message
