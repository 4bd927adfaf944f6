"""Ray tracing, against brute force in doubles."""

import functools
from types import SimpleNamespace

import numpy as np
import pytest
import spg
from conftest import KERNELS
from spg.rays import Geometry, Instance, Mesh

OPAQUE, NOT_OPAQUE, FIRST_HIT, SKIP_CLOSEST, CULL_BACK, CULL_FRONT, CULL_OPAQUE, CULL_NOT_OPAQUE, SKIP_TRIANGLES = (
    1 << bit for bit in range(9)
)
FORMS = ["byQuery", "inCompute", "byPipeline"]
FACTS = np.dtype(
    [(name, "f4") for name in ["status", "t", "id", "index", "primitive", "is_front"]]
    + [("barycentrics", "f4", 2), ("origin", "f4", 3), ("direction", "f4", 3)]
    + [("to_world", "f4", (3, 4)), ("to_object", "f4", (3, 4)), ("candidates", "f4")]
)


@functools.cache
def kernels(api):
    return spg.load(KERNELS / "rays.slang", slang_on=api)


def rays_of(origins, directions, near=0, far=np.inf):
    rays = np.empty((*np.broadcast_shapes(np.shape(origins), np.shape(directions))[:-1], 8), np.float32)
    rays[..., :3], rays[..., 3], rays[..., 4:7], rays[..., 7] = origins, near, directions, far
    return rays.reshape(-1, 8)


def trace(vision, scene, rays, form="byQuery", flags=0, mask=255, constants=None, **more):
    facts = np.zeros(len(rays) * 39, np.float32)
    own = {"inCompute": {"count": len(rays)}, "byPipeline": {"missIndex": 0}}.get(form, {})
    launch = kernels(vision.api)[form].constant(**constants or {}).over(len(rays))
    launch(scene=scene, rays=rays.reshape(-1, 4), facts=facts, flags=flags, mask=mask, **own | more)
    return facts.view(FACTS)


def random_pose(random):
    pose = np.eye(4)
    pose[:3, :3] = np.linalg.qr(random.normal(size=(3, 3)))[0] * random.choice([-1, 1], 3) * random.uniform(0.5, 2, 3)
    pose[:3, 3] = random.uniform(-2, 2, 3)
    return pose


@functools.cache
def random_scene(seed):
    """Overlapping instances, mirrored ones among them, of heaps of triangles."""
    random = np.random.default_rng(seed)
    heaps = [
        (random.uniform(-1, 1, (n, 1, 3)) + random.normal(0, size, (n, 3, 3))).astype(np.float32)
        for n, size in [(1, 1), (7, 0.7), (300, 0.2)]
    ]
    meshes = [Mesh(heap.reshape(-1, 3), np.arange(heap.size // 3).reshape(-1, 3)) for heap in heaps]
    instances = [
        Instance(meshes[index % 3], random_pose(random), 100 - index, int(random.integers(256)), index % 2 == 0)
        for index in range(12)
    ]
    origins = random.uniform(-4, 4, (300, 3))
    directions = (random.uniform(-2, 2, (300, 3)) - origins) * random.uniform(0.3, 3, (300, 1))
    directions[:30] *= random.permuted([[1, 0, 0], [1, 1, 0]] * 15, axis=1)
    rays = rays_of(origins, directions, random.uniform(0, 0.3, 300), random.uniform(0.4, 4, 300))
    return [heaps[index % 3] for index in range(12)], instances, rays


def brute_force(heaps, instances, rays):
    """For every ray and every triangle: where they meet, if they do."""
    parts = []
    for index, (heap, instance) in enumerate(zip(heaps, instances, strict=True)):
        inverse = np.linalg.inv(instance.pose)
        origin, direction = rays[:, :3] @ inverse[:3, :3].T + inverse[:3, 3], rays[:, 4:7] @ inverse[:3, :3].T
        a, b, c = heap.astype(float).transpose(1, 0, 2)
        columns = np.stack(np.broadcast_arrays(-direction[:, None], b - a, c - a), -1)
        t, u, v = np.linalg.solve(columns, (origin[:, None] - a)[..., None])[..., 0].transpose(2, 0, 1)
        is_front = direction @ np.cross(b - a, c - a).T < 0
        own = [index, np.arange(len(heap)), instance.mask, instance.opaque]
        parts.append(np.broadcast_arrays(t, u, v, is_front, *own))
    names = ["t", "u", "v", "is_front", "index", "primitive", "mask", "is_opaque"]
    all = SimpleNamespace(**{name: np.hstack([part[at] for part in parts]) for at, name in enumerate(names)})
    margin = np.minimum.reduce([all.u, all.v, 1 - all.u - all.v, all.t - rays[:, 3:4], rays[:, 7:8] - all.t])
    all.meets, all.is_clear = margin > 0, (abs(margin) > 1e-4).all(1)
    return all


@functools.cache
def random_hits(seed):
    return brute_force(*random_scene(seed))


def accepted(all, flags, mask):
    is_opaque = (all.is_opaque & (flags & NOT_OPAQUE == 0)) | (flags & OPAQUE != 0)
    culls = np.where(all.is_front, CULL_FRONT, CULL_BACK) | np.where(is_opaque, CULL_OPAQUE, CULL_NOT_OPAQUE)
    is_seen = all.meets & (all.mask & mask != 0) & (flags & (culls | SKIP_TRIANGLES) == 0)
    return is_seen & (is_opaque | (all.primitive % 2 == 0))


def check_closest(found, instances, rays, all, is_accepted):
    found, rows = found[all.is_clear], np.flatnonzero(all.is_clear)
    assert len(rows) > 0.9 * len(rays)
    is_hit = is_accepted[rows].any(1)
    np.testing.assert_array_equal(found["status"], np.where(is_hit, 1, -1))
    np.testing.assert_array_equal(found["t"][~is_hit], rays[rows[~is_hit], 7])
    found, rows = found[is_hit], rows[is_hit]
    at = rows, np.where(is_accepted, all.t, np.inf)[rows].argmin(1)
    for name in ["index", "primitive", "is_front"]:
        np.testing.assert_array_equal(found[name], getattr(all, name)[at])
    np.testing.assert_array_equal(found["id"], 100 - all.index[at])
    poses = np.array([instance.pose for instance in instances])[all.index[at]]
    inverses = np.linalg.inv(poses)[:, :3]
    expected = {
        "t": all.t[at],
        "barycentrics": np.stack([all.u[at], all.v[at]], 1),
        "to_world": poses[:, :3],
        "to_object": inverses,
        "origin": np.einsum("nij,nj->ni", inverses[..., :3], rays[rows, :3]) + inverses[..., 3],
        "direction": np.einsum("nij,nj->ni", inverses[..., :3], rays[rows, 4:7]),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1e-3 if name == "barycentrics" else 1e-4, err_msg=name)


@pytest.mark.parametrize("form", FORMS)
def test_random_scenes(vision, form):
    cases = [0, OPAQUE, NOT_OPAQUE, CULL_BACK, CULL_FRONT | OPAQUE, CULL_OPAQUE, CULL_NOT_OPAQUE, SKIP_TRIANGLES]
    for case, flags in enumerate(cases):
        (_, instances, rays), all, mask = random_scene(case % 3), random_hits(case % 3), [255, 0x11][case % 2]
        found = trace(vision, Geometry(instances), rays, form, flags, mask)
        check_closest(found, instances, rays, all, accepted(all, flags, mask))
        assert flags == SKIP_TRIANGLES or (found["status"] == 1).sum() > 20


@pytest.mark.parametrize("form", ["byQuery", "byPipeline"])
def test_the_first_hit_is_some_hit(vision, form):
    (_, instances, rays), all = random_scene(0), random_hits(0)
    found = trace(vision, Geometry(instances), rays, form, FIRST_HIT)
    is_it = (all.index == found["index"][:, None]) & (all.primitive == found["primitive"][:, None])
    is_accepted = accepted(all, 0, 255)
    np.testing.assert_array_equal((found["status"] == 1)[all.is_clear], is_accepted.any(1)[all.is_clear])
    assert (is_it & is_accepted).any(1)[all.is_clear & (found["status"] == 1)].all()


def test_the_shaders_are_chosen(vision):
    (_, instances, rays), all = random_scene(1), random_hits(1)
    run = functools.partial(trace, vision, Geometry(instances), rays[all.is_clear], "byPipeline", NOT_OPAQUE)
    meets, is_even = (all.meets & (all.mask != 0))[all.is_clear].any(1), accepted(all, NOT_OPAQUE, 255)[all.is_clear]
    np.testing.assert_array_equal(run(missIndex=1)["status"], np.where(is_even.any(1), 1, -2))
    np.testing.assert_array_equal(run(missIndex=9)["status"], is_even.any(1))
    found = run(constants={"anyHit": "keepFirst", "miss0": "shadow"})
    np.testing.assert_array_equal(found["status"], np.where(meets, 1, -2))
    np.testing.assert_array_equal(found["candidates"], meets)
    found = trace(vision, Geometry(instances), rays[all.is_clear], "byPipeline", OPAQUE | SKIP_CLOSEST)
    np.testing.assert_array_equal(found["status"], np.where(meets, 0, -1))


def ball(random, rings=12):
    """A closed surface with bumps, around the origin."""
    up, around = np.meshgrid(np.arange(1, rings) * np.pi / rings, np.arange(rings) * 2 * np.pi / rings, indexing="ij")
    points = np.stack([np.sin(up) * np.cos(around), np.sin(up) * np.sin(around), np.cos(up)], -1).reshape(-1, 3)
    grid = np.vstack([[len(points)] * rings, np.arange(len(points)).reshape(-1, rings), [len(points) + 1] * rings])
    a, b, c, d = grid[:-1], grid[1:], np.roll(grid[1:], -1, 1), np.roll(grid[:-1], -1, 1)
    triangles = np.vstack([np.stack([a, b, c], -1)[:-1].reshape(-1, 3), np.stack([a, c, d], -1)[1:].reshape(-1, 3)])
    points = np.vstack([points, [[0, 0, 1], [0, 0, -1]]]) * random.uniform(0.9, 1.1, (len(points) + 2, 1))
    return points.astype(np.float32), triangles


@pytest.mark.parametrize(("size", "offset"), [(1, 0), (1e-6, 0), (1e9, 0), (1, 3000)])
def test_no_ray_slips_through_an_edge_or_a_corner(vision, size, offset):
    random = np.random.default_rng(2)
    points, triangles = ball(random)
    points = points * np.float32(size) + np.float32(offset)
    share = random.random((len(triangles), 3, 1))
    targets = np.vstack(
        [points, (points[triangles] * share + points[np.roll(triangles, 1, 1)] * (1 - share)).reshape(-1, 3)]
    )
    origins = (random.uniform(-0.1, 0.1, targets.shape) * size + offset).astype(np.float32)
    for pose in [np.eye(4), random_pose(random) * [1, 1, 1, 0] + np.diag([0, 0, 0, 1])]:
        scene = Geometry([Instance(Mesh(points, triangles), pose)])
        rays = rays_of(origins @ pose[:3, :3].T, (targets - origins) @ pose[:3, :3].T)
        found = trace(vision, scene, rays)
        assert (found["status"] == 1).all()
        np.testing.assert_allclose(found["t"], 1, atol=1e-2)


def test_a_ray_exactly_through_an_edge_is_one_candidate(vision):
    x, y = np.meshgrid(np.arange(5), np.arange(5))
    corner = (5 * y + x)[:-1, :-1].reshape(-1, 1)
    # Only the odd triangles have an area, and the shader keeps none of them.
    triangles = np.hstack([0 * corner + [0, 0, 0], corner + [0, 1, 6], 0 * corner + [0, 0, 0], corner + [0, 6, 5]])
    with pytest.warns(spg.KernelWarning, match="32 of the mesh's triangles have no area"):
        scene = Geometry([Mesh(np.stack([x, y, 0 * x], -1).reshape(-1, 3), triangles.reshape(-1, 3))])
    x, y = np.meshgrid(np.arange(1, 8) / 2, np.arange(1, 8) / 2)
    for z in [-1, 1]:
        rays = rays_of(np.stack([x, y, 0 * x + z], -1), [0, 0, -z])
        assert (trace(vision, scene, rays, flags=NOT_OPAQUE)["candidates"] == 1).all()
        assert (trace(vision, scene, rays)["t"] == 1).all()


def test_a_hierarchy_that_would_be_too_deep(vision):
    # Each triangle is so much smaller than the one before that a good hierarchy would be a list.
    sizes = 2.0 ** np.arange(40, -30, -1)
    points = sizes[:, None, None] * [[-1, -1, 1], [1, -1, 1], [0, 1, 1]]
    mesh = Mesh(points.reshape(-1, 3), np.arange(3 * len(sizes)).reshape(-1, 3))
    poses = [np.diag([1, 1, 1 + step / 64, 1]) for step in range(8)]
    rays = rays_of([0, 0, 0], np.tile([0, 0, 1], (len(sizes), 1)), 0.99 * sizes)
    found = trace(vision, Geometry(Instance(mesh, pose) for pose in poses), rays)
    np.testing.assert_array_equal(found["primitive"], np.arange(len(sizes)))


def test_nothing_and_rays_that_are_none_miss(vision):
    _, instances, rays = random_scene(0)
    for scene in [[], [Mesh([], [])], [Instance(instances[2].mesh, mask=0)]]:
        assert (trace(vision, Geometry(scene), rays[:9])["status"] == -1).all()
    broken = np.vstack([rays_of(0, np.eye(3) * bad) for bad in [0, np.nan]] + [rays_of([np.inf, 0, 0], np.eye(3))])
    assert (trace(vision, Geometry(instances), np.vstack([broken, rays_of(0, np.eye(3), 2, 1)]))["status"] == -1).all()


def test_updates(vision):
    heaps, instances, rays = random_scene(2)
    scene, random = Geometry(instances[:5]), np.random.default_rng(3)
    for count in [5, 2, 12, 0, 12]:
        moved = [Instance(it.mesh, random_pose(random), it.id) for it in instances[:count]]
        scene.update(moved)
        found = trace(vision, scene, rays)
        if moved:
            all = brute_force(heaps[:count], moved, rays)
            check_closest(found, moved, rays, all, all.meets)
        else:
            assert (found["status"] == -1).all()


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 1, 70), (1, 3, 33), (2, 9, 9), (1, 17, 2)])
def test_each_point_of_a_launch_runs_once(vision, shape):
    facts = np.zeros(shape, np.float32)
    kernels(vision.api).places.over(shape)(facts=facts)
    z, y, x = np.indices(shape) + np.reshape(shape, (3, 1, 1, 1))
    np.testing.assert_array_equal(facts, x + 100 * y + 10000 * z)


TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Mesh(TRIANGLE, [[0, 1, 3]]), "triangle 0 has the index 3, but there are 3 points"),
        (lambda: Mesh(TRIANGLE, [[0, 1, -1]]), "has the index -1"),
        (lambda: Mesh(TRIANGLE, [[0.0, 1.0, 2.0]]), "`triangles` holds float64"),
        (lambda: Mesh(TRIANGLE, [[0, 1, 2, 0]]), r"`triangles` is shaped \(1, 4\)"),
        (lambda: Mesh([*TRIANGLE, [np.nan, 0, 0]], [[0, 1, 2], [0, 1, 3]]), "point 3, a corner of triangle 1"),
        (lambda: Geometry([TRIANGLE]), "instance 0 is of a list"),
        (lambda: Geometry([Instance(Mesh(TRIANGLE, [[0, 1, 2]]), np.diag([1, 0, 1, 1]))]), "instance 0.*no inverse"),
        (lambda: Geometry([Instance(Mesh(TRIANGLE, [[0, 1, 2]]), np.tri(4))]), "transpose it"),
        (lambda: Geometry([Instance(Mesh(TRIANGLE, [[0, 1, 2]]), mask=256)]), "the mask 256"),
        (lambda: trace(SimpleNamespace(api="cuda"), np.zeros((9, 4), np.uint32), rays_of(0, np.eye(3))), "geometry"),
        (lambda: kernels("cuda").places.over(1)(facts=Geometry([])), "geometry"),
        (lambda: spg.vision.spinning_lidar(np.zeros((9, 4), np.uint32)), "geometry"),
        (lambda: spg.vision.spinning_lidar(Geometry([]), channels=0), "`channels` is 0"),
        (lambda: spg.vision.spinning_lidar(Geometry([]), near=5, far=1), "`near` is 5"),
        (lambda: spg.vision.depth_camera(Geometry([]), 4, 4, np.eye(3), np.diag([1, 0, 1, 1])), "column 1 of `pose`"),
    ],
)
def test_mistakes(make, message):
    with pytest.raises(spg.Error, match=message):
        make()


def first_hits(origin, directions, near, far):
    """Of the opaque instances of a random scene: `t` or 0, the id or -1, the normal, and whether that is certain."""
    heaps, instances, _ = random_scene(0)
    all = brute_force(heaps, instances, rays_of(origin, directions, near, far))
    t = np.where(accepted(all, OPAQUE, 255), all.t, np.inf)
    corners = np.vstack([heap @ it.pose[:3, :3].T for heap, it in zip(heaps, instances, strict=True)])[t.argmin(1)]
    normal = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normal *= (-np.sign((normal * directions).sum(1)) / np.linalg.norm(normal, axis=1))[:, None]
    is_hit = np.isfinite(t.min(1))
    ids = np.where(is_hit, 100 - all.index[0, t.argmin(1)], -1)
    return np.where(is_hit, t.min(1), 0), ids, normal * is_hit[:, None], all.is_clear


POSE = np.array([[0.6, 0, 0.8, 5], [0, 1, 0, 0.5], [-0.8, 0, 0.6, 4], [0, 0, 0, 1]])


def test_the_depth_camera(vision):
    scene, matrix = Geometry(random_scene(0)[1]), [[20, 0, 11], [0, 18, 7.5], [0, 0, 1]]
    frame = vision.depth_camera(scene, 23, 17, matrix, POSE * [3, 3, 3, 1], near=2, far=4, meters_per_unit=0.5)
    v, u = np.indices((17, 23)).reshape(2, -1)
    directions = np.stack([(u - 11) / 20, (7.5 - v) / 18, 0 * u - 1], 1) @ POSE[:3, :3].T
    t, ids, normal, is_clear = first_hits(POSE[:3, 3], directions, 4, 8)
    assert 50 < (ids >= 0).sum() < 350
    assert np.shape(frame.normal) == (17, 23, 3)
    np.testing.assert_array_equal(np.ravel(frame.id)[is_clear], ids[is_clear])
    np.testing.assert_allclose(np.ravel(frame.depth)[is_clear], t[is_clear] / 2, atol=1e-4)
    np.testing.assert_allclose(np.asarray(frame.normal).reshape(-1, 3)[is_clear], normal[is_clear], atol=1e-3)


def test_the_lidar(vision):
    pose = POSE * [1, 1, 1, 0.1] + np.diag([0, 0, 0, 0.9])
    sweep = vision.spinning_lidar(Geometry(random_scene(0)[1]), pose, 5, 21, 20, -40, 0.2, 3)
    azimuth, elevation = np.meshgrid(np.pi * (1 - (2 * np.arange(21) + 1) / 21), np.radians([20, 5, -10, -25, -40]))
    beams = np.stack([np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)], -1)
    beams = beams.transpose(1, 0, 2).reshape(-1, 3)
    t, _, normal, is_clear = first_hits(pose[:3, 3], beams @ pose[:3, :3].T, 0.2, 3)
    assert is_clear.all()
    expected = np.column_stack([beams * t[:, None], -(normal * (beams @ pose[:3, :3].T)).sum(1)])[t > 0]
    assert 10 < len(expected) < 100
    assert (np.asarray(sweep.counts)[0], sweep.max_points) == (len(expected), 105)
    np.testing.assert_allclose(np.asarray(vision.crop_box(sweep, [-9] * 3, [9] * 3)), expected, atol=1e-3)
