import cv2
import numpy as np
import pytest
import spg

from .opencv import BORDERS, FILTERS, TINY_SHAPES, assert_near, assert_same, by_opencv, each_format, only_on, refused

AFFINE = cv2.getRotationMatrix2D((40.3, 30.1), 17, 1.2)
PERSPECTIVE = np.array([[0.9, 0.13, 3.2], [-0.07, 1.1, -4.6], [0.002, -0.001, 1.05]])
CAMERA = np.array([[80.5, 0, 47.2], [0, 79.1, 30.6], [0, 0, 1]])
COEFFICIENTS = np.array([0.31, -0.12, 0.004, -0.007, 0.02, 0.05, -0.03, 0.01])
FISHEYE = np.array([-0.04, 0.02, -0.01, 0.003])


def scattered(noise, image, reach=4):
    """Positions all over an image, and past its edges."""
    return noise((12, 20, 2), "float32") * np.float32(np.add(image.shape[1::-1], 2 * reach)) - reach


def remapped(image, maps, filter="linear", border="constant", value=0):
    return by_opencv(cv2.remap, image, *maps, FILTERS[filter], borderMode=BORDERS[border], borderValue=value)


@pytest.mark.parametrize("filter", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("border", BORDERS)
def test_remap_with_each_filter_and_border(vision, noise, filter, border):
    if filter != "linear" and border != "constant":
        only_on(vision, "strict")
    image = noise((9, 12, 3))
    positions = scattered(noise, image, 14)
    positions[:6] = scattered(noise, image, -2)[:6]
    got = vision.remap(image, positions, filter=filter, border=border, value=(200, 9, 77))
    expected = remapped(image, (positions, None), filter, border, (200, 9, 77))
    (assert_same if filter == "nearest" else assert_near)(got, expected)


@each_format
def test_each_format_is_remapped(vision, noise, shape, dtype):
    only_on(vision, "strict")
    image = noise(shape, dtype)
    maps = cv2.split(scattered(noise, image)[:, : 20 - shape[1] % 2])
    # For two channels, OpenCV 5 still rounds positions to 1/32.
    channels = [remapped(channel, maps) for channel in np.atleast_3d(image).transpose(2, 0, 1)]
    assert_near(vision.remap(image, *maps), np.dstack(channels).squeeze())


def test_tiny_images_are_remapped(vision, noise):
    for shape in TINY_SHAPES:
        image = noise(shape)
        maps = (scattered(noise, image, 1), None)
        assert_near(vision.remap(image, *maps, border="reflect_101"), remapped(image, maps, border="reflect_101"))


def test_positions_that_are_no_numbers_lie_outside(vision, noise):
    image = noise((9, 12, 3))
    x = np.float32([[np.nan, np.inf, -np.inf, 1e20, -3e9, 0.5, 1.5, 2.5]])
    for maps in [(x, np.ones_like(x)), (np.ones_like(x), x)]:
        assert_near(vision.remap(image, *maps, value=7), remapped(image, maps, value=(7, 7, 7)))
        assert_same(vision.remap(image, *maps, "nearest"), remapped(image, maps, "nearest"))
        assert np.isin(np.asarray(vision.remap(image, *maps, "nearest", "wrap")), image).all()


@pytest.mark.parametrize("filter", ["linear", "cubic"])
def test_a_matrix_leads_from_the_source_to_the_result(vision, photo, noise, filter):
    for image in [photo, noise(photo.shape)]:
        expected = cv2.warpAffine(image, AFFINE, (96, 64), flags=FILTERS[filter])
        assert_near(vision.warp_affine(image, AFFINE, filter=filter), expected)
        expected = cv2.warpPerspective(image, PERSPECTIVE, (60, 41), flags=FILTERS[filter])
        assert_near(vision.warp_perspective(image, PERSPECTIVE, (60, 41), filter), expected)


def test_a_matrix_may_lead_backwards(vision, photo):
    matrix = np.array([[0.75, 0.25, -3.5], [-0.125, 1, 9]])
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    expected = cv2.warpAffine(photo, matrix, (96, 64), flags=flags, borderMode=cv2.BORDER_REFLECT)
    assert_same(vision.warp_affine(photo, matrix, filter="nearest", border="reflect", inverse=True), expected)


def test_halfway_the_even_pixel_is_the_nearest(vision, photo):
    """OpenCV's `warpAffine` may leave this to IPP, which rounds up."""
    doubling = np.diag([2.0, 2.0, 1.0])
    expected = cv2.warpPerspective(photo, doubling, (96, 64), flags=cv2.INTER_NEAREST)
    assert_same(vision.warp_affine(photo, doubling[:2], filter="nearest"), expected)


def test_a_horizon_may_cross_the_result(vision, photo):
    matrix = np.array([[1, 0, -20], [0, 1, -40], [0, 1 / 32, -1]])
    expected = cv2.warpPerspective(photo, matrix, (96, 64), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    assert_near(vision.warp_perspective(photo, matrix, inverse=True), expected)


@pytest.mark.parametrize(("count", "model"), [(4, "plumb_bob"), (5, "plumb_bob"), (8, "rational_polynomial")])
def test_undistort(vision, noise, photo, count, model):
    coefficients = COEFFICIENTS[None, :count]
    maps = cv2.initUndistortRectifyMap(CAMERA, coefficients, None, CAMERA, (96, 64), cv2.CV_32FC1)
    for image in [photo, noise(photo.shape)]:
        assert_near(vision.undistort(image, CAMERA, coefficients, model), remapped(image, maps))


def test_a_fisheye_is_undistorted_to_another_camera(vision, photo):
    wide = np.array([[20, 0, 30], [0, 20, 25], [0, 0, 1.0]])
    maps = cv2.fisheye.initUndistortRectifyMap(CAMERA / [[3], [3], [1]], FISHEYE, np.eye(3), wide, (64, 48), cv2.CV_32F)
    got = vision.undistort(photo, CAMERA / [[3], [3], [1]], FISHEYE, "equidistant", wide, (64, 48))
    assert_near(got, remapped(photo, maps))


@pytest.mark.parametrize("turn", [0.1, 1.3])
def test_rectify(vision, photo, turn):
    """The larger turn leaves some rays behind the camera."""
    rotation = cv2.Rodrigues(np.array([0.03, turn, -0.05]))[0]
    projection = np.array([[70, 0, 45, -8.4], [0, 70, 33, 0], [0, 0, 1, 0]])
    models = [("rational_polynomial", cv2, COEFFICIENTS), ("equidistant", cv2.fisheye, FISHEYE)]
    for model, module, coefficients in models:
        maps = module.initUndistortRectifyMap(CAMERA, coefficients, rotation, projection, (96, 64), cv2.CV_32FC1)
        assert_near(vision.rectify(photo, CAMERA, coefficients, rotation, projection, model), remapped(photo, maps))


def test_textures_are_taken(vision, noise):
    image = noise((9, 13, 4))
    positions = scattered(noise, image)
    assert_near(vision.remap(spg.texture(image), spg.texture(positions)), remapped(image, (positions, None)))


def test_bad_parameters_are_refused(vision, photo):
    x = np.zeros((4, 5), np.float32)
    with refused("expected a map with 2 channels of float32, but got one with 1 channel"):
        vision.remap(photo, x)
    with refused("`map` is 5×4, but `map_y` is 5×3"):
        vision.remap(photo, x, x[:3])
    with refused("only resizing has the filter `area`"):
        vision.remap(photo, x, x, "area")
    with refused("`matrix` has no inverse"):
        vision.warp_affine(photo, [[1, 2, 0], [2, 4, 0]])
    with refused("`matrix` has no inverse"):
        vision.warp_affine(photo, [[0.1, 0.7, 3], [0.3, 2.1, 1]])
    with refused("`matrix` has no inverse"):
        vision.warp_perspective(photo, np.arange(1, 10).reshape(3, 3) / 10)
    with refused("`matrix` holds NaN"):
        vision.warp_perspective(photo, PERSPECTIVE * np.nan, inverse=True)
    with refused("has no pixels"):
        vision.warp_affine(photo, AFFINE, (0, 4))
    with refused("the last row of `camera_matrix`"):
        vision.undistort(photo, CAMERA.T, COEFFICIENTS)
    with refused("`camera_matrix` has a focal length of 0"):
        vision.undistort(photo, np.zeros((3, 3)), COEFFICIENTS)
    with refused("`coefficients` has 3 numbers"):
        vision.undistort(photo, CAMERA, COEFFICIENTS[:3])
    with refused("`coefficients` has 5 numbers"):
        vision.undistort(photo, CAMERA, COEFFICIENTS[:5], "equidistant")
    with refused("`coefficients` has 14 numbers"):
        vision.undistort(photo, CAMERA, np.full(14, 0.01))
    with refused("`rectification` has no inverse"):
        vision.rectify(photo, CAMERA, COEFFICIENTS, np.zeros((3, 3)), np.eye(3, 4))
