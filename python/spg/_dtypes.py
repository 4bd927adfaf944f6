"""Dtypes by the names that the native part knows."""

import functools
from collections.abc import Hashable, Iterator
from typing import Any, TypeAlias

import numpy as np

from spg._errors import ArgumentError

BFLOAT16 = "bfloat16"
NAMES = {"bool", "float16", "float32", "float64", BFLOAT16} | {f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)}

# The path, dtype and offset of one number of a record.
Member: TypeAlias = tuple[str, str, int]
# A name, or a structured dtype with its size and its numbers.
Description: TypeAlias = str | tuple[np.dtype[Any], int, list[Member]]


def describe_dtype(given: Any) -> Description:
    """Takes whatever NumPy or torch does."""
    try:
        return _describe(given if isinstance(given, Hashable) else np.dtype(given))
    except ArgumentError:
        raise
    except (TypeError, ValueError):
        raise ArgumentError(f"expected a dtype, but got {given!r:.80}") from None


@functools.lru_cache(maxsize=256, typed=True)
def _describe(given: Any) -> Description:
    name = given if isinstance(given, str) else str(given).removeprefix("torch.")
    if name in NAMES:
        return name
    dtype = native(np.dtype(given))
    return (dtype, dtype.itemsize, list(_members(dtype, "", 0))) if dtype.names else _name(dtype)


def native(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """With this machine's byte order, in every field."""
    return dtype if dtype.isnative and not dtype.names else dtype.newbyteorder("=")


def _name(dtype: np.dtype[Any]) -> str:
    if dtype.name not in NAMES:
        raise ArgumentError(f"no kernel takes the dtype {dtype}", "view it as real numbers, or as bytes")
    return dtype.name


def _members(dtype: np.dtype[Any], path: str, offset: int) -> Iterator[Member]:
    if dtype.subdtype:
        for start in range(0, dtype.itemsize, dtype.base.itemsize or 1):
            yield from _members(dtype.base, path, offset + start)
    elif dtype.fields:
        for name, (field, start, *_) in dtype.fields.items():
            yield from _members(field, f"{path}.{name}" if path else name, offset + start)
    # Some libraries name their padding, as plain bytes.
    elif dtype.type is not np.void:
        yield path, _name(dtype), offset


def numpy_dtype(dtype: Any) -> Any:
    return BFLOAT16 if isinstance(dtype, str) and dtype == BFLOAT16 else np.dtype(dtype)


def to_numpy(packed: Any, dtype: Any, shape: tuple[int, ...], wanted: Any) -> np.ndarray[Any, Any]:
    """NumPy has no bfloat16, which is the upper half of a float32."""
    if numpy_dtype(dtype) is BFLOAT16:
        array: np.ndarray[Any, Any] = (np.asarray(packed).view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    else:
        array = np.asarray(packed).view(dtype)
    return np.asarray(array.reshape(shape), wanted)
