import sys

import pytest

from textsim._util import processes


@pytest.fixture
def forked_workers(monkeypatch):
    """Workers that see what the test patches, and that no other test inherits. Without forks, none."""
    if sys.platform == "linux":
        monkeypatch.setattr(processes, "_can_fork", lambda: True)
    else:
        monkeypatch.setattr(processes, "_can_start", lambda: False)
    processes.end_idle_workers()
    yield
    processes.end_idle_workers()


@pytest.fixture
def saved(tmp_path):
    def save(data, name="file"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save
