import runpy
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

BENCH = Path(__file__).parents[2] / "bench"


@pytest.fixture(scope="session")
def sets():
    """bench/linkage_sets.py, which reads the labelled tables."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(BENCH)
        return SimpleNamespace(**runpy.run_path(str(BENCH / "linkage_sets.py")))


@pytest.fixture(params=["pandas", "polars", "arrow"])
def table(request):
    """Makes each kind of table from a dict of columns."""
    return {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}[request.param]
