"""Times launches from Python, each beside its peer in the same run. It needs a GPU, torch and CuPy."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import cupy
import spg
import torch

CALLS, ROUNDS, LAUNCHES, N = 200, 41, 16, 256

SOURCE = Path(__file__).parents[1] / "tests/kernels/numbers.cu"
kernels = spg.load(SOURCE)
raw_add = cupy.RawKernel(
    """extern "C" __global__ void add(int n, const float* a, const float* b, float* c) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) c[i] = a[i] + b[i];
    }""",
    "add",
)
a, b, c = (torch.rand(N, device="cuda") for _ in range(3))
raw_a, raw_b, *raw_between = (cupy.asarray(tensor.clone()) for tensor in (a, b, c, c))
own_a, own_b, own_c = (spg.asarray(tensor.cpu()) for tensor in (a, b, c))


def raw_chain():
    x = raw_a
    for launch in range(LAUNCHES):
        y = raw_between[launch % 2]
        raw_add((1,), (N,), (N, x, raw_b, y))
        x = y
    return x


def chain(fusion):
    kernels = spg.load(SOURCE, device=spg.Device(fusion=fusion))

    @spg.graph
    def sums(x, b):
        for _ in range(LAUNCHES):
            y = spg.empty_like(x)
            kernels.add.over(N)(n=N, a=x, b=b, c=y)
            x = y
        return x

    def call():
        # It is held during the next call, as in a loop.
        call.result = sums(a, b)
        return call.result

    assert torch.equal(torch.from_dlpack(call()), torch.from_dlpack(raw_chain()))
    return call


def on_side_stream(work, side=torch.cuda.Stream()):  # noqa: B008
    def repeat():
        with torch.cuda.stream(side):
            for _ in range(LAUNCHES):
                work()

    return repeat


def torch_add():
    torch.add(a, b, out=c)


def spg_add():
    kernels.add.over(N)(n=N, a=a, b=b, c=c)


CASES = [
    ("a launch on three torch tensors", spg_add, "torch.add", torch_add),
    ("16 of those in a side stream", on_side_stream(spg_add), "torch.add", on_side_stream(torch_add)),
    (
        "a launch on three spg arrays",
        lambda: kernels.add.over(N)(n=N, a=own_a, b=own_b, c=own_c),
        "torch.add",
        torch_add,
    ),
    (
        "a launch on three CuPy arrays",
        lambda: kernels.add.over(N)(n=N, a=raw_a, b=raw_b, c=raw_between[0]),
        "RawKernel",
        lambda: raw_add((1,), (N,), (N, raw_a, raw_b, raw_between[0])),
    ),
    ("a graph of 16 launches", chain(None), "16 RawKernel", raw_chain),
    ("the same, not fused", chain("off"), "16 RawKernel", raw_chain),
]


def measure(work: Callable[[], object]) -> tuple[float, float]:
    """The microseconds of one call, on the host and until the GPU is done."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        work()
    host = time.perf_counter() - start
    torch.cuda.synchronize()
    return host / CALLS * 1e6, (time.perf_counter() - start) / CALLS * 1e6


def main() -> None:
    spg_add()
    assert torch.equal(c, a + b)
    print(f"{spg.default_device().name}: medians of {ROUNDS} rounds of {CALLS} calls, in µs\n")
    print("| work | host | wall | peer | host | wall | ratio of host times |\n|---|--:|--:|---|--:|--:|--:|")
    for name, ours, peer_name, peer in CASES:
        rounds = [measure(ours) + measure(peer) for _ in range(ROUNDS)]
        host, wall, peer_host, peer_wall = map(statistics.median, zip(*rounds))
        times = f"{host:.2f} | {wall:.2f} | {peer_name} | {peer_host:.2f} | {peer_wall:.2f}"
        print(f"| {name} | {times} | {host / peer_host:.2f} |", flush=True)


if __name__ == "__main__":
    main()
