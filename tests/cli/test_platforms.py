"""Where systems differ: wildcards, the spelling of paths, files in use, pipes and consoles."""

import argparse
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from made_files import pdf_of

import textsim
from textsim import _backend
from textsim.cli import COMMANDS, main
from textsim.cli.wildcards import expand_inputs
from textsim.errors import UsageError
from textsim.writers.terminal import wants_colour

TEXTSIM = [sys.executable, "-m", "textsim"]
STORY = "The red kite flies over the quiet hills of Wales, and comes home to the old oak at dusk."
on_windows = pytest.mark.skipif(sys.platform != "win32", reason="concerns only Windows")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in[1]").mkdir()
    for name in "ab":
        Path(f"{name}.txt").write_text(STORY)
        Path(f"in[1]/{name}.txt").write_text(STORY)
        Path(f"{name}.csv").write_text(f"id,text\n{name}1,kite\n{name}2,{STORY.replace(',', '')}\n")
        Path(f"{name}.pdf").write_bytes(pdf_of("red kite"))
    Path("~$a.txt").write_text("a lock")


def expanded(**arguments):
    expand_inputs(args := argparse.Namespace(**arguments))
    return vars(args)


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("*.txt", ["a.txt", "b.txt"]),
        ("in[1]/?.txt", ["in[1]/a.txt", "in[1]/b.txt"]),
        ("**/b.txt", ["b.txt", "in[1]/b.txt"]),
        ('in[1]"', ["in[1]"]),
        ("*.none", ["*.none"]),
        ("http://127.0.0.1/*?a=1", ["http://127.0.0.1/*?a=1"]),
        ("-", ["-"]),
    ],
)
def test_wildcards_are_those_of_windows(typed, names):
    assert expanded(sources=[typed], pattern="*", output="*") == {
        "sources": names,
        "pattern": "*",
        "output": "*",
    }


def test_a_wildcard_for_one_file_must_match_one():
    assert expanded(left="*.csv", right=None) == {"left": "a.csv", "right": "b.csv"}
    assert expanded(left="b*.csv", right="a*.csv") == {"left": "b.csv", "right": "a.csv"}
    with pytest.raises(UsageError, match=r"\*\.csv matches 2 files"):
        expanded(table="*.csv")


WITH_WILDCARDS = [
    ("compare *.txt", "compare a.txt b.txt"),
    ("compare A*.TXT --against in[1]\\*", "compare a.txt --against in[1]\\a.txt in[1]\\b.txt"),
    ("search kite* *.txt", "search kite* a.txt b.txt"),
    ("copies *.txt", "copies a.txt b.txt"),
    ("grep kite? ?.txt -k 1", "grep kite? a.txt b.txt -k 1"),
    ("uniq *.csv", "uniq a.csv b.csv"),
    ("uniq a.c* --against b.c*", "uniq a.csv --against b.csv"),
    ("pages *.pdf", "pages a.pdf b.pdf"),
    ("score a*.csv", "score a.csv"),
    ("match *.csv --on text", "match a.csv b.csv --on text"),
]


@on_windows
@pytest.mark.parametrize(("typed", "in_full"), WITH_WILDCARDS)
def test_commands_expand_wildcards(typed, in_full, capfd):
    first, second = ((main(call.split()), capfd.readouterr().out) for call in (typed, in_full))
    assert first == second and first[0] == 0 and first[1]


def test_no_command_that_takes_files_is_forgotten():
    assert set(COMMANDS) - {typed.split()[0] for typed, _ in WITH_WILDCARDS} == {"distance", "connector"}


@pytest.mark.parametrize(
    "call", ["compare *.none a.txt b.txt", "score *.none", "pages *.none", "uniq *.none"]
)
def test_a_wildcard_that_matches_nothing_is_a_missing_file(call, capsys):
    assert main(call.split()) == 1
    assert "*.none: no such file" in capsys.readouterr().err


@pytest.mark.parametrize("separator", sorted({"/", os.sep}))
@pytest.mark.parametrize(
    "call",
    [
        "score a.csv -o",
        "match a.csv --report",
        "compare a.txt b.txt --save",
        "copies a.txt b.txt --report",
        "uniq a.csv -o",
        "uniq a.csv --removed",
        "pages a.pdf --report",
    ],
)
def test_a_name_that_ends_in_a_separator_is_no_file(call, separator, capsys):
    assert main([*call.split(), f"out{separator}"]) == 2
    assert "names a folder" in capsys.readouterr().err
    assert not Path("out").exists()


@pytest.mark.parametrize("separator", sorted({"/", os.sep}))
def test_a_name_that_ends_in_a_separator_is_a_folder(run, separator):
    with pytest.raises(IsADirectoryError):
        textsim.Corpus([STORY]).save(f"out{separator}")
    run("pages", "a.pdf", "--delete", f"out{separator}")
    assert Path("out/a.pdf").is_file()


def test_found_files_are_spelled_as_their_folder_was():
    assert list(textsim.read_documents("in[1]")) == ["in[1]/a.txt", "in[1]/b.txt"]
    folder = Path("in[1]").absolute()
    assert list(textsim.read_documents(folder)) == [str(folder / "a.txt"), str(folder / "b.txt")]


def test_a_zip_may_hold_names_that_windows_does_not_allow():
    names = ["aux.txt", "con.txt", "nul", "what?.txt", "z:y.txt"]
    with zipfile.ZipFile("all.zip", "w") as archive:
        for name in names:
            archive.writestr(name, STORY)
    assert textsim.read_documents("all.zip") == {f"all.zip/{name}": STORY for name in names}


def test_a_result_may_be_thrown_away(run):
    assert run("score", "a.csv", "-o", os.devnull) == ""


def test_a_table_on_standard_input_is_not_overwritten():
    with Path("a.csv").open() as file:
        done = subprocess.run([*TEXTSIM, "score", "-", "-o", "a.csv"], stdin=file, capture_output=True)
    assert b"a.csv is an input" in done.stderr


@on_windows
@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("score a.csv -o A.CSV --force", "is an input"),
        ("match a.csv -o out.txt --report OUT.TXT", "a file of their own"),
        ("compare a.txt b.txt -o out.txt --save OUT.TXT", "a file of their own"),
        ("compare a.txt A.TXT", "named twice"),
    ],
)
def test_names_that_differ_in_case_are_one_file(call, cause, capsys):
    assert main(call.split()) == 2
    assert cause in capsys.readouterr().err


@on_windows
def test_a_file_with_the_hidden_attribute_is_passed_over():
    import ctypes

    assert ctypes.windll.kernel32.SetFileAttributesW("in[1]\\a.txt", 2)
    assert list(textsim.read_documents("in[1]")) == ["in[1]/b.txt"]


@on_windows
def test_a_result_that_is_open_elsewhere_is_refused_plainly(run, capsys):
    import _winapi

    run("score", "a.csv", "-o", "out.csv")
    share_read = 1  # as Excel opens it
    handle = _winapi.CreateFile("out.csv", _winapi.GENERIC_READ, share_read, 0, _winapi.OPEN_EXISTING, 0, 0)
    try:
        assert main(["score", "a.csv", "-o", "out.csv"]) == 1
    finally:
        _winapi.CloseHandle(handle)
    assert "out.csv: is read-only, or open in another program" in capsys.readouterr().err
    assert not list(Path().glob(".textsim-*"))


@pytest.mark.parametrize(
    "call", ["score a.csv", "grep kite a.txt -k 0", "uniq a.csv", "search kite a.txt b.txt", "connector"]
)
def test_a_closed_pipe_ends_any_command_quietly(call):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        done = subprocess.run([*TEXTSIM, *call.split()], input=b"{}\n", stdout=pipe, stderr=subprocess.PIPE)
    assert done.returncode == 141
    assert b"textsim:" not in done.stderr and b"Error" not in done.stderr


@on_windows
def test_notes_in_a_pipe_are_utf8():
    done = subprocess.run([*TEXTSIM, "score", "漢é.csv"], capture_output=True)
    assert "漢é.csv: no such file" in done.stderr.decode()


@on_windows
def test_the_null_device_is_no_console():
    with Path(os.devnull).open("w") as device:
        assert not wants_colour(device)


@on_windows
def test_a_console_shows_any_letter_and_obeys_colour_codes():
    Path("a.txt").write_text("Łódź αβγ", encoding="utf-8")
    code = """
import ctypes, msvcrt, pathlib, sys
from textsim.cli import main
main(["grep", "αβγ", "a.txt", "-k", "0"])
console = ctypes.c_void_p(msvcrt.get_osfhandle(1))
mode, line = ctypes.c_ulong(), ctypes.create_unicode_buffer(80)
ctypes.windll.kernel32.GetConsoleMode(console, ctypes.byref(mode))
ctypes.windll.kernel32.ReadConsoleOutputCharacterW(console, line, 79, 0, ctypes.byref(ctypes.c_ulong()))
pathlib.Path("seen").write_text(f"{mode.value & 4} {line.value}", encoding="utf-8")
"""
    plain = os.environ | {"NO_COLOR": "", "TERM": ""}
    subprocess.run(
        [sys.executable, "-c", code], creationflags=subprocess.CREATE_NO_WINDOW, env=plain, check=True
    )
    seen = Path("seen").read_text("utf-8")
    assert seen.startswith("4 ") and "Łódź" in seen and "αβγ" in seen


def test_a_numpy_with_narrow_integers_is_refused(monkeypatch):
    _backend._check_numpy()
    monkeypatch.setattr(np, "dtype", lambda kind, dtype=np.dtype: dtype("int32" if kind is int else "int64"))
    with pytest.raises(ImportError, match="needs NumPy 2"):
        _backend._check_numpy()
