"""What the tests of pixel nodes share."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

DTYPES = ["uint8", "uint16", "float16", "float32"]
# One pixel, odd sides, whole fours, and more than one group of threads.
SIZES = [(1, 1), (5, 7), (3, 8), (9, 132)]


def white(dtype):
    return 1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max


def stored(numbers, dtype):
    """As an image of that type holds them."""
    if np.dtype(dtype).kind == "f":
        return numbers.astype(dtype)
    return np.clip(np.rint(np.nan_to_num(numbers)), 0, white(dtype)).astype(dtype)


def assert_same(found, expected):
    assert_array_equal(np.asarray(found), expected, strict=True)


def assert_near(found, numbers, dtype):
    """Integers may be rounded the other way only where the numbers are close to a half."""
    found = np.asarray(found)
    assert (found.dtype, found.shape) == (np.dtype(dtype), numbers.shape)
    if found.dtype.kind == "f":
        tolerance = 1e-3 if dtype == "float16" else 1e-5
        assert_allclose(found.astype(float), numbers, rtol=tolerance, atol=tolerance / 10)
    else:
        assert_allclose(found, np.clip(numbers, 0, white(dtype)), rtol=0, atol=0.5 + 1e-6 * white(dtype))
