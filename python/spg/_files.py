"""Images and `.npy` files."""

import os
from typing import TYPE_CHECKING, Any

from spg import _native
from spg._errors import Error, warn
from spg._options import Path, path_of

if TYPE_CHECKING:
    from numpy.typing import NDArray


def read(path: Path) -> "NDArray[Any]":
    """A PNG, JPEG, TIFF or EXR file as RGBA, or a `.npy` file."""
    return _native.read(path_of(path)).__array__()


def save(array: Any, path: Path) -> None:
    """Saves any library's array in the format that the extension names."""
    losses = _native.save(_native.asarray(array), path_of(path))
    if losses:
        warn(f"{path}: {losses}")


def picture(array: _native.Array) -> bytes | None:
    """The PNG that a notebook shows, if it is an image."""
    import tempfile

    if array.ndim not in (2, 3):
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "picture.png")
        try:
            _native.save(array, path)
        except Error:
            return None
        with open(path, "rb") as file:
            return file.read()
