//! Gives bytes to each parser of files that spg has written itself. The fuzz target `files` runs this too.

use spg::io::internal::read_bytes;
use spg::io::{Calibration, Request};
use spg::named::Backing;
use spg_abi::Scalar;

use self::y4m::{Matrix, Y4mReader};

#[allow(dead_code, unused_imports, reason = "only the reader is exercised")]
#[path = "../../src/video/y4m/mod.rs"]
mod y4m;

/// Says whether any parser took them.
pub(crate) fn exercise(bytes: &[u8]) -> bool {
    let mut is_taken = Calibration::parse(&String::from_utf8_lossy(bytes)).is_ok();
    if let Ok(mut video) = Y4mReader::new(bytes) {
        while let Ok(Some(_)) = video.next_frame(Matrix::BT601, false, Scalar::Uchar) {
            is_taken = true;
        }
    }
    // The other images are left to their own crates, whose panics `read` catches.
    if [b"\x89P", b"\xFF\xD8", b"II", b"MM", b"v/"].iter().any(|start| bytes.windows(2).take(4).any(|it| it == *start))
    {
        return is_taken;
    }
    for (backing, dtype, fields) in [
        (Some(Backing::Storage), None, &[][..]),
        (Some(Backing::Storage), Some("int"), &["pair", "red"]),
        (None, Some("half"), &["z"]),
        (None, None, &[]),
    ] {
        let mut request = Request::default();
        request.backing = backing;
        request.dtype = dtype.map(|name| name.parse().unwrap());
        request.fields = fields.iter().map(|name| name.to_string()).collect();
        if let Ok(array) = read_bytes("file", bytes, &request) {
            assert_eq!(array.bytes.len(), array.description.bytes());
            is_taken = true;
        }
    }
    is_taken
}
