"""The compiled back end. `textsim._fallback` has the same names, and specifies what they do."""

from textsim._kernels.simd cimport detect_simd

from textsim._kernels import cleanup  # no-cython-lint
from textsim._kernels import column  # no-cython-lint

BACKEND = "compiled"
SIMD = ("scalar", "128", "256")[detect_simd()]
