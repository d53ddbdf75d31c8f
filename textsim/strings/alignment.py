"""The edits that turn one string, or list of words, into another."""

from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple

from textsim._backend import kernels

Opcode = tuple[Literal["equal", "insert", "delete", "replace"], int, int, int, int]


class Edit(NamedTuple):
    """One step in turning `a` into `b`, as `edits` lists them.

    Attributes:
        kind: "insert" puts `b[target]` before `a[source]`. "delete" drops `a[source]`. "replace" puts
            `b[target]` in place of `a[source]`.
        source: The position in the original `a`, from 0.
        target: The position in `b`, from 0.

    Example:
        >>> [edit] = textsim.edits("colour", "color")
        >>> edit.kind, "colour"[edit.source]
        ('delete', 'u')
    """

    kind: Literal["insert", "delete", "replace"]
    source: int
    target: int


def edits(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[Edit]:
    """List the fewest insertions, deletions and replacements that turn `a` into `b`.

    Memory grows only linearly with the lengths, so whole documents can be compared.

    Args:
        a, b: Two strings or two lists, as in `levenshtein`, with the same errors.

    Returns:
        A list of `Edit`, from left to right. Its length is `levenshtein(a, b)`.

    Example:
        >>> textsim.edits("Steven", "Stephen")
        [Edit(kind='insert', source=3, target=3), Edit(kind='replace', source=3, target=4)]
    """
    return kernels.edit_steps(a, b, Edit)


def opcodes(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[Opcode]:
    """Describe how to turn `a` into `b` in blocks, in the form of difflib's `get_opcodes`.

    Unlike difflib's blocks, these always make the fewest edits. Both sides of a "replace" are equally long.

    Args:
        a, b: Two strings or two lists, as in `levenshtein`, with the same errors.

    Returns:
        A list of blocks `(tag, i1, i2, j1, j2)` that cover both sides, from left to right. Each block says
        that `a[i1:i2]` becomes `b[j1:j2]`. The tag is "equal", "insert", "delete" or "replace".

    Example:
        >>> textsim.opcodes("colour", "color")
        [('equal', 0, 4, 0, 4), ('delete', 4, 5, 4, 4), ('equal', 5, 6, 4, 5)]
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
