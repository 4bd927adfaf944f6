"""Kernels as torch operators."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import torch

from spg import _native
from spg._errors import ArgumentError

__all__ = ["operator"]

Function = TypeVar("Function", bound=Callable[..., Any])


def operator(
    name: str, *, mutates: Sequence[str] = (), backward: Callable[..., Any] | None = None
) -> Callable[[Function], Function]:
    """Registers a function that makes tensors and launches kernels as the operator `name`, such as "mine::cube".

    It needs type hints, as for `torch.library.custom_op`. `torch.compile` learns the shapes of its results by running
    it without its launches. It gets its tensors contiguous, but for those that it `mutates`, which it must name.

    `backward` is such a function too. It takes the gradient of each result and then the same arguments, and gives a
    gradient for each tensor among them.
    """

    def register(function: Function) -> Function:
        forward = _register(name, function, mutates)
        if backward is not None:
            _add_gradient(forward, function, _register(f"{name}_backward", backward, ()))
        return cast(Function, forward)

    return register


def _register(name: str, function: Callable[..., Any], mutates: Sequence[str]) -> Any:
    names = list(inspect.signature(function).parameters)
    # The schema is found in the hints, which a wrapper would look up in this module.
    schema = torch.library.infer_schema(function, mutates_args=mutates)

    def prepared(positional: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        given = dict(zip(names, positional)) | named
        return {name: value if name in mutates else _contiguous(value) for name, value in given.items()}

    @functools.wraps(function)
    def run(*positional: Any, **named: Any) -> Any:
        arguments = prepared(positional, named)
        inputs = [(name, it) for name, value in arguments.items() if name not in mutates for it in _versioned(value)]
        versions = [value._version for _, value in inputs]
        result = function(**arguments)
        for (written, value), version in zip(inputs, versions):
            if value._version != version:
                raise ArgumentError(
                    f"operator `{name}` writes `{written}`", "name it in `mutates`, or write a new tensor"
                )
        return result

    def shapes(*positional: Any, **named: Any) -> Any:
        return _native.without_launches(functools.partial(function, **prepared(positional, named)))

    # spg works in the default stream, which cannot be captured.
    tags = {"tags": (torch.Tag.cudagraph_unsafe,)} if hasattr(torch.Tag, "cudagraph_unsafe") else {}
    registered = torch.library.custom_op(name, run, mutates_args=mutates, schema=schema, **tags)
    registered.register_fake(shapes)
    return registered


def _add_gradient(forward: Any, function: Callable[..., Any], backward: Any) -> None:
    def remember(ctx: Any, inputs: tuple[Any, ...], output: Any, keyword_only_inputs: Any = None) -> None:
        ctx.is_tensor = [isinstance(value, torch.Tensor) for value in inputs]
        ctx.values = [value for value in inputs if not isinstance(value, torch.Tensor)]
        ctx.named = keyword_only_inputs or {}
        ctx.save_for_backward(*(value for value in inputs if isinstance(value, torch.Tensor)))

    def differentiate(ctx: Any, *gradients: Any) -> tuple[Any, ...]:
        tensors, values = iter(ctx.saved_tensors), iter(ctx.values)
        inputs = [next(tensors if is_tensor else values) for is_tensor in ctx.is_tensor]
        result = backward(*gradients, *inputs, **ctx.named)
        found = list(result) if isinstance(result, tuple | list) else [result]
        if len(found) != sum(ctx.is_tensor):
            message = f"expected {sum(ctx.is_tensor)} gradients for `{function.__name__}`, but got {len(found)}"
            raise ArgumentError(message, "give one for each of its tensors")
        return tuple(found.pop(0) if is_tensor else None for is_tensor in ctx.is_tensor)

    forward.register_autograd(differentiate, setup_context=remember)


def _contiguous(value: Any) -> Any:
    if isinstance(value, list):
        return [_contiguous(part) for part in value]
    return value.contiguous() if isinstance(value, torch.Tensor) else value


def _versioned(value: Any) -> list[torch.Tensor]:
    """The tensors in an argument whose writes torch counts."""
    parts = value if isinstance(value, list) else [value]
    return [part for part in parts if isinstance(part, torch.Tensor) and not part.is_inference()]
