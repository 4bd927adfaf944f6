//! Memory whose size comes from a file or a resource, where `vec!` would end the process if it is short.

use bytemuck::Zeroable;
use spg_runtime::{Error, ErrorKind, Result};

pub(super) fn zeroed<T: Zeroable>(length: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(length).map_err(|()| shortage::<T>(length))
}

/// An empty vector that can take `length` items.
#[cfg(any(feature = "image", feature = "ndarray"))]
pub(super) fn with_room<T>(length: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(length).map_err(|_| shortage::<T>(length))?;
    Ok(items)
}

/// Checks that a codec will get `bytes`, since it ends the process if it does not.
#[cfg(feature = "image")]
pub(super) fn check_room(bytes: usize) -> Result<()> {
    // Memory that nothing sees would be optimised away.
    with_room::<u8>(bytes).map(|room| drop(std::hint::black_box(room)))
}

fn shortage<T>(length: usize) -> Error {
    let mebibytes = length.saturating_mul(size_of::<T>()).div_ceil(1 << 20);
    Error::new(ErrorKind::OutOfMemory, format!("the {mebibytes} MiB of memory that it needs cannot be had"))
        .with_help("use a smaller one")
}
