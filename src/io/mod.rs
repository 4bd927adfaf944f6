//! Images and arrays into and out of any backing.
//!
//! | feature | adds |
//! |---|---|
//! | `image` | `load` and `save` of PNG, JPEG, TIFF and EXR files; `from_image` and `to_image` |
//! | `npy` | `load` and `save` of NumPy's `.npy` files |
//! | `ndarray` | `from_ndarray` and `to_ndarray` |
//!
//! The type of the resource says what is wanted, so the same call gives a texture or a buffer.

mod array;
#[cfg(any(feature = "image", feature = "npy"))]
mod file;
#[cfg(any(feature = "image", feature = "npy"))]
mod format;
#[cfg(feature = "image")]
mod image;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "npy")]
mod npy;
#[cfg(any(feature = "npy", feature = "ndarray"))]
mod samples;

#[cfg(any(feature = "image", feature = "npy"))]
pub use self::file::{load, save};
#[cfg(feature = "image")]
pub use self::image::{from_image, to_image};
#[cfg(feature = "ndarray")]
pub use self::ndarray::{from_ndarray, to_ndarray};

/// Files whose dtype is known only at run time, for the `spg` command. It is no part of the API.
#[cfg(any(feature = "image", feature = "npy"))]
#[doc(hidden)]
pub mod raw {
    pub use super::array::{HostArray, Request};
    pub use super::file::{Draft, check_destination, read};
    pub use super::format::Format;
}

/// A result whose error gives the cause and the way out, but does not name the file yet.
type Outcome<T> = Result<T, String>;

/// Zeroed memory, or an error where `vec!` would end the process.
fn zeroed(length: usize) -> Outcome<Vec<u8>> {
    bytemuck::allocation::try_zeroed_vec(length)
        .map_err(|()| format!("the {} MiB of memory that it needs cannot be had; use a smaller one", length >> 20))
}
