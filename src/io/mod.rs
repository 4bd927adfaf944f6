//! Images and arrays into and out of any backing.
//!
//! | feature | adds |
//! |---|---|
//! | `image` | `load` and `save` of PNG, JPEG, TIFF and EXR files; `from_image` and `to_image` |
//! | `npy` | `load` and `save` of NumPy's `.npy` files |
//! | `ndarray` | `from_ndarray` and `to_ndarray` |
//!
//! The type of the resource says what is wanted, so the same call gives a texture or a buffer. `read` and `Draft`
//! do the same for the resources of [`named`](crate::named), whose types are known only at run time.

mod array;
#[cfg(any(feature = "image", feature = "npy"))]
mod draft;
mod error;
#[cfg(any(feature = "image", feature = "npy"))]
mod format;
#[cfg(feature = "image")]
mod image;
#[cfg(feature = "npy")]
mod literal;
#[cfg(any(feature = "image", feature = "npy"))]
mod load;
mod memory;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "npy")]
mod records;
#[cfg(any(feature = "npy", feature = "ndarray"))]
mod samples;

#[cfg(feature = "image")]
pub use self::image::{from_image, to_image};
#[cfg(feature = "image")]
pub use self::load::load_layer;
#[cfg(feature = "ndarray")]
pub use self::ndarray::{from_ndarray, to_ndarray};
#[cfg(any(feature = "image", feature = "npy"))]
pub use self::{
    array::{HostArray, Request},
    draft::{Draft, save},
    load::{load, read},
};
