import cv2
import numpy as np
import pytest
import spg

from .opencv import BORDERS, TINY_SHAPES, assert_near, assert_same, by_opencv, each_format, only_on, refused

SHAPES = {"rectangle": cv2.MORPH_RECT, "cross": cv2.MORPH_CROSS, "ellipse": cv2.MORPH_ELLIPSE}


def blurred(image, sigma, size=(0, 0)):
    return by_opencv(cv2.GaussianBlur, image, size, sigma)


def within_border(function, image, border):
    """OpenCV's filters refuse to wrap, so it adds the border first."""
    return function(cv2.copyMakeBorder(image, 20, 20, 20, 20, BORDERS[border]))[20:-20, 20:-20]


def test_a_photograph_is_filtered(vision, photo):
    kernel = np.float32([[0, -1, 0.5], [-1, 4, -1], [0.25, -1, 0]])
    assert_near(vision.gaussian(photo, 2), blurred(photo, 2))
    assert_near(vision.box_blur(photo, 3), cv2.blur(photo, (3, 3)))
    assert_near(vision.convolve(photo, kernel), cv2.filter2D(photo, -1, kernel))
    assert_same(vision.sobel(photo, 1, 0), cv2.Sobel(photo, cv2.CV_32F, 1, 0))
    assert_same(vision.sobel_int16(photo, 1, 0), cv2.Sobel(photo, cv2.CV_16S, 1, 0))
    assert_same(vision.median(photo, 3), cv2.medianBlur(photo, 3))
    assert_same(vision.erode(photo), cv2.erode(photo, None))
    assert_same(vision.dilate(photo, 3, "cross"), cv2.dilate(photo, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))))


@each_format
def test_each_format_is_filtered(vision, noise, shape, dtype):
    only_on(vision, "strict")
    image, kernel = noise(shape, dtype), noise((3, 4), "float32") / 4 - 0.03
    assert_near(vision.gaussian(image, 2), blurred(image, 2))
    assert_near(vision.convolve(image, kernel), by_opencv(cv2.filter2D, image, -1, kernel))
    assert_same(vision.median(image, 3), by_opencv(cv2.medianBlur, image, 3))
    assert_same(vision.dilate(image), by_opencv(cv2.dilate, image, None))
    expected = cv2.Sobel(image.astype(np.float32), cv2.CV_32F, 0, 1)
    assert_near(vision.sobel(image, 0, 1), expected)


def test_floats_are_blurred(vision, noise):
    image = noise((5, 10, 2), "float32")
    assert_near(vision.gaussian(image, 0.7), blurred(image, 0.7))


def test_tiny_images_are_filtered(vision, noise):
    only_on(vision, "strict")
    for image in map(noise, TINY_SHAPES):
        assert_near(vision.gaussian(image, 2), blurred(image, 2))
        assert_same(vision.median(image, 3), cv2.medianBlur(image, 3))
        assert_same(vision.median(image, 5), cv2.medianBlur(image, 5))
        assert_same(vision.dilate(image), cv2.dilate(image, None))


@pytest.mark.parametrize(("sigma", "dtype"), [(0.1, "u1"), (3, "u1"), (5.3, "u1"), (8, "u1"), (1, "u2"), (5, "u2")])
def test_a_gaussian_has_opencvs_fixed_point(vision, noise, sigma, dtype):
    """With exact weights, several of these would be two steps off."""
    only_on(vision, "strict")
    squares = (np.indices((30, 41)) // 9).sum(0) % 2 * np.iinfo(dtype).max
    for image in [squares.astype(dtype), noise((30, 41), dtype)]:
        assert_near(vision.gaussian(image, sigma), blurred(image, sigma))


@pytest.mark.parametrize(("sigma", "size"), [(0, (5, 3)), (0, (7, 9)), (0, (11, 1)), (4, (5, 3))])
def test_a_gaussian_of_a_given_size(vision, noise, sigma, size):
    only_on(vision, "strict")
    image = noise((12, 13), "float32")
    assert_near(vision.gaussian(image, sigma, size), blurred(image, sigma, size))


@pytest.mark.parametrize("border", BORDERS)
def test_each_border(vision, noise, border):
    only_on(vision, "strict")
    image, kernel = noise((7, 12, 3)), noise((9, 2), "float32") / 9
    expected = within_border(lambda padded: cv2.blur(padded, (5, 4)), image, border)
    assert_near(vision.box_blur(image, (5, 4), border), expected)
    expected = within_border(lambda padded: cv2.filter2D(padded, -1, kernel), image, border)
    assert_near(vision.convolve(image, kernel, border), expected)


def test_neighbourhoods_larger_than_a_tile(vision, noise):
    image, kernel = noise((14, 45)), noise((8, 11), "float32") / 44
    assert_near(vision.box_blur(image, (36, 5)), cv2.blur(image, (36, 5)))
    assert_near(vision.convolve(image, kernel), cv2.filter2D(image, -1, kernel))
    assert_same(vision.erode(image, (2, 35)), cv2.erode(image, np.ones((35, 2), np.uint8)))


@pytest.mark.parametrize(("dx", "dy", "size"), [(1, 0, 1), (0, 2, 1), (1, 1, 3), (2, 0, 3), (1, 2, 5), (3, 0, 7)])
def test_sobel(vision, noise, dx, dy, size):
    only_on(vision, "strict")
    image = noise((9, 14))
    assert_same(vision.sobel(image, dx, dy, size, 0.125), cv2.Sobel(image, cv2.CV_32F, dx, dy, ksize=size, scale=0.125))


@pytest.mark.parametrize(("shape", "size", "scale"), [((18, 391), 3, 0.5), ((9, 14, 3), 7, 1), ((1, 1), 3, 1)])
def test_sobel_to_shorts_rounds_and_saturates(vision, noise, shape, size, scale):
    only_on(vision, "strict")
    image = noise(shape)
    expected = cv2.Sobel(image, cv2.CV_16S, 0, 1, ksize=size, scale=scale)
    assert_same(vision.sobel_int16(image, 0, 1, size, scale), expected)


def test_a_median_of_five(vision, noise):
    """Few values make ties, and many find a missing exchange."""
    for image in [noise((26, 48)), noise((26, 48)) // 128]:
        assert_same(vision.median(image, 5), cv2.medianBlur(image, 5))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [(5, 7), (4, 2), (3, 1), (13, 9)])
def test_erode_and_dilate(vision, noise, shape, size):
    only_on(vision, "strict")
    image, element = noise((15, 17), "float32") - 0.5, cv2.getStructuringElement(SHAPES[shape], size)
    assert_same(vision.erode(image, size, shape), cv2.erode(image, element))
    assert_same(vision.dilate(image, size, shape), cv2.dilate(image, element))


def test_a_nan_reaches_only_as_far_as_weights_do(vision, noise):
    image, kernel = noise((9, 11), "float32"), np.float32([[0, 1, 0], [1, -4, 1], [0, 1, 0]])
    image[4, 5] = np.nan
    assert_near(vision.convolve(image, kernel), cv2.filter2D(image, -1, kernel))


def test_a_texture_is_taken(vision, noise):
    image = noise((9, 13, 4))
    assert_same(vision.dilate(spg.texture(image)), cv2.dilate(image, None))


def test_bad_parameters_are_refused(vision, photo):
    for sigma in [0, -1, np.nan, np.inf]:
        with refused("`sigma` is "):
            vision.gaussian(photo, sigma)
    with refused("`sigma` makes a neighbourhood .* over the limit of 4095"):
        vision.gaussian(photo, 1e300)
    with refused("`size` is 4×4"):
        vision.gaussian(photo, 1, 4)
    with refused("`size` makes a neighbourhood of 0×3"):
        vision.box_blur(photo, (0, 3))
    with refused("`kernel` holds NaN"):
        vision.convolve(photo, [[1, np.nan]])
    with refused("`kernel` makes a neighbourhood of 0×"):
        vision.convolve(photo, [[]])
    with refused("`dx` is 0 and `dy` is 0"):
        vision.sobel(photo, 0, 0)
    with refused("`dx` is 3 and `dy` is 0"):
        vision.sobel(photo, 3, 0)
    with refused("use `sobel`"):
        vision.sobel_int16(np.float32(photo), 1, 0)
    with refused("`size` is 7"):
        vision.median(photo, 7)
    with refused("over the limit of 65025 in all"):
        vision.erode(photo, 1001, "ellipse")
