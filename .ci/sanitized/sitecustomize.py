"""Makes a fork wait until the process's other threads are asleep or gone.

Unlike glibc's allocator, AddressSanitizer's does not guard its locks across a fork. A thread that has been
joined may still be exiting, and the child would then wait for its lock for ever.
"""

import os
import time
from contextlib import suppress
from pathlib import Path


def running_threads() -> int:
    count = 0
    for task in Path("/proc/self/task").iterdir():
        with suppress(OSError):  # it has just ended
            count += (task / "stat").read_bytes().rpartition(b") ")[2][:1] in b"RD"
    return count


def wait_for_other_threads() -> None:
    for _ in range(1000):
        time.sleep(0.002)
        if running_threads() <= 1:
            return


os.register_at_fork(before=wait_for_other_threads)
