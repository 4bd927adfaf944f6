"""Filters of each pixel's neighbours. NPP repeats edge pixels, where some of ours reflect them."""

import ctypes
import functools
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import npp
import numpy as np
import spg
import torch
from harness import HEIGHT, WIDTH, Call, Row, node, photo

REPLICATE = 2

Peer = Callable[..., Call]


def bordered(name: str, *more: Any) -> Peer:
    """A filter of NPP that has a border. `more` is what describes its neighbourhood."""

    def peer(source: Any) -> Call:
        target = torch.empty_like(source)
        images = *npp.rows(source), npp.size(source), npp.struct(0, 0), *npp.rows(target), npp.size(target)
        return npp.call(npp.typed(name, source), *images, *more, REPLICATE, result=target)

    return peer


def square(side: int) -> tuple[Any, Any]:
    """A neighbourhood's size and its anchor."""
    return npp.struct(side, side), npp.struct(side // 2, side // 2)


def on_device(array: Any) -> Any:
    return torch.from_numpy(np.ascontiguousarray(array)).cuda()


def gaussian(taps: int) -> Peer:
    return bordered("FilterGaussAdvancedBorder", taps, on_device(cv2.getGaussianKernel(taps, 2, cv2.CV_32F)))


def median(side: int) -> Peer:
    def peer(source: Any) -> Call:
        count = ctypes.c_uint32()
        query = npp.size(source), square(side)[0], ctypes.byref(count), REPLICATE
        npp.call(npp.typed("FilterMedianBorderGetBufferSize", source), *query)()
        return bordered("FilterMedianBorder", *square(side), source.new_empty(count.value))(source)

    return peer


def sobel_to_shorts(source: Any) -> Call:
    target, three_by_three = torch.empty_like(source, dtype=torch.int16), 200
    images = *npp.rows(source), npp.size(source), npp.struct(0, 0), *npp.rows(target), npp.size(target)
    return npp.call("FilterSobelVertBorder_8u16s_C1R", *images, three_by_three, REPLICATE, result=target)


def ready_made_blur(file: str) -> Callable[..., Any]:
    """The launch that `spg::nodes::blur` makes for a sigma of 2. Only Rust has the node, and only textures serve it."""
    tiles = WIDTH // 16, math.ceil(HEIGHT / 84)
    weights = cv2.getGaussianKernel(13, 2, cv2.CV_32F)[6:, 0]
    textures: dict[int, Any] = {}

    @functools.cache
    def launch(vision: Any) -> Any:
        path = Path(__file__).parents[3] / "kernels" / file
        if path.suffix == ".cu" and vision.api == "cuda":
            kernel = spg.load(path, device=vision.device)["blur_tiles<6>"].grid(tiles, 96)
            return functools.partial(kernel, width=WIDTH, height=HEIGHT, weights=spg.asarray(weights))
        shader = spg.load(path.with_suffix(".slang"), device=vision.device, slang_on=vision.api).blur_tiles
        return functools.partial(shader.constant(radius=6).grid(tiles, 96), weights=spg.asarray(weights))

    def ours(vision: Any, image: Any) -> Any:
        if id(image) not in textures:
            textures[id(image)] = spg.asarray(photo(4)), spg.empty_like(photo(4)), image
        color, blurred, _ = textures[id(image)]
        launch(vision)(color=color, blurred=blurred)
        return blurred

    return ours


def rows() -> Iterator[Row]:
    for kind, channels in [("mono", 1), ("RGB", 3), ("RGBA", 4)]:
        image = photo(channels)
        yield Row(f"Gaussian of {kind}, sigma 2", [image], node("gaussian", 2), gaussian(13), target=0.25)
        for side in [3, 5]:
            sides = f"of {kind}, {side}×{side}"
            yield Row(f"box {sides}", [image], node("box_blur", side), bordered("FilterBoxBorder", *square(side)))
            kernel = np.random.default_rng(1).dirichlet(np.ones(side * side)).reshape(side, side).astype(np.float32)
            peer = bordered("FilterBorder32f", on_device(kernel[::-1, ::-1]), *square(side))
            yield Row(f"convolution {sides}", [image], node("convolve", kernel), peer)
            yield Row(f"median {sides}", [image], node("median", side), median(side))
        yield Row(f"erode {kind}, 3×3", [image], node("erode"), bordered("Erode3x3Border"))
        peer = bordered("DilateBorder", on_device(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))), *square(5))
        yield Row(f"dilate {kind}, an ellipse of 5×5", [image], node("dilate", 5, "ellipse"), peer)

    for language, file in [("CUDA C++", "blur_tiles.cu"), ("Slang", "blur_tiles.slang")]:
        yield Row(f"`nodes::blur` in {language}, sigma 2", [photo(4)], ready_made_blur(file), gaussian(13), target=0.25)
    floats = photo(1, "float32")
    yield Row("Gaussian of mono floats, sigma 2", [floats], node("gaussian", 2), gaussian(17), target=0.25)
    yield Row("box of RGB, 41×41", [photo()], node("box_blur", 41), bordered("FilterBoxBorder", *square(41)))
    yield Row("Sobel of mono floats", [floats], node("sobel", 1, 0), bordered("FilterSobelVertBorder"))
    yield Row("Sobel of mono to shorts", [photo(1)], node("sobel_int16", 1, 0), sobel_to_shorts)
    # NPP has none to floats, which are twice the bytes.
    ours = node("sobel", 1, 0)
    yield Row("Sobel of mono to floats, beside one to shorts", [photo(1)], ours, sobel_to_shorts, target=None)
