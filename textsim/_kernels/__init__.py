"""Compiled kernels: a .pyx holds entry points, a .pxd one algorithm, a header vector loops."""
