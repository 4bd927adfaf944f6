"""Decorated functions."""

import numpy as np
import pytest
import spg
from conftest import KERNELS, faded, floats


@pytest.fixture
def scaled(numbers):
    def scaled(x, a):
        y = spg.empty_like(x)
        numbers.scale.over(len(x))(n=len(x), a=a, in_=x, out=y)
        return y

    return scaled


@pytest.fixture
def unfused():
    former = spg.default_device()
    spg.set_default_device(spg.Device(fusion="off"))
    yield spg.default_device()
    spg.set_default_device(former)


def test_values_sizes_and_branches_may_change(scaled):
    @spg.graph
    def chain(x, a, *, twice):
        y = scaled(scaled(x, a), 10)
        return scaled(y, 2) if twice else y

    calls = [(np.arange(n, dtype=np.float32), a, a % 3 == 0) for a, n in enumerate([3, 3, 3, 3, 300, 3, 3])]
    results = [chain(x, a, twice=twice) for x, a, twice in calls]
    for (x, a, twice), result in zip(calls, results):
        assert np.array_equal(np.asarray(result), x * a * (20 if twice else 10))


def test_a_steady_frame_allocates_nothing_and_is_replayed(scaled, unfused):
    chain = spg.graph(lambda x: scaled(scaled(scaled(x, 2), 3), 5))
    x, device = spg.asarray(floats(1, 2)), unfused
    for _ in range(5):
        y = chain(x)
    before = device._counters()
    for _ in range(10):
        y = chain(x)
    after = device._counters()
    assert np.asarray(y).tolist() == [30, 60] and after["allocations"] == before["allocations"]
    assert after["replays"] - before["replays"] == (10 if device.is_gpu else 0)


def test_textures_methods_and_nested_graphs(fade, photo):
    class Fader:
        @spg.graph
        def once(self, image):
            output = spg.empty_like(image)
            fade(width=7, height=5, amount=0.5, input=image, output=output)
            return output

        @spg.graph
        def twice(self, images):
            return {name: self.once(self.once(image)) for name, image in images.items()}

    for _ in range(3):
        assert np.array_equal(np.asarray(Fader().twice({"a": photo})["a"]), faded(faded(photo, 0.5), 0.5))


def test_host_arguments_are_written_and_come_back_as_themselves(numbers):
    @spg.graph
    def twice(x, y):
        numbers.saxpy.over(2)(n=2, a=1, x=x, y=y)
        numbers.saxpy.over(2)(n=2, a=1, x=y, y=x)
        return [y]

    x, y = floats(1, 2), floats(10, 20)
    assert twice(x, y)[0] is y and (x.tolist(), y.tolist()) == ([12, 24], [11, 22])


def test_arguments_that_overlap_see_each_others_writes(numbers, scaled):
    @spg.graph
    def write_then_read(first, second):
        numbers.saxpy.over(2)(n=2, a=1, x=[10, 10], y=first)
        return scaled(second, 1)

    x = floats(1, 2, 3)
    assert np.asarray(write_then_read(x[:2], x[1:])).tolist() == [12, 3]


def test_reading_inside_gives_what_the_launches_so_far_made(numbers, scaled):
    @spg.graph
    def normalised(x):
        numbers.saxpy.over(2)(n=2, a=1, x=[1, 1], y=x)
        return scaled(x, 1 / np.asarray(scaled(x, 2)).max()), np.asarray(x)

    result, seen = normalised(floats(1, 3))
    assert np.asarray(result).tolist() == [0.25, 0.5] and seen.tolist() == [2, 4]


def test_an_outer_host_array_is_read_as_it_is_at_the_launch(numbers, scaled):
    outer = floats(1)

    @spg.graph
    def reads():
        first = scaled(outer, 1)
        outer[0] = 2
        return first, scaled(outer, 1)

    assert [np.asarray(y)[0] for y in reads()] == [1, 2]
    with pytest.raises(spg.ArgumentError, match="`y`.*make it an argument"):
        spg.graph(lambda: numbers.saxpy.over(1)(n=1, a=1, x=[1], y=outer))()


def test_a_failure_comes_from_its_line_and_runs_nothing(numbers):
    state, reached = spg.asarray(floats(1)), []

    @spg.graph
    def step(n):
        numbers.saxpy.over(1)(n=1, a=1, x=[1], y=state)
        numbers.saxpy.over(1)(n=n, a=1, x=[1], y=state)
        reached.append(n)

    with pytest.raises(spg.ArgumentError):
        step(2)
    assert np.asarray(state)[0] == 1
    step(1)
    assert np.asarray(state)[0] == 3 and reached == [1]


def test_zeros_are_zeros_in_every_frame(numbers):
    @spg.graph
    def counted():
        total = spg.zeros(1)
        numbers.saxpy.over(1)(n=1, a=1, x=[1], y=total)
        return total

    assert [np.asarray(counted())[0] for _ in range(5)] == [1] * 5


def test_dlpack_is_refused_inside():
    with pytest.raises(spg.ArgumentError, match="inside an `spg.graph`"):
        spg.graph(lambda x: x.__dlpack__())(floats(1))


def test_a_graph_follows_the_default_device(scaled, request):
    chain, x = spg.graph(lambda x: scaled(scaled(x, 2), 3)), spg.asarray(floats(1))
    assert np.asarray(chain(x))[0] == 6
    strict = request.getfixturevalue("spg_strict")
    assert np.asarray(chain(x))[0] == 6 and strict._counters()["allocations"] > 0


@pytest.mark.parametrize("fusion, buffers", [("on", 2), ("off", 3)])
def test_fusion_spares_the_arrays_that_the_function_drops(fusion, buffers):
    @spg.graph
    def chain(x):
        for a in [2, 3]:
            y = spg.empty_like(x)
            scale(n=4, a=a, in_=x, out=y)
            x = y
        return x

    device = spg.Device(fusion=fusion)
    scale = spg.load(KERNELS / "numbers.cu", device=device).scale.over(4)
    assert np.asarray(chain(spg.asarray(floats(1, 2, 3, 4)))).tolist() == [6, 12, 18, 24]
    assert device._counters()["allocations"] == buffers
