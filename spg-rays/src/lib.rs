//! The geometry that shaders trace rays into. Use it as `spg::rays`, with the feature `rays`.
//!
//! A [`Mesh`] holds triangles, an [`Instance`] places one in the world, and a [`Geometry`] holds instances on a device.

mod geometry;
mod hierarchy;
mod instance;
mod layout;
mod mesh;
mod rows;

pub use geometry::{Geometry, Uploader, write_start};
pub use instance::Instance;
pub use layout::Layout;
pub use mesh::Mesh;
