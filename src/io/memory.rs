//! Memory whose size comes from a file or a resource, where `vec!` would end the process if it is short.

use bytemuck::Zeroable;
use spg_runtime::{Error, ErrorKind, Result};

pub(super) fn zeroed<T: Zeroable>(length: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(length).map_err(|()| shortage::<T>(length))
}

pub(super) fn shortage<T>(length: usize) -> Error {
    let mebibytes = length.saturating_mul(size_of::<T>()).div_ceil(1 << 20);
    Error::new(ErrorKind::OutOfMemory, format!("the {mebibytes} MiB of memory that it needs cannot be had"))
        .with_help("use a smaller one")
}
