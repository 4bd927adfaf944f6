"""Sharing a GPU's memory and streams with torch, CuPy and JAX."""

import gc
import os
import signal
import time
import weakref

import numpy as np
import pytest
import spg
from conftest import KERNELS, ROOT, floats, library, run, start

# Each keeps a GPU busy for about a tenth of a second.
ROUNDS, CYCLES = 40_000_000, 200_000_000

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(autouse=True)
def warm(gpu, numbers):
    """Loading a kernel waits for the whole GPU, which would hide a missing order."""
    numbers.late.over(1)(n=1, rounds=1, x=[1], y=spg.empty(1))
    numbers.scale.over(1)(n=1, a=1, in_=[1], out=spg.empty(1))
    gpu.synchronize()


@pytest.fixture
def tensors(torch):
    x, y, seen = torch.zeros(3, 256, device="cuda")
    torch.cuda._sleep(1), x.fill_(0), seen.copy_(y), torch.cuda.synchronize()
    return x, y, seen


@pytest.mark.parametrize("is_graph", [False, True])
@pytest.mark.parametrize("on_side", [False, True])
def test_a_launch_follows_a_slow_producer_and_leads_its_consumer(torch, numbers, tensors, on_side, is_graph):
    def late(x, y):
        numbers.late.over(256)(n=256, rounds=ROUNDS, x=x, y=y)

    x, y, seen = tensors
    stream = torch.cuda.Stream() if on_side else torch.cuda.default_stream()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(3 * CYCLES)
        x.fill_(7)
        (spg.graph(late) if is_graph else late)(x, y)
        assert not stream.query()
        seen.copy_(y)
        stream.synchronize()
        assert seen.eq(7).all()


def test_cupy_is_ordered_with_its_current_stream(numbers):
    cupy = library("cupy")
    spin = "const long long start = clock64(); while (clock64() - start < 600000000); x[threadIdx.x] = 7;"
    produce = cupy.RawKernel(f'extern "C" __global__ void produce(float* x) {{ {spin} }}', "produce")
    x, y, seen = cupy.zeros((3, 256), "float32")
    produce((1,), (1,), (y,)), cupy.copyto(seen, y), y.fill(0), cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        produce((1,), (256,), (x,))
        numbers.late.over(256)(n=256, rounds=ROUNDS, x=x, y=y)
        cupy.copyto(seen, y)
        stream.synchronize()
    assert (seen == 7).all()
    own = spg.empty(256)
    numbers.scale.over(256)(n=256, a=2, in_=y, out=own)
    assert (cupy.from_dlpack(own) == 14).all()
    with pytest.raises(spg.ArgumentError, match="contiguous"):
        numbers.scale.over(1)(n=1, a=2, in_=y[::-1], out=own)


def test_jax_is_read_but_never_written(numbers):
    jax = library("jax")
    x, own = jax.numpy.arange(4.0) + 1, spg.empty(4)
    numbers.late.over(4)(n=4, rounds=ROUNDS, x=x, y=own)
    assert jax.numpy.from_dlpack(own).tolist() == [1, 2, 3, 4]
    for array in [x, jax.device_put(x, jax.devices("cpu")[0])]:
        with pytest.raises(spg.ArgumentError, match="read-only"):
            numbers.scale.over(4)(n=4, a=2, in_=own, out=array)


def test_an_unknown_library_is_waited_for(torch, numbers, tensors):
    class Other:
        __dlpack__, __dlpack_device__ = staticmethod(tensors[1].__dlpack__), staticmethod(tensors[1].__dlpack_device__)

    numbers.late.over(256)(n=256, rounds=ROUNDS, x=tensors[0] + 1, y=Other())
    assert torch.cuda.default_stream().query() and tensors[1].eq(1).all()


def test_memory_lives_until_the_gpu_is_done_and_no_longer(torch, numbers, tensors):
    side, y = torch.cuda.Stream(), tensors[1]
    with torch.cuda.stream(side):
        x = torch.full((256,), 7.0, device="cuda")
    side.synchronize()
    numbers.late.over(256)(n=256, rounds=5 * ROUNDS, x=x, y=y)
    alive = weakref.ref(x)
    del x
    with torch.cuda.stream(side):
        torch.full((256,), -1.0, device="cuda")
    assert y.eq(7).all()
    deadline = time.monotonic() + 30
    while alive() is not None and time.monotonic() < deadline:
        time.sleep(0.01)
    assert alive() is None


def test_a_loop_that_runs_ahead_holds_little(torch, numbers, tensors):
    torch.cuda.reset_peak_memory_stats()
    for _ in range(40):
        numbers.late.over(1)(n=1, rounds=ROUNDS // 10, x=torch.empty(64 << 20, device="cuda"), y=tensors[1])
    assert torch.cuda.max_memory_allocated() < 3 << 30


def test_our_array_is_shared_in_order_and_outlives_its_handle(torch, numbers, tensors):
    x, _, seen = tensors
    own, side = spg.zeros(256), torch.cuda.Stream()
    numbers.late.over(256)(n=256, rounds=ROUNDS, x=x + 1, y=own)
    with torch.cuda.stream(side):
        shared = torch.from_dlpack(own)
        assert seen.copy_(shared).eq(1).all()
        torch.cuda._sleep(CYCLES)
        shared.fill_(4)
        assert (np.asarray(own) == 4).all()
        with pytest.raises(spg.ArgumentError, match="of its own"):
            numbers.scale.over(256)(n=256, a=2, in_=own, out=shared)
        assert torch.from_dlpack(own).data_ptr() == shared.data_ptr()
        assert torch.from_dlpack(own, copy=True).data_ptr() != shared.data_ptr()
    numbers.scale.over(256)(n=256, a=1, in_=[5] * 256, out=own)
    del own
    spg.default_device().synchronize(), gc.collect()
    numbers.scale.over(256)(n=256, a=0, in_=x, out=spg.empty(256))
    assert shared.eq(5).all()


def test_the_pool_waits_for_a_consumer_in_another_stream(torch, numbers, tensors):
    x, _, seen = tensors
    own, ones, side = spg.empty(256), x + 1, torch.cuda.Stream()
    numbers.scale.over(256)(n=256, a=3, in_=ones, out=own)
    spg.default_device().synchronize()
    with torch.cuda.stream(side):
        shared = torch.from_dlpack(own)
        torch.cuda._sleep(CYCLES)
        seen.copy_(shared)
    del own, shared
    later = [spg.empty(256) for _ in range(8)]
    for array in later:
        numbers.scale.over(256)(n=256, a=0, in_=ones, out=array)
    torch.cuda.synchronize()
    assert seen.eq(3).all()


def test_what_a_gpu_cannot_take_is_refused(torch, numbers):
    x, y = torch.zeros(16, device="cuda"), torch.zeros(2, device="cuda")
    with pytest.raises(spg.ArgumentError, match="`in`.*contiguous"):
        numbers.scale.over(2)(n=2, a=1, in_=x[::2], out=y)
    with pytest.raises(spg.ArgumentError, match="`x`.*aligned to 16 bytes"):
        numbers.sum4.over(1)(n=1, x=x[1:5], y=y)
    with pytest.raises(spg.ArgumentError, match="`n`.*an array on a GPU"):
        numbers.scale.over(2)(n=y[0], a=1, in_=x, out=y)
    with pytest.raises(spg.ArgumentError, match="numbers.cu:13"):
        numbers.scale.over(3)(n=3, a=1, in_=x, out=y)
    with pytest.raises(spg.ArgumentError, match="on GPU 0, but the kernel runs on spg simulator"):
        spg.load(KERNELS / "numbers.cu", device="cpu").scale.over(2)(n=2, a=1, in_=x, out=y)
    with pytest.raises(spg.ArgumentError, match="make it an argument"):
        spg.graph(lambda y: numbers.scale.over(2)(n=2, a=1, in_=x, out=y))(y)
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        x.add_(1)
        with pytest.raises(spg.Error, match="being captured"):
            numbers.scale.over(2)(n=2, a=1, in_=x, out=y)


def test_fusion_joins_launches_between_tensors(torch):
    @spg.graph
    def chain(x, y):
        between = spg.empty_like(x)
        scale(n=N, a=2, in_=x, out=between)
        scale(n=N, a=3, in_=between, out=y)

    N, device = 1 << 22, spg.Device(fusion="on")
    scale = spg.load(KERNELS / "numbers.cu", device=device).scale.over(N)
    for skipped in [0, 4, 1, 0, 130]:
        x, y = torch.rand(2, N + skipped, device="cuda")[:, skipped:]
        chain(x, y)
        assert torch.equal(y, x * 2 * 3)
    assert device._counters()["allocations"] == 0
    memory = torch.rand(N + 1, device="cuda")
    expected = memory[:N] * 2 * 3
    chain(memory[:N], memory[1:])
    assert torch.equal(memory[1:], expected)


@pytest.mark.parametrize("fusion", ["on", "off"])
def test_a_graph_takes_new_tensors_and_views_of_one(torch, fusion):
    numbers = spg.load(KERNELS / "numbers.cu", device=spg.Device(fusion=fusion))

    @spg.graph
    def chain(first, second, third):
        numbers.scale.over(4)(n=4, a=2, in_=weights, out=first)
        numbers.scale.over(4)(n=4, a=3, in_=second, out=third)

    tensor = torch.ones(4, device="cuda")
    weights = spg.asarray(tensor)
    tensor.data = tensor.half()
    for memory in [torch.zeros(10, device="cuda") for _ in range(6)]:
        chain(memory[:4], memory[2:6], memory[6:])
        assert memory.tolist() == [2, 2, 2, 2, 0, 0, 6, 6, 0, 0]


def test_shaders_fetches_and_scripts_take_tensors(torch, shapes, photo):
    x, y = torch.arange(8.0, device="cuda"), torch.zeros(2, device="cuda")
    spg.load(KERNELS / "shapes.slang").twice.over(2)(n=2, x=x[3:], y=y)
    assert y.tolist() == [6, 8]
    shapes.fetch.grid(1, 1)(texels=spg.buffer(x[2:], element="float2"), index=1, y=y)
    assert y[0] == 5
    trail = spg.Script(ROOT / "kernels/trail.cu")(color=torch.tensor(photo, device="cuda"))["history"]
    assert np.array_equal(torch.from_dlpack(trail).cpu()[..., :3], photo[..., :3])
    scene = spg.Scene(ROOT / "examples/scenes/histogram.usda")
    cloud = {"Counts": np.int32([1]), "Coordinates": floats([10], [0], [0])}
    on_gpu = {name: torch.tensor(part, device="cuda") for name, part in cloud.items()}
    assert np.array_equal(scene(Cloud=cloud)["Chart"], scene(Cloud=on_gpu)["Chart"])


def test_the_process_ends_well_with_work_in_flight(torch):
    assert run(f"""
        import spg, torch
        own, x = spg.empty(4), torch.ones(4, device="cuda")
        spg.load("numbers.cu").late.over(4)(n=4, rounds={ROUNDS}, x=x, y=own)
        with torch.cuda.stream(torch.cuda.Stream()):
            shared = torch.from_dlpack(own)
        print("end")
    """).split() == ["end"]


def test_ctrl_c_ends_a_wait():
    with start("""
        import os, spg, threading
        spg.load("numbers.cu").late.over(1)(n=1, rounds=2**31 - 1, x=[1], y=spg.empty(1))
        threading.Timer(0.2, lambda: print("waiting", flush=True)).start()
        try:
            spg.default_device().synchronize()
        except KeyboardInterrupt:
            print("interrupted", flush=True)
            os._exit(0)
    """) as process:
        assert process.stdout.readline() == "waiting\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=120)[0] == "interrupted\n"
