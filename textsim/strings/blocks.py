"""What the column and matrix calls share: running a kernel block by block."""

from __future__ import annotations

from collections.abc import Callable

from textsim._parallel import map_blocks

BLOCK_SECONDS = 0.002

# A kernel calls this now and then, and stops if it raises.
Check = Callable[[], None]


class _Stopped(Exception):
    """Ends a block because another one failed."""


def run_blocks(
    task: Callable[[int, int, Check], int], total: int, block: int, workers: int | None, progress: bool
) -> list[int]:
    """Like `map_blocks`, but since one pair can take minutes, a failure also stops the blocks under way."""
    stopped = False

    def check() -> None:
        if stopped:
            raise _Stopped

    def run_block(start: int, stop: int) -> int:
        nonlocal stopped
        try:
            return task(start, stop, check)
        except _Stopped:
            return 0
        except BaseException:
            stopped = True
            raise

    try:
        return map_blocks(run_block, total, block, workers, "scoring" if progress else None)
    finally:
        stopped = True
