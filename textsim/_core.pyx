"""The compiled back end. `textsim._fallback` has the same names, and specifies what they do."""

from textsim._kernels.simd cimport detect_simd

BACKEND = "compiled"
SIMD = ("scalar", "128", "256")[detect_simd()]
