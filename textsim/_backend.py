"""The one place that chooses between the compiled kernels and their pure-Python twins."""

import os
import warnings
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

__all__ = [
    "build_info",
    "damerau",
    "distance_similarity",
    "hamming",
    "indel",
    "jaro",
    "jaro_winkler",
    "kernels",
    "levenshtein",
    "osa",
]


def _backend_name() -> str:
    if os.environ.get("TEXTSIM_PURE_PYTHON") == "1":
        return "textsim._fallback"
    # Only an absent binary falls back: one that fails to load should be seen to fail.
    if find_spec("textsim._core") is not None:
        return "textsim._core"
    warnings.warn(
        "textsim is not compiled here, so it runs on its much slower pure-Python kernels. Import an "
        "installed wheel instead, or set TEXTSIM_PURE_PYTHON=1 to accept this.",
        RuntimeWarning,
        stacklevel=2,
    )
    return "textsim._fallback"


if TYPE_CHECKING:
    from textsim import _fallback as kernels
else:
    kernels = import_module(_backend_name())

# Public as they stand, since a Python wrapper would double a short call's time.
levenshtein, osa, indel = kernels.levenshtein, kernels.osa, kernels.indel
damerau, hamming, jaro = kernels.damerau, kernels.hamming, kernels.jaro
jaro_winkler, distance_similarity = kernels.jaro_winkler, kernels.distance_similarity


def build_info() -> dict[str, str]:
    """Which `backend` is running ("compiled" or "python"), and its `simd` vector width in bits."""
    return {"backend": kernels.BACKEND, "simd": kernels.SIMD}
