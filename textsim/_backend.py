"""The one place that chooses between the compiled kernels and their pure-Python twins."""

import os
import sys
import warnings
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

__all__ = ["build_info", "kernels"]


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


def _check_numpy() -> None:
    """Positions and sizes throughout are in NumPy's default integer, and would overflow 32 bits silently."""
    import numpy as np

    if np.dtype(int).itemsize < np.dtype(np.intp).itemsize:
        raise ImportError(f"on Windows, textsim needs NumPy 2 or newer, not {np.__version__}")


if sys.platform == "win32":  # pip only warns when another package downgrades NumPy
    _check_numpy()

if TYPE_CHECKING:
    from textsim import _fallback as kernels
else:
    kernels = import_module(_backend_name())


def build_info() -> dict[str, str]:
    """Tell whether the compiled kernels are running, and which vector instructions they use.

    Returns:
        A dict with two keys. "backend" is "compiled" or "python". "simd" is the vector width in bits ("128",
        "256" or "512"), or "scalar", or "none" on the Python back end.

    Example:
        >>> textsim.build_info()
        {'backend': '...', 'simd': '...'}
    """
    return {"backend": kernels.BACKEND, "simd": kernels.SIMD}
