"""The progress bar of long calls."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(total: int | None, label: str | None) -> Iterator[Callable[[int], object]]:
    """Yields a function that advances a bar on standard error. With no label there is no bar."""
    if label is None:
        yield lambda steps: None
        return
    from tqdm import tqdm

    # The monitor is a thread that outlives the bar, and a process with threads cannot safely fork.
    unmonitored = type("Bar", (tqdm,), {"monitor_interval": 0})
    with unmonitored(total=total, desc=label, unit="", unit_scale=True, delay=0.5, leave=False) as bar:
        yield bar.update
