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
        import threading, numpy as np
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
