//! Frames that have no header: packed rows of little-endian elements.

use spg_runtime::Result;

use super::array::{HostArray, Request};
use super::error::refusal;
use super::memory::check_array_size;
use super::source::Source;

pub(super) fn decode(mut source: Source<'_>, request: &Request) -> Result<HostArray> {
    let (Some(shape), Some(dtype)) = (request.raw_shape, request.dtype) else {
        return Err(refusal(
            "a raw frame has no header, so it needs a size and a dtype",
            "state both: FILE:ushort and --size NAME=1920x1080, `load_raw` in Rust, or `shape` and `dtype` in Python",
        ));
    };
    check_array_size(shape.lengths().iter().chain([&dtype.size()]))?;
    let description = request.describe(dtype, shape.lengths())?;
    let needed = description.bytes();
    let held = match source.left() {
        Some(length) if length != needed as u64 => length.to_string(),
        _ => match source.exactly(needed)? {
            None => format!("fewer than {needed}"),
            Some(bytes) if source.up_to(1)?.is_empty() => return Ok(HostArray::new(description, bytes)),
            Some(_) => format!("more than {needed}"),
        },
    };
    let frame = match shape.lengths() {
        [height, width] => format!("{width}×{height}"),
        lengths => format!("the shape {lengths:?}"),
    };
    Err(refusal(
        format!("it has {held} bytes, but {frame} of `{dtype}` takes {needed}"),
        "check the size and the dtype. A file holds one frame, and its width includes any padding of the rows.",
    ))
}
