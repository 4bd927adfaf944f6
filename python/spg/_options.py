"""The options that kernels, scripts and scenes share."""

import os
from collections.abc import Iterable, Mapping
from typing import Literal, Protocol, TypeAlias

from spg import _native
from spg._errors import ArgumentError


class TorchDevice(Protocol):
    @property
    def index(self) -> int | None: ...


Path: TypeAlias = str | os.PathLike[str]
Folders: TypeAlias = Path | Iterable[Path]
Macros: TypeAlias = Mapping[str, object]
DeviceLike: TypeAlias = _native.Device | str | int | TorchDevice
Api: TypeAlias = Literal["cuda", "vulkan"]


def path_of(given: Path) -> str:
    if not isinstance(given, str | os.PathLike):
        raise ArgumentError(f"expected a path, but got {given!r:.80}")
    return os.fsdecode(given)


def loader(include: Folders, define: Macros | None, device: DeviceLike | None, slang_on: Api) -> _native.Loader:
    folders = [include] if isinstance(include, str) or not isinstance(include, Iterable) else include
    if not isinstance(define, Mapping | None):
        raise ArgumentError(f"expected a dict for `define`, but got {define!r:.80}", "write it as in {'TILE': 16}")
    macros = [(str(name), _spelling(value)) for name, value in (define or {}).items()]
    return _native.Loader([path_of(folder) for folder in folders], macros, device, slang_on)


def _spelling(value: object) -> str:
    return str(int(value is not False)) if value is None or isinstance(value, bool) else str(value)
