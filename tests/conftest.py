import json
import os
import random
import shutil
import signal
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import pytest

import textsim
from textsim._util import processes, resource_limits
from textsim.documents.models import Model
from textsim.errors import InputError

CASES = Path(__file__).parent / "cases"


def pytest_sessionstart():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs start by ignoring it
    wanted = "python" if os.environ.get("TEXTSIM_PURE_PYTHON") == "1" else "compiled"
    if textsim.build_info()["backend"] != wanted:
        raise pytest.UsageError("textsim is not compiled: install it, or set TEXTSIM_PURE_PYTHON=1")


def pytest_report_header():
    return f"textsim: {textsim.build_info()} from {Path(textsim.__file__).parent}"


def pytest_make_parametrize_id(val, argname):
    """A test's id goes into an environment variable, which Windows limits to 32,767 characters."""
    return argname if isinstance(val, str | bytes) and len(val) > 500 else None


def pytest_runtest_setup(item):
    if item.get_closest_marker("compiled") and textsim.build_info()["backend"] != "compiled":
        pytest.skip("needs the compiled back end")


@pytest.fixture(scope="session")
def cases():
    """cases("strings") is the list in tests/cases/strings.json."""
    return lambda name: json.loads((CASES / f"{name}.json").read_text(encoding="utf-8"))["cases"]


@pytest.fixture
def beside_examples(tmp_path, monkeypatch):
    """Work in a new folder that has a copy of examples/."""
    shutil.copytree(Path(__file__).parent.parent / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets, which are not ours to ship."""
    folder = os.environ.get("TEXTSIM_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("TEXTSIM_TEST_DATA does not name a folder of public data sets")
    return Path(folder)


@pytest.fixture(scope="session")
def need_program():
    """need_program("tesseract") is its path. Without it the test is skipped, or fails in CI."""

    def find(name):
        path = shutil.which(name)
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.fixture(scope="session")
def default_model():
    """Skips a test without the semantic measure's model. In CI, a failed download fails it."""
    if not find_spec("fastembed"):
        pytest.skip("needs the [semantic] extra")
    try:
        Model.of(None).load(1)
    except InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


@pytest.fixture
def lower_cap(monkeypatch):
    """lower_cap("SECONDS", 0.3) holds in this test's workers, however they are started."""

    def lower(name, value):
        monkeypatch.setattr(resource_limits, name, value)
        setting = f"import {resource_limits.__name__} as caps; caps.{name} = {value}; "
        head, serve, tail = processes._START_WORKER.rpartition("serve_standard_streams()")
        monkeypatch.setattr(processes, "_START_WORKER", head + setting + serve + tail)

    processes.end_idle_workers()
    yield lower
    processes.end_idle_workers()


@pytest.fixture
def fuzz_rounds():
    """fuzz_rounds(200) yields that many seeded generators, or goes on for TEXTSIM_FUZZ_SECONDS."""

    def processor_time():
        return sum(os.times()[:4])

    def rounds(least):
        end = processor_time() + float(os.environ.get("TEXTSIM_FUZZ_SECONDS", 0))
        for seed in count():
            if seed >= least and processor_time() >= end:
                return
            yield random.Random(seed)

    return rounds


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under `-n auto --dist loadgroup`, one process starts Spark."""
    for item in items:
        if item.path.parent.name == "spark":
            item.add_marker(pytest.mark.xdist_group("spark"))
