"""The compiled kernels, a folder for each family. Each folder's `__init__.py` is its overview.

A .pyx holds a family's entry points, a .pxd one algorithm, and a header vector loops. Of the headers, `x.h`
is an interface, `x_impl.h` a body that is included once for each width or word type, and `x_simd.h` a header
that includes itself for each width.
"""
