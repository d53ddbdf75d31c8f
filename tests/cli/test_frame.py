"""What all commands share: errors, exit statuses and output."""

import argparse
import csv
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from textsim.cli import COMMANDS, main, options
from textsim.cli.commands import score
from textsim.cli.output import Output
from textsim.writers.tables import FORMATS

TEXTSIM = [sys.executable, "-m", "textsim"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs /dev/stdout or symbolic links")


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("a,b\nkitten,sitting\n")
    return str(path)


def test_help_lists_every_command_and_imports_none():
    code = "import sys, textsim.cli as c; c.main(['--help']); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert all(name in done.stdout and f"textsim.cli.commands.{name}" not in done.stderr for name in COMMANDS)


@pytest.mark.parametrize(
    ("argv", "status", "cause"),
    [
        (["scor"], 2, "invalid choice: 'scor'"),
        (["score"], 2, "required: TABLE"),
        (["score", "no\x1b[2J\nfile"], 1, r"no\u001b[2J\nfile: no such file"),
        (["score", "{}", "--columns", "a", "c"], 2, "no column 'c'; its columns are 'a', 'b'"),
        (["score", "{}", "--ignore", "caps"], 2, "choose from case, accents"),
        (["score", "{}", "--measure", "cosine"], 2, "jaro_winkler"),
        (["score", "{}", "--encoding", "klingon"], 2, "unknown encoding"),
        (["score", "{}", "--separator", "ab"], 2, "one character"),
        (["score", "{}", "-o", "{}"], 2, "is an input"),
        (["score", "{}", "-o", "."], 2, "is a folder"),
        (["score", "{}", "-o", "{}.d/out.csv"], 2, "there is no folder"),
        (["score", "{}", "-o", "{}.xls"], 2, "cannot write .xls"),
        (["match", "{}", "--on", "a", "--threshold", "80"], 2, "write 0.8 or 80%"),
        (["match", "{}", "--on", "a", "--top", "0"], 2, "at least 1"),
        (["match", "{}", "--on", "a", "--top", "2"], 2, "need a second table"),
        (["match", "{}", "--on", "a", "b"], 2, "repeat the option"),
        (["match", "{}", "{}", "--on", "a", "b"], 2, "repeat the option"),
        (
            ["match", "{}", str(Path(__file__).parents[2] / "examples/orders.csv"), "--on", "a"],
            2,
            "--right-on",
        ),
        (["match", "{}", "--threshold", "0.8"], 2, "needs --on COLUMN"),
        (["match", "{}", "--on", "a", "--ignore", "none", "--explain"], 2, "--explain is for the model"),
        (["match", "{}", "--on", "a", "--threshold", "0", "--min-probability", "0"], 2, "is for the model"),
        (["match", "{}", "--on", "a", "--measure", "osa", "--report", "{}.html"], 2, "but --measure asks"),
        (["match", "{}", "--relationship", "one-to-one"], 2, "need a second table"),
        (["match", "{}", "--keep-only", "--how", "inner"], 2, "takes no --how"),
        (["match", "{}", "{}", "--keep-only"], 2, "is for one table"),
        (["match", "{}", "{}", "--right-on", "a"], 2, "needs --on"),
        (["match", "{}", "{}", "--relationship", "one-to-many", "--top", "2"], 2, "takes no --top"),
        (["match", "{}", "--exact", "c"], 2, "no column 'c'"),
        (["match", "{}", "--report", "{}", "--force"], 2, "is an input"),
        (["match", "{}", "--report", "{}.out", "-o", "{}.out"], 2, "a file of their own"),
        (["match", "-", "-", "--on", "a"], 2, "only one table"),
    ],
)
def test_a_mistake_gets_one_line(argv, status, cause, table, capsys):
    assert main([argument.format(table) for argument in argv]) == status
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err
    assert list(Path(table).parent.iterdir()) == [Path(table)]


@pytest.mark.parametrize(
    ("typed", "value"), [("0.8", 0.8), ("0,8", 0.8), ("57.7 %", 0.577), ("1", 1), ("0", 0)]
)
def test_thresholds_as_people_type_them(typed, value):
    assert options.threshold(typed) == value


@pytest.mark.parametrize("typed", ["80", "-0.1", "101%", "nan", "inf", "", "high"])
def test_other_thresholds_are_refused(typed):
    with pytest.raises(argparse.ArgumentTypeError):
        options.threshold(typed)


def test_an_interrupt_leaves_the_old_file(table, tmp_path, monkeypatch, capsys):
    def interrupted(names, columns, style):
        yield b"half"
        raise KeyboardInterrupt

    monkeypatch.setitem(FORMATS, "csv", FORMATS["csv"]._replace(write=interrupted))
    (target := tmp_path / "out.csv").write_text(old := "old")
    assert main(["score", table, "--columns", "a", "b", "-o", str(target), "--force"]) == 130
    assert capsys.readouterr().err == "textsim: interrupted\n"
    assert (target.read_text(), len(list(tmp_path.iterdir()))) == (old, 2)


def test_running_out_of_memory_is_one_line(table, monkeypatch, capsys):
    monkeypatch.setattr(score, "run", lambda args: bytearray(2**62))
    assert main(["score", table]) == 1
    assert capsys.readouterr().err == "textsim: out of memory\n"


def test_a_closed_pipe_ends_the_command_quietly(tmp_path):
    (path := tmp_path / "long.csv").write_text("a,b\n" + f"{'x' * 50},\n" * 20_000)
    command = [*TEXTSIM, "score", str(path), "--columns", "a", "b"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.readline()
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 141)


@posix
def test_writing_to_standard_output_by_name_keeps_what_a_log_holds(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as file:
        subprocess.run([*TEXTSIM, "distance", "a", "a", "-o", "/dev/stdout"], stdout=file, check=True)
    assert log.read_text() == "earlier\ndistance,distance_similarity,edits\n0,100.0,\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_file_named_through_proc_is_guarded_like_any_other(tmp_path):
    (mine := tmp_path / "mine.csv").write_text("mine\n")
    command = [*TEXTSIM, "distance", "a", "a", "-o", f"/proc/self/root{mine}"]
    assert subprocess.run(command, capture_output=True).returncode == 2
    assert mine.read_text() == "mine\n"


@posix
def test_an_input_is_safe_under_any_name(table, tmp_path):
    (link := tmp_path / "link.csv").symlink_to(table)
    assert main(["score", table, "-o", str(link)]) == 2
    with Path(table).open() as file:
        done = subprocess.run([*TEXTSIM, "score", "-", "-o", table], stdin=file, capture_output=True)
    assert done.returncode == 2
    assert Path(table).read_text() == "a,b\nkitten,sitting\n"


def test_pipes_carry_utf8_whatever_the_locale():
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    content = "a;b\n漢é;漢e\n".encode("utf-16")
    done = subprocess.run([*TEXTSIM, "score", "-"], input=content, capture_output=True, env=environment)
    assert done.stdout.decode() == "a,b,distance,distance_similarity\n漢é,漢e,1,50.0\n"


@pytest.mark.parametrize(
    ("name", "expected"),
    [("o.csv", "n,x\n1,\n"), ("o.TSV", "n\tx\n1\t\n"), ("o.jsonl", '{"n": 1, "x": null}\n')],
)
def test_the_extension_chooses_the_format(name, expected, tmp_path):
    output = Output(argparse.Namespace(output=str(tmp_path / name), format=None, raw=False, force=False))
    output.write(["n", "x"], [np.array([1]), np.array([np.nan])])
    assert (tmp_path / name).read_text() == expected


def test_formulas_get_an_apostrophe_and_are_counted(tmp_path, capsys):
    formulas = ["=1+1", "+44 20", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1"]
    harmless = ["-5", "+1.5e3", "-1,5", "-3%", "-", "a=b", "'=1", "+44 20 7946 0958"]
    with (path := tmp_path / "t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["=a", "b"], *([cell, "x"] for cell in formulas + harmless)])

    def first_cells(*extra):
        assert main(["score", str(path), *extra]) == 0
        out, err = capsys.readouterr()
        return [row[0] for row in csv.reader(io.StringIO(out))], err

    cells, err = first_cells()
    assert cells == ["'=a", *("'" + cell for cell in formulas), *harmless]
    assert "apostrophe was added before 9 cells" in err
    cells, err = first_cells("--raw")
    assert (cells, "apostrophe" in err) == (["=a", *formulas, *harmless], False)


@pytest.mark.parametrize("format", [None, *(name for name in FORMATS if not FORMATS[name].load)])
def test_no_control_code_reaches_a_terminal(format, monkeypatch, capsys):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    output = Output(argparse.Namespace(output=None, format=format, raw=False, force=False))
    output.write(["a\x07", "b"], [["\x1b[2J\x9b\r\u202e\udc80"], ["x"]])
    assert output.format == (format or "table")
    assert capsys.readouterr().out.replace("\n", "").replace("\t", "").isprintable()


def test_other_commands_do_not_import_linkage():
    code = "import sys, textsim.cli as c; c.main(['distance', 'a', 'b']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "textsim.cli.commands.distance" in modules and "textsim.linkage" not in modules
