"""Resizing, moving and warping."""

import ctypes
import functools
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import npp
import numpy as np
import torch
from harness import HEIGHT, WIDTH, Call, Row, node, photo

INTERPOLATIONS = {"nearest": 1, "linear": 2, "cubic": 4, "area": 8}
CAMERA = np.array([[2400, 0, 1915.5], [0, 2400, 1083.2], [0, 0, 1]])
COEFFICIENTS = np.array([-0.28, 0.09, 0.001, -0.0007, -0.01])
AFFINE = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 10, 1)
PERSPECTIVE = np.array([[1.1, 0.12, -160], [0.02, 1.2, -90], [1e-5, 5e-5, 1]])

Peer = Callable[..., Call]


def like(image: Any, width: int, height: int) -> Any:
    return image.new_zeros((height, width, *image.shape[2:]))


def resize(width: int, height: int, filter: str) -> Peer:
    def peer(source: Any) -> Call:
        target = like(source, width, height)
        images = [part for it in (source, target) for part in (*npp.rows(it), npp.size(it), npp.whole(it))]
        return npp.call(npp.typed("Resize", source), *images, INTERPOLATIONS[filter], result=target)

    return peer


def resize_boxes(source: Any, boxes: Any) -> Call:
    def described(images: Any) -> Any:
        """As `NppiImageDescriptor`s."""
        words = [[it.data_ptr(), npp.rows(it)[1] | it.shape[1] << 32, it.shape[0]] for it in images]
        return torch.tensor(words, device="cuda")

    targets = source.new_zeros((len(boxes), 224, 224, 3))
    whole = boxes.new_tensor([0, 0, 224, 224]).expand_as(boxes)
    rectangles = torch.cat([boxes[:, :2], boxes[:, 2:] - boxes[:, :2], whole], dim=1)
    batch = described([source] * len(boxes)), described(targets), rectangles, len(boxes)
    name = "ResizeBatch_8u_C3R_Advanced"
    return npp.call(name, 224, 224, *batch, INTERPOLATIONS["linear"], result=targets)


def crop(source: Any) -> Call:
    target = like(source, 3200, 1800)
    part = source[181:, 321:]
    return npp.call(npp.typed("Copy", source), *npp.rows(part), *npp.rows(target), npp.size(target), result=target)


def pad(source: Any) -> Call:
    target = like(source, WIDTH + 64, HEIGHT + 64)
    value = 0 if source.dim() == 2 else npp.array(ctypes.c_uint8, 0, 0, 0, 0)
    images = [part for it in (source, target) for part in (*npp.rows(it), npp.size(it))]
    return npp.call(npp.typed("CopyConstBorder", source), *images, 32, 32, value, result=target)


def flip(source: Any) -> Call:
    target, about_the_vertical = torch.empty_like(source), 1
    arguments = *npp.rows(source), *npp.rows(target), npp.size(source), about_the_vertical
    return npp.call(npp.typed("Mirror", source), *arguments, result=target)


def transpose(source: Any) -> Call:
    target = like(source, HEIGHT, WIDTH)
    return npp.call(npp.typed("Transpose", source), *npp.rows(source), *npp.rows(target), npp.size(source))


def warped(source: Any) -> tuple[Any, ...]:
    """The source, as NPP's warps take it."""
    return source, npp.size(source), npp.rows(source)[1], npp.whole(source)


def warp(name: str, matrix: Any, filter: str = "linear") -> Peer:
    def peer(source: Any) -> Call:
        target = torch.zeros_like(source)
        how = npp.array(ctypes.c_double, *matrix.ravel()), INTERPOLATIONS[filter]
        return npp.call(
            npp.typed(name, source), *warped(source), *npp.rows(target), npp.whole(target), *how, result=target
        )

    return peer


def remap(source: Any, x: Any, y: Any) -> Call:
    target = torch.zeros_like(source)
    arguments = *warped(source), *npp.rows(x), *npp.rows(y), *npp.rows(target), npp.size(target)
    return npp.call(npp.typed("Remap", source), *arguments, INTERPOLATIONS["linear"], result=target)


@functools.cache
def lens_maps() -> list[Any]:
    return list(cv2.initUndistortRectifyMap(CAMERA, COEFFICIENTS, np.eye(3), CAMERA, (WIDTH, HEIGHT), cv2.CV_32FC1))


def remap_by_lens(source: Any) -> Call:
    """NPP has no lens model, so it reads maps that were made beforehand."""
    return remap(source, *(torch.from_numpy(it).cuda() for it in lens_maps()))


def rows() -> Iterator[Row]:
    for kind, channels in [("mono", 1), ("RGB", 3), ("RGBA", 4)]:
        image, small = photo(channels), photo(channels, "uint8", 1920, 1080)
        yield Row(f"{kind} to 720p, linear", [image], node("resize", 1280, 720), resize(1280, 720, "linear"))
        for filter in INTERPOLATIONS:
            ours = node("resize", 1920, 1080, filter)
            yield Row(f"{kind} to 1080p, {filter}", [image], ours, resize(1920, 1080, filter))
        for filter in ["linear", "cubic"]:
            ours = node("resize", WIDTH, HEIGHT, filter)
            yield Row(f"{kind} from 1080p, {filter}", [small], ours, resize(WIDTH, HEIGHT, filter))
        moved = 2 * 3200 * 1800 * channels
        yield Row(f"crop {kind} to 3200×1800", [image], node("crop", 321, 181, 3521, 1981), crop, moved_bytes=moved)
        yield Row(f"pad {kind} by 32", [image], node("pad", 32, 32, 32, 32), pad)
        yield Row(f"flip {kind}", [image], node("flip"), flip)
        yield Row(f"turn {kind}, beside a transposition", [image], node("turn"), transpose)
        yield Row(f"remap {kind}", [image, *lens_maps()], node("remap"), remap)
        ours = node("undistort", CAMERA, COEFFICIENTS)
        yield Row(f"undistort {kind}, beside a remap", [image], ours, remap_by_lens)
        yield Row(f"affine warp of {kind} by 10°", [image], node("warp_affine", AFFINE), warp("WarpAffine", AFFINE))
        ours = node("warp_perspective", PERSPECTIVE)
        yield Row(f"perspective warp of {kind}", [image], ours, warp("WarpPerspective", PERSPECTIVE))

    ours = node("warp_affine", AFFINE, None, "cubic")
    yield Row("affine warp of RGB, cubic", [photo()], ours, warp("WarpAffine", AFFINE, "cubic"))
    ours = node("rectify", CAMERA, COEFFICIENTS, np.eye(3), CAMERA @ np.eye(3, 4))
    yield Row("rectify RGB, beside a remap", [photo()], ours, remap_by_lens)
    ours = node("undistort", CAMERA, COEFFICIENTS[:4], "equidistant")
    yield Row("undistort a fisheye's RGB", [photo()], ours)
    yield Row("RGB to 640×360, area", [photo()], node("resize", 640, 360, "area"), resize(640, 360, "area"))
    ours = node("resize", 1920, 1080)
    yield Row("RGB floats to 1080p, linear", [photo(3, "float32")], ours, resize(1920, 1080, "linear"))
    corners = np.random.default_rng(1).integers(0, (WIDTH - 500, HEIGHT - 500), (64, 2))
    sides = np.random.default_rng(2).integers(60, 500, (64, 2))
    boxes = np.hstack([corners, corners + sides]).astype(np.int32)
    moved = 3 * int(sides.prod(axis=1).sum() + 64 * 224 * 224)
    ours = node("resize_boxes", 224, 224)
    yield Row("64 boxes of RGB to 224²", [photo(), boxes], ours, resize_boxes, moved_bytes=moved)
