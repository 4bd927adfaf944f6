//! Memory whose size comes from a file or a resource, where `vec!` would end the process if it is short.

use bytemuck::Zeroable;
use spg_runtime::{Error, ErrorKind, Result};

pub(super) fn zeroed<T: Zeroable>(length: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(length).map_err(|()| shortage::<T>(length))
}

/// An empty vector that can take `length` items.
pub(super) fn with_room<T>(length: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(length).map_err(|_| shortage::<T>(length))?;
    Ok(items)
}

/// Refuses an array past the limit. `factors` are the size of an item and the length of each axis.
#[cfg(any(feature = "image", feature = "npy"))]
pub(super) fn check_array_size<'a>(factors: impl IntoIterator<Item = &'a usize>) -> Result<()> {
    const MAX_BYTES: u64 = 16 << 30;
    if factors.into_iter().map(|&factor| factor.max(1) as u64).fold(1, u64::saturating_mul) <= MAX_BYTES {
        return Ok(());
    }
    Err(super::error::refusal(
        format!("its shape is over the limit of {} GiB for an array", MAX_BYTES >> 30),
        "split it",
    ))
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
