"""Colour, raw frames, a model's input and statistics."""

from collections.abc import Callable, Iterator
from typing import Any

import npp
import torch
from harness import HEIGHT, WIDTH, Call, Row, photo


def blank(*channels: int, dtype: Any = torch.uint8) -> Any:
    return torch.empty((HEIGHT, WIDTH, *channels), dtype=dtype, device="cuda")


def pointwise(name: str, channels: tuple[int, ...], *more: Any, dtype: Any = torch.uint8) -> Callable[..., Call]:
    """A function of NPP that takes a source, a target and their size."""

    def peer(source: Any) -> Call:
        target = blank(*channels, dtype=dtype)
        return npp.call(name, *npp.rows(source), *npp.rows(target), npp.size(target), *more, result=target)

    return peer


def rows() -> Iterator[Row]:
    yield Row("grey of RGB", [photo()], lambda vision, rgb: vision.gray(rgb), pointwise("RGBToGray_8u_C3C1R", ()))
