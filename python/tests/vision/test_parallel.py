"""Reduce, scan, compact and sort, against NumPy."""

import numpy as np
import pytest
import spg
from numpy.testing import assert_allclose, assert_array_equal

UFUNCS = {"sum": np.add, "min": np.minimum, "max": np.maximum}
# A group takes 2,048, 3,072 or 4,096 elements.
LENGTHS = [1, 33, 4097, 12_288]


@pytest.fixture
def vision(vision):
    if vision.place == "fused":
        pytest.skip("kernels with barriers do not fuse")
    return vision


def numbers(length, dtype, seed=1):
    random = np.random.default_rng(seed)
    if dtype == np.float32:
        # Sums of these are exact in any order.
        return random.integers(-200, 200, length).astype(dtype) / 4
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, length, dtype, endpoint=True)


def identity(operation, dtype):
    least, greatest = (-np.inf, np.inf) if dtype == np.float32 else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.array([{"sum": 0, "min": greatest, "max": least}[operation]], dtype)


def assert_same(result, expected):
    assert_array_equal(np.asarray(result), expected, strict=True)


@pytest.mark.parametrize(
    ("operation", "dtype"),
    [
        ("sum", np.uint32),
        ("sum", np.float32),
        ("min", np.int32),
        ("min", np.float32),
        ("max", np.uint32),
        ("max", np.float32),
    ],
)
def test_reduce_and_scan(vision, operation, dtype):
    for length in [0, *LENGTHS]:
        values = numbers(length, dtype)
        running = UFUNCS[operation].accumulate(np.concatenate([identity(operation, dtype), values]), dtype=dtype)
        assert_same(vision.reduce(values, operation), running[-1:])
        assert_same(vision.scan(values, operation), running[:-1])
        assert_same(vision.scan(values, operation, inclusive=True), running[1:])


def test_a_nan_spreads_through_floats(vision):
    values = np.float32([3, -np.inf, 1, np.nan, 2, -np.nan])
    for operation, ufunc in UFUNCS.items():
        assert_same(vision.scan(values, operation, inclusive=True), ufunc.accumulate(values))


def test_a_sum_of_floats_is_close_and_repeats(vision):
    values = np.random.default_rng(1).random(50_000, np.float32)
    first, second = (np.asarray(vision.reduce(values)) for _ in range(2))
    assert first == second
    assert_allclose(first, values.sum(dtype=float), rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.uint32, np.int32])
def test_sort(vision, dtype):
    for length in [0, *LENGTHS]:
        keys = numbers(length, dtype)
        assert_same(vision.sort(keys), np.sort(keys))


def test_sorted_pairs_keep_their_order(vision):
    greatest = np.full(5000, 0xFFFFFFFF, np.uint32)
    for keys in [numbers(9001, np.uint32) & 0x03000103, greatest, np.arange(5000, dtype=np.uint32)[::-1], greatest[:0]]:
        values = numbers(len(keys), np.float32)
        order = np.argsort(keys, kind="stable")
        result = vision.sort_pairs(keys, values)
        assert_same(result.keys, keys[order])
        assert_same(result.values, values[order])


def test_floats_sort_as_in_numpy(vision):
    odd = np.float32([np.nan, 0.0, -np.inf, -0.0, 1e-45, -np.nan, np.inf, -1e-45, 0.0, -3e38, 1])
    keys = np.concatenate([odd, numbers(100, np.uint32).view(np.float32), odd])
    order = np.argsort(keys, kind="stable")
    result = vision.sort_pairs(keys, np.arange(len(keys), dtype=np.int32))
    assert_same(result.values, order.astype(np.int32))
    assert np.asarray(result.keys).tobytes() == keys[order].tobytes()


@pytest.mark.parametrize("flag", [bool, np.uint32])
def test_compact(vision, flag):
    for length in [0, *LENGTHS]:
        for share, row in [(0, ()), (0.3, ()), (0.7, (3,)), (1, (2, 5))]:
            values = numbers((length, *row), np.int32)
            keep = np.random.default_rng(2).random(length) < share
            assert_same(vision.compact(values, (keep * 256).astype(flag)), values[keep])


def test_compact_moves_wide_elements(vision):
    values = np.arange(7, dtype=np.int64) << 40
    assert_same(vision.compact(values, np.uint8([0, 2, 0, 0, 1, 0, 255])), values[[1, 4, 6]])


@pytest.mark.parametrize("count", [0, 1, 4500, 2**32 - 1])
def test_a_count_on_the_device(vision, count):
    values, given = numbers(9001, np.uint32), np.uint32([count])
    valid = values[:count]
    assert_same(vision.reduce(values, count=given), valid.sum(dtype=np.uint32, keepdims=True))
    sums = np.cumsum(np.pad(valid, (0, len(values) - len(valid))), dtype=np.uint32)
    assert_same(vision.scan(values, inclusive=True, count=given), sums)
    assert_same(vision.compact(values, values % 3 == 0, count=given), valid[valid % 3 == 0])
    assert_same(np.asarray(vision.sort(values, count=given))[:count], np.sort(valid))


@pytest.mark.parametrize("share", [0, 0.4])
def test_a_count_passes_from_node_to_node(vision, share):
    keys, table = numbers(5000, np.uint32), numbers((5000, 3), np.float32)
    keep, odd = np.random.default_rng(2).random(5000) < share, np.arange(5000) % 2 == 1
    places, kept = np.arange(5000, dtype=np.uint32), keys[keep]

    def chain():
        valid, rows = vision.compact(keys, keep), vision.compact(table, keep)
        ordered = vision.sort(valid)
        return [
            vision.reduce(ordered),
            vision.scan(ordered, inclusive=True),
            vision.compact(ordered, odd),
            vision.compact(table, vision.compact(np.uint32(odd), keep)),
            vision.reduce(rows),
            vision.scan(rows, inclusive=True),
            vision.sort_pairs(valid, vision.compact(places, keep)).values,
            vision.sort_pairs(valid, places).values,
        ]

    expected = [
        kept.sum(dtype=np.uint32, keepdims=True),
        np.cumsum(np.sort(kept), dtype=np.uint32),
        np.sort(kept)[1::2],
        table[: len(kept)][odd[keep]],
        table[keep].ravel().sum(keepdims=True),
        np.cumsum(table[keep]).reshape(-1, 3),
        places[keep][np.argsort(kept, kind="stable")],
        np.argsort(kept, kind="stable").astype(np.uint32),
    ]
    for result, wanted in zip(spg.graph(chain)(), expected, strict=True):
        assert_same(result, wanted)


def test_counts_that_differ_or_were_read(vision):
    keys, values = (vision.compact([5, 4, 3, 2, 1], keep) for keep in ([1, 0, 1, 0, 0], [1, 1, 1, 0, 0]))
    assert len(keys) == 2
    for partner in [values, [5, 4], [5, 4, 0, 0, 0]]:
        assert_same(vision.sort_pairs(keys, partner).values, np.int32([4, 5]))
    for count, expected in [(np.int32([-1]), []), (np.uint32([2]), [2, 3]), (np.uint32([2**32 - 1]), [1, 2, 3])]:
        assert_same(vision.sort({"Values": np.float32([3, 2, 1]), "Count": count}), np.float32(expected))


def test_the_pixels_of_an_earlier_node_are_numbers(vision):
    image = numbers((4, 6, 3), np.float32)
    for given in [vision.flip(image, "vertical"), vision.to_texture(image[::-1, :, :2])]:
        pixels = image[::-1, :, : given.shape[-1]]
        assert_same(vision.scan(given, inclusive=True), np.cumsum(pixels).reshape(pixels.shape))
        assert_same(vision.reduce(given, "max"), pixels.ravel().max(keepdims=True))


def test_many_tiles(vision):
    """Past 64 tiles a sort takes another way, and past 1,024 a scan and a compaction do."""
    if vision.place == "strict":
        pytest.skip("the simulator takes too long")
    values = numbers(4_300_000, np.uint32)
    assert_same(vision.reduce(values), values.sum(dtype=np.uint32, keepdims=True))
    assert_same(vision.scan(values, inclusive=True), np.cumsum(values, dtype=np.uint32))
    assert_same(vision.compact(values, values % 5 == 0), values[values % 5 == 0])
    keys = values if vision.place == "gpu" else values[:270_000]
    order = vision.sort_pairs(keys, np.arange(len(keys), dtype=np.uint32)).values
    assert_same(order, np.argsort(keys, kind="stable").astype(np.uint32))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda vision: vision.scan(np.arange(4)), "convert it to uint32, int32 or float32"),
        (lambda vision: vision.reduce(np.uint8([1, 2, 3, 4])), "convert it to uint32, int32 or float32"),
        (lambda vision: vision.reduce(np.uint32([1]), "mean"), "sum"),
        (lambda vision: vision.reduce(np.uint32([1]), count=np.uint32([])), "one uint32"),
        (lambda vision: vision.sort(vision.compact([1], [1]), count=[1]), "`keys` has a count of its own"),
        (lambda vision: vision.sort_pairs(vision.compact([1, 2], [1, 0]), [1]), "2 keys, but 1 values"),
        (lambda vision: vision.sort({"Keys": np.uint32([1])}), r"channels \[Keys\]"),
        (lambda vision: vision.sort(np.zeros((2, 2), np.float32)), "flatten it"),
        (lambda vision: vision.sort_pairs(np.uint32([1, 2]), np.uint32([1])), "2 keys, but 1 values"),
        (lambda vision: vision.compact(np.uint32([1, 2]), np.array([True])), "a bool for each of the 2 rows"),
        (lambda vision: vision.compact(np.uint32([1, 2]), np.float32([0, 1])), "a bool for each of the 2 rows"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(spg.Error, match=words):
        call(spg.vision)
