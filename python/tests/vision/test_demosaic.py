import cv2
import numpy as np
import pytest
import spg

from .pixels import assert_same, white

OPENCV = {"RGGB": "BG", "GRBG": "GB", "GBRG": "GR", "BGGR": "RG"}


def opencv(raw, pattern, to="RGB"):
    return cv2.cvtColor(raw, getattr(cv2, f"COLOR_Bayer{OPENCV[pattern]}2{to}"))


def colors_of(shape, pattern):
    """The channel that each pixel of a mosaic has."""
    y, x = np.indices(shape)
    return np.array(["RGB".index(letter) for letter in pattern])[y % 2 * 2 + x % 2]


def mosaic(rgb, pattern):
    return np.take_along_axis(rgb, colors_of(rgb.shape[:2], pattern)[..., None], 2)[..., 0]


def hamilton_adams(raw, pattern):
    colors, plane = colors_of(raw.shape, pattern), raw.astype(float)

    def filtered(image, kernel):
        return cv2.filter2D(image, -1, np.array(kernel, float), borderType=cv2.BORDER_REFLECT_101)

    def guess_and_change(turn):
        change = abs(filtered(plane, turn([[-1, 0, 1]]))) + abs(filtered(plane, turn([[-1, 0, 2, 0, -1]])))
        return filtered(plane, turn([[-1, 2, 2, 2, -1]])) / 4, change

    (across, change_across), (along, change_along) = guess_and_change(np.array), guess_and_change(np.transpose)
    green = np.select(
        [change_across < change_along, change_along < change_across], [across, along], (across + along) / 2
    )
    green = np.where(colors == 1, plane, np.clip(np.floor(green + 0.5), 0, white(raw.dtype)))
    tent = np.outer([1, 2, 1], [1, 2, 1]) / 4
    red, blue = (np.floor(green + filtered((plane - green) * (colors == color), tent) + 0.5) for color in (0, 2))
    return np.clip(np.dstack([red, green, blue]), 0, white(raw.dtype)).astype(raw.dtype)


@pytest.mark.parametrize("pattern", OPENCV)
def test_bilinear_is_opencvs(vision, photo, noise, pattern):
    for raw in [mosaic(photo, pattern), noise((3, 4)), noise((3, 3)), noise((7, 9))]:
        assert_same(vision.demosaic(raw, pattern), opencv(raw, pattern))


def test_bilinear_of_16_bits_is_opencvs(vision, noise):
    for size in [(9, 132), (4, 5)]:
        raw = noise(size, "uint16")
        assert_same(vision.demosaic(raw, "GRBG"), opencv(raw, "GRBG"))


def test_a_mosaic_with_a_side_under_3_is_black_as_in_opencv(vision, noise):
    for size in [(1, 1), (2, 8), (5, 2)]:
        raw = noise(size)
        assert_same(vision.demosaic(raw, "RGGB"), opencv(raw, "RGGB"))


def test_a_texture_gives_rgba(vision, noise):
    raw = noise((5, 8))
    assert_same(vision.demosaic(spg.texture(raw), "RGGB"), opencv(raw, "RGGB", "RGBA"))


@pytest.mark.parametrize(
    "pattern, dtype, size",
    [("RGGB", "uint8", (3, 4)), ("GRBG", "uint8", (7, 9)), ("GBRG", "uint16", (9, 132)), ("BGGR", "uint16", (3, 3))],
)
def test_edge_aware_is_hamilton_and_adams(vision, noise, pattern, dtype, size):
    raw = noise(size, dtype)
    assert_same(vision.demosaic(raw, pattern, method="edge_aware"), hamilton_adams(raw, pattern))


def test_edge_aware_is_nearer_to_the_photograph(vision, photo):
    raw = mosaic(photo, "RGGB")
    ours = np.asarray(vision.demosaic(raw, "RGGB", method="edge_aware"))
    assert cv2.PSNR(ours, photo) > max(cv2.PSNR(opencv(raw, "RGGB", to), photo) for to in ["RGB", "RGB_EA"]) + 3


def test_bad_input_is_refused(noise):
    with pytest.raises(spg.Error, match="RGGB"):
        spg.vision.demosaic(noise((4, 4)), "RGBG")
    for raw in [noise((4, 4, 3)), noise((4, 4), "float32")]:
        with pytest.raises(spg.Error, match="expected an image with 1 channel of uint8 or uint16"):
            spg.vision.demosaic(raw, "RGGB")
