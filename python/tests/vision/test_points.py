"""Point nodes, against plain NumPy."""

import cv2
import numpy as np
import pytest
import spg
from numpy.testing import assert_allclose, assert_array_equal

LOW, HIGH = np.float32([-10, -8, -1]), np.float32([12, 8, 1.5])
CAMERA = np.float32([[61.5, 0, 31.25], [0, 60.25, 24.5], [0, 0, 1]])
NOT_FINITE = [[np.nan, 0, 0], [0, np.inf, 0], [0, 0, -np.inf]]
# For further cases of kernels with barriers, which fusion leaves as they are.
unfused = pytest.mark.parametrize("vision", ["strict", "vulkan", "gpu"], indirect=True)


def sweep(count, fields=4, seed=1):
    points = np.random.default_rng(seed).normal(0, [8, 8, 1, *[50] * (fields - 3)], (count, fields)).astype(np.float32)
    if count > 100:
        points[[5, 50, count - 1], :3] = NOT_FINITE
    return points


def is_finite(points):
    return np.isfinite(points[:, :3]).all(axis=1)


def is_inside(points, low, high):
    return is_finite(points) & ((points[:, :3] >= low) & (points[:, :3] <= high)).all(axis=1)


def centroids(points, leaf):
    points = points[is_finite(points)]
    cells = np.floor(points[:, :3] * (np.float32(1) / np.float32(leaf))) + np.float32(0)
    _, voxel_of, sizes = np.unique(cells[:, ::-1], axis=0, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), points.shape[1]))
    np.add.at(sums, voxel_of.ravel(), points.astype(float))
    return sums / sizes[:, None]


def pose(turn, translation):
    return np.vstack([np.column_stack([cv2.Rodrigues(np.float64(turn))[0], translation]), [0, 0, 0, 1]])


def moved(points, matrix):
    with np.errstate(invalid="ignore"):
        return np.column_stack([points[:, :3] @ matrix[:3, :3].T + matrix[:3, 3], points[:, 3:]])


def assert_same(result, expected):
    assert_array_equal(np.asarray(result), expected, strict=True)


def assert_close(result, expected, tolerance=1e-5):
    result = np.asarray(result)
    assert result.shape == expected.shape
    assert_allclose(result, expected, rtol=1e-6, atol=tolerance)


@pytest.mark.parametrize(("count", "fields"), [(0, 4), (1, 3), (2048, 4), (5001, 3), (5001, 7)])
def test_crop_box(vision, count, fields):
    points = sweep(count, fields)
    inside = is_inside(points, LOW, HIGH)
    assert_same(vision.crop_box(points, LOW, HIGH), points[inside])
    assert_same(vision.crop_box(points, LOW, HIGH, keep_outside=True), points[is_finite(points) & ~inside])
    assert_same(vision.crop_box(points, [-np.inf] * 3, [np.inf] * 3), points[is_finite(points)])


def test_a_box_includes_its_faces(vision):
    corners = [LOW, np.nextafter(LOW, -np.inf), HIGH, np.nextafter(HIGH, np.inf)]
    points = np.column_stack([corners, [np.nan, 1, np.inf, 3]]).astype(np.float32)
    assert_same(vision.crop_box(points, LOW, HIGH), points[[0, 2]])
    assert_same(vision.crop_box(points, HIGH, HIGH), points[[2]])


@pytest.mark.parametrize(
    ("count", "fields", "leaf"),
    [(0, 4, 1), (1, 3, 0.1), (5001, 4, 0.3), (5001, 6, (2, 0.7, 100)), (5001, 3, 1000), (3000, 4, 1e-4)],
)
@unfused
def test_voxel_downsample(vision, count, fields, leaf):
    points = sweep(count, fields)
    result = np.asarray(vision.voxel_downsample(points, leaf))
    assert_close(result, centroids(points, leaf))
    assert_same(vision.voxel_downsample(points, leaf), result)


@unfused
def test_points_on_the_faces_of_voxels(vision):
    points = np.random.default_rng(1).integers(-12, 12, (3000, 3)).astype(np.float32) * np.float32(0.1)
    points[:2] = [[0, 0, 0], [-0.0, -0.0, -0.0]]
    assert_close(vision.voxel_downsample(points, 0.1), centroids(points, 0.1))


@unfused
def test_far_points_leave_the_other_voxels_apart(vision):
    points = sweep(3000)
    points[:4, :3] = [[1e30, 0, 0], [3e9, -1e30, 2e37], [3e9, -1e30, 2e37], [-2e7, 1e12, -1e20]]
    assert_close(vision.voxel_downsample(points, 2), centroids(points, 2))


@unfused
def test_a_crowded_voxel_keeps_its_precision(vision):
    points = np.full((40_000, 4), [70.1, -33.3, 1.7, 255.3], np.float32)
    points[::1000, 0] = 10
    assert_close(vision.voxel_downsample(points, 0.5), centroids(points, 0.5))


@unfused
def test_other_fields_may_be_anything(vision):
    points = np.float32([[0, 0, 0, np.nan], [0, 0, 0, 1], *[[1, 0, 0, np.inf]] * 9, [2, 0, 0, 5]])
    assert_same(vision.voxel_downsample(points, 1), points[[0, 2, -1]])
    assert np.asarray(vision.voxel_downsample(np.float32(NOT_FINITE), 1)).shape == (0, 3)


def test_a_count_passes_from_node_to_node(vision):
    first, second, matrix = sweep(5001), sweep(300, seed=2), np.diag([2.0, 2, 2, 1])
    nothing = vision.crop_box(first, [90] * 3, [91] * 3)
    both = vision.concatenate(vision.crop_box(first, LOW, HIGH), vision.concatenate(nothing, second))
    result = vision.voxel_downsample(vision.transform_points(both, matrix), 1.5)
    expected = np.concatenate([first[is_inside(first, LOW, HIGH)], second])
    assert_close(result, centroids(moved(expected, matrix).astype(np.float32), 1.5))
    assert_same(both, expected)
    assert_same(vision.voxel_downsample(nothing, 1), first[:0])
    assert_same(vision.concatenate(first[:0], first[:0]), first[:0])


def test_compacted_points_are_a_cloud_if_each_row_is_one():
    points, keep = sweep(12), np.arange(12) % 3 > 0
    assert_same(spg.vision.crop_box(spg.vision.compact(points, keep), -np.inf, np.inf), points[keep])
    rings = spg.vision.compact(points.reshape(3, 4, 4), keep[:3])
    with pytest.raises(spg.Error, match="a row is not one point"):
        spg.vision.crop_box(rings, -np.inf, np.inf)


def test_a_large_sweep(vision):
    if vision.place in ("strict", "fused"):
        pytest.skip("the simulator takes too long")
    points = sweep(2_200_000 if vision.place == "gpu" else 130_000)
    cropped = vision.crop_box(points, LOW, HIGH)
    assert_close(vision.voxel_downsample(cropped, 0.2), centroids(points[is_inside(points, LOW, HIGH)], 0.2))


@pytest.mark.parametrize(("count", "valid"), [(700, 700), (-1, 0), (2000, 1000)])
def test_a_lidars_planes(vision, count, valid):
    points = sweep(1000, 5)
    lidar = {"Coordinates": points[:, :3].T, "Counts": np.int32([count])}
    expected = points[:valid][is_inside(points[:valid], LOW, HIGH)]
    assert_same(vision.crop_box(lidar, LOW, HIGH), expected[:, :3])
    lidar |= {"Age": points[:, 4], "Intensity": points[:, 3]}
    assert_same(vision.crop_box(lidar, LOW, HIGH), expected)


SCENE = """#usda 1.0
def RenderProduct "Product"
{
    rel orderedVars = <Thinned>
    def RenderVar "Sweep"
    {
        uniform string sourceName = "Sweep"
        token[] channels = ["Coordinates", "Counts", "Intensity"]
        opaque omni:rtx:aov
    }
    def RenderVar "Thinned"
    {
        uniform string sourceName = "Thinned"
        opaque omni:rtx:aov.connect = <../Voxels.outputs:output>
    }
    def Shader "Crop"
    {
        uniform token info:id = "spg:vision/CropBox"
        opaque inputs:points.connect = <../Sweep.omni:rtx:aov>
        float3 inputs:low = (-10, -8, -1)
        float3 inputs:high = (12, 8, 1.5)
        opaque outputs:output
    }
    def Shader "Voxels"
    {
        uniform token info:id = "spg:vision/VoxelDownsample"
        opaque inputs:points.connect = <../Crop.outputs:output>
        float inputs:leaf = 2
        opaque outputs:output
    }
}
"""


@pytest.mark.parametrize("vision", ["strict"], indirect=True)
def test_a_scene_thins_a_lidars_sweep(vision, tmp_path):
    (tmp_path / "thin.usda").write_text(SCENE)
    points = sweep(500)
    lidar = {"Coordinates": points[:, :3].T, "Counts": np.int32([400]), "Intensity": points[:, 3]}
    thinned = spg.Scene(tmp_path / "thin.usda")(Sweep=lidar)["Thinned"]
    assert_close(thinned, centroids(points[:400][is_inside(points[:400], LOW, HIGH)], 2))


@pytest.mark.parametrize(("count", "fields"), [(0, 3), (1, 3), (777, 5)])
def test_transform(vision, count, fields):
    points, matrix = sweep(count, fields), pose([0.3, -1.2, 2], [5, -3, 1])
    result, finite = np.asarray(vision.transform_points(points, matrix)), is_finite(points)
    assert_close(result[finite], moved(points[finite], matrix))
    assert_same(result[:, 3:], points[:, 3:])
    assert not is_finite(result[~finite]).any()


def test_a_pose_may_lack_its_last_row(vision):
    """As KITTI's do, which its files hold as 12 numbers."""
    points, matrix = np.float32([[1, 2, 3, 0.5]]), pose([0.3, -1.2, 2], [5, -3, 1])
    assert_close(vision.transform_points(points, matrix[:3]), moved(points, matrix))
    assert_close(vision.deskew(points, np.tile(matrix[:3].ravel(), (2, 1)), [0, 1], 3), moved(points, matrix))


def pose_at(time, poses, times):
    later = np.clip(np.searchsorted(times, time), 1, len(times) - 1)
    first, second = poses[later - 1], poses[later]
    share = np.clip((time - times[later - 1]) / (times[later] - times[later - 1]), 0, 1)
    turn = cv2.Rodrigues(first[:3, :3].T @ second[:3, :3])[0]
    between = first + share * (second - first)
    between[:3, :3] = first[:3, :3] @ cv2.Rodrigues(share * turn)[0]
    return between


@pytest.mark.parametrize(("count", "step"), [(2, 0), (2, 1e-4), (2, 0.05), (5, 1.0), (48, 0.01)])
def test_deskew(vision, count, step):
    random = np.random.default_rng(3)
    turns = [0.2, -0.1, 3.1] + np.cumsum(random.normal(0, step, (count, 3)), axis=0)
    poses = [pose(turn, random.normal(0, 1, 3)) for turn in turns]
    times = np.sort(random.random(count, np.float32)) / 10
    points = sweep(100, 5)
    points[:, 4] = random.uniform(-0.01, 0.11, 100)
    points[:count, 4] = times
    expected = [moved(point[None], pose_at(float(point[4]), poses, times.astype(float)))[0] for point in points]
    assert_close(vision.deskew(points, poses, times, time_field=4), np.array(expected))


def test_a_point_with_no_time_has_no_place(vision):
    result = vision.deskew(np.float32([[1, 2, 3, np.nan]]), [np.eye(4), np.eye(4)], [0, 1], 3)
    assert np.isnan(np.asarray(result)).all()


@pytest.mark.parametrize("shape", [(1, 1), (37, 91)])
def test_depth_to_points(vision, noise, shape):
    millimetres = noise(shape, np.uint16) // 8
    millimetres[1::3, ::5] = 0
    metres = millimetres / np.float32(1000)
    v, u = np.indices(shape)
    z = np.where(millimetres > 0, millimetres / 1000, np.nan)
    expected = np.dstack([(u - CAMERA[0, 2]) * z / CAMERA[0, 0], (v - CAMERA[1, 2]) * z / CAMERA[1, 1], z])
    for depth in [millimetres, spg.texture(millimetres), metres]:
        assert_close(vision.depth_to_points(depth, CAMERA), expected, 0)
    points = vision.depth_to_points(millimetres, CAMERA, unit=0.0002)
    assert_close(vision.crop_box(points, -1e9, 1e9), expected[millimetres > 0] / 5, 0)
    assert np.isnan(np.asarray(vision.depth_to_points(np.float32([[-1, np.inf, np.nan]]), CAMERA))).all()


def assert_nearest_win(projection, columns, rows, distances, shape, sign=1):
    """A point whose distance is NaN is not seen."""
    image, index = np.zeros(shape, np.float32), np.full(shape, -1, np.int32)
    seen = np.isfinite(distances) & (columns >= 0) & (columns < shape[1]) & (rows >= 0) & (rows < shape[0])
    for point in sorted(np.flatnonzero(seen), key=lambda point: (distances[point], point), reverse=True):
        pixel = int(rows[point]), int(columns[point])
        image[pixel], index[pixel] = sign * distances[point], point
    assert_same(projection.index, index)
    assert_allclose(np.asarray(projection.image), image, rtol=0 if distances.dtype == np.float32 else 3e-7)


def with_twins(points):
    return np.concatenate([points, points[:200], np.zeros((1, points.shape[1]), np.float32)])


def clear_of_edges(*positions):
    """The points that rounding cannot move to another pixel, whose edges are at whole numbers."""
    return ~np.any([np.abs(position - np.round(position)) < 1e-3 for position in positions], axis=0)


def test_project_to_camera(vision):
    def pixels(points):
        return cv2.projectPoints(points[:, :3].astype(float), np.zeros(3), np.zeros(3), CAMERA.astype(float), None)[0][
            :, 0
        ].T

    points = with_twins(sweep(4000) * np.float32([0.3, 0.3, 9, 1]))
    points = points[clear_of_edges(*pixels(np.nan_to_num(points, posinf=0, neginf=0)) + 0.5)]
    depths = np.where(is_finite(points) & (points[:, 2] > 0), points[:, 2], np.nan)
    columns, rows = np.rint(pixels(points))
    projection = vision.project_to_camera(points, 63, 47, CAMERA)
    assert_nearest_win(projection, columns, rows, depths, (47, 63))

    index = np.asarray(projection.index)
    assert_same(vision.gather_points(points, projection.index), np.where(index[..., None] >= 0, points[index], 0))
    to_camera = [[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]]
    from_lidar = points[:, [2, 0, 1]] * np.float32([1, -1, -1])
    assert_same(vision.project_to_camera(from_lidar, 63, 47, CAMERA, to_camera).index, index)


def test_a_camera_matrix_may_be_off_in_its_last_digits():
    # As `cv2.decomposeProjectionMatrix` leaves it.
    camera = CAMERA + [[0, 3e-14, 0], [0, 0, 0], [1e-17, 0, 0]]
    assert np.asarray(spg.vision.project_to_camera(np.float32([[1, 0.5, 4]]), 63, 47, camera).image)[32, 47] == 4


def test_project_to_range_image(vision):
    points = with_twins(sweep(4000))
    x, y, z = points[:, :3].astype(float).T
    ranges = np.linalg.norm([x, y, z], axis=0)
    with np.errstate(invalid="ignore"):
        columns = (180 - np.degrees(np.arctan2(y, x))) / 360 * 90
        rows = (3 - np.degrees(np.arcsin(z / ranges))) / 28 * 15
    clear = clear_of_edges(columns, rows) | (ranges == 0)
    projection = vision.project_to_range_image(points[clear], 90, 15, top_degrees=3, bottom_degrees=-25)
    assert_nearest_win(projection, columns[clear], rows[clear], ranges[clear], (15, 90))

    ahead_left_right_behind = np.float32([[1, 0, 0], [0, 2, 0], [0, -3, 0], [-4, 0.001, 0]])
    assert_close(
        vision.project_to_range_image(ahead_left_right_behind, 5, 1, 1, -1).image, np.float32([[4, 2, 1, 3, 0]])
    )


def test_project_to_grid(vision):
    points = with_twins(sweep(4000))
    points[:3, :3] = [LOW, HIGH, [0, 0, HIGH[2]]]
    columns, rows = ((points[:, :2] - LOW[:2]) * (np.float32([31, 17]) / (HIGH - LOW)[:2])).T
    depths = np.where(is_inside(points, LOW, HIGH) & (points[:, :2] < HIGH[:2]).all(axis=1), -points[:, 2], np.nan)
    assert_nearest_win(vision.project_to_grid(points, 31, 17, LOW, HIGH), columns, rows, depths, (17, 31), sign=-1)


def test_level_ground_is_not_minus_zero(vision):
    image, index = vision.project_to_grid(np.float32([[0, 0, 0]]), 1, 1, LOW, HIGH)
    assert_same(np.asarray(image).view(np.uint32), np.uint32([[0]]))
    assert_same(index, np.int32([[0]]))


def test_no_points_give_an_empty_image(vision):
    image, index = vision.project_to_camera(sweep(0), 1, 1, CAMERA)
    assert_same(image, np.float32([[0]]))
    assert_same(index, np.int32([[-1]]))
    assert_same(vision.gather_points(sweep(0), np.int32([-1, 0, 9])), np.zeros((3, 4), np.float32))


def test_draw_points(vision, photo):
    depth, expected = np.zeros(photo.shape[:2], np.float32), photo.copy()
    v, u = np.indices(depth.shape)
    dots = [
        (0, 0, 99, (0, 0, 255)),
        (20, 30, 20, (0, 255, 0)),
        (21, 32, 10, (255, 255, 0)),
        (63, 95, 1e-3, (255, 0, 0)),
    ]
    for row, column, distance, color in dots:
        depth[row, column] = distance
        expected[np.hypot(v - row, u - column) <= 2] = color
    assert_same(vision.draw_points(photo, depth, radius=2, max_depth=40), expected)


POINTS, SHIFT = sweep(4), pose([0, 0, 0], [1, 2, 3])
LIDAR = {"Coordinates": POINTS[:, :3].T, "Counts": np.int32([4])}
REFUSALS = [
    ("crop_box", (POINTS.astype(float), LOW, HIGH), "convert it to float32"),
    ("crop_box", (POINTS[:, :2], LOW, HIGH), "points × fields"),
    ("crop_box", (POINTS.ravel(), LOW, HIGH), "points × fields"),
    ("crop_box", (POINTS, HIGH, LOW), "`low` at most `high`"),
    ("crop_box", (POINTS, LOW, [1, np.nan, 1]), "no NaN"),
    ("crop_box", ({"Coordinates": POINTS}, LOW, HIGH), r"channels \[Coordinates\]"),
    ("crop_box", ({"Coordinates": POINTS[:, :3], "Counts": np.int32([4])}, LOW, HIGH), "every x, then every y"),
    ("crop_box", (LIDAR | {"Counts": np.float32([4])}, LOW, HIGH), "one uint32 or int32"),
    ("crop_box", (LIDAR | {"Intensity": np.ones(4)}, LOW, HIGH), "a float32 for each of the 4 points"),
    ("crop_box", (LIDAR | {"Intensity": POINTS[:3, 3]}, LOW, HIGH), "a float32 for each of the 4 points"),
    *[("voxel_downsample", (POINTS, leaf), "`leaf` is") for leaf in (0, -1, np.nan, np.inf, 1e-44, (1, 0, 1))],
    ("transform_points", (POINTS, SHIFT.T), "translation in the last column"),
    ("transform_points", (POINTS, SHIFT * np.nan), "finite"),
    ("deskew", (POINTS, [SHIFT], [0], 3), "2 to 48 poses"),
    ("deskew", (POINTS, [SHIFT] * 2, [1e9, 1e9 + 0.1], 3), "from the sweep's start"),
    ("deskew", (POINTS, [SHIFT, np.diag([2, 2, 2, 1])], [0, 1], 3), r"poses\[1\]` scales"),
    ("deskew", (POINTS, [SHIFT] * 2, [0, 1], 4), "have 4 fields"),
    ("concatenate", (POINTS, POINTS[:, :3]), "the same fields"),
    ("depth_to_points", (np.zeros((2, 2), np.uint8), CAMERA), "uint16 or floats"),
    ("depth_to_points", (np.zeros((2, 2), np.uint16), CAMERA.T), "fx, 0, cx"),
    ("project_to_camera", (POINTS, 4, 4, [[60, 0.5, 2], [0, 60, 2], [0, 0, 1]]), "fx, 0, cx"),
    ("project_to_camera", (POINTS, 0, 4, CAMERA), "0×4"),
    ("project_to_camera", (POINTS, 1 << 20, 1 << 20, CAMERA), "over the limit"),
    ("project_to_range_image", (POINTS, 4, 4, -25, 3), "top above the bottom"),
    ("project_to_grid", (POINTS, 4, 4, LOW, [np.inf, 9, 9]), "finite length"),
    ("draw_points", (np.zeros((2, 3, 3), np.uint8), np.zeros((3, 2), np.float32)), "picture's width and height"),
]


@pytest.mark.parametrize(("name", "arguments", "words"), REFUSALS)
def test_refusals(name, arguments, words):
    with pytest.raises(spg.Error, match=words):
        getattr(spg.vision, name)(*arguments)
