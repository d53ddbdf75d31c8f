"""Runs a whole command in a new process."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import textsim


@cache
def bytecode_folder():
    return tempfile.TemporaryDirectory()


def python(*arguments, input=None):
    """The output of Python with these arguments. It imports from cached bytecode, as after any install."""
    environment = os.environ | {
        "PYTHONPYCACHEPREFIX": bytecode_folder().name,
        "PYTHONPATH": str(Path(textsim.__file__).parents[1]),
        "PYTHONSAFEPATH": "1",  # not the source in the working folder
        "PYTHONDONTWRITEBYTECODE": "",
    }
    return subprocess.check_output(
        [sys.executable, *map(str, arguments)], env=environment, input=input
    ).decode()
