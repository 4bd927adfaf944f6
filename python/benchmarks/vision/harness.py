"""Times a node and its peer in the same way, on inputs and outputs that are not in the GPU's cache."""

import functools
import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import spg
import spg.vision
import torch
from numpy.typing import NDArray

WIDTH, HEIGHT = 3840, 2160
# The copies of a row's inputs add up to this, which is several times an H100's cache.
ROTATED_BYTES = 256 << 20
FEWEST_COPIES, MOST_COPIES = 4, 32
ROUNDS = 5

Call = Callable[[], Any]


@dataclass
class Row:
    name: str
    inputs: Sequence[NDArray[Any]]
    # Gets `spg.vision` on the device under test, and then the inputs.
    ours: Callable[..., Any]
    # Gets the inputs as torch tensors, and gives the call to time, which returns its result.
    peer: Callable[..., Call] | None = None
    peer_name: str = "NPP"
    # The most that our time may be of the peer's.
    target: float | None = 1.05
    # Whether to take the wall time of calls, for a peer that waits for the GPU.
    is_wall_time: bool = False
    # The bytes that the work must move, if it does not read all its inputs.
    moved_bytes: int | None = None


@functools.cache
def photo(channels: int = 3, dtype: str = "uint8", width: int = WIDTH, height: int = HEIGHT) -> NDArray[Any]:
    """A photograph, tiled to the size."""
    tile = np.asarray(spg.read(Path(__file__).parents[3] / "examples/data/chelsea.png"))[..., [0, 1, 2, 1][:channels]]
    tile = (tile * {"uint8": 1.0, "uint16": 257.0}.get(dtype, 1 / 255)).astype(dtype)
    tiled = np.tile(tile, (height // tile.shape[0] + 1, width // tile.shape[1] + 1, 1))[:height, :width]
    return np.ascontiguousarray(tiled[..., 0] if channels == 1 else tiled)


def node(name: str, *values: Any, **options: Any) -> Callable[..., Any]:
    """A row's call of a node, on its inputs and then these values."""
    return lambda vision, *inputs: getattr(vision, name)(*inputs, *values, **options)


class Vision:
    """`spg.vision` on one API."""

    def __init__(self, api: str) -> None:
        self.device = spg.Device("gpu", fusion="on")
        self.api = api

    def __getattr__(self, name: str) -> Any:
        return functools.partial(getattr(spg.vision, name), device=self.device, slang_on=self.api)


def copies_of(row: Row) -> int:
    wanted = math.ceil(ROTATED_BYTES / sum(array.nbytes for array in row.inputs))
    return min(max(wanted, FEWEST_COPIES), MOST_COPIES)


def on_gpu(row: Row) -> list[list[Any]]:
    """Copies of the inputs, as torch tensors."""
    first = [torch.from_numpy(array).cuda() for array in row.inputs]
    return [[tensor.clone() for tensor in first] for _ in range(copies_of(row))]


class Rotation:
    """Makes each call in turn, several times. It holds each result until the next turn, so outputs rotate too."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self.calls = calls
        self.results: list[Any] = [None] * len(calls)
        self.length = len(calls) * math.ceil(24 / len(calls))

    def __call__(self) -> None:
        for turn in range(self.length):
            index = turn % len(self.calls)
            self.results[index] = self.calls[index]()


def seconds(work: Call, wait: Call) -> float:
    wait()
    start = time.perf_counter()
    work()
    wait()
    return time.perf_counter() - start


def wall_time(rotation: Rotation) -> float:
    """Microseconds for each call, the host's work included."""
    times = [seconds(rotation, torch.cuda.synchronize) for _ in range(2 + ROUNDS)]
    return statistics.median(times[2:]) / rotation.length * 1e6


def cuda_time(rotation: Rotation) -> float:
    """Microseconds of the GPU for each call. The calls queue up behind a sleep, so the host's time does not count."""
    rotation()
    cycles = int(seconds(rotation, torch.cuda.synchronize) * 4e9)
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times = []
    for _ in range(ROUNDS):
        torch.cuda._sleep(cycles)
        start.record()
        rotation()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return float(statistics.median(times)) / rotation.length * 1e3


def vulkan_time(rotation: Rotation) -> float:
    """Microseconds of the GPU for each call. All are one frame, with a timestamp before and after."""
    graph = spg._native.Graph()
    times = [graph.measure(rotation) for _ in range(2 + ROUNDS)]
    return statistics.median(times[2:]) / rotation.length * 1e6


def copy_rate() -> float:
    """The bytes that a copy of a 4K RGBA frame reads and writes in a microsecond."""
    row = Row("copy", [photo(4)], lambda: None)
    calls = [functools.partial(torch.empty_like(frame).copy_, frame) for (frame,) in on_gpu(row)]
    return 2 * row.inputs[0].nbytes / cuda_time(Rotation(calls))
