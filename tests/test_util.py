import _thread
import random
import signal
import subprocess
import sys
import threading
import time
import unicodedata

import numpy as np
import pytest

from textsim._util.files import atomic_write, refuse_overwrite
from textsim._util.optional import require
from textsim._util.processes import map_in_processes
from textsim._util.threads import interruptibly, map_blocks, map_sized_blocks, stop_if_abandoned
from textsim._util.unicode import normal_form
from textsim.errors import UsageError


@pytest.mark.parametrize("workers", [1, 3])
def test_blocks_come_back_in_order(workers):
    assert map_blocks(lambda *span: span, 7, 3, workers) == [(0, 3), (3, 6), (6, 7)]
    assert map_blocks(lambda *span: span, 0, 3, workers) == []


def test_sized_blocks_cover_every_row_once():
    spans = map_sized_blocks(range, np.array([1, 90, 1, 1, 40, 0, 0, 7]), (10, 30), 2)
    assert len(spans) > 1 and [row for span in spans for row in span] == list(range(8))


def test_a_failure_stops_the_other_blocks_and_leaves_no_thread():
    started, threads = [], threading.active_count()

    def task(start, _):
        started.append(start)
        raise KeyError(start)

    with pytest.raises(KeyError):
        map_blocks(task, 1000, 1, 3)
    assert len(started) <= 3 and threading.active_count() == threads


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (target := tmp_path / "out").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), atomic_write(target) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert target.read_bytes() == b"old" and list(tmp_path.iterdir()) == [target]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot remove an open file")
def test_a_terminated_write_leaves_nothing(tmp_path):
    code = """
import signal, textsim._util.files
with textsim._util.files.atomic_write("out"):
    signal.raise_signal(signal.SIGTERM)
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


def test_a_progress_bar_leaves_no_thread():
    threads = threading.active_count()
    map_blocks(range, 10, 1, 1, "Counting")
    assert threading.active_count() == threads


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (target := tmp_path / "out").touch(0o600)
    mode = target.stat().st_mode
    with atomic_write(target) as file:
        file.write(b"new")
    assert target.read_bytes() == b"new" and target.stat().st_mode == mode


def test_an_input_is_known_under_any_name(tmp_path):
    (source := tmp_path / "in").touch()
    (tmp_path / "link").hardlink_to(source)
    with pytest.raises(UsageError, match="is an input"):
        refuse_overwrite(tmp_path / "link", ["http://127.0.0.1/", source])


def test_a_missing_extra_is_named():
    with pytest.raises(ModuleNotFoundError, match=r"reading PDFs needs no_such_package.*\[pdf\]"):
        require("no_such_package", "reading PDFs", "pdf")


@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
def test_a_failure_stops_a_block_under_way_on_another_thread(error):
    both, threads = threading.Barrier(2), threading.active_count()

    def task(start, stop):
        both.wait(60)
        if threading.current_thread() is threading.main_thread():
            if error is ValueError:
                raise ValueError
            return threading.Timer(0.1, _thread.interrupt_main).start()  # lands while it waits for the other
        for _ in range(6000):
            time.sleep(0.01)
            stop_if_abandoned()
        return outcomes.append("ran to its end")

    outcomes = []
    with pytest.raises(error):
        map_blocks(task, 2, 1, workers=2)
    assert not outcomes and threading.active_count() <= threads + 1  # the timer may linger


def test_the_caller_works_where_no_thread_can_start(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert map_blocks(lambda start, stop: start, 5, 1, workers=4) == [0, 1, 2, 3, 4]
    assert interruptibly(lambda: 7) == 7
    assert list(map_in_processes(abs, [-1, -2, -3], workers=2)) == [1, 2, 3]


@pytest.mark.parametrize("form", ["NFC", "NFKC"])
def test_long_runs_of_marks_get_the_standard_form(form, monkeypatch):
    rng, marks = random.Random(1), "\u0301\u0323\u0344\u0f73\u05b1\uff9e\u093e→"
    for alphabet in (marks, marks[:5], marks[:2]):
        text = "".join(base + "".join(rng.choices(alphabet, k=rng.choice([3, 300]))) for base in "aéｶ한 ﬁ")
        assert normal_form(form, text) == unicodedata.normalize(form, text)
    # The library is quick only if it finds them in order.
    handed, normalize = [], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata, "normalize", lambda form, text: handed.append(text) or normalize(form, text)
    )
    normal_form(form, "a" + "\u0301\u0323" * 200)
    assert handed[-1] == "a" + "\u0323" * 200 + "\u0301" * 200
