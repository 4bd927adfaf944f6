//! Camera and lidar nodes. Use them as `spg::vision`, with the feature `vision`.

// The `spg` library re-exports this crate, and so cannot be its dependency. Its items come from the runtime.
extern crate spg_runtime as spg;

mod catalogue;
mod color;
mod error;
mod image;
mod parallel;
mod points;

pub use catalogue::catalogue;
pub use color::*;
pub use image::{AnyImage, AnyPixel, Color, Image, Mono, Pitched, Pixel, Sample};
pub use parallel::*;
pub use points::*;

/// The launch structs of the files in `kernels`.
mod kernels {
    include!(concat!(env!("OUT_DIR"), "/spg_kernels.rs"));
}
