//! The field types of CUDA launch structs, named for what the kernel declares.

use std::marker::PhantomData;

use super::params::param;
use super::{AnyRead, Param};
use crate::embedded::EmbeddedModule;
use crate::raw::Argument;

param! {
    /// A `T*`. Bind it with [`buffer`](crate::Resource::buffer) or [`buffer_mut`](crate::Resource::buffer_mut).
    Pointer<T, Access> on Cuda, BufferParam { Element = T, Access = Access }
}

param! {
    /// A `cudaTextureObject_t`. Bind it with [`texture`](crate::Resource::texture) or one of its variants.
    TextureObject<Rank, Read> on Cuda, TextureParam { Rank = Rank, Read = Read }
}

param! {
    /// A `cudaSurfaceObject_t`. Bind it with [`surface`](crate::Resource::surface) or one of its variants.
    SurfaceObject<Rank, Access> on Cuda, SurfaceParam { Rank = Rank, Read = AnyRead, Access = Access }
}

impl<T, Access> Pointer<'_, T, Access> {
    /// A null pointer, for a kernel that tests for one.
    pub fn null() -> Self {
        Self::new(Argument::default())
    }
}

impl<Rank, Read> TextureObject<'_, Rank, Read> {
    /// The handle 0, for a kernel that tests for it.
    pub fn null() -> Self {
        Self::new(Argument::default())
    }
}

impl<Rank, Access> SurfaceObject<'_, Rank, Access> {
    /// The handle 0, for a kernel that tests for it.
    pub fn null() -> Self {
        Self::new(Argument::default())
    }
}

/// A `__constant__` variable of type `T`. Set it with [`Frame::set_constant`](crate::Frame::set_constant).
#[derive(Clone, Copy, Debug)]
pub struct Constant<T> {
    pub(crate) module: &'static EmbeddedModule,
    pub(crate) symbol: &'static str,
    value: PhantomData<T>,
}

impl<T> Constant<T> {
    #[doc(hidden)]
    pub const fn new(module: &'static EmbeddedModule, symbol: &'static str) -> Self {
        Self { module, symbol, value: PhantomData }
    }
}
