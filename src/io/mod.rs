//! Images, arrays and point clouds into and out of any backing.
//!
//! | feature | adds |
//! |---|---|
//! | `image` | `load` and `save` of PNG, JPEG, TIFF, EXR, PGM and PPM files; `from_image` and `to_image` |
//! | `npy` | `load` and `save` of NumPy's `.npy` files, and of point clouds: PCD, PLY and KITTI's `.bin` |
//! | either of those | `load_raw`, for frames that have no header |
//! | `ndarray` | `from_ndarray` and `to_ndarray` |
//! | `calibration` | `Calibration`, a camera's, from the YAML of ROS or OpenCV |
//!
//! The type of the resource says what is wanted, so the same call gives a texture or a buffer. `read` and `Draft`
//! do the same for the resources of [`named`](crate::named), whose types are known only at run time.

#[cfg(any(feature = "image", feature = "npy", feature = "ndarray"))]
mod array;
#[cfg(feature = "calibration")]
mod calibration;
#[cfg(feature = "npy")]
mod cloud;
#[cfg(any(feature = "image", feature = "npy"))]
mod draft;
mod error;
#[cfg(any(feature = "image", feature = "npy"))]
mod format;
#[cfg(any(feature = "image", feature = "npy"))]
mod headerless;
#[cfg(any(feature = "image", feature = "npy"))]
mod hidden;
#[cfg(feature = "image")]
mod image;
#[cfg(any(feature = "image", feature = "npy"))]
mod load;
#[cfg(any(feature = "image", feature = "npy"))]
mod losses;
#[cfg(any(feature = "image", feature = "npy", feature = "ndarray"))]
mod memory;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "npy")]
mod records;
#[cfg(any(feature = "npy", feature = "ndarray"))]
mod samples;
#[cfg(any(feature = "image", feature = "npy"))]
mod source;
#[cfg(feature = "npy")]
mod table;

#[cfg(feature = "calibration")]
pub use self::calibration::Calibration;
#[cfg(feature = "image")]
pub use self::image::{convert_image, from_image, to_image};
#[cfg(feature = "image")]
pub use self::load::load_layer;
#[cfg(feature = "ndarray")]
pub use self::ndarray::{from_ndarray, to_ndarray};
#[cfg(any(feature = "image", feature = "npy"))]
pub use self::{
    array::{HostArray, Request},
    draft::{Draft, save},
    load::{load, load_raw, read},
};
#[cfg(feature = "npy")]
pub use self::{cloud::Encoding, load::load_fields};

/// For spg's own Python package and fuzz targets. It may change in any release.
#[doc(hidden)]
#[cfg(any(feature = "image", feature = "npy"))]
pub mod internal {
    pub use super::load::read_bytes;
    #[cfg(feature = "npy")]
    pub use super::load::read_records;
}
