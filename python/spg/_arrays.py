"""What the native part asks about other libraries' objects. None of those libraries is imported here."""

import dataclasses
import enum
import sys
from typing import Any, NamedTuple

import numpy as np

from spg._dtypes import BFLOAT16, describe_dtype, numpy_dtype, to_numpy
from spg._errors import ArgumentError
from spg._host import Host
from spg._native import Array

__all__ = ["describe_dtype", "numpy_dtype", "to_numpy"]

# DLPack's types of device, and its names for streams.
_CPU, _CUDA, _PINNED = 1, 2, 3
_DEFAULT_STREAM, _NO_STREAM = 1, -1

# No parameter that is passed by value is larger.
_MAX_VALUE_BYTES = 64 << 10


class OnGpu(NamedTuple):
    capsule: object
    is_writable: bool
    has_known_stream: bool


def find_array(given: Any) -> Host | OnGpu | None:
    if type(given) is np.ndarray:
        return Host(given)
    if isinstance(given, np.generic | str | type):
        return None
    try:
        return _tensor(given) if _is_a(given, "torch", "Tensor") else _other_array(given)
    except ArgumentError:
        raise
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise ArgumentError(f"the `{type(given).__name__}` does not give its memory: {error}") from error


def _is_a(given: Any, module: str, name: str) -> bool:
    return isinstance(given, getattr(sys.modules.get(module), name, ()))


def _other_array(given: Any) -> Host | OnGpu | None:
    if _is_a(given, "numpy.ma", "MaskedArray"):
        raise ArgumentError("a kernel would not see the mask of a masked array", "give its `filled()` or its `data`")
    if isinstance(given, np.ndarray):
        return Host(given.view(np.ndarray))
    is_immutable = _is_a(given, "jax", "Array")
    if hasattr(given, "__dlpack_device__") and (kind := given.__dlpack_device__()[0]) not in (_CPU, _PINNED):
        if kind != _CUDA:
            raise ArgumentError("the array is neither on the host nor in a GPU's own memory", "copy it to one of them")
        # Those of CuPy are ordered by `current_streams`, and JAX has nothing that could follow a read.
        is_cupy = _is_a(given, "cupy", "ndarray")
        return OnGpu(
            _capsule(given, _NO_STREAM if is_cupy else _DEFAULT_STREAM), not is_immutable, is_cupy or is_immutable
        )
    try:
        return Host(np.asarray(memoryview(given)), is_writable=not is_immutable)
    except (TypeError, ValueError, BufferError):
        pass
    # These may give a copy, in which a kernel's writes would be lost.
    if hasattr(given, "__array__") or hasattr(given, "__array_interface__"):
        return Host(np.asarray(given), is_writable=False)
    return Host(np.from_dlpack(given)) if hasattr(given, "__dlpack__") else None


def _capsule(given: Any, stream: int) -> object:
    try:
        return given.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        return given.__dlpack__(stream=stream)


def _tensor(tensor: Any) -> Host | OnGpu:
    torch = sys.modules["torch"]
    check_tensor(tensor)
    if tensor.is_cuda:
        return OnGpu(_capsule(tensor.detach(), _NO_STREAM), True, True)
    is_bfloat16 = tensor.dtype == torch.bfloat16
    array = (tensor.detach().view(torch.int16) if is_bfloat16 else tensor.detach()).numpy()
    count_write = getattr(torch.autograd.graph, "increment_version", lambda _: None)
    return Host(array, BFLOAT16 if is_bfloat16 else None, note_written=lambda: count_write(tensor))


def check_tensor(tensor: Any) -> None:
    if tensor.requires_grad and sys.modules["torch"].is_grad_enabled():
        fix = "give its `detach()`, or launch inside an `spg.torch.operator`"
        raise ArgumentError("the tensor requires a gradient, which a bare launch would cut off", fix)
    if tensor.is_neg():
        raise ArgumentError("the tensor is negated only by a flag", "give its `resolve_neg()`")


def current_streams(gpu: int) -> list[int]:
    """Those in which torch and CuPy would do this thread's next work."""
    streams = []
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        streams.append(torch.cuda.current_stream(gpu).cuda_stream)
    if cupy := sys.modules.get("cupy"):
        streams.append(cupy.cuda.get_current_stream(gpu).ptr)
    return streams


def plain_value(given: Any) -> tuple[Any] | str:
    """The same value in numbers, text, lists and dicts; or else what a message calls it."""
    if isinstance(given, enum.Enum):
        return (given.name,)
    if isinstance(given, np.dtype) or isinstance(given, type) and issubclass(given, np.number):
        return (np.dtype(given).name,)
    if _is_a(given, "torch", "dtype"):
        return (str(given).removeprefix("torch."),)
    if dataclasses.is_dataclass(given) and not isinstance(given, type):
        return ({field.name: getattr(given, field.name) for field in dataclasses.fields(given)},)
    array = _small_array(given)
    if isinstance(array, str):
        return array
    if array.dtype.names:
        return (list(array) if array.ndim else {name: array[name] for name in array.dtype.names},)
    return (array.tolist(),)


def from_lists(given: Any, dtype: str | None) -> np.ndarray[Any, Any]:
    """Nested lists as an array of this dtype, or else of their own kind. Floats are rounded, and integers must fit."""
    try:
        numbers = np.asarray(given)
        dtype = dtype or {"b": "bool", "i": "int32", "u": "uint32"}.get(numbers.dtype.kind, "float32")
        is_whole = numbers.dtype.kind in "iu" or numbers.size == 0
        converted = numbers.astype(dtype, casting="unsafe" if is_whole else "same_kind")
        if converted.dtype.kind == "f" or np.array_equal(converted, numbers):
            return converted
    except (TypeError, ValueError):
        pass
    wanted = f"an array of {dtype or 'numbers'}, or equally long lists of such"
    raise ArgumentError(f"expected {wanted}, but got {given!r:.80}")


def typed_value(given: Any) -> tuple[str, bool, bytes] | None:
    """Its dtype, whether it is an array, and its bytes, for a parameter of which only the size is known."""
    array = _small_array(given)
    if isinstance(array, str):
        return None
    host = Host(array)
    dtype, is_array = (host.item, array.ndim > 0) if isinstance(host.item, str) else ("uint8", True)
    return dtype, is_array, host.packed().tobytes()


def _small_array(given: Any) -> np.ndarray[Any, Any] | str:
    if isinstance(given, np.generic | Array):
        found: Host | OnGpu | None = Host(np.asarray(given))
    else:
        found = find_array(given)
    if found is None:
        return f"a `{type(given).__name__}`"
    if isinstance(found, OnGpu):
        return "an array on a GPU"
    if found.array.nbytes > _MAX_VALUE_BYTES:
        return f"an array in the shape {list(found.shape)}"
    return to_numpy(found.packed(), BFLOAT16, found.shape, None) if found.item == BFLOAT16 else found.array
