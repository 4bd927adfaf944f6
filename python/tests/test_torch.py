"""torch's tensors and operators, on the GPU if there is one."""

import numpy as np
import pytest
import spg
from conftest import faded


@pytest.fixture(params=["cpu", "cuda"])
def device(request, torch):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture(scope="module")
def operators(numbers):
    torch = pytest.importorskip("torch")
    from spg.torch import operator

    def cube_backward(dy: torch.Tensor, x: torch.Tensor, gain: float) -> torch.Tensor:
        dx = torch.empty_like(x)
        numbers.cube_back.over(x.numel())(n=x.numel(), x=x, dy=dy, dx=dx)
        return dx * gain

    @operator("spg_tests::cube", backward=cube_backward)
    def cube(x: torch.Tensor, gain: float) -> torch.Tensor:
        y = torch.empty_like(x)
        numbers.cube.over(x.numel())(n=x.numel(), x=x, y=y)
        return y * gain

    def saxpy(x: torch.Tensor, y: torch.Tensor) -> None:
        numbers.saxpy.over(y.numel())(n=y.numel(), a=2, x=x, y=y)

    def undeclared(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        saxpy(x, y)
        return x.clone()

    return cube, operator("spg_tests::saxpy", mutates=["y"])(saxpy), operator("spg_tests::undeclared")(undeclared)


def test_tensors_are_written_in_place(torch, device, numbers, fade, photo):
    x, y = torch.arange(6.0, device=device), torch.ones(6, device=device)
    numbers.saxpy.over(2)(n=2, a=10, x=x[4:], y=y[1:3])
    assert y.tolist() == [1, 41, 51, 1, 1, 1]
    for kernel, dtype in [(numbers.halves, torch.float16), (numbers.brains, torch.bfloat16)]:
        y = torch.zeros(6, dtype=dtype, device=device)
        kernel.over(6)(n=6, x=x.to(dtype), y=y)
        assert torch.equal(y.float(), 2 * x)
    output = torch.zeros(5, 7, 4, dtype=torch.uint8, device=device)
    fade(width=7, height=5, amount=0.5, input=torch.tensor(photo, device=device), output=output)
    assert np.array_equal(output.cpu(), faded(photo, 0.5))
    numbers.saxpy.over(1)(n=0, a=1, x=x[:0], y=torch.empty(0, device=device))


def test_awkward_tensors_are_refused(torch, device, numbers):
    y = torch.zeros(4, device=device)
    for x, text in [
        (y.double(), "give an array of float32"),
        (y.cfloat(), "complex64"),
        (y.clone().requires_grad_(), "requires a gradient"),
        (y[:1].cfloat().conj().imag, "negated"),
        (y.to_sparse(), "does not give its memory"),
        (y.to("meta"), "does not give its memory"),
        (y[1:], "of its own"),
    ]:
        with pytest.raises(spg.ArgumentError, match=text):
            numbers.saxpy.over(1)(n=1, a=1, x=x, y=y)


def test_autograd_learns_of_a_write(torch, device, numbers):
    weight, x = torch.ones(2, device=device, requires_grad=True), torch.ones(2, device=device)
    loss = (weight * x).sum()
    with torch.no_grad():
        numbers.saxpy.over(2)(n=2, a=1, x=weight, y=x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        y = torch.ones(2, device=device)
        numbers.saxpy.over(2)(n=2, a=1, x=x, y=y)
    assert y.tolist() == [3, 3]


def test_our_arrays_reach_torch(torch, numbers):
    y = spg.empty(2, torch.bfloat16)
    numbers.brains.over(2)(n=2, x=[1, 3], y=y)
    tensor = torch.from_dlpack(y)
    assert tensor.dtype == torch.bfloat16 and tensor.tolist() == [2, 6]
    assert tensor.is_cuda == spg.default_device().is_gpu


@pytest.mark.parametrize("compiled", [False, True])
def test_an_operator_has_gradients(torch, device, operators, compiled):
    def loss(x):
        return operators[0](x.sin().T, 2.0).sum()

    # On the CPU, inductor would spend a minute in g++.
    backend = "inductor" if device == "cuda" else "aot_eager"
    loss = torch.compile(loss, fullgraph=True, dynamic=True, backend=backend) if compiled else loss
    for rows in [3, 5]:
        x = torch.rand(rows, 4, device=device, requires_grad=True)
        found, expected = loss(x), (2 * x.sin() ** 3).sum()
        torch.testing.assert_close(found, expected)
        torch.testing.assert_close(torch.autograd.grad(found, x), torch.autograd.grad(expected, x))


def test_operators_pass_torchs_own_checks(torch, device, operators):
    cube, saxpy, undeclared = operators
    x, y = torch.rand(3, device=device), torch.zeros(3, device=device)
    torch.library.opcheck(cube, (x.clone().requires_grad_(), 2.0))
    torch.library.opcheck(saxpy, (x, y))
    torch.compile(lambda: saxpy(x, y), fullgraph=True, backend="aot_eager")()
    assert torch.equal(y, 2 * x)
    with pytest.raises(spg.ArgumentError, match="writes `y`; name it in `mutates`"):
        undeclared(x, y)


def test_an_operator_may_not_write_into_a_list_that_it_does_not_name(torch, device, numbers):
    from spg.torch import operator

    @operator(f"spg_tests::fill_{device}")
    def fill(tensors: list[torch.Tensor]) -> torch.Tensor:
        numbers.saxpy.over(2)(n=2, a=1, x=[1, 1], y=tensors[0])
        return tensors[0].clone()

    with pytest.raises(spg.ArgumentError, match="writes `tensors`"):
        fill([torch.zeros(4, device=device)[::2]])
