"""Times ray tracing into a million triangles, and the building of hierarchies, and prints Markdown.

usage: python python/benchmarks/vision/rays.py
"""

import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import spg
import torch
from harness import Rotation, Vision, cuda_time, vulkan_time
from numpy.typing import NDArray
from spg.rays import Geometry, Instance, Mesh

Triangles = tuple[NDArray[Any], NDArray[Any]]

WIDTH, HEIGHT = 1920, 1080
MILLION = 1_000_000
# Every scene spans 100 m, with z up. The camera stands 3 m high near one edge, and looks along x and a little down.
CAMERA = [[0, 0.28, -0.96, -45], [-1, 0, 0, 0], [0, 0.96, 0.28, 3], [0, 0, 0, 1]]
LIDAR = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 3], [0, 0, 0, 1]]


def grid(points: NDArray[Any]) -> Triangles:
    """Two triangles for each cell of an array of rows × columns × 3."""
    width = points.shape[1]
    corners = np.arange(points.size // 3).reshape(-1, width)[:-1, :-1].reshape(-1, 1, 1)
    return points.reshape(-1, 3), (corners + [[0, 1, width + 1], [0, width + 1, width]]).reshape(-1, 3)


def terrain(count: int) -> Triangles:
    x, y = np.meshgrid(*[np.linspace(-50, 50, int((count / 2) ** 0.5) + 2)] * 2)
    return grid(np.stack([x, y, np.sin(x / 3) * np.cos(y / 4) + 0.2 * np.sin(3 * x + y) * np.sin(4 * y)], -1))


def leaves(count: int) -> Triangles:
    """Loose triangles all through a layer, which is the hard case: a ray passes many before it hits one."""
    random = np.random.default_rng(1)
    points = random.uniform([-50, -50, -5], [50, 50, 10], (count, 1, 3)) + random.normal(0, 0.15, (count, 3, 3))
    return points.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3)


def boulders() -> list[Instance]:
    """A thousand instances of a thousand triangles."""
    up, around = np.meshgrid(np.linspace(0.01, 3.13, 21), np.linspace(0, 2 * np.pi, 26))
    ball = np.stack([np.sin(up) * np.cos(around), np.sin(up) * np.sin(around), np.cos(up)], -1)
    mesh, random = Mesh(*grid(ball)), np.random.default_rng(1)
    places = random.uniform([-50, -50, -2], [50, 50, 0], (1000, 3))
    return [Instance(mesh, np.column_stack([np.linalg.qr(random.normal(size=(3, 3)))[0] * 2, it])) for it in places]


def calls(vision: Vision, instances: list[Instance]) -> list[Callable[[], Any]]:
    scene = Geometry(instances)
    shaders = spg.load(Path(__file__).with_name("primary.slang"), device=vision.device, slang_on=vision.api)
    own = {"scene": scene, "pose": CAMERA, "distances": spg.empty((HEIGHT, WIDTH))}
    matrix = [[WIDTH / 2, 0, (WIDTH - 1) / 2], [0, WIDTH / 2, (HEIGHT - 1) / 2], [0, 0, 1]]
    return [
        functools.partial(shaders.byQuery, **own),
        functools.partial(shaders.byPipeline, **own),
        functools.partial(vision.depth_camera, scene, WIDTH, HEIGHT, matrix, CAMERA),
        functools.partial(vision.spinning_lidar, scene, LIDAR, 128, 2048, 5, -25),
    ]


def trace() -> None:
    print("| scene | API | rays that hit | `RayQuery` | `TraceRay` | `depth_camera` | 128×2048 `spinning_lidar` |")
    print("|---|---|--:|--:|--:|--:|--:|")
    scenes = {it.__name__: [Instance(Mesh(*it(MILLION)))] for it in (terrain, leaves)} | {"boulders": boulders()}
    for api, timer in [("cuda", cuda_time), ("vulkan", vulkan_time)]:
        vision = Vision(api)
        for name, instances in scenes.items():
            work = calls(vision, instances)
            *images, sweep = (timer(Rotation([call])) for call in work)
            share = np.mean(np.asarray(work[2]().id) >= 0)
            rates = " | ".join(f"{WIDTH * HEIGHT / it / 1e3:.2f} G/s" for it in images)
            print(f"| {name} | {api} | {share:.0%} | {rates} | {sweep / 1e3:.3f} ms |", flush=True)


def build() -> None:
    def seconds(triangles: Triangles) -> float:
        start = time.perf_counter()
        Mesh(*triangles)
        return time.perf_counter() - start

    print("\n| mesh | 100,000 triangles | 1,000,000 | ratio |\n|---|--:|--:|--:|")
    for make in (terrain, leaves):
        few, many = (min(map(seconds, [make(count)] * 3)) for count in (MILLION // 10, MILLION))
        print(f"| {make.__name__} | {few:.3f} s | {many:.3f} s | {many / few:.1f} |")


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}\n")
    trace()
    build()
