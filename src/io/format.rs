//! The file formats, known by their content when read and by their extension when written.

use std::fmt;
use std::path::Path;

use super::Outcome;

/// A format of image or array files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Format {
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
    pub fn of_name(path: &Path) -> Result<Self, String> {
        let extension = path.extension().unwrap_or_default();
        let known = EXTENSIONS.iter().find(|(name, _)| extension.eq_ignore_ascii_case(name));
        known
            .map(|(_, format)| *format)
            .ok_or_else(|| "its extension names no format; use .png, .jpg, .tiff, .exr or .npy".to_owned())
    }

    pub(super) fn of_content(start: &[u8]) -> Outcome<Self> {
        let foreign = |what: &str| Err(format!("it is {what}; save it as PNG, JPEG, TIFF, EXR or .npy"));
        match start {
            [0x89, b'P', b'N', b'G', ..] => Ok(Self::Png),
            [0xFF, 0xD8, 0xFF, ..] => Ok(Self::Jpeg),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Ok(Self::Tiff),
            [0x76, 0x2F, 0x31, 0x01, ..] => Ok(Self::Exr),
            _ if start.starts_with(b"\x93NUMPY") => Ok(Self::Npy),
            [] => Err("the file is empty; save or copy it again".into()),
            _ if start.starts_with(b"PK\x03\x04") => {
                Err("it is a ZIP archive, as .npz files are; save the one array with `numpy.save`".into())
            }
            _ if start.starts_with(b"version https://git-lfs") => {
                Err("it is a Git LFS pointer; run `git lfs pull` to get the file itself".into())
            }
            _ if start.starts_with(b"GIF8") => foreign("a GIF image"),
            _ if start.starts_with(b"BM") => foreign("a BMP image"),
            _ if start.get(8..12) == Some(b"WEBP") => foreign("a WebP image"),
            _ if start.get(4..8) == Some(b"ftyp") => foreign("a HEIC or AVIF image, or a video"),
            _ => foreign("damaged, or in a format that spg does not know"),
        }
    }

    /// The cause and the way out, from what a decoder said.
    pub(super) fn damaged(self, cause: impl fmt::Display) -> String {
        format!("the {self} file is truncated or damaged ({}); save or copy it again", cause.to_string().trim_end())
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
