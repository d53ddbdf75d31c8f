"""Runs tasks in worker processes, for libraries that hold the GIL or are not thread-safe.

`multiprocessing` would run a user's script again in each worker unless the script guards its main
code. These workers never see that script. They are forked where that is safe, which costs no
imports, and are otherwise fresh interpreters. Tasks and results are pickled over a pair of pipes.
"""

import gc
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

from textsim._util.threads import worker_count

Task = TypeVar("Task")
Result = TypeVar("Result")

is_worker = False
"""Whether this process is one of the workers, whose death costs only a task."""

_START_WORKER = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:];"
    f"from {__name__} import serve_standard_streams; serve_standard_streams()"
)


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
    if count < (1 if isolate else 2) or not sys.executable or getattr(sys, "frozen", False):
        return map(function, tasks)
    results = _results(function, tasks, count, on_crash)
    next(results)  # fork now, before the caller starts a thread such as a progress bar's
    return cast("Iterator[Result]", results)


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

    def feed(worker: _WorkerProcess) -> None:
        with suppress(queue.Empty):
            while not worker.dismissed:
                position = waiting.get_nowait()
                try:
                    finished.put((position, *worker.call(function, tasks[position])))
                except Exception as error:
                    finished.put((position, "raised", error))

    try:
        for _ in range(count):
            pool.append(_WorkerProcess(pool))
        for worker in pool:
            feeder = threading.Thread(target=feed, args=(worker,), daemon=True)
            feeder.start()
            feeders.append(feeder)
        yield None
        early: dict[int, tuple[str, Any]] = {}
        for position, task in enumerate(tasks):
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

    def __init__(self, siblings: Sequence["_WorkerProcess"]) -> None:
        self.dismissed = False
        self._lock = threading.Lock()  # a process is never signalled after it has been reaped
        self._pid: int | None = None
        self._interpreter: subprocess.Popen[bytes] | None = None
        self._requests: IO[bytes]
        self._replies: IO[bytes]
        if _can_fork():
            self._fork(siblings)

    def call(self, function: Callable[[Task], Result], task: Task) -> tuple[str, Any]:
        """Return ("returned", result), ("raised", exception) or ("crashed", None)."""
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
        elif self._pid is not None:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)

    def _start_interpreter(self) -> None:
        self._interpreter = process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START_WORKER, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert process.stdin and process.stdout
        self._pid, self._requests, self._replies = process.pid, process.stdin, process.stdout

    def _fork(self, siblings: Sequence["_WorkerProcess"]) -> None:
        request_out, request_in = os.pipe()
        reply_out, reply_in = os.pipe()
        self._requests, self._replies = os.fdopen(request_in, "wb"), os.fdopen(reply_out, "rb")
        with os.fdopen(request_out, "rb") as requests, os.fdopen(reply_in, "wb") as replies:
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
                _serve(requests, replies)
            finally:
                os._exit(0)  # without the parent's exit handlers and buffered output


def _can_fork() -> bool:
    """A fork is unsafe on macOS, and beside a thread that may hold a lock."""
    return sys.platform == "linux" and threading.active_count() == 1


def serve_standard_streams() -> None:
    """Work for the process that started this interpreter."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get into the replies
    with suppress(BrokenPipeError):
        _serve(sys.stdin.buffer, replies)


def _serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    global is_worker
    is_worker = True
    # glibc returns each PDF page's memory to the system and faults it in again, until it has once seen a
    # block this large freed (the dynamic threshold in mallopt(3)). That lasts, so only workers do it.
    bytes(2**24)
    while True:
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
