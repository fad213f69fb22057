import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

import pytest

from argllm_graph.threads import DaemonPool, fan_out


def test_instant_work_stays_on_one_thread():
    with ThreadPoolExecutor(8) as pool:
        futures = fan_out(pool, lambda n: (n, threading.get_ident()), range(8), head_start=30)
    numbers, threads = zip(*(future.result() for future in futures), strict=True)
    assert (numbers, len(set(threads))) == (tuple(range(8)), 1)


@pytest.mark.parametrize("head_start", [0, 0.01])
def test_work_that_waits_runs_all_at_once(head_start):
    together = threading.Barrier(8, timeout=30)
    with ThreadPoolExecutor(8) as pool:
        futures = fan_out(pool, lambda _: together.wait(), range(8), head_start)
    assert sorted(future.result() for future in futures) == list(range(8))


def test_an_error_belongs_to_its_own_item():
    with ThreadPoolExecutor(2) as pool:
        failed, answered = fan_out(pool, ["a"].__getitem__, [1, 0], head_start=30)
    assert isinstance(failed.exception(), IndexError)
    assert answered.result() == "a"


def test_a_pool_is_bounded_keeps_the_context_and_lets_idle_threads_end():
    pool, together, mark = DaemonPool(3, "test"), threading.Barrier(3, timeout=30), ContextVar("mark")
    mark.set("mine")

    def work():
        together.wait()
        return threading.current_thread(), mark.get()

    for _ in range(2):
        threads, marks = zip(*(f.result() for f in [pool.submit(work) for _ in range(9)]), strict=True)
        assert (len(set(threads)), set(marks)) == (3, {"mine"})
        for thread in threads:
            thread.join(30)
            assert not thread.is_alive()
