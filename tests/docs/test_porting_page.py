"""Both calls of each row on the porting page give the same answer."""

import difflib
import re
from importlib import import_module
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "porting.md").read_text("utf-8")
ROW = re.compile(r"^\| `(.*)` \| `(.*)` \|$", re.MULTILINE)
INTRODUCTION, *SECTIONS = PAGE.split("\n## ")
COMPARED = [section for section in SECTIONS if ROW.search(section)]


def peer_names(title):
    if title == "difflib":
        return vars(difflib)
    if title == "scikit-learn":
        return {}  # the page imports them
    # Splink is only in the [bench] extra. thefuzz holds RapidFuzz back to version 3, so it is in none.
    package = pytest.importorskip(title.lower()).__name__
    if title == "Splink":
        return {}
    names = {name: import_module(f"{package}.{name}") for name in ("fuzz", "process")}
    return names | vars(import_module("rapidfuzz.distance"))


def run_blocks(language, text, names):
    for code in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL):
        exec(code, names)


def answer(call, names):
    value = eval(call, names)
    if hasattr(value, "fit_transform"):  # vectorizers agree if their matrices do
        value = value.fit_transform([*names["texts"], "oil, oil and wheat"]).toarray()
    return flat(value)


def flat(value):
    if value is None or isinstance(value, str) or not hasattr(value, "__len__"):
        return [value]
    return [item for part in value for item in flat(part)]


@pytest.mark.parametrize("section", COMPARED, ids=lambda section: section.split()[0])
def test_the_calls_agree(section):
    names = {}
    run_blocks("python", INTRODUCTION + section, names)
    theirs, ours = zip(*ROW.findall(section), strict=True)
    answers = [answer(call, names) for call in ours]
    names = peer_names(section.split()[0]) | names
    run_blocks("py", section, names)  # these need the peer, so test_manual.py leaves them out
    for call, expected in zip(theirs, answers, strict=True):
        assert answer(call, names) == pytest.approx(expected), call
