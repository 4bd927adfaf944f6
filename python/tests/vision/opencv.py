"""OpenCV as the reference for geometry and filters, and the images that they are tried on."""

import cv2
import numpy as np
import pytest
import spg

BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT,
    "reflect_101": cv2.BORDER_REFLECT_101,
    "wrap": cv2.BORDER_WRAP,
}
FILTERS = {"nearest": cv2.INTER_NEAREST, "linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC, "area": cv2.INTER_AREA}

# Each type, each number of channels, and rows that are aligned to 16 bytes, to 4 and not at all.
# The first two are wider and taller than a tile.
FORMATS = [
    ((19, 144, 3), "uint8"),
    ((18, 391), "uint8"),
    ((9, 13, 4), "uint8"),
    ((7, 16), "uint16"),
    ((6, 7, 3), "float16"),
    ((5, 10, 2), "float32"),
]
each_format = pytest.mark.parametrize(("shape", "dtype"), FORMATS, ids=lambda it: "x".join(map(str, np.ravel(it))))

# These share their kernels with the second format.
TINY_SHAPES = [(1, 1), (1, 7), (6, 1), (2, 3)]


def by_opencv(function, image, *arguments, **options):
    """OpenCV takes no halves, so it gets them as floats."""
    if image.dtype == np.float16:
        return function(image.astype(np.float32), *arguments, **options).astype(np.float16)
    return function(image, *arguments, **options)


def assert_same(got, expected):
    np.testing.assert_array_equal(np.asarray(got), expected, strict=True)


def assert_near(got, expected, floats=2e-5):
    """Within one step, and with no bias that a wrong rounding would give."""
    got = np.asarray(got)
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    tolerance = {"float32": floats, "float16": 2e-3}.get(got.dtype.name, 1)
    np.testing.assert_allclose(got.astype(float), expected.astype(float), rtol=0, atol=tolerance)
    if got.size > 1000:
        assert abs(np.mean(got.astype(float) - expected)) <= 0.3 * tolerance


def refused(text):
    return pytest.raises(spg.Error, match=text)


def only_on(vision, *places):
    """Every variant of a kernel is compiled anew, which takes software Vulkan a second."""
    if vision.place not in (*places, "gpu"):
        pytest.skip("other places cover it")
