//! Rust's node functions, called from Python.

mod arguments;
mod class;
mod manual;
mod results;

pub(crate) use class::{Node, vision_nodes};
