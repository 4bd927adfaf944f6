//! The field types of CUDA launch structs, named for what the kernel declares.

use std::marker::PhantomData;

use crate::typed::bind::{AnyRead, Param, param};
use crate::untyped::{Argument, EmbeddedModule};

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

/// A pointer or handle that is stored in a buffer or a constant, where nothing keeps what it points to alive.
///
/// Kernels make these, and the host can read them back and pass them on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DeviceAddress(u64);

impl DeviceAddress {
    /// The null pointer.
    pub const NULL: Self = Self(0);

    /// Adopts an address or handle that the host program got from CUDA.
    ///
    /// # Safety
    ///
    /// It must be valid on the device for all that kernels do with it, for as long as they can reach it.
    #[allow(unsafe_code, reason = "the caller vouches for the address")]
    pub const unsafe fn from_raw(address: u64) -> Self {
        Self(address)
    }

    /// The address as a number.
    pub const fn get(self) -> u64 {
        self.0
    }
}

impl crate::base::Element for DeviceAddress {
    const TYPE: spg_abi::ElementType =
        spg_abi::ElementType::Other { name: "address", size: size_of::<u64>(), holds_address: true };

    fn encode(&self, bytes: &mut [u8]) {
        self.0.encode(bytes);
    }

    fn decode(bytes: &[u8]) -> Self {
        Self(u64::decode(bytes))
    }
}
