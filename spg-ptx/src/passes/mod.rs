//! Rewrites of kernels. Each takes a [`Module`](crate::Module) and gives the text of another.

mod excerpt;
pub mod fuse;
pub mod guard;

pub use excerpt::Addresses;
