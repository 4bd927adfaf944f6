"""The types in `spg.vision` and in the files that `spg stubs` writes."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from spg._native import Array, View

__all__ = ["Bool", "Buffer", "Composite", "Float", "Input", "Int", "Record", "Several", "Texture"]

_Part = TypeVar("_Part")
_Scalar = TypeVar("_Scalar", bound=np.generic)


# Each has something that NumPy's arrays lack, so that their dtypes are checked.
class _TorchTensor(Protocol):
    def data_ptr(self) -> int: ...


class _CudaArray(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


class _JaxArray(Protocol):
    def block_until_ready(self) -> Any: ...


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


Bool: TypeAlias = bool | np.bool_
Int: TypeAlias = int | np.integer[Any]
Float: TypeAlias = float | np.floating[Any] | np.integer[Any]
Several: TypeAlias = Sequence[_Part] | NDArray[Any]
Record: TypeAlias = np.void | NDArray[np.void] | tuple[Any, ...] | _Dataclass
Buffer: TypeAlias = NDArray[_Scalar] | Array | View | _TorchTensor | _CudaArray | _JaxArray
Texture: TypeAlias = Buffer[Any]
# Channels and parameters by name, or a named tuple that a node gave.
Composite: TypeAlias = Mapping[str, Any] | tuple[Any, ...]
Input: TypeAlias = Buffer[Any] | Composite | list[Any]
