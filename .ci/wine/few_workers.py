"""A pytest plugin. A worker takes seconds to start under Wine, and each command starts some.

So the tests of commands and of PDFs do that work in their own process, but for those about workers.
"""

import pytest

from textsim._util import processes


@pytest.fixture(autouse=True)
def few_workers(request, monkeypatch):
    needs_workers = request.path.stem == "test_platforms" or "lower_cap" in request.fixturenames
    if request.path.parent.name in ("cli", "pdf") and not needs_workers:
        monkeypatch.setattr(processes, "_can_start", lambda: False)
