import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import textsim
from textsim.readers import processes
from textsim.readers.processes import map_in_processes


@pytest.fixture(params=["forked", "fresh interpreters"])
def start_method(request, monkeypatch):
    forked = request.param == "forked"
    if forked and sys.platform != "linux":
        pytest.skip("only Linux forks")
    monkeypatch.setattr(processes, "_can_fork", lambda: forked)


def test_results_keep_their_order_and_come_from_other_processes(start_method):
    tasks = [f"print('noise') or ({n}, __import__('os').getpid())" for n in range(30)]
    numbers, pids = zip(*map_in_processes(eval, tasks, workers=2), strict=True)
    assert numbers == tuple(range(30))
    assert os.getpid() not in pids


def test_an_exception_crosses_over(start_method):
    with pytest.raises(textsim.InputError, match="absent: no such file"):
        list(map_in_processes(textsim.readers.read_file, [__file__, "absent"], workers=2))


def test_a_crash_costs_one_task(start_method):
    tasks = ["1", "__import__('os')._exit(3)", "__import__('os')._exit(3)", "4"]
    assert list(map_in_processes(eval, tasks, 2, on_crash=lambda task: "lost")) == [1, "lost", "lost", 4]
    with pytest.raises(OSError, match="process died"):
        list(map_in_processes(eval, tasks, 2))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_ends_busy_workers(start_method):
    interrupt = f"__import__('os').kill({os.getpid()}, {signal.SIGINT:d})"
    # Python drops an interrupt that lands in a finalizer, so this presses again until it is ended.
    presses = f"[__import__('time').sleep(pause) or {interrupt} for pause in (0.25, 10, 10)]"
    tasks = ["__import__('time').sleep(600)", presses]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # whatever an earlier test left
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        list(map_in_processes(eval, tasks, workers=2))
    assert time.monotonic() - started < 300  # returning at all means that the workers were reaped


@pytest.mark.parametrize("threads", [0, 1])
def test_a_script_with_no_main_guard_runs_once(tmp_path, threads):
    script = tmp_path / "script.py"
    script.write_text(
        f"import sys, threading, time; sys.path.insert(0, {str(Path(textsim.__file__).parents[1])!r})\n"
        "from textsim.readers.processes import map_in_processes\n"
        f"for _ in range({threads}): threading.Thread(target=time.sleep, args=(60,), daemon=True).start()\n"
        "print('started')\n"
        "print(list(map_in_processes(abs, [-1, -2, -3], workers=2)))\n"
    )
    run = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (run.stdout, run.stderr) == ("started\n[1, 2, 3]\n", "")
