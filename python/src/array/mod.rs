//! Arrays of any owner, and how a parameter sees them.

mod bytes;
mod class;
mod counted;
mod create;
mod data;
mod describe;
mod form;
mod geometry;
mod import;
mod item;
mod packing;
mod view;

pub(crate) use bytes::{Bytes, with_packed};
pub(crate) use class::{Array, asarray};
pub(crate) use create::{empty, empty_like, parse_shape, zeros, zeros_like};
pub(crate) use data::{Contents, Data, Owner, shape_of};
pub(crate) use describe::{Use, for_node, for_parameter, for_script};
pub(crate) use form::Form;
pub(crate) use geometry::{Geometry, Mesh};
pub(crate) use import::{Operand, import};
pub(crate) use item::{Item, dtype_name};
pub(crate) use packing::Packing;
pub(crate) use view::{Sampler, View, buffer, texture};
