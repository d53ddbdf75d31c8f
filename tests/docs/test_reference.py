"""Every public name is in the API reference, with its parameters, its result and an example that runs."""

import doctest
import inspect
import re
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

import textsim
from textsim.cli import COMMANDS, main

MODULES = ["textsim", "textsim.linkage", "textsim.pdf", "textsim.polars", "textsim.duckdb", "textsim.sklearn"]
MODULES += ["textsim.spark"] if find_spec("pyspark") else []
REFERENCE = "".join(
    page.read_text("utf-8") for page in (Path(__file__).parents[2] / "docs" / "reference").glob("*.md")
)


def public_names():
    names = {}
    for module in map(import_module, MODULES):
        for name in module.__all__:
            if (value := getattr(module, name)) not in names.values():
                names[f"{module.__name__}.{name}"] = value
    return names


def public_members(names):
    """The methods and properties that textsim's own classes define."""
    for owner, kind in names.items():
        for base in kind.__mro__ if inspect.isclass(kind) else ():
            for name, member in vars(base).items() if base.__module__.startswith("textsim") else ():
                written = inspect.isroutine(member) or isinstance(member, property | cached_property)
                if written and not name.startswith("_") and name not in getattr(kind, "_fields", ()):
                    yield f"{owner}.{name}", getattr(kind, name)


NAMES = public_names()
DOCUMENTED = {
    name: value
    for name, value in [*NAMES.items(), *public_members(NAMES)]
    if ":meta private:" not in (inspect.getdoc(value) or "")  # Sphinx leaves these out
}


@pytest.mark.parametrize("name", NAMES)
def test_the_reference_has_it(name):
    assert re.search(rf"^\.\. auto\w+:: {re.escape(name)}$", REFERENCE, re.MULTILINE)


@pytest.mark.parametrize("name", DOCUMENTED)
def test_its_docstring_is_whole(name):
    value = DOCUMENTED[name]
    text = inspect.getdoc(value)
    assert text
    if inspect.isfunction(value) or inspect.ismethod(value) or name in NAMES:
        assert ">>>" in text
        if not inspect.isclass(value):
            signature = inspect.signature(value)
            assert "Returns:" in text or "Yields:" in text or signature.return_annotation in (None, "None")
        if not inspect.isclass(value) or "Args:" in text:
            described = re.findall(r"\w+", " ".join(re.findall(r"^    ([\w*, ]+):", text, re.MULTILINE)))
            assert set(inspect.signature(value).parameters) - {"self", *described} == set()


@pytest.mark.parametrize("name", [name for name in DOCUMENTED if not name.startswith("textsim.spark")])
def test_its_example_runs(name, beside_examples):
    text = inspect.getdoc(DOCUMENTED[name]) or ""
    example = doctest.DocTestParser().get_doctest(text, {"textsim": textsim}, name, name, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(example).failed


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_starts_with_an_example(command, capsys):
    assert main([*command.split(), "--help"]) == 0
    assert re.match(rf"Examples?:\n+ .*textsim {command}", capsys.readouterr().out)
