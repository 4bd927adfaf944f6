"""Functions as graphs."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from spg import _native

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def graph(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Makes each call of a function one frame: pooled, replayed as a CUDA graph, and fused.

    The function runs in every call, so its values, sizes and branches may change. Its launches are checked as it
    goes, and run when it returns. It gets the arrays among its arguments as `spg.Array`s.
    """
    run = _native.Graph().run

    @functools.wraps(function)
    def frame(*positional: Parameters.args, **named: Parameters.kwargs) -> Result:
        return run(function, positional, named)

    return frame
