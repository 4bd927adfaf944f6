//! The vocabulary of binding errors.
//!
//! A launch struct's fields have the types of [`cuda`](crate::cuda) and [`slang`](crate::slang), whose parameters say what the kernel does. The
//! binder methods of [`Resource`](crate::Resource) make those types wherever the traits here allow it. Programs meet
//! these names in error messages, and need them only to write code that is generic over resources.

mod binders;
mod fits;
mod markers;
mod params;

pub use fits::{
    ElementFor, Filters, IsStorage, IsTyped, LinearFor, LinearTexel, ReadAs, Runs, SampledAs, SharesDevice, SurfaceFor,
    Unwritten,
};
pub use markers::{
    AnyElement, AnyRank, AnyRead, Float, LinearFilter, LinearMemory, PointFilter, ReadOnly, ReadWrite, Signed, SlangOn,
    Unsigned,
};
pub(crate) use params::param;
pub use params::{BufferParam, Param, SurfaceParam, TextureParam, TypedBufferParam};
