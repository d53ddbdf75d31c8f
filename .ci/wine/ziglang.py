"""Stands in for `python -m ziglang` under Wine 8, on which Zig cannot lock its cache.

It hands the same arguments to the same release of Zig for Linux, which LINUX_ZIG names.
"""

import _winapi
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

with tempfile.TemporaryDirectory(dir=".") as folder:
    log, status = Path(folder, "log"), Path(folder, "status")
    script = 'folder=$1; shift; "$LINUX_ZIG" "$@" >"$folder/log" 2>&1; echo $? >"$folder/status"'
    words = [re.sub("^(-[IL])?Z:", r"\1", word).replace(os.sep, "/") for word in (folder, *sys.argv[1:])]
    # Wine starts a Linux program, but gives no handle to wait on.
    command = subprocess.list2cmdline(["sh", "-c", script, "sh", *words])
    _winapi.CreateProcess(r"Z:\bin\sh", command, None, None, False, 0, None, None, subprocess.STARTUPINFO())
    while not (status.exists() and status.read_text()):
        time.sleep(0.1)
    print(log.read_text(), end="")
    sys.exit(int(status.read_text()))
