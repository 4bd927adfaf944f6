//! The file formats, known by their content when read and by their extension when written.

use std::fmt;
use std::path::Path;

use spg_runtime::{Error, ErrorKind, Result};

use super::error::{invalid, refusal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Png,
    Jpeg,
    Tiff,
    Exr,
    Npy,
}

const EXTENSIONS: [(&str, Format); 7] = [
    ("png", Format::Png),
    ("jpg", Format::Jpeg),
    ("jpeg", Format::Jpeg),
    ("tif", Format::Tiff),
    ("tiff", Format::Tiff),
    ("exr", Format::Exr),
    ("npy", Format::Npy),
];

impl Format {
    /// How many bytes tell the formats apart.
    pub(super) const SIGNATURE_BYTES: u64 = 64;

    /// The format that the extension of `path` names, in any case.
    pub(super) fn of_name(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default();
        let known = EXTENSIONS.iter().find(|(name, _)| extension.eq_ignore_ascii_case(name));
        known
            .map(|(_, format)| *format)
            .ok_or_else(|| refusal("its extension names no format", "use .png, .jpg, .tiff, .exr or .npy"))
    }

    pub(super) fn of_content(start: &[u8]) -> Result<Self> {
        let foreign = |what: &str| {
            Err(refusal(format!("it is {what}, which is unsupported"), "save it as PNG, JPEG, TIFF, EXR or .npy"))
        };
        match start {
            [0x89, b'P', b'N', b'G', ..] => Ok(Self::Png),
            [0xFF, 0xD8, 0xFF, ..] => Ok(Self::Jpeg),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Ok(Self::Tiff),
            [0x76, 0x2F, 0x31, 0x01, ..] => Ok(Self::Exr),
            _ if start.starts_with(b"\x93NUMPY") => Ok(Self::Npy),
            [] => Err(refusal("the file is empty", "save or copy it again")),
            _ if start.starts_with(b"PK\x03\x04") => {
                Err(refusal("it is a ZIP archive, as .npz files are", "save the one array with `numpy.save`"))
            }
            _ if start.starts_with(b"version https://git-lfs") => {
                Err(refusal("it is a Git LFS pointer", "run `git lfs pull` to get the file itself"))
            }
            [b'P', b'1'..=b'7' | b'F' | b'f', space, ..] if space.is_ascii_whitespace() => {
                foreign("a Netpbm or PFM image")
            }
            _ if start.starts_with(b"#?R") => foreign("a Radiance HDR image"),
            _ if start.starts_with(b"GIF8") => foreign("a GIF image"),
            _ if start.starts_with(b"BM") => foreign("a BMP image"),
            _ if start.get(8..12) == Some(b"WEBP") => foreign("a WebP image"),
            _ if start.get(4..8) == Some(b"ftyp") => foreign("a HEIC or AVIF image, or a video"),
            _ => foreign("in a format that spg does not know"),
        }
    }

    /// The cause and the way out, from what a decoder said.
    pub(super) fn damaged(self, cause: impl fmt::Display) -> Error {
        let cause = format!("the {self} file is truncated or damaged ({})", cause.to_string().trim_end());
        refusal(cause, "save or copy it again")
    }

    /// A file that may well be valid, but uses `feature`.
    pub(super) fn unsupported(self, feature: impl fmt::Display) -> Error {
        let help = match self {
            Self::Png | Self::Jpeg => "save it as an RGB or grey PNG",
            Self::Tiff => "save it as grey, RGB or RGBA with deflate or LZW compression, or as .npy",
            Self::Exr => "save it as flat RGB or RGBA with ZIP compression",
            Self::Npy => "save it with `numpy.save`",
        };
        refusal(format!("this kind of {self} file is unsupported ({feature})"), help)
    }

    pub(super) fn needs_feature(self) -> Error {
        invalid(format!("{self} files need spg's feature `{}`", if self == Self::Npy { "npy" } else { "image" }))
    }
}

/// Names the file that an error is about, for `map_err`.
pub(super) fn about_file(verb: &str, path: &Path) -> impl FnOnce(Error) -> Error {
    move |cause| {
        let kind = if cause.kind() == ErrorKind::OutOfMemory { cause.kind() } else { ErrorKind::File };
        let error = Error::new(kind, format!("cannot {verb} {}: {}", path.display(), cause.message()));
        cause.help().into_iter().fold(error, Error::with_help).with_source(cause)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Png => "PNG",
            Self::Jpeg => "JPEG",
            Self::Tiff => "TIFF",
            Self::Exr => "EXR",
            Self::Npy => ".npy",
        })
    }
}
