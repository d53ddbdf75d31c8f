"""The kernels in plain Python: what runs uncompiled, and the specification of `textsim._core`."""

BACKEND = "python"
SIMD = "none"
