import cv2
import numpy as np
import pytest
import spg

from .pixels import DTYPES, SIZES, assert_near, assert_same, stored, white


def test_gray_of_a_photograph_is_opencvs(vision, photo):
    assert_same(vision.gray(photo), cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))
    assert_same(vision.gray(photo, bgr=True), cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY))


@pytest.mark.parametrize("dtype, channels", [("uint8", 3), ("uint8", 4), ("uint16", 3)])
def test_gray_of_integers_is_exact(vision, noise, dtype, channels):
    for size in SIZES:
        image = noise((*size, channels), dtype)
        assert_same(vision.gray(image), cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_gray_of_floats(vision, noise, dtype):
    image = noise((5, 8, 3), dtype)
    assert_near(vision.gray(image), cv2.cvtColor(image.astype("float32"), cv2.COLOR_RGB2GRAY), dtype)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32"])
@pytest.mark.parametrize("width", [7, 8])
def test_every_format_is_loaded_and_stored(vision, noise, dtype, width):
    for order in ["r", "gr", "bgr", "abgr"]:
        image = noise((3, width, len(order)), dtype)
        assert_same(vision.reorder_channels(image, order), image[..., ::-1].squeeze())


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_missing_alpha_is_opaque(vision, noise, dtype):
    rgb = noise((3, 4, 3), dtype)
    assert_same(vision.reorder_channels(rgb, "rgba"), np.dstack([rgb, np.full((3, 4), white(dtype), dtype)]))


def test_channels_are_reordered_as_opencv_does(vision, photo):
    bgra = cv2.cvtColor(photo, cv2.COLOR_RGB2BGRA)
    assert_same(vision.reorder_channels(photo, "BGRA"), bgra)
    assert_same(vision.reorder_channels(bgra, "bgr"), photo)
    assert_same(vision.reorder_channels(photo[..., 1], "rgb"), cv2.cvtColor(photo[..., 1], cv2.COLOR_GRAY2RGB))


@pytest.mark.parametrize("source", DTYPES)
def test_every_type_converts_to_every_other(vision, noise, source):
    image = noise((3, 8), source) * np.dtype(source).type(1 if "int" in source else 300)
    image = np.minimum(image, 60_000) if source == "uint16" else image
    for target in DTYPES:
        assert_same(vision.convert(image, target), stored(image.astype(float), target))


def test_floats_are_rounded_half_to_even_and_saturated(vision):
    numbers = np.float32([[0.5, 1.5, 2.5, 254.5, 255.5, -0.6, 1e9, np.nan, np.inf, -np.inf, 0.49999997, 65534.5]])
    assert np.asarray(vision.convert(numbers, "uint8")).tolist() == [[0, 2, 2, 254, 255, 0, 255, 0, 255, 0, 0, 255]]
    assert np.asarray(vision.convert(numbers, "uint16"))[0, [4, 6, 11]].tolist() == [256, 65535, 65534]


def test_halves_are_rounded_as_numpy_does(vision):
    numbers = np.float32([[2049, 2051, 65519, 1e6, -1e6, np.nan, 1 + 2**-11 + 2**-20, -0.0]])
    with np.errstate(over="ignore"):
        assert_same(vision.convert(numbers, "float16"), numbers.astype("float16"))


def test_a_scale_and_an_offset(vision, photo):
    deep = photo * np.uint16(257)
    assert_same(vision.convert(deep, "uint8", scale=1 / 257), photo)
    assert_near(vision.convert(photo, "float32", scale=2 / 255, offset=-1), photo * (2 / 255) - 1, "float32")


def test_a_texture_gives_a_texture(vision, noise):
    rgba = noise((5, 7, 4))
    assert_same(vision.gray(spg.texture(rgba)), cv2.cvtColor(rgba, cv2.COLOR_RGBA2GRAY))
    assert_same(vision.to_buffer(spg.texture(rgba)), rgba)
    assert_same(vision.reorder_channels(spg.texture(rgba), "rgb"), rgba[..., :3])
    assert_same(vision.to_texture(rgba[..., :3]), cv2.cvtColor(rgba[..., :3], cv2.COLOR_RGB2RGBA))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda vision, rgb: vision.gray(rgb[..., 0]), "expected an image with 3 or 4 channels, but got one with 1"),
        (lambda vision, rgb: vision.gray(rgb.astype("float64")), "is not an image"),
        (lambda vision, rgb: vision.gray(rgb[None]), "is not an image"),
        (lambda vision, rgb: vision.gray(rgb[:0]), "an image of 4×0 has no pixels"),
        (lambda vision, rgb: vision.reorder_channels(rgb, "xyz"), "'z', which is no channel"),
        (lambda vision, rgb: vision.reorder_channels(rgb, ""), "1 to 4 channels"),
        (lambda vision, rgb: vision.reorder_channels(rgb[..., :2], "b"), "has 2 channels"),
        (lambda vision, rgb: vision.convert(rgb, "int8"), "uint8"),
        (lambda vision, rgb: vision.convert(rgb, "uint8", scale=np.inf), "`scale` holds inf"),
    ],
)
def test_bad_input_is_refused(noise, call, message):
    with pytest.raises(spg.Error, match=message):
        call(spg.vision, noise((2, 4, 3)))
