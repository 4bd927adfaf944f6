"""Threads, signals, forks and the start."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spg
from conftest import floats, run, start

# It would take the simulator hours.
ENDLESS = "late.over(2**30)(n=1, rounds=10_000, x=[1], y=spg.empty(1))"
LATE = "import spg; late = spg.load('numbers.cu', device='cpu').late"


def test_importing_loads_no_driver_and_a_cached_load_starts_no_compiler(numbers):
    # A child that has ended has touched some pages.
    maps, faults = run("""
        import resource, spg
        spg.load("numbers.cu")
        children = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
        spg.load("numbers.cu")
        print(repr(open("/proc/self/maps").read()))
        print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt - children)
    """).splitlines()
    assert "libcuda" not in maps and "libvulkan" not in maps and faults == "0"


def test_ctrl_c_stops_the_simulator_while_other_threads_run():
    with start(f"""
        import signal, threading, numpy as np
        # A shell's background job starts with it ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        {LATE}
        kept = spg.asarray(np.float32([7]))
        late.over(1)(n=1, rounds=1, x=kept, y=spg.empty(1))
        threading.Timer(0.5, lambda: print("running", flush=True)).start()
        try:
            {ENDLESS}
        except KeyboardInterrupt:
            y = np.float32([0])
            late.over(1)(n=1, rounds=1, x=kept, y=y)
            print(y[0])
    """) as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=120)[0] == "7.0\n"
        finally:
            process.kill()


def test_threads_share_kernels_and_graphs(numbers):
    @spg.graph
    def square(x, a):
        between, y = spg.empty_like(x), spg.empty_like(x)
        numbers.scale.over(2)(n=2, a=a, in_=x, out=between)
        barrier.wait(60)
        numbers.scale.over(2)(n=2, a=a, in_=between, out=y)
        return y

    def work(a):
        y = floats(0, 0)
        for _ in range(20):
            numbers.saxpy.over(2)(n=2, a=1, x=square(shared, a), y=y)
        return y.tolist()

    barrier, shared = threading.Barrier(4), spg.asarray(floats(1, 2))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [[20 * a * a, 40 * a * a] for a in range(4)]


def test_two_threads_cannot_write_the_same_host_memory(numbers):
    def add_one(y):
        numbers.saxpy.over(1)(n=1, a=1, x=[1], y=y)

    @spg.graph
    def meanwhile(first):
        add_one(first)
        pool.submit(add_one, y[1:]).result()
        with pytest.raises(spg.ArgumentError, match="`y`.*another thread"):
            pool.submit(add_one, y).result()

    y = floats(0, 0)
    with ThreadPoolExecutor(1) as pool:
        meanwhile(y[:1])
        pool.submit(add_one, y).result()
    assert y.tolist() == [2, 1]


def test_a_panic_is_an_error_and_the_next_launch_works(numbers):
    class Panics:
        # PyO3 turns its exception for a panic back into one.
        def __array__(self, *_, **__):
            raise next(it for it in BaseException.__subclasses__() if it.__name__ == "PanicException")("on purpose")

    def launch(x):
        numbers.saxpy.over(1)(n=1, a=1, x=x, y=y)

    # PyO3 makes that class when it first sees an exception.
    with pytest.raises(spg.ArgumentError):
        spg.empty("1")
    y = spg.zeros(1)
    for call in [launch, spg.graph(launch)]:
        with pytest.raises(spg.Error, match="spg has a bug: on purpose"):
            call(Panics())
        call([1])
    assert np.asarray(y)[0] == 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_forked_process_has_a_simulator():
    output = run(f"""
        import os, numpy as np
        {LATE}
        y = np.zeros(4096, np.float32)
        late.over(4096)(n=4096, rounds=1, x=y + 1, y=y)
        if os.fork() == 0:
            late.over(4096)(n=4096, rounds=1, x=y + 1, y=y)
            print(y.sum(), flush=True)
            os._exit(0)
        os.wait()
    """)
    assert np.float32(output) == 8192
