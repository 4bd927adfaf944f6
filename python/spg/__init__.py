"""Checked CUDA and Slang kernels on NumPy, torch, CuPy and JAX arrays, with or without a GPU."""

import atexit
import importlib
import os
from typing import TYPE_CHECKING

from spg import _native, _setup
from spg._errors import ArgumentError, Error, KernelWarning
from spg._files import Calibration, read, read_calibration, save
from spg._graph import graph
from spg._module import Module, load
from spg._native import (
    Array,
    Device,
    Kernel,
    Sampler,
    asarray,
    buffer,
    default_device,
    empty,
    empty_like,
    set_default_device,
    texture,
    zeros,
    zeros_like,
)
from spg._steps import Scene, Script

if TYPE_CHECKING:
    from spg import rays, vision
else:

    def __getattr__(name: str) -> object:
        # Importing these takes a while, which the command should not wait for.
        if name in ("rays", "vision"):
            return importlib.import_module(f"spg.{name}")
        raise AttributeError(f"module 'spg' has no attribute '{name}'")


__all__ = [
    "ArgumentError",
    "Array",
    "Calibration",
    "Device",
    "Error",
    "Kernel",
    "KernelWarning",
    "Module",
    "Sampler",
    "Scene",
    "Script",
    "asarray",
    "buffer",
    "default_device",
    "empty",
    "empty_like",
    "graph",
    "load",
    "rays",
    "read",
    "read_calibration",
    "save",
    "set_default_device",
    "texture",
    "vision",
    "zeros",
    "zeros_like",
]
__version__ = _native.VERSION

_setup.offer_libclang()
atexit.register(_native.stop_keepers)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.note_fork)
