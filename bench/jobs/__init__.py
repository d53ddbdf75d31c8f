"""The regression set: jobs that `regression.py` times under two builds of textsim.

A job's function prepares its input, and returns the call to time. It uses documented names only, so that an
earlier commit can run it.
"""

import tempfile
from functools import cache, partial
from pathlib import Path

JOBS = {}


def job(name, *cases):
    """Register a function once for each tuple of arguments, under `name` formatted with them."""

    def register(prepare):
        for case in cases or [()]:
            JOBS[name.format(*case)] = partial(prepare, *case)
        return prepare

    return register


@cache
def _scratch():
    return tempfile.TemporaryDirectory()


def new_folder():
    """An empty folder, which goes when the process ends."""
    return Path(tempfile.mkdtemp(dir=_scratch().name))
