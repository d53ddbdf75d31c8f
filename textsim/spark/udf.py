"""Sends functions over Arrow data to the executors, and tells the user when textsim is not there."""

import os
import pickle
from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import functions as F
from pyspark.sql.pandas.functions import pandas_udf
from pyspark.sql.types import DataType

from textsim import __version__

_HOW_TO_SHIP = (
    "Install the driver's textsim wheel on every executor, or pack an environment that has it (venv-pack "
    "or conda-pack), send that with --archives env.tar.gz#env and set PYSPARK_PYTHON=./env/bin/python. "
    "--py-files and addPyFile cannot ship compiled code."
)


def shipped(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, in a form that an executor can unpickle without textsim and so say what is wrong."""
    payload = cloudpickle.dumps(function)  # type: ignore[no-untyped-call]
    loaded: list[Callable[..., Any]] = []

    # Being nested, this is pickled by value. It must name nothing that is pickled as a reference to textsim.
    def textsim(*arguments: Any) -> Any:
        if not loaded:
            try:
                import textsim as there
            except ImportError as error:
                raise ImportError(f"An executor cannot import textsim ({error}). {_HOW_TO_SHIP}") from None
            if there.__version__ != __version__:
                versions = f"textsim {there.__version__} and the driver has {__version__}"
                raise ImportError(f"An executor has {versions}. {_HOW_TO_SHIP}")
            if there.build_info()["backend"] != "compiled" and os.environ.get("TEXTSIM_PURE_PYTHON") != "1":
                raise ImportError(
                    f"An executor has only textsim's slow pure-Python kernels. {_HOW_TO_SHIP} "
                    "To run slowly instead, set spark.executorEnv.TEXTSIM_PURE_PYTHON=1."
                )
            loaded.append(pickle.loads(payload))
        return loaded[0](*arguments)

    textsim.__annotations__ = {}  # Spark would infer a kind of function from them
    return textsim


def column_function(function: Callable[..., pa.Array], result: DataType, name: str) -> Any:
    """A Spark function of columns, from a function of Arrow arrays. `name` shows in plans and headers."""
    if hasattr(F, "arrow_udf"):
        wrap, sent = F.arrow_udf, shipped(function)
    else:  # before Spark 4.1
        wrap, sent = pandas_udf, shipped(lambda *columns: function(*map(pa.array, columns)).to_pandas())
    sent.__name__ = name
    return wrap(sent, result)


def as_text(values: pa.Array | pa.ChunkedArray) -> Any:
    """Strings that travelled as bytes, without a copy."""
    if isinstance(values, pa.ChunkedArray):
        return pa.chunked_array(map(as_text, values.chunks)) if values.num_chunks else []
    if values.type not in (pa.binary(), pa.large_binary()):
        return values
    return values.view(pa.large_string() if pa.types.is_large_binary(values.type) else pa.string())
