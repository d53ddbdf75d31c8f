"""The fixture that runs a whole command, for the files that import it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import textsim


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    """python(*arguments) is the output. Both sides import from cached bytecode, as after any install."""
    environment = os.environ | {
        "PYTHONPYCACHEPREFIX": str(tmp_path_factory.getbasetemp() / "bytecode"),
        "PYTHONPATH": str(Path(textsim.__file__).parents[1]),
    }
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def run(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(command, capture_output=True, check=True, env=environment).stdout.decode()

    return run
