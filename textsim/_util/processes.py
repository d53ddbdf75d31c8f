"""Runs tasks in worker processes, for libraries that hold the GIL or are not thread-safe.

`multiprocessing` would run a user's script again in each worker unless the script guards its main
code. These workers never see that script. They are forked where that is safe, which costs no
imports, and are otherwise fresh interpreters. Tasks and results are pickled over a pair of pipes.

`map_in_processes` has workers for the length of one call. `call_in_worker` keeps its worker for the next.
"""

import atexit
import gc
import io
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar, cast

from textsim._util.threads import try_start, worker_count

Task = TypeVar("Task")
Result = TypeVar("Result")

is_worker = False
"""Whether this process is one of the workers, whose death costs only a task."""

_START_WORKER = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:];"
    f"from {__name__} import serve_standard_streams; serve_standard_streams()"
)
# The caller may have found the package in a working folder that it has since left.
_PACKAGE_FOLDER = Path(__file__).absolute().parents[2]
# A fork pins memory that its parent has freed, so a kept one ends itself after twice this long unused.
_FORK_REUSE_SECONDS = 2
_PIPE_BYTES = 2**16  # all that a pipe holds, so that a small file takes one read

_idle: list["_WorkerProcess"] = []  # needs no lock: a thread owns the worker that it pops


def map_in_processes(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    workers: int | None = None,
    on_crash: Callable[[Task], Result] | None = None,
    isolate: bool = False,
) -> Iterator[Result]:
    """Yield `function(task)` for each task, in order. Unless `isolate`, a single worker is this process.

    `function` must be importable, or a partial of such a function. What it raises is raised here.
    If a worker dies, `on_crash(task)` stands in for its result; the default is an `OSError`.
    """
    count = min(worker_count(workers), len(tasks))
    if count < (1 if isolate else 2) or not _can_start():
        return map(function, tasks)
    results = _results(function, tasks, count, on_crash)
    next(results)  # fork now, before the caller starts a thread such as a progress bar's
    return cast("Iterator[Result]", results)


def call_in_worker(
    function: Callable[[Task], Result], task: Task, on_crash: Callable[[Task], Result]
) -> Result:
    """`function(task)` in a worker that is kept for later calls, and otherwise as `map_in_processes`.

    The call must not depend on the working folder, on open files, or on state that changes.
    """
    if not _can_start():
        return function(task)
    worker = _take_worker()
    try:
        outcome, value = worker.call(function, task)
    except BaseException:  # such as Ctrl-C, after which its reply would answer the next call
        worker.reap()
        raise
    if outcome == "crashed":
        return on_crash(task)
    if not _idle or len(_idle) < (os.cpu_count() or 1):  # counting reads a file
        _idle.append(worker)
    else:
        worker.reap()
    if outcome == "raised":
        raise value
    return cast("Result", value)


def _take_worker() -> "_WorkerProcess":
    with suppress(IndexError):
        while not (worker := _idle.pop()).is_ready():
            worker.reap()
        return worker
    return _WorkerProcess((), is_kept=True)


@atexit.register
def end_idle_workers() -> None:
    """End the workers that `call_in_worker` has kept."""
    with suppress(IndexError):
        while True:
            _idle.pop().reap()


def _disown_idle_workers() -> None:
    while _idle:
        _idle.pop().disown()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_idle_workers)


def _results(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    count: int,
    on_crash: Callable[[Task], Result] | None,
) -> Iterator[Result | None]:
    """Start the workers and yield None, then yield each result."""
    pool: list[_WorkerProcess] = []
    feeders: list[threading.Thread] = []
    waiting: queue.SimpleQueue[int] = queue.SimpleQueue()
    finished: queue.SimpleQueue[tuple[int, str, Any]] = queue.SimpleQueue()
    for position in range(len(tasks)):
        waiting.put(position)

    def feed_one(worker: _WorkerProcess) -> None:
        position = waiting.get_nowait()
        try:
            finished.put((position, *worker.call(function, tasks[position])))
        except Exception as error:
            finished.put((position, "raised", error))

    def feed(worker: _WorkerProcess) -> None:
        with suppress(queue.Empty):
            while not worker.dismissed:
                feed_one(worker)

    try:
        for _ in range(count):
            pool.append(_WorkerProcess(pool))
        for worker in pool:
            feeder = threading.Thread(target=feed, args=(worker,), daemon=True)
            if try_start(feeder):
                feeders.append(feeder)
        yield None
        early: dict[int, tuple[str, Any]] = {}
        for position, task in enumerate(tasks):
            if not feeders:
                feed_one(pool[0])
            while position not in early:
                with suppress(queue.Empty):  # on Windows, Ctrl-C cannot break an endless wait
                    arrived, outcome, value = finished.get(timeout=0.1)
                    early[arrived] = outcome, value
            outcome, value = early.pop(position)
            if outcome == "raised":
                raise value
            if outcome == "returned":
                yield value
            elif on_crash:
                yield on_crash(task)
            else:
                raise OSError("a reading process died: a damaged file, or too little memory")
    finally:
        for worker in pool:
            worker.dismiss()
        for feeder in feeders:
            feeder.join()
        for worker in pool:
            worker.reap()


class _WorkerProcess:
    """One process and the pipes to it. A process that dies is replaced at the next call."""

    def __init__(self, siblings: Sequence["_WorkerProcess"], is_kept: bool = False) -> None:
        self.dismissed = False
        self._is_kept = is_kept
        self._called_at = 0.0
        self._lock = threading.Lock()  # a process is never signalled after it has been reaped
        self._pid: int | None = None
        self._interpreter: subprocess.Popen[bytes] | None = None
        self._requests: IO[bytes]
        self._replies: IO[bytes]
        if _can_fork():
            self._fork(siblings)

    def call(self, function: Callable[[Task], Result], task: Task) -> tuple[str, Any]:
        """Return ("returned", result), ("raised", exception) or ("crashed", None)."""
        self._called_at = time.monotonic()
        request = pickle.dumps((function, task), pickle.HIGHEST_PROTOCOL)
        with self._lock:
            if self.dismissed:
                return "crashed", None
            if self._pid is None:
                self._start_interpreter()
        try:
            self._requests.write(request)
            self._requests.flush()
            return cast("tuple[str, Any]", pickle.load(self._replies))
        except (EOFError, OSError, pickle.UnpicklingError):
            self.reap()
            return "crashed", None

    def is_ready(self) -> bool:
        """Whether an idle process is alive, and will be when a call reaches it."""
        if self._interpreter:
            return self._interpreter.poll() is None
        if self._pid is None or time.monotonic() - self._called_at > _FORK_REUSE_SECONDS:
            return False
        return not self._has_exited()

    def disown(self) -> None:
        """In a fork of the owner: let go of the process without ending it."""
        self._requests.close()
        self._replies.close()
        if self._interpreter:
            self._interpreter.poll()  # finds no such child, and so will not warn of one left running

    def dismiss(self) -> None:
        """End the process, whatever it is doing."""
        with self._lock:
            self.dismissed = True
            self._kill()

    def reap(self) -> None:
        """End the process and release what it held."""
        with self._lock:
            if self._pid is None:
                return
            self._kill()
            if self._interpreter:
                self._interpreter.wait()
            else:
                with suppress(ChildProcessError):  # the program may have SIGCHLD ignored
                    os.waitpid(self._pid, 0)
            self._pid = None
            self._replies.close()
            with suppress(OSError):
                self._requests.close()

    def _kill(self) -> None:
        if self._interpreter:
            self._interpreter.kill()
        elif self._pid is not None and not self._has_exited():
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)

    def _has_exited(self) -> bool:
        """Of a fork. If the program has reaped it, its number may by now be another process's."""
        assert self._pid is not None
        try:
            return os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None
        except ChildProcessError:
            return True

    def _start_interpreter(self) -> None:
        folders = [*map(str, sys.path), str(_PACKAGE_FOLDER)]
        self._interpreter = process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START_WORKER, *folders],
            cwd=_PACKAGE_FOLDER.anchor if self._is_kept else None,  # a folder in use cannot be removed
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert process.stdin and process.stdout
        self._pid, self._requests, self._replies = process.pid, process.stdin, process.stdout

    def _fork(self, siblings: Sequence["_WorkerProcess"]) -> None:
        request_out, request_in = os.pipe()
        reply_out, reply_in = os.pipe()
        self._requests, self._replies = os.fdopen(request_in, "wb"), os.fdopen(reply_out, "rb")
        with os.fdopen(request_out, "rb", _PIPE_BYTES) as requests, os.fdopen(reply_in, "wb") as replies:
            # Python also warns of native threads, such as BLAS's, whose locks no reader takes.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                self._pid = os.fork()
            if self._pid:
                return
            try:
                gc.freeze()  # the parent's garbage is not ours to finalize: that could hang, or write twice
                # Ctrl-C is the parent's to handle, but a parent that is a worker will just be killed.
                signal.signal(signal.SIGINT, signal.SIG_DFL if is_worker else signal.SIG_IGN)
                for worker in (*siblings, self):  # or they would not see their parent die
                    worker._requests.close()
                    worker._replies.close()
                if self._is_kept:
                    _detach(keep={2, requests.fileno(), replies.fileno()})
                _serve(requests, replies, 2 * _FORK_REUSE_SECONDS if self._is_kept else 0)
            finally:
                os._exit(0)  # without the parent's exit handlers and buffered output


def _detach(keep: set[int]) -> None:
    """In a fork that outlasts its call, let go of the parent's pipes, sockets, locks and signal handlers."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in {int(entry.name) for entry in Path("/proc/self/fd").iterdir()} - keep:
        os.dup2(nothing, descriptor)  # closing would free a number that the parent's objects still use
    for number in signal.valid_signals():
        if number == signal.SIGALRM or callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)


def _can_start() -> bool:
    return bool(sys.executable) and not getattr(sys, "frozen", False)


def _can_fork() -> bool:
    """A fork is unsafe on macOS, and beside a thread that may hold a lock."""
    return sys.platform == "linux" and threading.active_count() == 1


def serve_standard_streams() -> None:
    """Work for the process that started this interpreter."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get into the replies
    with suppress(OSError):  # the parent has gone, which Windows does not report as a broken pipe
        _serve(sys.stdin.buffer, replies)


def _serve(requests: IO[bytes], replies: IO[bytes], idle_seconds: int = 0) -> None:
    global is_worker
    is_worker = True
    # glibc returns each PDF page's memory to the system and faults it in again, until it has once seen a
    # block this large freed (the dynamic threshold in mallopt(3)). That lasts, so only workers do it.
    bytes(2**24)
    while True:
        if idle_seconds:
            signal.alarm(idle_seconds)
            cast("io.BufferedReader", requests).peek(1)
            signal.alarm(0)
        try:
            function, task = pickle.load(requests)
        except EOFError:
            return
        try:
            reply = pickle.dumps(("returned", function(task)), pickle.HIGHEST_PROTOCOL)
        except Exception as error:
            reply = pickle.dumps(("raised", error))
        replies.write(reply)
        replies.flush()
        del function, task, reply  # an idle worker holds no file
