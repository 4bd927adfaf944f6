"""The geometry that shaders trace rays into.

A `Mesh` holds triangles, an `Instance` places one in the world, and a `Geometry` holds instances. Give that to a
shader's `RaytracingAccelerationStructure`, or to `spg.vision.depth_camera` or `spinning_lidar`.
"""

from __future__ import annotations

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from spg import _native
from spg._errors import ArgumentError, warn

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

__all__ = ["Geometry", "Instance", "Mesh"]


class Mesh(_native.Mesh):
    """Triangles in a space of their own, sorted into a hierarchy once.

    `points` is shaped `[n, 3]`. Each row of `triangles` is three indices into it, counterclockwise as seen from the
    triangle's front.
    """

    def __new__(cls, points: ArrayLike, triangles: ArrayLike) -> Mesh:  # noqa: PYI034
        points, triangles = _triples("points", points, "fiu"), _triples("triangles", triangles, "iu")
        for index in (triangles.min(initial=0), triangles.max(initial=0)):
            if not 0 <= index < 2**32:
                raise ArgumentError(f"`triangles` has the index {index}", "count the points from 0")
        with np.errstate(over="ignore"):
            mesh = super().__new__(cls, points.astype(np.float32).tobytes(), triangles.astype(np.uint32).tobytes())
        if mesh.degenerate_triangles:
            warn(f"{mesh.degenerate_triangles} of the mesh's triangles have no area, so rays pass them by")
        return mesh


@dataclass(frozen=True, eq=False)
class Instance:
    """A mesh at one place in the world."""

    mesh: Mesh
    pose: ArrayLike | None = None
    """From the mesh's space to the world: 4×4 or 3×4, with the translation in the last column."""
    id: int | None = None
    """Its `InstanceID()`. Otherwise that is its place in the geometry's list, as `InstanceIndex()` is."""
    mask: int = 255
    """Only the rays whose own mask shares a bit with this one see it."""
    opaque: bool = True
    """With `False`, the any-hit shader or the query's loop decides on each hit."""


class Geometry(_native.Geometry):
    """What a shader's `RaytracingAccelerationStructure` holds. A bare mesh is where its own coordinates put it."""

    def __new__(cls, instances: Iterable[Instance | Mesh]) -> Geometry:  # noqa: PYI034
        return super().__new__(cls, _all_placed(instances))

    def update(self, instances: Iterable[Instance | Mesh]) -> None:
        """Replaces its instances, after all launches so far.

        No mesh is built again, and none is uploaded unless one is new or there are more instances than before.
        """
        self._update(_all_placed(instances))


def _numbers(name: str, given: ArrayLike, kinds: str) -> NDArray[Any]:
    wanted = "numbers" if "f" in kinds else "integers"
    try:
        array = np.asarray(given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ArgumentError(f"`{name}` is no array: {error}", f"give {wanted} on the host") from None
    if array.size and array.dtype.kind not in kinds:
        raise ArgumentError(f"`{name}` holds {array.dtype}", f"give {wanted}")
    return array


def _triples(name: str, given: ArrayLike, kinds: str) -> NDArray[Any]:
    array = _numbers(name, given, kinds)
    if array.shape != (0,) and array.shape[1:] != (3,):
        raise ArgumentError(f"`{name}` is shaped {array.shape}", "shape it [n, 3]")
    return array


def _all_placed(instances: Iterable[Instance | Mesh]) -> list[_native._Placed]:
    if not isinstance(instances, Iterable):
        raise ArgumentError(f"expected instances, but got a {type(instances).__name__}", "give a list of them")
    return [_placed(index, it if isinstance(it, Instance) else Instance(it)) for index, it in enumerate(instances)]


def _placed(index: int, instance: Instance) -> _native._Placed:
    if not isinstance(instance.mesh, Mesh):
        raise ArgumentError(f"instance {index} is of a {type(instance.mesh).__name__}", "make an `spg.rays.Mesh`")
    pose = np.eye(4)
    if instance.pose is not None:
        given = _numbers("pose", instance.pose, "fiu")
        if given.shape not in [(3, 4), (4, 4)]:
            raise ArgumentError(f"instance {index} has a pose shaped {given.shape}", "shape it [4, 4] or [3, 4]")
        pose[: len(given)] = given
    number = None if instance.id is None else _whole(index, "id", instance.id, 2**32)
    return instance.mesh, pose.tolist(), number, _whole(index, "mask", instance.mask, 2**8), bool(instance.opaque)


def _whole(index: int, name: str, given: int, end: int) -> int:
    if not (hasattr(given, "__index__") and 0 <= operator.index(given) < end):
        raise ArgumentError(f"instance {index} has the {name} {given!r}", f"give an integer from 0 to {end - 1}")
    return operator.index(given)
