//! Point clouds.

mod checks;
mod cloud;
mod crop_box;
mod depth;
mod draw;
mod motion;
mod project;
mod rearrange;
mod rows;
mod sensors;
mod voxels;

pub use self::cloud::{AnyPoints, Cloud, Points};
pub use self::crop_box::*;
pub use self::depth::*;
pub use self::draw::*;
pub use self::motion::*;
pub use self::project::*;
pub use self::rearrange::*;
pub use self::sensors::*;
pub use self::voxels::*;
