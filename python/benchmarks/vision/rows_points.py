"""Point clouds beside torch, and scans and sorts beside CUB, which nvcc compiles on the first run."""

import ctypes
import functools
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from harness import HEIGHT, WIDTH, Call, Row, node, photo
from numpy.typing import NDArray

LOW, HIGH, LEAF = (-50.0, -50.0, -3.0), (50.0, 50.0, 3.0), 0.2
CAMERA = [[1000, 0, 960], [0, 1000, 540], [0, 0, 1]]
# From a lidar's axes to a camera's.
POSE = [[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]]
MANY = 2_000_000


@functools.cache
def cub_library() -> ctypes.CDLL:
    source = Path(__file__).with_name("cub_peer.cu")
    library = source.parents[3] / "target/cub_peer.so"
    if not library.exists():
        library.parent.mkdir(exist_ok=True)
        flags = ["-O3", "-arch=native", "-shared", "-Xcompiler", "-fPIC"]
        subprocess.run(["nvcc", *flags, str(source), "-o", str(library)], check=True)
    return ctypes.CDLL(str(library))


def cub(name: str) -> Callable[..., Call]:
    """A function of cub_peer.cu, with an output for each input. Its scratch is made beforehand."""

    def peer(*inputs: Any) -> Call:
        function, size = getattr(cub_library(), name), ctypes.c_size_t()
        outputs = [torch.empty_like(tensor) for tensor in inputs]
        addresses = [ctypes.c_void_p(tensor.data_ptr()) for tensor in (*inputs, *outputs)]
        arguments = (ctypes.byref(size), len(inputs[0]), *addresses)
        function(None, *arguments)
        scratch = torch.empty(size.value, dtype=torch.uint8, device="cuda")

        def call() -> Any:
            if status := function(ctypes.c_void_p(scratch.data_ptr()), *arguments):
                raise RuntimeError(f"CUB's {name} failed with {status}")
            return outputs[0]

        return call

    return peer


def torch_voxels(points: Any) -> Call:
    low, high = (torch.tensor(corner, device="cuda") for corner in (LOW, HIGH))
    strides = torch.tensor([1, 1 << 10, 1 << 20], device="cuda")

    def call() -> Any:
        inside = points[((points[:, :3] >= low) & (points[:, :3] <= high)).all(dim=1)]
        cells = torch.floor(inside[:, :3] * (1 / LEAF)).long()
        _, voxel_of, sizes = torch.unique((cells * strides).sum(dim=1), return_inverse=True, return_counts=True)
        return inside.new_zeros(len(sizes), 4).index_add_(0, voxel_of, inside) / sizes.unsqueeze(1)

    return call


def sweep(count: int) -> NDArray[np.float32]:
    return np.random.default_rng(1).normal(0, [20, 20, 1.5, 1], (count, 4)).astype(np.float32)


def crop_and_voxels(vision: Any, points: Any) -> Any:
    return vision.voxel_downsample(vision.crop_box(points, LOW, HIGH), LEAF)


def alone(name: str, inputs: NDArray[Any], function: str, *arguments: Any) -> Row:
    return Row(name, [inputs], node(function, *arguments))


def rows() -> Iterator[Row]:
    for count in (130_000, MANY):
        name, points = f"crop and voxels of {count:,} points", sweep(count)
        yield Row(f"{name}, wall time", [points], crop_and_voxels, torch_voxels, "torch", 0.25, is_wall_time=True)
        yield Row(f"{name}, the GPU's time", [points], crop_and_voxels)

    keys, values = np.random.default_rng(1).integers(0, 1 << 32, (2, MANY), np.uint32)
    yield Row("scan of 2,000,000", [keys], lambda vision, keys: vision.scan(keys), cub("scan"), "CUB", 1.25)
    yield Row("sort of 2,000,000", [keys], lambda vision, keys: vision.sort(keys), cub("sort"), "CUB", 1.25)
    yield Row(
        "sort of 2,000,000 pairs",
        [keys, values],
        lambda vision, *pairs: vision.sort_pairs(*pairs),
        cub("sort_pairs"),
        "CUB",
        1.25,
    )
    yield Row("sum of 2,000,000", [keys], lambda vision, keys: vision.reduce(keys), cub("reduce"), "CUB", None)
    yield Row("compaction of 2,000,000", [keys, values % 2 == 0], lambda vision, *given: vision.compact(*given))

    points = sweep(MANY)
    yield alone("crop of 2,000,000 points", points, "crop_box", LOW, HIGH)
    yield alone("voxels of 2,000,000 points", points, "voxel_downsample", LEAF)
    yield alone("the same in a grid of 2⁴⁰ voxels", points, "voxel_downsample", 0.01)
    yield alone("transform of 2,000,000 points", points, "transform_points", POSE)
    yield alone("deskew of 2,000,000 points", points, "deskew", [np.eye(4), POSE], [-3, 3], 3)
    yield Row("concatenation of 2,000,000 points", np.split(points, 2), lambda vision, *both: vision.concatenate(*both))
    yield alone("2,000,000 points to a 1080p camera", points, "project_to_camera", 1920, 1080, CAMERA, POSE)
    yield alone("2,000,000 points to a range image", points, "project_to_range_image", 2048, 128, 15, -25)
    yield alone("2,000,000 points to a grid", points, "project_to_grid", 512, 512, LOW, HIGH)
    depth = np.random.default_rng(1).integers(0, 8000, (HEIGHT, WIDTH), np.uint16)
    yield alone("points of a 4K depth image", depth, "depth_to_points", CAMERA)
    index = np.random.default_rng(1).integers(0, MANY, (1080, 1920), np.int32)
    yield Row("1080p of points, gathered at random", [points, index], node("gather_points"))
    seen = np.where(depth < 100, depth, 0).astype(np.float32)
    yield Row("100,000 points drawn on 4K RGB", [photo(), seen], node("draw_points"))
