"""Lua launch scripts and USD scenes, which run one frame for each call."""

from collections.abc import Iterable
from typing import Any, SupportsIndex

from spg import _native
from spg._options import Api, DeviceLike, Folders, Macros, Path, loader, path_of


class Script:
    """A kernel with its launch script, whose path is the kernel's plus `.lua`."""

    __module__ = "spg"

    def __init__(
        self,
        kernel: Path,
        *,
        entry: str | None = None,
        include: Folders = (),
        define: Macros | None = None,
        device: DeviceLike | None = None,
        slang_on: Api = "cuda",
        dump: Path | None = None,
    ) -> None:
        options = loader(include, define, device, slang_on)
        self._script = _native.Script(path_of(kernel), entry, options, None if dump is None else path_of(dump))

    def __call__(self, /, **inputs: Any) -> dict[str, _native.Array]:
        """Runs one frame on arrays, values and dicts of both, and gives every output by name."""
        return self._script.step(inputs)

    def reset(self) -> None:
        """Makes the next frame a first one."""
        self._script.reset()


class Scene:
    """A `.usda`, `.usdc` or `.usdz` file. It names kernels, which are native code: trust it like a program."""

    __module__ = "spg"

    def __init__(
        self,
        path: Path,
        *,
        product: str | None = None,
        outputs: str | Iterable[str] = (),
        include: Folders = (),
        define: Macros | None = None,
        device: DeviceLike | None = None,
        slang_on: Api = "cuda",
        dump: Path | None = None,
    ) -> None:
        options = loader(include, define, device, slang_on)
        wanted = [outputs] if isinstance(outputs, str) else list(outputs)
        self._scene = _native.Scene(path_of(path), product, wanted, options, None if dump is None else path_of(dump))

    def __call__(self, /, **inputs: Any) -> dict[str, Any]:
        """Runs one frame on its RenderVars, and gives every output by name. Other keywords are as for `set`."""
        return self._scene.step(inputs)

    def set(self, name: str, value: Any) -> None:
        """Changes "sigma", "blur.sigma" or "/World/Camera.focalLength" for the frames to come."""
        self._scene.set(name, value)

    def set_transform(self, prim: str, matrix: Any) -> None:
        """Sets a prim's 4×4 transform relative to its parent, with the translation in the last row."""
        self._scene.set_transform(prim, matrix)

    def prim_path(self, id: SupportsIndex) -> str | None:
        """The prim that rays report as the instance `id`, such as "/World/Trees[17]/Oak/Trunk" for an instancer's."""
        return self._scene.prim_path(id)

    def reset(self) -> None:
        """Makes the next frame a first one. What was `set` stays."""
        self._scene.reset()
