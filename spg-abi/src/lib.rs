//! Plain data shared by every part of spg: the dtype table, a kernel's interface, and the rules for what may bind to
//! what.
//!
//! This crate serves the other spg crates, which depend on its exact version. Programs use what `spg` re-exports.

mod code;
mod description;
mod dtype;
mod element_layout;
pub mod footprint;
mod interface;
mod layout;
mod location;
pub mod npy;
mod number;
mod resource;
pub mod rules;
mod sampling;
mod value;
mod waiting;

pub use code::Code;
pub use description::{Backing, Description, ElementType, Shape};
pub use dtype::{Class, Dtype, Form, Scalar, UnknownDtype};
pub use element_layout::{Column, Layout, misplaced};
pub use interface::{
    ApiKind, Block, BlockPlace, Constant, Interface, Language, Leaf, RayShader, RayStage, Slot, SlotPlace,
    Specialization, Tracing, Warning,
};
pub use layout::{EnumType, Field, StructType, Type};
pub use location::Location;
pub use number::Number;
pub use resource::{Descriptor, Rank, ResourceKind, ResourceType};
pub use sampling::{Address, Filter, Sampling};
pub use value::{Numbers, Value};
pub use waiting::Waiting;
