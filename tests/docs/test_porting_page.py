"""Both calls of each row on the porting page give the same answer."""

import difflib
import re
from importlib import import_module
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "porting.md").read_text("utf-8")
ROW = re.compile(r"^\| `(.*)` \| `(.*)` \|$", re.MULTILINE)
INTRODUCTION, *SECTIONS = PAGE.split("\n## ")


def peer_names(title):
    if title == "difflib":
        return vars(difflib)
    # thefuzz holds RapidFuzz back to version 3, so it cannot be among the tests' dependencies.
    package = pytest.importorskip(title.lower()).__name__
    names = {name: import_module(f"{package}.{name}") for name in ("fuzz", "process")}
    return names | vars(import_module("rapidfuzz.distance"))


def flat(value):
    if value is None or isinstance(value, str) or not hasattr(value, "__len__"):
        return [value]
    return [item for part in value for item in flat(part)]


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.split()[0])
def test_the_calls_agree(section):
    names = {}
    for code in re.findall(r"```python\n(.*?)```", INTRODUCTION + section, re.DOTALL):
        exec(code, names)
    theirs, ours = zip(*ROW.findall(section), strict=True)
    answers = [flat(eval(call, names)) for call in ours]
    names = peer_names(section.split()[0]) | names
    for call, answer in zip(theirs, answers, strict=True):
        assert flat(eval(call, names)) == pytest.approx(answer), call
