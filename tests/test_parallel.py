import _thread
import threading
import time

import pytest

from textsim._parallel import map_blocks
from textsim._stopping import stop_if_abandoned


def test_blocks_come_back_in_order():
    assert map_blocks(lambda *span: span, 7, 2, workers=3) == [(0, 2), (2, 4), (4, 6), (6, 7)]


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
