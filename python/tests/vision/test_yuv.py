import cv2
import numpy as np
import pytest
import spg

from .pixels import assert_same

SIZES = [(2, 2), (6, 10), (6, 8), (20, 132)]
STANDARDS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
OTHERS = [("bt601", True), ("bt709", False), ("bt709", True), ("bt2020", False), ("bt2020", True)]


def to_yuv(standard, full_range):
    """The matrix, and what is added, from the standards' definitions."""
    red, blue = STANDARDS[standard]
    y = np.array([red, 1 - red - blue, blue])
    u, v = ([0, 0, 1] - y) / (2 * (1 - blue)), ([1, 0, 0] - y) / (2 * (1 - red))
    if full_range:
        return np.array([y, u, v]), [0, 128, 128]
    return np.array([219 * y, 224 * u, 224 * v]) / 255, [16, 128, 128]


def nv12_of_i420(i420):
    height = len(i420) // 3 * 2
    return np.vstack([i420[:height], i420[height:].reshape(2, -1).T.reshape(height // 2, -1)])


@pytest.mark.parametrize("layout", ["nv12", "nv21", "i420", "yuyv", "uyvy"])
def test_the_default_is_opencvs(vision, noise, layout):
    for height, width in SIZES:
        frame = noise((height - 1, width, 2) if "y" in layout else (height * 3 // 2, width))
        expected = cv2.cvtColor(frame, getattr(cv2, f"COLOR_YUV2RGB_{layout.upper()}"))
        assert_same(getattr(vision, f"{layout}_to_rgb")(frame), expected)


def test_a_photograph_goes_there_and_back_as_in_opencv(vision, photo):
    i420 = cv2.cvtColor(photo, cv2.COLOR_RGB2YUV_I420)
    nv12 = vision.rgb_to_nv12(photo)
    assert_same(nv12, nv12_of_i420(i420))
    assert_same(vision.nv12_to_rgb(nv12), cv2.cvtColor(i420, cv2.COLOR_YUV2RGB_I420))


@pytest.mark.parametrize("channels", [3, 4])
def test_nv12_of_noise_is_opencvs(vision, noise, channels):
    for size in SIZES:
        rgb = noise((*size, channels))
        assert_same(vision.rgb_to_nv12(rgb), nv12_of_i420(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)))


@pytest.mark.parametrize("standard, full_range", OTHERS)
def test_other_standards_follow_their_definitions(vision, noise, standard, full_range):
    matrix, zero = to_yuv(standard, full_range)
    rgb = noise((8, 16, 3))
    rgb[0, :8:2] = [[255, 0, 0], [0, 0, 255], [255, 255, 255], [0, 0, 0]]
    nv12 = np.asarray(vision.rgb_to_nv12(rgb, standard=standard, full_range=full_range))
    yuv = np.dstack([nv12[:8], nv12[8:].reshape(4, 8, 2).repeat(2, 0).repeat(2, 1)])
    expected = np.clip(rgb @ matrix.T + zero, 0, 255)
    assert np.abs(yuv - expected)[..., 0].max() < 0.501
    assert np.abs(yuv - expected)[::2, ::2].max() < 0.501

    back = np.asarray(vision.nv12_to_rgb(nv12, standard=standard, full_range=full_range))
    assert np.abs(back - np.clip((yuv - np.array(zero)) @ np.linalg.inv(matrix).T, 0, 255)).max() < 0.501


def test_a_texture_gives_rgba(vision, noise):
    nv12 = noise((6, 8))
    assert_same(vision.nv12_to_rgb(spg.texture(nv12)), cv2.cvtColor(nv12, cv2.COLOR_YUV2RGBA_NV12))


@pytest.mark.parametrize(
    "node, shape, dtype, message",
    [
        ("nv12_to_rgb", (4, 4), "uint8", "4 rows and 4 columns is not NV12"),
        ("i420_to_rgb", (3, 3), "uint8", "3 rows and 3 columns is not I420"),
        ("nv21_to_rgb", (3, 4), "uint16", "1 channel of uint16 is not NV21"),
        ("yuyv_to_rgb", (2, 8), "uint8", "1 channel of uint8 is not YUYV"),
        ("rgb_to_nv12", (3, 4, 3), "uint8", "even width and height, but the image is 4×3"),
        ("rgb_to_nv12", (2, 4, 3), "float32", "samples of uint8"),
    ],
)
def test_bad_frames_are_refused(node, shape, dtype, message):
    with pytest.raises(spg.Error, match=message):
        getattr(spg.vision, node)(np.zeros(shape, dtype))
