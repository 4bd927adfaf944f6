import cv2
import numpy as np
import pytest
import spg

from .pixels import DTYPES, SIZES, assert_near, assert_same, stored, white

MATRIX = np.array([[1.6, -0.4, -0.2], [-0.3, 1.5, -0.2], [0.1, -0.6, 1.5]])


def packed(pixels, bits):
    low_bits = bits - 8
    groups = pixels.reshape(len(pixels), -1, 8 // low_bits)
    low = ((groups % (1 << low_bits)) << np.arange(0, 8, low_bits)).sum(2)
    return np.dstack([groups >> low_bits, low]).reshape(len(pixels), -1).astype("uint8")


def over_mosaic(four, shape):
    return np.tile(np.reshape(four, (2, 2)), shape)[: shape[0], : shape[1]]


def srgb(light):
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * np.abs(light) ** (1 / 2.4) - 0.055)


def linear(code):
    return np.where(code <= 0.04045, code / 12.92, ((np.abs(code) + 0.055) / 1.055) ** 2.4)


def test_mipi_has_the_first_pixels_low_bits_lowest(vision):
    assert np.asarray(vision.unpack_mipi(np.uint8([[1, 2, 3, 255, 0b11_10_01_00]]), 10)).tolist() == [[4, 9, 14, 1023]]
    assert np.asarray(vision.unpack_mipi(np.uint8([[0xAB, 0x12, 0x3C]]), 12)).tolist() == [[0xABC, 0x123]]


@pytest.mark.parametrize("bits", [10, 12])
def test_mipi_is_unpacked(vision, noise, bits):
    pixels = noise((9, 132), "uint16") >> (16 - bits)
    assert_same(vision.unpack_mipi(packed(pixels, bits), bits), pixels)
    padded = np.pad(packed(pixels, bits), ((0, 0), (0, 11)))
    for width in [1, 130, 132]:
        assert_same(vision.unpack_mipi(padded, bits, width=width), pixels[:, :width])


def test_black_level_of_a_mosaic(vision, noise):
    for size in SIZES:
        raw = noise(size, "uint16") >> 6
        assert_same(vision.black_level(raw, 64), cv2.subtract(raw, np.full_like(raw, 64)))
        black = over_mosaic([60, 64, 66, 70], size)
        expected = (raw - black) / (1000 - black) * 65535
        assert_near(vision.black_level(raw, [60, 64, 66, 70], white=1000), expected, "uint16")


def test_black_level_of_colors_keeps_alpha(vision, noise):
    rgba, black = noise((3, 8, 4), "float32"), np.array([0.1, 0.2, 0.3, 0])
    expected = (rgba - black) / ([0.9, 0.9, 0.9, 1] - black)
    assert_near(vision.black_level(rgba, black[:3], white=0.9), expected, "float32")


@pytest.mark.parametrize("pattern", ["RGGB", "GRBG", "GBRG", "BGGR"])
def test_white_balance_of_a_mosaic(vision, noise, pattern):
    raw, gains = noise((5, 7), "uint16"), {"R": 1.9, "G": 0.9, "B": 1.4}
    expected = raw * over_mosaic([gains[letter] for letter in pattern], raw.shape)
    assert_near(vision.white_balance(raw, list(gains.values()), pattern=pattern), expected, "uint16")


def test_white_balance_and_matrix_of_a_photograph(vision, photo):
    assert_near(vision.white_balance(photo, [1.9, 0.9, 1.4]), photo * [1.9, 0.9, 1.4], "uint8")
    assert_near(vision.color_matrix(photo, MATRIX), cv2.transform(photo.astype(float), MATRIX), "uint8")


@pytest.mark.parametrize("dtype", DTYPES)
def test_matrix_and_curves_keep_alpha(vision, noise, dtype):
    rgba = noise((5, 7, 4), dtype)
    rgba[0, :3, 0] = stored(np.array([0, 0.002, 1]) * white(dtype), dtype)
    colors, alpha = rgba[..., :3].astype(float) / white(dtype), rgba[..., 3]
    for found, expected in [
        (vision.color_matrix(rgba, MATRIX), colors @ MATRIX.T),
        (vision.linear_to_srgb(rgba), srgb(colors)),
        (vision.srgb_to_linear(rgba), linear(colors)),
    ]:
        assert_near(found, np.dstack([expected * white(dtype), alpha]), dtype)


def test_the_curve_takes_any_float(vision):
    light = np.float32([[-0.5, 4, np.nan, 0]])
    assert_near(vision.linear_to_srgb(light), srgb(light.astype(float)), "float32")


def test_a_table_is_opencvs(vision, photo, noise):
    for table in [noise(256), noise((1, 256)), noise((256, 1, 3)), noise(256, "float32")]:
        assert_same(vision.look_up(photo, table), cv2.LUT(photo, table))
    palette = noise((256, 1, 3))
    assert_same(vision.look_up(photo[:, 1:, 0], palette), cv2.applyColorMap(photo[:, 1:, 0], palette))


def test_a_list_is_a_table(vision, photo):
    steep = [2 * level - 99 for level in range(256)]
    assert_same(vision.look_up(photo, steep), cv2.LUT(photo, np.clip(steep, 0, 255).astype(np.uint8)))
    assert_same(vision.look_up(np.uint16([[1, 0]]), [[1, 2], [300, 70_000]]), np.uint16([[[300, 65_535], [1, 2]]]))
    assert_same(vision.look_up(photo, [level / 4 for level in range(256)]), np.float32(photo) / 4)


def test_a_sample_past_the_table_gets_its_last_row(vision, noise):
    raw, table = noise((5, 7), "uint16") >> 5, noise(1024)
    assert_same(vision.look_up(raw, table), table[np.minimum(raw, 1023)])


@pytest.mark.parametrize("width", [131, 132])
def test_a_fused_chain_gives_the_bytes_of_its_steps(vision, noise, width):
    def develop(frame):
        raw = vision.black_level(vision.unpack_mipi(frame, 10, width=width), 64, white=1023)
        rgb = vision.demosaic(vision.white_balance(raw, [1.9, 1, 1.4], pattern="RGGB"), "RGGB")
        return vision.convert(vision.linear_to_srgb(vision.color_matrix(rgb, MATRIX)), "uint8", scale=1 / 257)

    frame = noise((6, 165))
    assert_same(spg.graph(develop)(frame), np.asarray(develop(frame)))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda vision, raw: vision.unpack_mipi(raw, 14), "`bits` is 14"),
        (lambda vision, raw: vision.unpack_mipi(raw, 10), "8 bytes is not whole groups of 5"),
        (lambda vision, raw: vision.unpack_mipi(raw, 12, width=5), "holds 4 pixels of 12 bits"),
        (lambda vision, raw: vision.black_level(raw, [1, 2, 3]), "`black` has 3 levels"),
        (lambda vision, raw: vision.black_level(raw, 64, white=64), "`white` is 64, but `black` is 64"),
        (lambda vision, raw: vision.white_balance(raw, [2, 1, 2]), "3 or 4 channels"),
        (lambda vision, raw: vision.white_balance(raw, [np.nan, 1, 2], pattern="RGGB"), "`gains` holds NaN"),
        (lambda vision, raw: vision.color_matrix(raw, MATRIX), "3 or 4 channels"),
        (lambda vision, raw: vision.look_up(raw.astype("float32"), raw[0]), "samples of uint8 or uint16"),
        (lambda vision, raw: vision.look_up(raw, np.arange(256)), "is not a table"),
        (lambda vision, raw: vision.look_up(np.dstack([raw] * 4), raw[:, :3]), "1 or 3 channels"),
    ],
)
def test_bad_input_is_refused(noise, call, message):
    with pytest.raises(spg.Error, match=message):
        call(spg.vision, noise((4, 8)))
