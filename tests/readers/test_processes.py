import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import textsim
from textsim._util import processes
from textsim._util.processes import map_in_processes


@pytest.fixture(params=["forked", "fresh interpreters"])
def start_method(request, monkeypatch):
    forked = request.param == "forked"
    if forked and not processes._can_fork():
        pytest.skip("only a Linux process with one thread forks")
    monkeypatch.setattr(processes, "_can_fork", lambda: forked)


def test_results_keep_their_order_and_come_from_other_processes(start_method):
    tasks = [f"print('noise') or ({n}, __import__('os').getpid())" for n in range(30)]
    numbers, pids = zip(*map_in_processes(eval, tasks, workers=2), strict=True)
    assert numbers == tuple(range(30))
    assert os.getpid() not in pids


def test_an_exception_crosses_over(start_method):
    with pytest.raises(textsim.InputError, match="absent: no such file"):
        list(map_in_processes(textsim.read_text, [__file__, "absent"], workers=2))


def test_a_crash_costs_one_task(start_method):
    tasks = ["1", "__import__('os')._exit(3)", "__import__('os')._exit(3)", "4"]
    assert list(map_in_processes(eval, tasks, 2, on_crash=lambda task: "lost")) == [1, "lost", "lost", 4]
    with pytest.raises(OSError, match="process died"):
        list(map_in_processes(eval, tasks, 2))


def run_script(folder, threads, body):
    """In a process of its own, which no other test has touched. With a thread, workers are not forked."""
    script = folder / "script.py"
    script.write_text(
        f"import sys, threading, time; sys.path.insert(0, {str(Path(textsim.__file__).parents[1])!r})\n"
        "from textsim._util.processes import map_in_processes\n"
        f"for _ in range({threads}): threading.Thread(target=time.sleep, args=(600,), daemon=True).start()\n"
        + textwrap.dedent(body)
    )
    run = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=100)
    assert (run.returncode, run.stderr) == (0, "")
    return run.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("threads", [0, 1])
def test_one_ctrl_c_ends_busy_workers(tmp_path, threads):
    body = """
        import os
        press = f"__import__('time').sleep(0.1) or __import__('os').kill({os.getpid()}, 2)"
        try:
            list(map_in_processes(eval, ["__import__('time').sleep(200)", press], workers=2))
        except KeyboardInterrupt:
            try:
                os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                print("no worker is left")
    """
    assert run_script(tmp_path, threads, body) == "no worker is left\n"


def test_workers_leave_the_callers_garbage_alone(tmp_path):
    body = """
        import gc, os
        class Cycle:
            def __del__(self):
                os.write(1, b"finalized")
        gc.disable()
        cycle = Cycle()
        cycle.itself = cycle
        del cycle
        list(map_in_processes(gc.collect, [2, 2], workers=2))
        gc.collect()
    """
    assert run_script(tmp_path, 0, body) == "finalized"


@pytest.mark.parametrize("threads", [0, 1])
def test_a_script_with_no_main_guard_runs_once(tmp_path, threads):
    body = "print('started'); print(list(map_in_processes(abs, [-1, -2, -3], workers=2)))"
    assert run_script(tmp_path, threads, body) == "started\n[1, 2, 3]\n"


KEPT = """
import os
from textsim._util import processes
def call(code):
    return processes.call_in_worker(eval, code, lambda task: "lost")
def worker():
    return call("__import__('os').getpid()")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and forks")
@pytest.mark.parametrize("threads", [0, 1])
def test_a_kept_worker_serves_until_it_dies_or_is_interrupted(tmp_path, threads):
    body = """
        processes._FORK_REUSE_SECONDS = 600
        first = worker()
        assert first == worker() != os.getpid()
        if not (child := os.fork()):
            os._exit(len(processes._idle))
        assert os.waitpid(child, 0)[1] == 0 and worker() == first
        os.kill(first, 9)
        os.waitid(os.P_PID, first, os.WEXITED | os.WNOWAIT)
        assert call("1") == 1
        assert call("__import__('os')._exit(1)") == "lost"
        try:
            call(f"__import__('os').kill({os.getpid()}, 2) or __import__('time').sleep(200)")
        except KeyboardInterrupt:
            print(worker())
    """
    prelude = "import warnings; warnings.simplefilter('ignore', DeprecationWarning)"
    last = int(run_script(tmp_path, threads, prelude + KEPT + textwrap.dedent(body)))
    with pytest.raises(ProcessLookupError):
        os.kill(last, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_a_kept_fork_holds_no_pipe_open_and_ends_when_unused(tmp_path):
    body = """
        processes._FORK_REUSE_SECONDS = 1
        out, into = os.pipe()
        first = worker()
        os.close(into)
        os.set_blocking(out, False)
        assert os.read(out, 1) == b""
        os.waitpid(first, 0)
        print(call("1"))
    """
    assert run_script(tmp_path, 0, KEPT + textwrap.dedent(body)) == "1\n"


def test_threads_and_a_change_of_folder_get_their_own_answers(tmp_path, monkeypatch):
    def read(number):
        return textsim.read_text(f"{number}.rtf")

    for folder in "ab":
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        for number in range(30):
            Path(f"{number}.rtf").write_text(rf"{{\rtf1 {folder}{number}}}")
        with ThreadPoolExecutor(2) as threads:
            assert list(threads.map(read, range(30))) == [f"{folder}{number}" for number in range(30)]
