"""The examples in the README and the manual run, in order, in a folder that has a copy of examples/.

A `pycon` block is a doctest and a `python` block is run. In a `console` block, each command must succeed,
and print what is shown under it, if anything is. Spark's `py` blocks run in tests/spark.
"""

import doctest
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from shlex import quote

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(pycon|python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND_AND_OUTPUT = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
USES_MODEL = re.compile(r"measure\W+semantic")
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def run_command(command, shown):
    """On a terminal, since a pipe gets CSV in place of a table."""
    python = quote(sys.executable)
    programs = f'textsim() {{ {python} -m textsim "$@"; }}; python() {{ {python} "$@"; }}'
    screen, terminal = os.openpty()
    process = subprocess.Popen(
        ["bash", "-c", f"{programs}; {command}"],
        stdin=subprocess.DEVNULL,
        stdout=terminal,
        stderr=terminal,
        env=os.environ | {"NO_COLOR": "1", "COLUMNS": "120"},
    )
    os.close(terminal)
    written = b""
    with os.fdopen(screen, "rb", 0) as stream, suppress(OSError):  # how Linux ends a terminal's output
        while more := stream.read(1 << 16):
            written += more
    # A progress bar is written over.
    printed = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in written.decode().split("\n"))
    assert process.wait() == 0, f"{command}\n{printed}"
    if shown.strip():
        assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), f"{command}\n{printed}"


@pytest.mark.skipif(sys.platform == "win32", reason="the commands are written for a POSIX shell")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=name_of
)
def test_examples(page, beside_examples, request):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    if any(USES_MODEL.search(code) for _, code in blocks):
        request.getfixturevalue("default_model")
    names = {"__name__": "example"}
    runner = doctest.DocTestRunner(optionflags=LOOSELY)
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(code, names, page.name, page.name, 0)
            assert not runner.run(session, clear_globs=False).failed
            names = session.globs
        else:
            for command, shown in COMMAND_AND_OUTPUT.findall(code):
                run_command(command, shown)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
