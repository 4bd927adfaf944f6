"""Arrays on the host, and our own."""

import array
import struct
import zlib

import numpy as np
import pytest
import spg
from conftest import FADE, KERNELS, faded, floats


def misaligned(values):
    moved = np.zeros(values.nbytes + 1, np.uint8)[1:].view(np.float32).reshape(values.shape)
    moved[...] = values
    return moved


def field(values):
    records = np.zeros(values.shape, [("tag", "u1"), ("value", "f4")])
    records["value"] = values
    return records["value"]


FORMS = {
    "strided": lambda a: a.repeat(2, 1)[:, ::2],
    "reversed": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "fortran": np.asfortranarray,
    "big-endian": lambda a: a.astype(">f4"),
    "misaligned": misaligned,
    "field": field,
    "own": spg.asarray,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_layout_is_read_and_written_in_its_logical_order(numbers, form):
    values = np.arange(6, dtype=np.float32).reshape(2, 3)
    y = np.zeros(6, np.float32)
    numbers.saxpy.over(6)(n=6, a=1, x=form(values), y=y)
    assert y.tolist() == [0, 1, 2, 3, 4, 5]
    written = form(values)
    numbers.saxpy.over(6)(n=5, a=10, x=y, y=written)
    assert np.asarray(written).tolist() == [[0, 11, 22], [33, 44, 5]]


def test_read_only_and_broadcast_arrays_are_read_but_not_written(numbers):
    y = floats(0, 0)
    for given in [np.broadcast_to(floats(3), 2), np.lib.stride_tricks.as_strided(floats(3), [2], [0])]:
        numbers.scale.over(2)(n=2, a=2, in_=given, out=y)
        assert y.tolist() == [6, 6]
        with pytest.raises(spg.ArgumentError, match="`out`.*read-only"):
            numbers.scale.over(2)(n=2, a=2, in_=y, out=given)


def test_no_axes_no_elements_and_other_buffers(numbers):
    y, plain = np.array(1, np.float32), array.array("f", [2])
    numbers.saxpy.over(1)(n=1, a=3, x=y, y=plain)
    numbers.saxpy.over(1)(n=1, a=2, x=plain, y=y)
    assert (plain[0], y) == (5, 11)
    numbers.saxpy.over(1)(n=0, a=2, x=floats(), y=np.zeros((0, 3), np.float32))
    with pytest.raises(spg.ArgumentError, match="`x`"):
        numbers.saxpy.over(1)(n=1, a=2, x=floats(), y=y)


def test_an_array_that_may_be_a_copy_is_not_written(numbers):
    class Frame:
        def __array__(self, dtype=None, copy=None):
            return floats(4)

    y = floats(0)
    numbers.scale.over(1)(n=1, a=2, in_=Frame(), out=y)
    assert y[0] == 8
    with pytest.raises(spg.ArgumentError, match="read-only"):
        numbers.scale.over(1)(n=1, a=2, in_=y, out=Frame())


def test_aliases_are_refused_only_if_one_is_written(numbers):
    x, own = floats(1, 2, 3, 4), spg.zeros(2)
    for a, c in [(x, x), (x[:2], x[1:3]), (own, own)]:
        with pytest.raises(spg.ArgumentError, match="of its own"):
            numbers.add.over(2)(n=2, a=a, b=floats(0, 0), c=c)
    numbers.add.over(2)(n=2, a=x[::2], b=x[::2], c=x[1::2])
    assert x.tolist() == [1, 2, 3, 6]


def test_halves_and_booleans(numbers):
    halves, flags = np.zeros(2, np.float16), np.zeros(2, bool)
    numbers.halves.over(2)(n=2, x=np.float16([1.5, -4]), y=halves)
    numbers.negate.over(2)(n=2, x=np.array([True, False]), y=flags)
    assert (halves.tolist(), flags.tolist()) == ([3, -8], [False, True])
    brains = spg.empty(2, "bfloat16")
    numbers.brains.over(2)(n=2, x=[1.5, -4], y=brains)
    assert brains.dtype == "bfloat16" and np.asarray(brains).tolist() == [3, -8]
    with pytest.raises(spg.ArgumentError, match="give an array of bfloat16"):
        numbers.brains.over(2)(n=2, x=halves, y=brains)


def test_vectors_are_the_last_axis(numbers):
    x, y = np.arange(8, dtype=np.float32), floats(0, 0)
    for given in [x.reshape(2, 4), spg.buffer(x, element="float4")]:
        y[:] = 0
        numbers.sum4.over(2)(n=2, x=given, y=y)
        assert y.tolist() == [6, 22]
    for wrong in [x, x.reshape(4, 2)[:3], x[:6].reshape(2, 3)]:
        with pytest.raises(spg.ArgumentError, match="float32 with a last axis of 4"):
            numbers.sum4.over(1)(n=1, x=wrong, y=y)


PARTICLE = np.dtype({"names": ["kind", "position", "mass"], "formats": ["i1", "2f4", "f8"], "offsets": [0, 8, 16]})


@pytest.mark.parametrize(
    "dtype, wrap",
    [
        (PARTICLE, np.asarray),
        (PARTICLE, spg.asarray),
        ([("mass", ">f8"), ("extra", "u2"), ("position", "f4", 2), ("kind", "i1")], np.asarray),
    ],
)
def test_structured_arrays_go_by_their_fields_names(shapes, dtype, wrap):
    particles = np.ones(2, dtype)
    particles["kind"], particles["mass"] = [2, -1], [0.5, 4]
    expected = particles.copy()
    expected["position"] = [[1, 2], [1, -3]]
    given = wrap(particles)
    shapes.drift.over(2)(n=2, particles=given)
    assert np.array_equal(np.asarray(given), expected)


@pytest.mark.parametrize(
    "particles, text",
    [
        (np.ones(2, [("kind", "i1"), ("position", "f4", 2), ("mass", "f4")]), "1 of float64 for `Particle.mass`"),
        (np.ones(2, [("kind", "i1"), ("place", "f4", 2), ("mass", "f8")]), "`Particle.position`, but got no such"),
        (spg.zeros(2, [("kind", "i1"), ("position", "f4", 2), ("mass", "f8")]), "give a NumPy array"),
        (np.ones((2, 6), np.float32), "uint8 with a last axis of 24"),
    ],
)
def test_other_records_are_refused(shapes, particles, text):
    with pytest.raises(spg.ArgumentError, match=text):
        shapes.drift.over(2)(n=2, particles=particles)


def test_structs_as_numbers_bytes_or_dicts(shapes):
    pairs = floats([2, 3], [4, 5])
    for given in [pairs, pairs.view(np.uint8), [{"x": 2, "y": 3}, (4, 5)]]:
        y = floats(0, 0)
        shapes.products.over(2)(n=2, pairs=given, y=y)
        assert y.tolist() == [6, 20]


@pytest.mark.parametrize("wrap", [np.asarray, np.asfortranarray, spg.asarray])
def test_an_image_is_a_texture_or_a_surface(fade, photo, wrap):
    output = wrap(np.zeros_like(photo))
    fade(width=7, height=5, amount=0.5, input=wrap(photo), output=output)
    assert np.array_equal(np.asarray(output), faded(photo, 0.5))


def test_images_that_no_texture_can_hold(fade, photo):
    for wrong, text in [
        (photo[..., :3], "use `uchar4`"),
        (photo.astype(float), "convert it to float"),
        (photo.astype(np.float32), "float4"),
        (photo.ravel(), "2D texture"),
        (photo[:0], "at least one texel"),
    ]:
        with pytest.raises(spg.ArgumentError, match=f"`input`.*{text}"):
            fade(width=7, height=5, amount=0.5, input=wrong, output=photo.copy())


def test_a_surface_keeps_what_is_not_written(shapes):
    image = floats([1, 2, 3])
    shapes.dot.grid(1, 1)(image=image)
    assert image.tolist() == [[1, 7, 3]]


def test_samplers_volumes_and_fetches(shapes):
    y, volume = floats(0), np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    shapes.sample.grid(1, 1)(image=spg.texture(floats([2, 4]), spg.Sampler("linear")), x=1, y=y)
    assert y[0] == 3
    shapes.slice.grid(1, 1)(volume=volume, y=y)
    assert y[0] == 23
    shapes.fetch.grid(1, 1)(texels=spg.buffer(volume, element="float2"), index=2, y=y)
    assert y[0] == 5
    with pytest.raises(spg.ArgumentError, match="may or may not be a texel's channels"):
        shapes.fetch.grid(1, 1)(texels=volume, index=2, y=y)
    with pytest.raises(spg.ArgumentError, match="normalised"):
        spg.Sampler(address="wrap")


def test_one_array_serves_as_texture_and_buffer_and_on_either_device(fade, shapes, photo):
    image, red = spg.empty_like(photo), np.zeros((5, 7), np.uint8)
    fade(width=7, height=5, amount=0.5, input=photo, output=image)
    shapes.bytes.over(35)(n=35, pixels=image, red=red)
    assert np.array_equal(red, photo[..., 0] // 2)
    again = spg.empty_like(image)
    spg.load(FADE.with_suffix(".slang"), slang_on="vulkan").fade(amount=1, input=image, output=again)
    shapes.bytes.over(35)(n=35, pixels=again, red=red)
    assert np.array_equal(red, photo[..., 0] // 2) and np.array_equal(np.asarray(again), faded(photo, 0.5))


def test_a_copy_does_not_hide_an_alias(fade, photo):
    image = spg.asarray(photo)
    spg.load(KERNELS / "shapes.cu").bytes.over(1)(n=0, pixels=image, red=np.uint8([0]))
    with pytest.raises(spg.ArgumentError, match="of its own"):
        fade(width=7, height=5, amount=0.5, input=image, output=image)


@pytest.mark.parametrize("api", ["cuda", "vulkan"])
def test_shaders(api):
    shaders, y = spg.load(KERNELS / "shapes.slang", slang_on=api), floats(0, 0)
    shaders.twice.over(2)(n=2, x=floats(1, 2), y=y)
    assert y.tolist() == [2, 4]
    sampler = spg.Sampler("linear", normalized=True)
    shaders.sample.constant(FACTOR=10).over(1)(image=floats([2, 4]), sampler=sampler, y=y)
    assert y[0] == 30
    # Slang pads its triples, and keeps a matrix column by column.
    turns = floats([[0, -1], [1, 0]])
    for points in [floats([1, 2, 3], [4, 5, 6]), floats([1, 2, 3, 0], [4, 5, 6, 0])]:
        shaders.turn.over(2)(turns=turns, points=points)
        assert points[:, :3].tolist() == [[-2, 1, 3], [-5, 4, 6]]


def test_new_arrays():
    made = spg.zeros([2, 3], np.int16)
    assert (made.shape, made.dtype, made.ndim, made.size, len(made)) == ((2, 3), np.int16, 2, 6, 2)
    assert repr(made) == "spg.Array(shape=(2, 3), dtype=int16)" and not np.asarray(made).any()
    assert spg.zeros_like(made, bool).dtype == bool and np.asarray(made, float).dtype == float
    for shape, dtype in [(-1, "f4"), (2, "text"), (2, str), (2, {}), ((2**40, 2**40), "f4")]:
        with pytest.raises(spg.ArgumentError):
            spg.empty(shape, dtype)
    with pytest.raises(spg.Error, match="cannot spare"):
        np.asarray(spg.zeros(2**60))


def test_dlpack_on_the_host():
    own = spg.asarray(floats([1, 2, 3], [4, 5, 6]))
    assert np.from_dlpack(own, device="cpu").tolist() == [[1, 2, 3], [4, 5, 6]]
    with pytest.raises(BufferError):
        np.from_dlpack(own, device="cpu", copy=False)


def test_pictures(tmp_path, photo):
    spg.save(photo, tmp_path / "photo.png")
    assert np.array_equal(spg.read(tmp_path / "photo.png"), photo)
    png = spg.asarray(np.uint8([[9]]))._repr_png_()
    start = png.index(b"IDAT")
    assert struct.unpack(">II", png[16:24]) == (1, 1) and zlib.decompress(png[start + 4 :])[1] == 9
    assert spg.zeros(5)._repr_png_() is None and spg.zeros((2, 2, 9))._repr_png_() is None
    with pytest.warns(spg.KernelWarning, match="clamped"):
        spg.save(floats([2]), tmp_path / "bright.png")
