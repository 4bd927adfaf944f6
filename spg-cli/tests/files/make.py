"""Writes this folder's files with other programs than spg: pip install numpy pillow pypng tifffile imagecodecs OpenEXR usd-core

tests/it/files.rs has the same formulas.
"""

from pathlib import Path

import imagecodecs
import numpy as np
import OpenEXR
import png
import tifffile
from PIL import Image
from pxr import Sdf

HERE = Path(__file__).parent
Y, X = np.mgrid[:3, :5]
RGBA = np.dstack([50 * X, 100 * Y, 17 * (X + Y), 255 - 10 * X]).astype(np.uint8)
GREY = RGBA[..., 2]
DEEP = RGBA.astype(np.uint16) * 200 + 1
FLOATS = RGBA.astype(np.float32) / 16 - 2


def write_png(name: str, pixels: np.ndarray, **options: object) -> None:
    with open(HERE / name, "wb") as file:
        png.Writer(5, 3, **options).write(file, pixels.reshape(3, -1).tolist())


def write_exr(name: str, channels: dict[str, np.ndarray], **header: object) -> None:
    planes = {key: np.ascontiguousarray(plane) for key, plane in channels.items()}
    OpenEXR.File({"compression": OpenEXR.PIZ_COMPRESSION, **header}, planes).write(str(HERE / name))


def layer(prefix: str, names: str, first: int = 0) -> dict[str, np.ndarray]:
    return {prefix + name: FLOATS[..., first + index].copy() for index, name in enumerate(names)}


def window(left: int, top: int, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    return np.array([left, top], np.int32), np.array([left + width - 1, top + height - 1], np.int32)


def write_npy(name: str, array: np.ndarray, version: tuple[int, int] = (1, 0)) -> None:
    with open(HERE / name, "wb") as file:
        np.lib.format.write_array(file, array, version)


write_png("interlaced.png", RGBA, greyscale=False, alpha=True, interlace=True)
write_png(
    "palette.png",
    Y * 5 + X,
    palette=[tuple(color) for color in RGBA.reshape(-1, 4).tolist()],
    bitdepth=4,
)
write_png("rgb.png", RGBA[..., :3], greyscale=False)
write_png("grey.png", GREY, greyscale=True)
write_png("grey-alpha.png", RGBA[..., 2:], greyscale=True, alpha=True)
write_png("1-bit.png", (X + Y) % 2, greyscale=True, bitdepth=1)
write_png("16-bit.png", DEEP, greyscale=False, alpha=True, bitdepth=16)
write_png("16-bit-grey.png", DEEP[..., 2], greyscale=True, bitdepth=16)

Image.fromarray(RGBA).save(HERE / "lzw.tiff", compression="tiff_lzw")
Image.fromarray(RGBA[..., 2:].copy()).save(HERE / "grey-alpha.tiff")
Image.fromarray((X + Y) % 2 == 1).save(HERE / "1-bit.tiff")
tifffile.imwrite(
    HERE / "big-endian-planes.tiff",
    DEEP[..., :3].transpose(2, 0, 1),
    byteorder=">",
    photometric="rgb",
)
tifffile.imwrite(HERE / "depth.tiff", FLOATS[..., 2])
tifffile.imwrite(
    HERE / "extra-band.tiff",
    RGBA,
    photometric="rgb",
    extrasamples=["unspecified"],
    bigtiff=True,
)
tifffile.imwrite(HERE / "white-depth.tiff", FLOATS[..., 2], photometric="miniswhite")
tifffile.imwrite(HERE / "white-grey.tiff", 255 - GREY, photometric="miniswhite")
tifffile.imwrite(
    HERE / "six-bands.tiff",
    np.dstack([RGBA, RGBA[..., :2] + 1]),
    photometric="rgb",
    planarconfig="contig",
)
tifffile.imwrite(HERE / "pages.tiff", FLOATS.transpose(2, 0, 1), photometric="minisblack")
tifffile.imwrite(HERE / "stack.tiff", FLOATS.transpose(2, 0, 1), imagej=True, truncate=True)
tifffile.imwrite(HERE / "pair-pages.tiff", FLOATS[..., :2], photometric="minisblack")
tifffile.imwrite(
    HERE / "pair-planes.tiff",
    FLOATS[..., :2],
    photometric="rgb",
    planarconfig="separate",
)
tifffile.imwrite(HERE / "64-bit.tiff", RGBA.astype(np.uint64), photometric="rgb")
tifffile.imwrite(HERE / "lzma.tiff", GREY, compression="lzma")
TILED = np.tile(RGBA, (7, 4, 1)).transpose(2, 0, 1)
tifffile.imwrite(
    HERE / "tiled-planes.tiff",
    TILED,
    photometric="rgb",
    planarconfig="separate",
    tile=(16, 16),
    compression="lzw",
)
tifffile.imwrite(
    HERE / "sparse.tiff",
    iter([np.ones((16, 16), np.int16), None]),
    shape=(16, 32),
    dtype=np.int16,
    tile=(16, 16),
    compression="zlib",
    extratags=[("GDAL_NODATA", "s", 0, "-9999", True)],
)
PALETTE = Image.fromarray((Y * 5 + X).astype(np.uint8))
PALETTE.putpalette(RGBA[..., :3].tobytes())
PALETTE.save(HERE / "palette.tiff")
LOW_BYTES = np.zeros((3, 256), np.uint16)
LOW_BYTES[:, :15] = RGBA[..., :3].reshape(15, 3).T
tifffile.imwrite(HERE / "low-palette.tiff", np.array(PALETTE), colormap=LOW_BYTES)
Image.fromarray((X + Y) % 2 == 1).save(HERE / "fax.tiff", compression="group4", tiffinfo={266: 2})
Image.frombytes("CMYK", (5, 3), np.dstack([255 - RGBA[..., :3], 0 * GREY]).tobytes()).save(HERE / "cmyk.tiff")
Image.fromarray(RGBA).save(HERE / "animated.png", save_all=True, append_images=[Image.fromarray(255 - RGBA)])
(HERE / "12-bit.jpg").write_bytes(imagecodecs.jpeg8_encode(GREY.astype(np.uint16), bitspersample=12))

write_exr("half.exr", {"RGBA": FLOATS.astype(np.float16)})
write_exr("half-rgb.exr", {"RGB": FLOATS[..., :3].astype(np.float16)})
write_exr("float.exr", {"RGBA": FLOATS})
write_exr("float-rgb.exr", {"RGB": FLOATS[..., :3]})
write_exr("depth.exr", {"Z": FLOATS[..., 2]})
write_exr(
    "cropped.exr",
    {"RGBA": FLOATS},
    dataWindow=window(1, 3, 5, 3),
    displayWindow=window(-1, 2, 8, 5),
)
write_exr(
    "overscan.exr",
    {"RGBA": FLOATS},
    dataWindow=window(-1, -1, 5, 3),
    displayWindow=window(0, 0, 3, 1),
)
write_exr("shadow.exr", layer("", "RGB") | layer("shadow.", "RGBA") | layer("", "Z", first=3))
write_exr(
    "beauty.exr",
    layer("albedo.", "BGR") | layer("beauty.", "RGB") | layer("motion.", "RG", first=2),
)
write_exr("passes.exr", layer("diffuse.", "RGB") | layer("specular.", "RGB"))
write_exr("yuv.exr", layer("", "YUV") | layer("höhe.", "Z", first=3))
write_exr("zstd.exr", {"RGBA": FLOATS}, compression=OpenEXR.ZSTD_COMPRESSION)
EYES = [
    OpenEXR.Part({}, layer("", "RGBA"), name="left"),
    OpenEXR.Part({}, layer("", "BGR"), name="right"),
]
OpenEXR.File(EYES).write(str(HERE / "stereo.exr"))

write_npy("rgb.npy", RGBA[..., :3])
write_npy("rgb-int.npy", RGBA[..., :3].astype(np.int64))
write_npy("times.npy", np.zeros(2, "datetime64[ns]"))
write_npy("version-2.npy", FLOATS, (2, 0))
write_npy("version-3.npy", FLOATS, (3, 0))
write_npy("fortran-big-endian.npy", np.asfortranarray(FLOATS.astype(">f4")))
write_npy("float64.npy", FLOATS.astype(np.float64))
write_npy("records.npy", np.zeros(2, dtype=[("x", "f4"), ("y", "f4")]))

# Each is stored so that a viewer shows the same 3 by 2 flat blocks of grey.
UPRIGHT = Image.fromarray(np.kron(np.array([[0, 40, 80], [120, 160, 200]]), np.ones((8, 8))).astype(np.uint8))
T = Image.Transpose
UNDO = [
    T.FLIP_LEFT_RIGHT,
    T.ROTATE_180,
    T.FLIP_TOP_BOTTOM,
    T.TRANSPOSE,
    T.ROTATE_90,
    T.TRANSVERSE,
    T.ROTATE_270,
]
for orientation, undo in enumerate(UNDO, start=2):
    exif = Image.Exif()
    exif[0x0112] = orientation
    UPRIGHT.transpose(undo).save(HERE / f"orientation-{orientation}.jpg", quality=100, optimize=True, exif=exif)

Sdf.Layer.FindOrOpen(str(HERE / "values.usda")).Export(str(HERE / "values.usdc"))
