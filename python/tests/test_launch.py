"""Loading, arguments by value, geometry and errors."""

import collections
import copy
import dataclasses
import enum
import inspect
import pickle

import numpy as np
import pytest
import spg
from conftest import KERNELS, floats


def test_a_kernel_writes_in_place(numbers):
    x, y = floats(1, 2, 3), floats(10, 20, 30)
    assert numbers.saxpy.over(3)(y=y, x=x, a=2, n=np.int64(3)) is None
    assert y.tolist() == [12, 24, 36]


def test_a_kernel_describes_itself(numbers):
    assert list(inspect.signature(numbers.saxpy).parameters) == ["n", "a", "x", "y"]
    assert list(inspect.signature(numbers.scale).parameters) == ["n", "a", "in_", "out"]
    docs = inspect.getdoc(numbers.saxpy)
    assert docs.startswith("Adds a multiple of x to y.\n\nint n\n    The length of both.")
    assert docs.endswith("float* y (written)")
    assert {"saxpy", "clear"} <= set(dir(numbers)) and "deep::times<3>" in numbers


def test_names_that_python_cannot_spell(numbers):
    x, y = floats(2), floats(0)
    numbers.scale.over(1)(n=1, a=3, in_=x, out=y)
    numbers["deep::times<3>"].grid(1, 1)(y=y)
    numbers.scale.over(1)(**{"n": 1, "a": 2, "in": y, "out": x})
    numbers.clear.grid(1, 1)(y=y)
    assert (x[0], y[0]) == (36, 0)


def test_a_name_of_the_source_comes_before_one_that_is_made_up():
    names, whole, real = spg.load(KERNELS / "names.cu"), np.int32([0]), floats(0)
    assert list(inspect.signature(names.str).parameters) == ["in__", "in_", "self", "a_b", "out"]
    for _ in range(2):
        names.str.grid(1, 1)(in__=1, in_=2, self=3, a_b=4, out=whole)
        assert whole[0] == 1234
    names.Kernel.grid(1, 1).constant(lambda_=4)(typed={"from": 1}, from_=2, out=real)
    assert real[0] == 7
    for kernel, number in [(names.pass__, 1), (names.pass_, 2)]:
        kernel.grid(1, 1)(out=whole)
        assert whole[0] == number


def test_an_unknown_kernel_lists_the_others(numbers):
    with pytest.raises(spg.Error, match="no entry point `saxpi`; it has `saxpy`"):
        numbers.saxpi  # noqa: B018
    assert not hasattr(numbers, "saxpi") and copy.copy(numbers).saxpy


@pytest.mark.parametrize(
    "change, name, text",
    [
        ({"n": 1.5}, "n", "expected `int`, but got the float 1.5"),
        ({"n": 3.0}, "n", "expected `int`, but got the float 3.0"),
        ({"n": np.float32(3)}, "n", "the float 3.0"),
        ({"n": 2**31}, "n", "fits in `int`, but got 2147483648"),
        ({"n": 10**400}, "n", "fits in a `double`"),
        ({"n": float("nan")}, "n", "the float NaN"),
        ({"n": "3"}, "n", "the text `3`"),
        ({"n": None}, "n", "but got None"),
        ({"n": floats(1, 2)}, "n", "a list of 2"),
        ({"a": 1e39}, "a", "fits in `float`"),
        ({"a": 1j}, "a", "a `complex`"),
        ({"x": np.ones(3)}, "x", "give an array of float32"),
        ({"x": np.ones(3, np.int32)}, "x", "give an array of float32"),
        ({"x": np.ones(3, np.complex64)}, "x", "no kernel takes the dtype complex64"),
        ({"x": np.ones(3, object)}, "x", "no kernel takes the dtype object"),
        ({"x": np.ma.array(floats(1, 2, 3))}, "x", "mask"),
        ({"x": np.ones((1,) * 9, np.float32)}, "x", "up to 8 axes"),
        ({"x": 140737488355328}, "x", "the number 140737488355328"),
        ({"x": object()}, "x", "a `object`"),
        ({"y": [0.0, 0.0, 0.0]}, "y", "give an array that can be written"),
        ({"y": np.frombuffer(bytes(12), np.float32)}, "y", "read-only"),
    ],
)
def test_a_wrong_argument_names_its_parameter_and_line(numbers, change, name, text):
    y = floats(0, 0, 0)
    with pytest.raises(spg.ArgumentError) as caught:
        numbers.saxpy.over(3)(**{"n": 3, "a": 1, "x": floats(1, 2, 3), "y": y} | change)
    error = caught.value
    assert isinstance(error, TypeError) and not y.any()
    assert f"kernel `saxpy`, parameter `{name}`" in str(error) and text in str(error)
    assert error.file.endswith("numbers.cu") and error.line == (7 if name == "n" else 8)
    assert vars(pickle.loads(pickle.dumps(error))) == vars(error)


def test_missing_unknown_and_positional_arguments(numbers):
    x, y, saxpy = floats(1), floats(1), numbers.saxpy.over(1)
    with pytest.raises(TypeError, match="add `a`"):
        saxpy(n=1, x=x, y=y)
    with pytest.raises(TypeError, match="got `alpha`; remove it, or call it `a`"):
        saxpy(n=1, alpha=1, x=x, y=y)
    with pytest.raises(spg.ArgumentError, match="by keyword; name them: n=, a=, x=, y="):
        saxpy(1, 1, x, y)
    with pytest.raises(spg.ArgumentError, match="extent must be stated"):
        numbers.saxpy(n=1, a=1, x=x, y=y)


def test_numbers_keep_their_values(numbers):
    out = np.zeros(5)
    given = {"small": 255, "large": -(2**62), "huge": 2**63, "flag": np.True_, "real": np.array(0.1)}
    numbers.widths.grid(1, 1)(**given, out=out)
    assert out.tolist() == [255, -(2**62), 2**63, 1, 0.1]
    for wrong in [{"small": 256}, {"small": np.int8(-1)}, {"large": 2**63}, {"huge": -1}, {"flag": 2}]:
        with pytest.raises(spg.ArgumentError, match="fits in"):
            numbers.widths.grid(1, 1)(**given | wrong, out=out)


def test_a_list_of_floats_is_no_buffer_of_integers(numbers):
    with pytest.raises(spg.ArgumentError, match=r"`index\[0\]`.*the float 0.0"):
        numbers.gather.over(1)(n=1, index=[0.0], x=[1], y=floats(0))


def test_none_is_a_null_pointer_and_a_list_is_uploaded(numbers):
    y = floats(0)
    numbers.maybe.grid(1, 1)(x=None, y=y)
    assert y[0] == -1
    numbers.maybe.grid(1, 1)(x=[4], y=y)
    assert y[0] == 4


def test_a_list_that_holds_itself_is_refused(numbers):
    endless = []
    endless += [endless, endless]
    with pytest.raises(spg.ArgumentError, match="holds itself"):
        numbers.maybe.grid(1, 1)(x=endless, y=floats(0))


class Mode(enum.Enum):
    Multiply = "times"


@dataclasses.dataclass
class Step:
    mode: Mode
    amount: float
    offset: tuple


@pytest.mark.parametrize(
    "step",
    [
        {"mode": "Multiply", "amount": 2, "offset": [0, 0, 1]},
        (1, 2.0, np.array([0.0, 0.0, 1.0])),
        Step(Mode.Multiply, 2, (0, 0, 1)),
        (enum.IntEnum("Mode", {"Multiply": 0}).Multiply, 2, (0, 0, 1)),
        collections.namedtuple("Step", "amount mode offset")(2, 1, (0, 0, 1)),
        np.array((2, (0, 0, 1), 1), [("amount", "f4"), ("offset", "f4", 3), ("mode", "i4")]),
    ],
)
def test_a_struct_by_value(shapes, step):
    y = floats(1, 2, 3)
    shapes.apply.grid(1, 1)(step=step, y=y)
    assert y.tolist() == [2, 4, 7]


def test_a_struct_may_hold_an_array_and_names_its_wrong_member(shapes):
    y = floats(0, 0, 0)
    shapes.last.grid(1, 1)(span={"data": floats(4, 5), "length": 2}, y=y)
    assert y[0] == 5
    with pytest.raises(spg.ArgumentError, match=r"`step.offset\[2\]`.*shapes.cu:2"):
        shapes.apply.grid(1, 1)(step={"mode": "Add", "amount": 2, "offset": [0, 0, "1"]}, y=y)


def test_geometry(numbers):
    def of(kernel):
        out = np.zeros(7, np.int32)
        kernel(out=out)
        return out.tolist()

    assert of(numbers.geometry.over(257)) == [2, 1, 1, 256, 1, 1, 0]
    assert of(numbers.geometry.over((3, 40), block=(8, 2), shared_bytes=12)) == [5, 2, 1, 8, 2, 1, 12]
    assert of(numbers.geometry.grid([3, 2, 4], (4, 1, 2), 8)) == [3, 2, 4, 4, 1, 2, 8]
    assert of(numbers.geometry.over(0)) == [0] * 7
    for wrong in [-1, 2.0, "2", (1, -1), 2**64]:
        with pytest.raises(spg.ArgumentError, match="a count of 0 or more"):
            numbers.geometry.over(wrong)
    with pytest.raises(spg.Error, match="over this device's limit"):
        of(numbers.geometry.grid(1, 2048))


def test_constants():
    tap, out = spg.load(KERNELS / "numbers.cu").tap.grid(1, 3), floats(0, 0, 0)
    with pytest.raises(spg.ArgumentError, match="constant `taps`"):
        tap(out=out)
    tap.constant(taps=floats(1, 2, 3))(out=out)
    assert out.tolist() == [1, 2, 3]
    with pytest.raises(spg.ArgumentError, match="got `tops`"):
        tap.constant(tops=1)(out=out)


def test_the_proof_refuses_an_overrun_before_it_runs(numbers):
    y = floats(0, 0, 0)
    with pytest.raises(spg.ArgumentError, match=r"(?s)numbers.cu:9.*`x`") as caught:
        numbers.saxpy.over(3)(n=3, a=1, x=floats(1, 2), y=y)
    assert caught.value.line == 9 and not y.any()


@pytest.mark.parametrize("options", [{"choice": "cpu"}, {"guard": True}])
def test_a_fault_names_its_line_and_the_device_goes_on(options):
    gather, y = spg.load(KERNELS / "numbers.cu", device=spg.Device(**options)).gather.over(1), floats(0)
    with pytest.raises(spg.Error, match="numbers.cu:16") as caught:
        gather(n=1, index=np.int32([2]), x=floats(4, 5), y=y)
    assert caught.value.kind == "fault"
    gather(n=1, index=np.int32([1]), x=floats(4, 5), y=y)
    assert y[0] == 5


def test_proofs_can_be_demanded():
    gather = spg.load(KERNELS / "numbers.cu", device=spg.Device(proofs="demanded")).gather.over(1)
    with pytest.raises(spg.Error, match="proofs are demanded"):
        gather(n=1, index=np.int32([1]), x=floats(4, 5), y=floats(0))


def test_the_strict_fixture_reaches_kernels_that_are_loaded(numbers, spg_strict):
    with pytest.raises(spg.Error, match="race"):
        numbers.race.over(32)(out=np.int32([0]))


def test_strict_mode_finds_the_part_of_an_image_that_is_left_out(fade, photo, spg_strict):
    with pytest.raises(spg.Error, match="`output`"):
        fade(width=6, height=5, amount=1, input=photo, output=spg.empty_like(photo))
    fade(width=6, height=5, amount=1, input=photo, output=photo.copy())


def test_includes_defines_and_compile_errors(tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/half.h").write_text("#define HALF 0.5f\n")
    source = tmp_path / "k.cu"
    source.write_text('#include "half.h"\n__global__ void k(float* y) { *y = HALF * N + ON; }\n')
    y = floats(0)
    spg.load(source, include=[tmp_path / "more"], define={"N": 6, "ON": True}).k.grid(1, 1)(y=y)
    assert y[0] == 4
    with pytest.raises(spg.Error, match='"N" is undefined') as caught:
        spg.load(source, include=tmp_path / "more", define={"ON": 1})
    assert (caught.value.kind, caught.value.line) == ("compile", 2)


@pytest.mark.parametrize(
    "path, options, text",
    [
        ("absent.cu", {}, "absent.cu"),
        (7, {}, "a path"),
        ("k.cu", {"device": "tpu"}, "a device"),
        ("k.cu", {"define": ["N"]}, "a dict"),
        ("k.cu", {"slang_on": "metal"}, "one of 'cuda', 'vulkan'"),
    ],
)
def test_wrong_options(path, options, text):
    with pytest.raises(spg.Error, match=text):
        spg.load(path, **options)


def test_a_call_like_an_earlier_one_is_still_checked():
    saxpy = spg.load(KERNELS / "numbers.cu").saxpy.over(2)
    x, y, read_only = floats(1, 2), floats(0, 0), floats(0, 0)
    read_only.flags.writeable = False
    for a in [1, 10, 0.5]:
        saxpy(y=y, x=x, a=a, n=2)
    for change in [{"n": 3}, {"n": 2.0}, {"x": x.view("i4")}, {"x": x[:1]}, {"x": y}, {"y": read_only}, {"b": 1}]:
        with pytest.raises(spg.ArgumentError):
            saxpy(**{"n": 2, "a": 1, "x": x, "y": y} | change)
    assert y.tolist() == [11.5, 23]
