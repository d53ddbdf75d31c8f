"""The edits that turn one string, or list of words, into another."""

from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple

from textsim._backend import kernels

Opcode = tuple[Literal["equal", "insert", "delete", "replace"], int, int, int, int]


class Edit(NamedTuple):
    """One step from `a` to `b`, at position `source` of `a` and position `target` of `b`.

    "insert" puts ``b[target]`` before ``a[source]``, "delete" drops ``a[source]``, and "replace" puts
    ``b[target]`` in place of ``a[source]``.
    """

    kind: Literal["insert", "delete", "replace"]
    source: int
    target: int


def edits(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[Edit]:
    """A shortest list of edits that turns `a` into `b`, from left to right, found in linear memory.

    They are two strings, or two lists of words or other hashable items.
    """
    return kernels.edit_steps(a, b, Edit)


def opcodes(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[Opcode]:
    """The `edits` in difflib's form: ``(tag, i1, i2, j1, j2)`` says that ``a[i1:i2]`` becomes ``b[j1:j2]``.

    The tag is "equal", "insert", "delete" or "replace". The blocks cover both sides, from left to right, and
    the two sides of a "replace" are equally long.
    """
    blocks: list[Opcode] = []
    i = j = 0
    for kind, source, target in edits(a, b):
        first_source, first_target = source, target
        if source > i:
            blocks.append(("equal", i, source, j, target))
        elif blocks and blocks[-1][0] == kind:
            _, first_source, _, first_target, _ = blocks.pop()
        i, j = source + (kind != "insert"), target + (kind != "delete")
        blocks.append((kind, first_source, i, first_target, j))
    if i < len(a):
        blocks.append(("equal", i, len(a), j, len(b)))
    return blocks
