"""The kernels in plain Python: what runs uncompiled, and the specification of `textsim._core`."""

from textsim._fallback import cleanup as cleanup
from textsim._fallback import column as column

BACKEND = "python"
SIMD = "none"
