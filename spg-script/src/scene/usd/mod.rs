//! A composed USD stage. Nothing outside this module meets openusd.

mod arcs;
mod binary;
mod document;
mod files;
mod package;
mod paths;
mod prim;
mod text;
mod timeline;
mod tokens;
mod value;

pub(super) use self::document::{Clock, Document};
pub(super) use self::files::Files;
pub(super) use self::prim::{Prim, Property};
pub(super) use self::timeline::Timeline;
pub(super) use self::value::{Datum, dtype_named};
