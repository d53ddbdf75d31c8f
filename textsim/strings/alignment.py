"""The edits that turn one string into another."""

from typing import Literal, NamedTuple

from textsim._backend import kernels


class Edit(NamedTuple):
    """One step from `a` to `b`, at position `source` of `a` and position `target` of `b`.

    "insert" puts ``b[target]`` before ``a[source]``, "delete" drops ``a[source]``, and "replace" puts
    ``b[target]`` in place of ``a[source]``.
    """

    kind: Literal["insert", "delete", "replace"]
    source: int
    target: int


def edits(a: str, b: str) -> list[Edit]:
    """A shortest list of edits that turns `a` into `b`, from left to right, found in linear memory."""
    return kernels.edit_steps(a, b, Edit)
