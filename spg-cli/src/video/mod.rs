//! Video in and out. Y4M needs nothing else, and other formats go through the ffmpeg program.
//!
//! Each video has a thread of its own, so decoding and encoding go on while the device works.

mod ffmpeg;
mod reader;
mod writer;

use std::path::Path;
use std::str::FromStr;

pub(crate) use self::reader::Reader;
pub(crate) use self::writer::{Settings, Writer};

/// The name of standard input and output.
pub(crate) const STANDARD_STREAM: &str = "-";
/// How many frames may wait between a video's thread and the device.
const QUEUED_FRAMES: usize = 2;

/// The extensions that are written, with ffmpeg's names for their containers.
const CONTAINERS: [(&str, &str); 8] = [
    ("mp4", "mp4"),
    ("m4v", "mp4"),
    ("mov", "mov"),
    ("mkv", "matroska"),
    ("webm", "webm"),
    ("avi", "avi"),
    ("ts", "mpegts"),
    ("nut", "nut"),
];
const ONLY_READ: [&str; 15] =
    ["3gp", "mpg", "mpeg", "mts", "m2ts", "flv", "wmv", "ogv", "mxf", "ivf", "h264", "264", "h265", "265", "hevc"];
const MOTION_JPEG: [&str; 2] = ["mjpeg", "mjpg"];

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

fn is_y4m(path: &Path) -> bool {
    path == STANDARD_STREAM || has_extension(path, "y4m")
}

fn container_of(path: &Path) -> Option<&'static str> {
    CONTAINERS.iter().find(|(extension, _)| has_extension(path, extension)).map(|(_, container)| *container)
}

/// Whether an output of this name is a video.
pub(crate) fn is_output(path: &Path) -> bool {
    is_y4m(path) || container_of(path).is_some()
}

/// Whether an input is a video. An image stays one under any name but Motion JPEG's, which starts as a JPEG does.
pub(crate) fn is_input(path: &Path) -> bool {
    let is_one_of = |extensions: &[&str]| extensions.iter().any(|extension| has_extension(path, extension));
    let is_named_so = is_output(path) || is_one_of(&ONLY_READ);
    is_one_of(&MOTION_JPEG) || is_named_so && !spg::io::internal::has_signature(path)
}

/// A number of frames, and the seconds that they take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate([u32; 2]);

impl Default for Rate {
    fn default() -> Self {
        Self([30, 1])
    }
}

impl FromStr for Rate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let fraction = || {
            if let Some((frames, seconds)) = text.split_once('/') {
                return Some([frames.parse().ok()?, seconds.parse().ok()?]);
            }
            let (whole, decimals) = text.split_once('.').unwrap_or((text, ""));
            Some([[whole, decimals].concat().parse().ok()?, 10_u32.checked_pow(decimals.len() as u32)?])
        };
        let is_valid = |parts: &[u32; 2]| parts.iter().all(|part| (1..=i32::MAX as u32).contains(part));
        fraction().filter(is_valid).map(Self).ok_or("write the frames of a second, as in 30, 29.97 or 30000/1001")
    }
}
