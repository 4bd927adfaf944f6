//! The file formats, known by their content when read and by their extension when written.

use std::fmt;
use std::path::Path;

use spg_runtime::{Error, Result};

use super::error::{invalid, refusal};

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Png,
    Jpeg,
    Tiff,
    Exr,
    Pgm,
    Ppm,
    Npy,
    Pcd,
    Ply,
    Kitti,
    /// KITTI's, with a fifth float for the ring.
    NuScenes,
    Headerless,
}

const EXTENSIONS: [(&str, Format); 14] = [
    (".png", Format::Png),
    (".jpg", Format::Jpeg),
    (".jpeg", Format::Jpeg),
    (".tif", Format::Tiff),
    (".tiff", Format::Tiff),
    (".exr", Format::Exr),
    (".pgm", Format::Pgm),
    (".ppm", Format::Ppm),
    (".npy", Format::Npy),
    (".pcd", Format::Pcd),
    (".ply", Format::Ply),
    (".pcd.bin", Format::NuScenes),
    (".bin", Format::Kitti),
    (".raw", Format::Headerless),
];

impl Format {
    /// How many bytes tell the formats apart. A PCD file may start with comments.
    pub(super) const SIGNATURE_BYTES: u64 = 4096;

    /// The format that the extension of `path` names, in any case.
    pub(super) fn of_name(path: &Path) -> Result<Self> {
        let name = path.extension().and(path.file_name()).unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let known = EXTENSIONS.iter().find(|(extension, _)| name.ends_with(extension));
        known.map(|(_, format)| *format).ok_or_else(|| {
            let help = "use .png, .jpg, .tiff, .exr, .pgm, .ppm, .raw or .npy; for points, .pcd, .ply or .bin";
            refusal("its extension names no format", help)
        })
    }

    /// The format of a file that begins with `start`. Its name counts only for the formats that have no header.
    pub(super) fn of_file(path: &Path, start: &[u8]) -> Result<Self> {
        if start.starts_with(b"version https://git-lfs") {
            return Err(refusal("it is a Git LFS pointer", "run `git lfs pull` to get the file itself"));
        }
        let is_text = start.iter().take(8).all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
        match (Self::of_signature(start), Self::of_name(path)) {
            // These signatures are so short that some sweep of a large data set starts with one.
            (Some(Self::Pgm | Self::Ppm), Ok(format @ (Self::Kitti | Self::NuScenes))) if !is_text => Ok(format),
            (Some(format), _) | (None, Ok(format @ (Self::Kitti | Self::NuScenes | Self::Headerless))) => Ok(format),
            _ => Err(foreign(start)),
        }
    }

    fn of_signature(start: &[u8]) -> Option<Self> {
        let ends_word = |byte: &u8| byte.is_ascii_whitespace() || *byte == b'#';
        match start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(start) {
            [0x89, b'P', b'N', b'G', ..] => Some(Self::Png),
            [0xFF, 0xD8, 0xFF, ..] => Some(Self::Jpeg),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Some(Self::Tiff),
            [0x76, 0x2F, 0x31, 0x01, ..] => Some(Self::Exr),
            [b'P', b'2' | b'5', next, ..] if ends_word(next) => Some(Self::Pgm),
            [b'P', b'3' | b'6', next, ..] if ends_word(next) => Some(Self::Ppm),
            _ if start.starts_with(b"\x93NUMPY") => Some(Self::Npy),
            text => {
                let mut lines = text.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
                let line = lines.find(|line| !line.is_empty() && !line.starts_with(b"#"))?;
                match &line.split(u8::is_ascii_whitespace).next()?.to_ascii_uppercase()[..] {
                    b"PLY" => Some(Self::Ply),
                    b"VERSION" | b"FIELDS" | b"COLUMNS" => Some(Self::Pcd),
                    _ => None,
                }
            }
        }
    }

    pub(super) fn is_image(self) -> bool {
        matches!(self, Self::Png | Self::Jpeg | Self::Tiff | Self::Exr | Self::Pgm | Self::Ppm)
    }

    /// Whether its items have named fields, or may have.
    pub(super) fn has_fields(self) -> bool {
        !self.is_image() && self != Self::Headerless
    }

    /// The cause and the way out, from what a decoder said.
    pub(super) fn damaged(self, cause: impl fmt::Display) -> Error {
        let cause = format!("the {self} file is truncated or damaged ({})", cause.to_string().trim_end());
        refusal(cause, "save or copy it again")
    }

    /// A file that may well be valid, but uses `feature`.
    pub(super) fn unsupported(self, feature: impl fmt::Display) -> Error {
        let help = match self {
            Self::Png | Self::Jpeg | Self::Pgm | Self::Ppm => "save it as an RGB or grey PNG",
            Self::Tiff => "save it as grey, RGB or RGBA with deflate or LZW compression, or as .npy",
            Self::Exr => "save it as flat RGB or RGBA with ZIP compression",
            Self::Npy | Self::Headerless => "save it with `numpy.save`",
            Self::Pcd | Self::Ply | Self::Kitti | Self::NuScenes => "save it as a PCD file with PCL or Open3D",
        };
        refusal(format!("this kind of {self} file is unsupported ({feature})"), help)
    }

    pub(super) fn lacks_fields(self) -> Error {
        refusal(format!("a {self} file has no fields"), "only .pcd, .ply, .bin and .npy files hold points or structs")
    }

    pub(super) fn needs_feature(self) -> Error {
        invalid(format!("{self} files need spg's feature `{}`", if self.is_image() { "image" } else { "npy" }))
    }
}

/// The refusal of a file in none of the formats.
fn foreign(start: &[u8]) -> Error {
    let unsupported = |what: &str, help: &str| refusal(format!("it is {what}, which is unsupported"), help);
    let image = |what: &str| unsupported(what, "save it as PNG, JPEG, TIFF, EXR or .npy");
    let video = "only `spg run` reads a video, whose name must end as .mp4, .mkv or .y4m does, or be `-`";
    match start {
        [] => refusal("the file is empty", "save or copy it again"),
        _ if start.starts_with(b"PK\x03\x04") => {
            refusal("it is a ZIP archive, as .npz files are", "save the one array with `numpy.save`")
        }
        [b'P', b'1' | b'4' | b'7' | b'F' | b'f', space, ..] if space.is_ascii_whitespace() => {
            image("a PBM, PAM or PFM image")
        }
        _ if start.starts_with(b"#?R") => image("a Radiance HDR image"),
        _ if start.starts_with(b"GIF8") => image("a GIF image"),
        _ if start.starts_with(b"BM") => image("a BMP image"),
        _ if start.get(8..12) == Some(b"WEBP") => image("a WebP image"),
        _ if start.get(4..8) == Some(b"ftyp") => image("a HEIC or AVIF image, or a video"),
        _ if start.starts_with(b"YUV4MPEG2") || start.starts_with(b"\x1A\x45\xDF\xA3") => {
            refusal("it is a video", video)
        }
        _ if start.starts_with(b"LASF") => unsupported("a LAS or LAZ point cloud", "save it as PCD or PLY"),
        _ => unsupported(
            "in a format that spg does not know",
            "save it as PNG, JPEG, TIFF, EXR, PGM, PCD, PLY or .npy; for a raw frame, state its size and dtype",
        ),
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Png => "PNG",
            Self::Jpeg => "JPEG",
            Self::Tiff => "TIFF",
            Self::Exr => "EXR",
            Self::Pgm => "PGM",
            Self::Ppm => "PPM",
            Self::Npy => ".npy",
            Self::Pcd => "PCD",
            Self::Ply => "PLY",
            Self::Kitti => "KITTI",
            Self::NuScenes => "nuScenes",
            Self::Headerless => "raw",
        })
    }
}
