"""Calls NVIDIA's NPP on torch tensors, through ctypes."""

import ctypes
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

LIBRARIES = ["c", "ial", "icc", "idei", "if", "ig", "im", "ist", "itc"]


def struct(*members: Any) -> ctypes.Structure:
    """A struct to pass by value. A Python integer is an `int`."""
    values = [ctypes.c_int(member) if isinstance(member, int) else member for member in members]
    fields = [(f"member{index}", type(value)) for index, value in enumerate(values)]
    result: ctypes.Structure = type("Struct", (ctypes.Structure,), {"_fields_": fields})(*values)
    return result


def array(element: Any, *values: Any) -> Any:
    """An array on the host, of a type of ctypes."""
    return (element * len(values))(*values)


def pointers(*tensors: Any) -> Any:
    """An array of the tensors' addresses."""
    addresses = array(ctypes.c_void_p, *(tensor.data_ptr() for tensor in tensors))
    addresses.kept_alive = tensors
    return addresses


def rows(image: Any) -> tuple[Any, int]:
    """An image and its pitch, which most functions take one after the other."""
    return image, image.stride(0) * image.element_size()


def size(image: Any) -> ctypes.Structure:
    return struct(image.shape[1], image.shape[0])


def whole(image: Any) -> ctypes.Structure:
    """The rectangle that covers an image."""
    return struct(0, 0, image.shape[1], image.shape[0])


def typed(name: str, image: Any) -> str:
    """A function's name for the pixels of an image."""
    sample = {torch.uint8: "8u", torch.uint16: "16u", torch.float32: "32f"}[image.dtype]
    return f"{name}_{sample}_C{image.shape[2] if image.dim() == 3 else 1}R"


def call(name: str, *arguments: Any, result: Any = None) -> Callable[[], Any]:
    """A call of `nppi{name}_Ctx` that returns `result`. A tensor is its address, and a Python float a `double`."""
    function = find(f"nppi{name}_Ctx")
    converted = [convert(argument) for argument in (*arguments, context())]

    def run(kept_alive: Any = arguments) -> Any:
        status = function(*converted)
        if status < 0:
            raise RuntimeError(f"nppi{name} failed with the status {status}")
        return result

    return run


def scratch(name: str, *arguments: Any) -> Any:
    """A buffer of the size that a function such as `MeanGetBufferHostSize_8u_C1R` asks for."""
    count = ctypes.c_size_t()
    call(name, *arguments, ctypes.byref(count))()
    return torch.empty(count.value, dtype=torch.uint8, device="cuda")


def convert(argument: Any) -> Any:
    if isinstance(argument, torch.Tensor):
        return ctypes.c_void_p(argument.data_ptr())
    return ctypes.c_double(argument) if isinstance(argument, float) else argument


@functools.cache
def find(name: str) -> Any:
    folder = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "lib64"
    for part in LIBRARIES:
        library = ctypes.CDLL(str(folder / f"libnpp{part}.so"))
        if hasattr(library, name):
            return getattr(library, name)
    raise LookupError(f"NPP has no {name}")


@functools.cache
def context() -> ctypes.Structure:
    """An `NppStreamContext` for the default stream, which is also torch's and spg's."""
    gpu = torch.cuda.get_device_properties(0)
    threads = gpu.multi_processor_count, gpu.max_threads_per_multi_processor, 1024
    shared_bytes = ctypes.c_size_t(gpu.shared_memory_per_block)
    return struct(ctypes.c_void_p(None), 0, *threads, shared_bytes, gpu.major, gpu.minor, 0, 0)
