"""What every kernel needs and that knows nothing of text: memory, Ctrl-C, vectors and the best k results.

Kernels run without the GIL, on several threads at once. So they cannot use Python's allocator, and do not see
Ctrl-C unless they ask. This folder holds the one way to do each. It builds no extension of its own: its
inline functions are compiled into each extension that cimports them. It cimports no other folder.

Files
-----
memory.pxd         Arrays that grow: `Buffer` for untyped work space, `reserve` for a typed array.
arena.pxd          Arrays of fixed size that are all freed together, such as those of an index.
interrupt.pxd      `poll_interrupt`, which looks for Ctrl-C after a fixed amount of counted work.
simd.h, .pxd       The vector level of this process, compiler macros, and bit counting.
simd_dispatch.h    Compiles a loop once for each vector width, and picks a copy at run time.
topk.pxd           The best k results of a query.
repeat_filter.pxd  Which of many hashes occur more than once, in two bytes for each.

Rules
-----
- A struct of zeros is a valid empty `Buffer`, `Arena` or `WorkCounter`.
- An allocation that fails raises MemoryError and leaves the old block with its owner, who frees it in
  `__dealloc__` or a `finally` clause.
- Ctrl-C must be answered within a second. Python sees it between blocks of rows, so only a loop that can run
  for longer than that, above all a quadratic one, calls `poll_interrupt`.
- Every vector level gives the same answers. TEXTSIM_SIMD=256, 128 or scalar caps the level, for tests.

Terms
-----
step          A few nanoseconds of work: the unit that a `WorkCounter` counts.
vector level  Scalar, 128 bits (SSE2 or NEON), 256 bits (AVX2) or 512 bits (AVX-512), detected at import.
              A loop that has no 512-bit copy runs at 256.
arena         Also called a region (Hanson 1990, "Fast allocation and deallocation of memory based on object
              lifetimes").
"""
