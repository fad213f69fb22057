import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from argllm_graph.threads import fan_out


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
