//! Which names are those of videos.

use std::path::Path;

use spg::io::Request;
use spg_abi::Backing;

/// The name of standard input and output.
pub(crate) const STANDARD_STREAM: &str = "-";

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

pub(super) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

pub(super) fn is_y4m(path: &Path) -> bool {
    path == STANDARD_STREAM || has_extension(path, "y4m")
}

pub(super) fn container_of(path: &Path) -> Option<&'static str> {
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
    is_one_of(&MOTION_JPEG) || is_named_so && !is_still(path)
}

/// A video is refused by its first bytes.
fn is_still(path: &Path) -> bool {
    let mut request = Request::default();
    request.backing = Some(Backing::Storage);
    path.is_file() && spg::io::read(path, &request).is_ok()
}
