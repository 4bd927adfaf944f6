"""Arrays on the host, which a frame copies to the device and back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from spg._dtypes import describe_dtype, native

# Whether two strided arrays meet is a hard problem. After this many steps they are taken to.
_MAX_WORK = 100_000


class Host:
    """`dtype` is for one that NumPy lacks, and `note_written` for a library that keeps count of writes."""

    def __init__(
        self,
        array: np.ndarray[Any, Any],
        dtype: str | None = None,
        is_writable: bool = True,
        note_written: Callable[[], object] = lambda: None,
    ) -> None:
        self.array = array
        self.item = dtype or describe_dtype(array.dtype)
        self.shape = array.shape
        self.is_writable = is_writable and not _may_overlap_itself(array) and array.flags.writeable
        self._note_written = note_written

    def packed(self) -> np.ndarray[Any, Any]:
        """The same numbers in this machine's byte order, with no gaps."""
        return np.ascontiguousarray(self.array, native(self.array.dtype))

    def fill(self, packed: Any) -> None:
        self.array[...] = np.asarray(packed).view(native(self.array.dtype)).reshape(self.shape)
        self._note_written()

    def overlaps(self, other: "Host") -> bool:
        try:
            return bool(np.shares_memory(self.array, other.array, max_work=_MAX_WORK))  # type: ignore[arg-type]
        except RuntimeError:
            return True


def _may_overlap_itself(array: np.ndarray[Any, Any]) -> bool:
    """As a broadcast array does. No slice or transposition of an ordinary array is taken for one."""
    if array.flags.c_contiguous:
        return False
    span = array.itemsize
    for stride, length in sorted((abs(stride), length) for stride, length in zip(array.strides, array.shape)):
        if length > 1 and stride < span:
            return True
        span += stride * (length - 1)
    return False
