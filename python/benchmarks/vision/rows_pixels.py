"""Colour, raw frames, a model's input and statistics."""

import ctypes
import functools
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import npp
import numpy as np
import spg
import torch
from harness import HEIGHT, WIDTH, Call, Row, node, photo

Peer = Callable[..., Call]

MATRIX = [[1.6, -0.4, -0.2], [-0.3, 1.5, -0.2], [0.1, -0.6, 1.5]]
BT601 = [[0.257, 0.504, 0.098, 16], [-0.148, -0.291, 0.439, 128], [0.439, -0.368, -0.071, 128]]
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
NPP_RGGB, NPP_ROUND_TO_EVEN = 1, 0


def rows() -> Iterator[Row]:
    yield from color_rows()
    yield from yuv_rows()
    yield from raw_rows()
    yield from statistics_rows()
    yield from model_rows()


def blank(*shape: int, dtype: Any = torch.uint8) -> Any:
    return torch.empty(shape, dtype=dtype, device="cuda")


def pointwise(name: str, channels: int, *more: Any, dtype: Any = torch.uint8) -> Peer:
    """A function of NPP that takes a source, a target, their size, and then `more` and any other inputs."""

    def peer(source: Any, *others: Any) -> Call:
        target = blank(HEIGHT, WIDTH, channels, dtype=dtype)
        return npp.call(name, *npp.rows(source), *npp.rows(target), npp.size(target), *more, *others, result=target)

    return peer


def twist(matrix: Any) -> Any:
    """NPP's matrix has a fourth column, which is added."""
    return npp.array(ctypes.c_float, *(number for row in matrix for number in [*row, 0][:4]))


def color_rows() -> Iterator[Row]:
    bgr, rgba = npp.array(ctypes.c_int, 2, 1, 0), npp.array(ctypes.c_int, 0, 1, 2, 3)
    yield Row("grey of RGB", [photo()], node("gray"), pointwise("RGBToGray_8u_C3C1R", 1))
    yield Row("grey of RGBA", [photo(4)], node("gray"), pointwise("RGBToGray_8u_AC4C1R", 1))
    yield Row("RGB to BGR", [photo()], node("reorder_channels", "bgr"), pointwise("SwapChannels_8u_C3R", 3, bgr))
    peer = pointwise("SwapChannels_8u_C3C4R", 4, rgba, 255)
    yield Row("RGB to RGBA", [photo()], node("reorder_channels", "rgba"), peer)
    peer = pointwise("Convert_8u32f_C3R", 3, dtype=torch.float32)
    yield Row("RGB bytes to floats", [photo()], node("convert", "float32"), peer)
    peer = pointwise("Convert_32f8u_C3R", 3, NPP_ROUND_TO_EVEN)
    yield Row("RGB floats to bytes", [photo().astype("float32")], node("convert", "uint8"), peer)
    peer = pointwise("Scale_16u8u_C1R", 1, 0)
    yield Row("mono of 16 bits to 8", [photo(1, "uint16")], node("convert", "uint8", scale=1 / 257), peer)
    yield Row("RGBA to a texture and back", [photo(4)], spg.graph(through_a_texture), moved_bytes=4 * photo(4).nbytes)


def through_a_texture(vision: Any, image: Any) -> Any:
    return vision.to_buffer(vision.to_texture(image))


def nv12_of(rgb: Any) -> Any:
    i420, height = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420), len(rgb)
    return np.vstack([i420[:height], i420[height:].reshape(2, -1).T.reshape(height // 2, -1)])


def yuv_rows() -> Iterator[Row]:
    def from_nv12(frame: Any) -> Call:
        rgb, planes = blank(HEIGHT, WIDTH, 3), npp.pointers(frame, frame[HEIGHT:])
        return npp.call("NV12ToRGB_8u_P2C3R", planes, WIDTH, *npp.rows(rgb), npp.size(rgb), result=rgb)

    def from_nv21(frame: Any) -> Call:
        rgba, planes = blank(HEIGHT, WIDTH, 4), npp.pointers(frame, frame[HEIGHT:])
        return npp.call("NV21ToRGB_8u_P2C4R", planes, WIDTH, *npp.rows(rgba), npp.size(rgba), result=rgba)

    def from_i420(frame: Any) -> Call:
        rgb, planes = blank(HEIGHT, WIDTH, 3), npp.pointers(frame, frame[HEIGHT:], frame[HEIGHT * 5 // 4 :])
        pitches = npp.array(ctypes.c_int, WIDTH, WIDTH // 2, WIDTH // 2)
        return npp.call("YCbCr420ToRGB_8u_P3C3R", planes, pitches, *npp.rows(rgb), npp.size(rgb), result=rgb)

    def to_nv12(rgb: Any) -> Call:
        frame = blank(HEIGHT * 3 // 2, WIDTH)
        planes = npp.pointers(frame, frame[HEIGHT:]), npp.array(ctypes.c_int, WIDTH, WIDTH)
        name = "RGBToNV12_8u_ColorTwist32f_C3P2R"
        return npp.call(name, *npp.rows(rgb), *planes, npp.size(rgb), twist(BT601), result=frame)

    yield Row("NV12 to RGB", [nv12_of(photo())], node("nv12_to_rgb"), from_nv12)
    yield Row("NV21 to RGB, beside one to RGBA", [nv12_of(photo())], node("nv21_to_rgb"), from_nv21)
    yield Row("I420 to RGB", [cv2.cvtColor(photo(), cv2.COLOR_RGB2YUV_I420)], node("i420_to_rgb"), from_i420)
    yuyv = cv2.cvtColor(photo(), cv2.COLOR_RGB2YUV_YUYV)
    yield Row("YUYV to RGB", [yuyv], node("yuyv_to_rgb"), pointwise("YCbCr422ToRGB_8u_C2C3R", 3))
    yield Row("UYVY to RGB", [yuyv[..., ::-1].copy()], node("uyvy_to_rgb"), pointwise("CbYCr422ToRGB_8u_C2C3R", 3))
    yield Row("RGB to NV12", [photo()], node("rgb_to_nv12"), to_nv12)


def demosaic_peer(raw: Any) -> Call:
    rgb = blank(HEIGHT, WIDTH, 3, dtype=raw.dtype)
    source = *npp.rows(raw), npp.size(raw), npp.whole(raw)
    return npp.call(f"CFAToRGB_{8 * raw.element_size()}u_C1C3R", *source, *npp.rows(rgb), NPP_RGGB, 0, result=rgb)


def black_level_peer(raw: Any) -> Call:
    target = torch.empty_like(raw)
    return npp.call("SubC_16u_C1RSfs", *npp.rows(raw), 64, *npp.rows(target), npp.size(raw), 0, result=target)


def table_peer(rgb: Any, table: Any) -> Call:
    return pointwise("LUTPalette_8u_C3R", 3, npp.pointers(table, table, table), 8)(rgb)


def develop(vision: Any, raw: Any) -> Any:
    rgb = vision.color_matrix(vision.demosaic(raw, "RGGB"), MATRIX)
    return vision.convert(vision.linear_to_srgb(rgb), "uint8", scale=1 / 257)


def raw_rows() -> Iterator[Row]:
    for bits, raw in [(8, photo(1)), (16, photo(1, "uint16"))]:
        yield Row(f"demosaic, {bits} bits", [raw], node("demosaic", "RGGB"), demosaic_peer)
        edge_aware = node("demosaic", "RGGB", method="edge_aware")
        yield Row(f"edge-aware demosaic, {bits} bits", [raw], edge_aware, demosaic_peer)
    yield Row("unpack RAW10", [photo(1, width=WIDTH // 4 * 5)], node("unpack_mipi", 10))
    yield Row("black level, 16 bits", [photo(1, "uint16")], node("black_level", 64), black_level_peer)
    peer = pointwise("ColorTwist32f_8u_C3R", 3, twist(np.diag([1.9, 1, 1.4])))
    yield Row("white balance of RGB", [photo()], node("white_balance", [1.9, 1, 1.4]), peer)
    peer = pointwise("ColorTwist32f_8u_C3R", 3, twist(MATRIX))
    yield Row("colour matrix", [photo()], node("color_matrix", MATRIX), peer)
    yield Row("sRGB curve, beside BT.709's", [photo()], node("linear_to_srgb"), pointwise("GammaFwd_8u_C3R", 3))
    peer = pointwise("GammaInv_8u_C3R", 3)
    yield Row("inverse sRGB curve, beside BT.709's", [photo()], node("srgb_to_linear"), peer)
    yield Row("lookup table on RGB", [photo(), np.arange(256, dtype="uint8")[::-1].copy()], node("look_up"), table_peer)
    yield Row("demosaic, matrix, curve and 16 bits to 8, fused", [photo(1, "uint16")], spg.graph(develop))


def histogram_peer(image: Any) -> Call:
    if image.ndim == 2:
        counts = blank(256, dtype=torch.int32)
        form, bins = "8u_C1R", [counts, 257, 0, 256]
    else:
        counts = blank(3, 256, dtype=torch.int32)
        form, bins = "8u_C3R", [npp.pointers(*counts), *(npp.array(ctypes.c_int, n, n, n) for n in (257, 0, 256))]
    scratch = npp.scratch(f"HistogramEvenGetBufferSize_{form}", npp.size(image), bins[1])
    return npp.call(f"HistogramEven_{form}", *npp.rows(image), npp.size(image), *bins, scratch, result=counts)


def mean_peer(form: str, image: Any) -> Call:
    scratch, mean = npp.scratch(f"MeanGetBufferHostSize_{form}", npp.size(image)), blank(3, dtype=torch.float64)
    channels = mean[: image[0, 0].numel()]
    return npp.call(f"Mean_{form}", *npp.rows(image), npp.size(image), scratch, mean, result=channels)


def statistics_rows() -> Iterator[Row]:
    for name, form, image in [("mono", "8u_C1R", photo(1)), ("RGB", "8u_C3R", photo())]:
        yield Row(f"histogram of {name}", [image], node("histogram"), histogram_peer)
        yield Row(
            f"minimum, maximum and mean of {name}, beside the mean alone",
            [image],
            lambda vision, image: vision.statistics(image).mean,
            functools.partial(mean_peer, form),
        )


@functools.cache
def compiled_letterbox() -> Callable[..., Any]:
    mean, std = (torch.tensor(numbers, device="cuda").view(1, 3, 1, 1) for numbers in (MEAN, STD))

    def letterbox(frames: Any) -> Any:
        y = (frames[:, :1080].float() - 16).clamp(min=0) * 1.164
        chroma = frames[:, 1080:].unflatten(2, (960, 2)).float() - 128
        u, v = chroma.repeat_interleave(2, 1).repeat_interleave(2, 2).unbind(3)
        rgb = torch.stack([y + 1.596 * v, y - 0.813 * v - 0.391 * u, y + 2.018 * u], 1).round().clamp(0, 255)
        small = torch.nn.functional.interpolate(rgb, (360, 640), mode="bilinear")
        return ((torch.nn.functional.pad(small, (0, 0, 140, 140), value=114) / 255 - mean) / std).half()

    compiled: Callable[..., Any] = torch.compile(letterbox)
    return compiled


def letterbox_peer(*frames: Any) -> Call:
    """It gets the frames in one tensor, however we do."""
    batch = frames[0] if len(frames) == 1 else torch.stack(frames)
    compiled_letterbox()(batch)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        tensor = compiled_letterbox()(batch)

    def replay(kept_alive: Any = batch) -> Any:
        graph.replay()
        return tensor

    return replay


def model_rows() -> Iterator[Row]:
    def ours(vision: Any, *frames: Any) -> Any:
        return vision.letterbox(frames, 640, 640, mean=MEAN, std=STD, dtype="float16", yuv="nv12").tensor

    frames, name = [nv12_of(photo(width=1920, height=1080))] * 8, "8 × 1080p NV12 to 640² f16"
    yield Row(name, [np.stack(frames)], ours, letterbox_peer, "torch.compile", target=0.15)
    yield Row(f"{name}, as a list", frames, ours, letterbox_peer, "torch.compile", target=0.15)
