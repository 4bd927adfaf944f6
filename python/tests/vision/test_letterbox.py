import cv2
import numpy as np
import pytest
import spg

from .pixels import white

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def boxed(image, width, height, pad=114):
    """As detectors are trained, from 0 to 255, with channels last."""
    scale = min(width / image.shape[1], height / image.shape[0])
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    resized = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR).reshape(size[1], size[0], -1)
    left, top = (width - size[0]) // 2, (height - size[1]) // 2
    result = np.full((height, width, resized.shape[2]), pad, float)
    result[top : top + size[1], left : left + size[0]] = resized
    return result


def assert_within(tensor, images, steps=1.0):
    """The tensor is NCHW, from 0 to 1."""
    found, expected = np.asarray(tensor).transpose(0, 2, 3, 1) * 255.0, np.array(images)
    assert found.shape == expected.shape
    assert np.abs(found - expected).max() <= steps


def test_a_photograph_is_fitted_and_normalised(vision, photo):
    tensor, (scale, offset) = vision.letterbox(photo, 40, 40, mean=MEAN, std=STD, dtype="float16")
    assert tensor.dtype == np.float16
    assert_within(np.asarray(tensor) * STD[:, None, None] + MEAN[:, None, None], [boxed(photo, 40, 40)])
    # 13 rows are left, of which 7 go below.
    assert np.allclose(scale, [[40 / 96, 27 / 64]]) and np.array_equal(offset, [[0, 6]])


def test_a_list_may_have_any_sizes(vision, noise):
    images = [noise((*size, 3)) for size in [(1, 1), (5, 7), (31, 8), (1, 90)]]
    for width, height in [(16, 8), (13, 11), (1, 1)]:
        result = vision.letterbox(images, width, height)
        assert_within(result.tensor, [boxed(image, width, height) for image in images])
        assert len(result.placement.scale) == 4


def test_an_array_of_images_is_a_batch(vision, noise):
    stack, other = noise((3, 9, 14, 4)), noise((6, 5, 4))
    tensor, placement = vision.letterbox([other, stack], 8, 8, pad=0)
    assert_within(tensor, [boxed(image[..., :3], 8, 8, pad=0) for image in [other, *stack]])
    assert np.array_equal(placement.offset, [[0, 0], [0, 1], [0, 1], [0, 1]])


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_grey_of_other_types_gives_one_channel(vision, noise, dtype):
    stack = noise((2, 9, 14), dtype)
    expected = [boxed(image.astype("float32") * (255 / white(dtype)), 20, 17) for image in stack]
    assert_within(vision.letterbox(stack, 20, 17).tensor, expected, steps=0.01)


def test_bytes_with_channels_last_stretched_and_swapped(vision, photo):
    options = {"dtype": "uint8", "layout": "nhwc", "stretch": True, "swap_red_blue": True}
    tensor, (scale, offset) = vision.letterbox(spg.texture(cv2.cvtColor(photo, cv2.COLOR_RGB2RGBA)), 24, 32, **options)
    assert (tensor.dtype, tensor.shape) == (np.uint8, (1, 32, 24, 3))
    assert np.abs(np.asarray(tensor)[0].astype(int) - cv2.resize(photo[..., ::-1], (24, 32))).max() <= 1
    assert np.array_equal(scale, [[0.25, 0.5]]) and np.array_equal(offset, [[0, 0]])


@pytest.mark.parametrize("layout", ["nv12", "i420", "uyvy"])
def test_yuv_is_sampled_as_its_rgb(vision, noise, layout):
    frames = noise((2, 10, 18, 2) if layout == "uyvy" else (2, 15, 18))
    code = getattr(cv2, f"COLOR_YUV2RGB_{layout.upper()}")
    expected = [boxed(cv2.cvtColor(frame, code), 12, 12) for frame in frames]
    assert_within(vision.letterbox(frames, 12, 12, yuv=layout).tensor, expected)
    assert_within(vision.letterbox(list(frames), 12, 12, yuv=layout).tensor, expected)


@pytest.mark.parametrize(
    "shapes, options, message",
    [
        ([], {}, "`images`"),
        ([(0, 4, 4, 3)], {}, "holds no image"),
        ([(4, 4, 3), (4, 4)], {}, "some of the images are grey"),
        ([(4, 4, 2)], {}, "1, 3 or 4 channels"),
        ([(2, 2, 4, 4, 3)], {}, "is not an image"),
        ([(2, 3, 8, 8)], {}, r"a batch of shape \[2, 3, 8, 8\]"),
        ([(3, 8, 8)], {"mean": MEAN}, "the images are grey"),
        ([(4, 4, 3)], {"yuv": "nv12"}, "is not NV12"),
        ([(4, 4, 3)], {"std": 0}, "`std` holds 0"),
        ([(4, 4, 3)], {"width": 0}, "cannot resize to 0×8"),
    ],
)
def test_bad_input_is_refused(noise, shapes, options, message):
    with pytest.raises(spg.Error, match=message):
        spg.vision.letterbox([noise(shape) for shape in shapes], **{"width": 8, "height": 8, **options})
