"""What all functions of `spg.vision` share: their arguments, results and errors."""

import inspect
import pickle

import cv2
import numpy as np
import pytest
import spg
from conftest import KERNELS, library

CAMERA = np.array([[80.0, 0, 48], [0, 80, 32], [0, 0, 1]])
LENS = [-0.2, 0.05, 0, 0, 0]
POINTS = np.float32([[0, 0, 0, 1], [5, 0, 0, 2], [0.5, 0.5, 0.5, 3], [np.nan, 0, 0, 4], [-0.5, 0, 0, 5]])
INSIDE = POINTS[[0, 2, 4]]


def gray(rgb):
    return cv2.cvtColor(np.ascontiguousarray(rgb), cv2.COLOR_RGB2GRAY)


def undistorted(image, camera, lens):
    """`cv2.undistort` itself rounds positions to 1/32 pixel."""
    maps = cv2.initUndistortRectifyMap(camera, np.array(lens), None, camera, image.shape[1::-1], cv2.CV_32FC1)
    return cv2.remap(image, *maps, cv2.INTER_LINEAR)


def test_a_function_has_the_signature_and_comments_of_its_node():
    parameters = inspect.signature(spg.vision.resize).parameters
    assert list(parameters) == ["image", "width", "height", "filter", "device", "slang_on"]
    assert parameters["filter"].default == "linear"
    assert "bgr: Whether blue comes first" in spg.vision.gray.__doc__
    assert pickle.loads(pickle.dumps(spg.vision.gray)) is spg.vision.gray
    for name in spg.vision.__all__:
        doc = getattr(spg.vision, name).__doc__
        assert doc and "```" not in doc and "[`" not in doc, name


def test_host_arrays_may_have_any_strides(vision, photo):
    for view in [photo[3:40, 5:62], photo[::-1, ::2], photo.transpose(1, 0, 2), photo[..., ::-1]]:
        assert np.array_equal(vision.gray(view), gray(view))
    assert np.array_equal(vision.gray(bgr=True, rgb=spg.asarray(photo)), gray(photo[..., ::-1]))


def test_a_texture_passes_from_node_to_node(vision, photo):
    rgba = cv2.cvtColor(photo, cv2.COLOR_RGB2RGBA)
    flipped = vision.flip(spg.texture(rgba))
    assert np.array_equal(vision.gray(flipped), gray(photo[:, ::-1]))


def test_a_result_keeps_its_api_unless_another_is_asked_for(photo):
    device = spg.Device()
    flipped = spg.vision.flip(photo, slang_on="vulkan", device=device)
    assert np.array_equal(spg.vision.gray(flipped, device=device), gray(photo[:, ::-1]))
    assert device._counters()["allocations"] == 0
    assert np.array_equal(spg.vision.gray(flipped, slang_on="cuda"), gray(photo[:, ::-1]))


def test_a_matrix_and_a_list_come_in_many_forms(photo):
    expected = np.asarray(spg.vision.undistort(photo, CAMERA, LENS))
    assert np.abs(expected.astype(int) - undistorted(photo, CAMERA, LENS)).max() <= 1
    for camera, lens in [
        (CAMERA.tolist(), np.array([LENS])),
        (CAMERA.ravel(), np.array(LENS)[:, None]),
        (CAMERA.astype(np.int32), tuple(LENS)),
        (np.asfortranarray(CAMERA), [np.float64(part) for part in LENS]),
    ]:
        assert np.array_equal(spg.vision.undistort(photo, camera, lens), expected)
    assert np.array_equal(spg.vision.undistort(photo, CAMERA, None), photo)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda v, a: v.resize(a, 4), "`resize`: nothing is given for `height`; it takes `image`, `width`"),
        (lambda v, a: v.resize(a, 4, 4, "area", 1), "at most 4 arguments, but got 5"),
        (lambda v, a: v.resize(a, 4, 4, width=4), "`width` is given twice"),
        (lambda v, a: v.resize(a, 4, 4, filtre="area"), "no parameter `filtre`"),
        (lambda v, a: v.resize(a, 4, 4, "lanczos"), "`filter`: expected one of `nearest`, `linear`.*`lanczos`"),
        (lambda v, a: v.resize(a, 4.0, 4), "`width`: expected a count of 0 or more, but got 4.0"),
        (lambda v, a: v.resize(a, -4, 4), "`width`: expected a count of 0 or more, but got -4"),
        (lambda v, a: v.resize(a, 10**30, 4), "`width`: expected a count"),
        (lambda v, a: v.resize("photo.png", 4, 4), "`image`: expected an array, but got 'photo.png'"),
        (lambda v, a: v.resize(None, 4, 4), "`image`: expected an array, but got None"),
        (lambda v, a: v.resize(a.astype(float), 4, 4), "`image`: .*not an image; convert"),
        (lambda v, a: v.undistort(a, np.eye(4), LENS), r"expected 3 rows of 3 .*shape \[4, 4\]"),
        (lambda v, a: v.undistort(a, CAMERA, [0, "0"]), "`coefficients`: .* that has the text `0`"),
        (lambda v, a: v.warp_affine(a, np.eye(3, 2)), r"expected 2 rows of 3 .*shape \[3, 2\]"),
        (lambda v, a: v.convolve(a, [[1], [1, 2]]), "equally long rows"),
        (lambda v, a: v.resize_boxes(a, np.zeros((4, 3), np.int32), 2, 2), "are not `int4`s"),
        (lambda v, a: v.resize_boxes(a, [[0, 0, 1.5, 2]], 2, 2), "expected an array of int32"),
        (lambda v, a: v.gray(a, slang_on="metal"), "one of 'cuda', 'vulkan'"),
    ],
)
def test_a_wrong_argument_is_named(photo, call, message):
    with pytest.raises(spg.ArgumentError, match=message) as raised:
        call(spg.vision, photo)
    assert isinstance(raised.value, TypeError)


def test_a_dtype_names_a_choice(photo):
    for dtype in [np.float16, np.dtype("float16"), "Float16"]:
        assert spg.vision.convert(photo, dtype).dtype == np.float16


def test_an_operator_that_calls_a_node_is_asked_for_its_shapes(photo):
    with pytest.raises(spg.Error, match="`gray`: torch cannot learn .*`register_fake`"):
        spg._native.without_launches(lambda: spg.vision.gray(photo))


def test_several_results_are_a_named_tuple(photo):
    result = spg.vision.letterbox(photo, 48, 48)
    tensor, (scale, offset) = result
    assert tensor.shape == (1, 3, 48, 48) and tensor is result.tensor
    assert (scale, offset) == (((0.5, 0.5),), ((0, 8),)) and result.placement.scale == scale


def test_a_cloud_shows_just_its_points(vision, tmp_path):
    assert np.array_equal(vision.crop_box(POINTS, -1, 1), INSIDE)
    assert np.array_equal(spg.asarray(vision.crop_box(POINTS, -1, 1)), INSIDE)
    cloud = vision.crop_box(POINTS, (-1, -1, -1), [1, 1, 1])
    assert (cloud.shape, len(cloud), cloud.size, spg.empty_like(cloud).shape) == ((3, 4), 3, 12, (3, 4))
    spg.save(cloud, tmp_path / "cloud.npy")
    assert np.array_equal(np.load(tmp_path / "cloud.npy"), INSIDE)
    assert np.array_equal(vision.crop_box(cloud, 0, 1), INSIDE[:2])
    nothing = vision.crop_box(POINTS, 8, 9)
    assert np.asarray(nothing).shape == (0, 4) and np.asarray(vision.voxel_downsample(nothing, 1)).shape == (0, 4)


def test_a_cloud_moves_between_apis():
    cloud = spg.vision.crop_box(POINTS, -1, 1, slang_on="vulkan")
    assert np.array_equal(spg.vision.crop_box(cloud, 0, 9, slang_on="cuda"), INSIDE[:2])
    assert np.array_equal(cloud, INSIDE)


def test_a_lidar_composite_is_a_dict(vision):
    sweep = {"Coordinates": POINTS[:, :3].T, "Counts": np.int32([3])}
    assert np.array_equal(vision.crop_box(sweep, -1, 1), INSIDE[:2, :3])


def test_a_graph_chains_nodes_and_is_steady(vision, photo):
    @spg.graph
    def both(rgb, points):
        return vision.gray(vision.flip(rgb)), vision.crop_box(vision.crop_box(points, -1, 1), 0, 9)

    arguments, counts = [spg.asarray(photo), spg.asarray(POINTS)], []
    for _ in range(6):
        image, cloud = both(*arguments)
        counts.append(spg.default_device()._counters())
    assert np.array_equal(image, gray(photo[:, ::-1])) and np.array_equal(cloud, INSIDE[:2])
    assert counts[-1]["allocations"] == counts[-2]["allocations"]
    # A read-back between the nodes would cut the frame in two.
    assert vision.place != "gpu" or counts[-1]["replays"] == counts[-2]["replays"] + 1


def test_a_count_reaches_the_next_node_without_running_the_frame(spg_strict):
    """Reading a count back would run the launches so far, which the failure could then not take back."""
    written = np.zeros(1, np.float32)
    scale = spg.load(KERNELS / "numbers.cu").scale

    @spg.graph
    def fail(points, written):
        scale.over(1)(n=1, a=2, in_=[1], out=written)
        spg.vision.voxel_downsample(spg.vision.crop_box(points, -1, 1), 0.5)
        keys = spg.vision.sort(spg.vision.compact([3, 1, 2], [1, 1, 0]))
        pairs = spg.vision.sort_pairs(keys, spg.vision.scan(keys))
        spg.vision.reduce(spg.vision.compact(pairs.values, pairs.keys))
        raise KeyError

    with pytest.raises(KeyError):
        fail(POINTS, written)
    assert written[0] == 0


def test_earlier_results_outlive_later_calls(vision, noise):
    images = [noise((5, 8, 3)) for _ in range(4)]
    for result, image in zip([vision.gray(image) for image in images], images):
        assert np.array_equal(result, gray(image))


@pytest.mark.parametrize("name", ["torch", "cupy"])
@pytest.mark.parametrize("is_graph", [False, True])
def test_a_gpu_array_may_be_pitched_or_start_anywhere(gpu, noise, name, is_graph):
    other = library(name)
    upload = (lambda array: other.from_numpy(array).cuda()) if name == "torch" else other.asarray
    wrap = spg.graph if is_graph else (lambda function: function)
    to_gray, flip, crop = wrap(spg.vision.gray), wrap(spg.vision.flip), wrap(spg.vision.crop_box)
    for rgb in [noise((40, 320, 3)), noise((9, 101, 3))]:
        shared = upload(rgb)
        for part in [np.s_[:], np.s_[1:], np.s_[:, :100], np.s_[2:8, 16:300], np.s_[3:, 1:98], np.s_[::2, :7]]:
            assert np.array_equal(to_gray(shared[part]), gray(rgb[part]))
            assert np.array_equal(other.from_dlpack(flip(shared[part])).tolist(), rgb[part][:, ::-1])
    mono = noise((9, 128), np.float32)
    assert np.array_equal(flip(upload(mono)[:, :99]), mono[:, 98::-1])
    assert np.array_equal(other.from_dlpack(crop(upload(POINTS)[:, :3], -1, 1)).tolist(), INSIDE[:, :3])
    organised = noise((6, 64, 4), np.float32)
    assert np.array_equal(crop(upload(organised)[:, 16:48], 0, 1), organised[:, 16:48].reshape(-1, 4))
    assert np.array_equal(wrap(spg.vision.reduce)(upload(mono)[:, :96], "min"), [mono[:, :96].min()])
    with pytest.raises(spg.ArgumentError, match="contiguous"):
        to_gray(shared[:, ::2])
    with pytest.raises(spg.ArgumentError, match="contiguous.*bytes apart"):
        spg.load(KERNELS / "numbers.cu").scale.over(1)(n=1, a=1, in_=upload(mono)[:, :99], out=spg.empty(1))
