import functools
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import spg

# The options of `spg.Device`, and the API.
PLACES = {
    "strict": ({"strict": True, "fusion": "off"}, "cuda"),
    "fused": ({"choice": "cpu", "fusion": "on"}, "cuda"),
    "vulkan": ({}, "vulkan"),
    "gpu": ({"fusion": "on"}, "cuda"),
}


@functools.cache
def device_of(place):
    return spg.Device(**PLACES[place][0])


@pytest.fixture(params=PLACES)
def vision(request):
    """`spg.vision` on each kind of device in turn, with that kind's name as `place` and its API as `api`."""
    place, api = request.param, PLACES[request.param][1]
    if place == "gpu" and not device_of(place).is_gpu:
        (pytest.fail if os.environ.get("SPG_REQUIRE_GPU") == "1" else pytest.skip)("there is no GPU")
    former = spg.default_device()
    spg.set_default_device(device_of(place))
    functions = {name: functools.partial(getattr(spg.vision, name), slang_on=api) for name in spg.vision.__all__}
    yield SimpleNamespace(place=place, api=api, **functions)
    spg.set_default_device(former)


@pytest.fixture
def photo():
    """A cat's eye and fur, as RGB of 96×64."""
    return spg.read(Path(__file__).parents[3] / "examples/data/chelsea.png")[80:144, 120:216, :3].copy()


@pytest.fixture
def noise():
    """Makes integers over their whole range, or floats from 0 to 1."""
    random = np.random.default_rng(1)

    def make(shape, dtype=np.uint8):
        if np.issubdtype(dtype, np.floating):
            return random.random(shape).astype(dtype)
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)

    return make
