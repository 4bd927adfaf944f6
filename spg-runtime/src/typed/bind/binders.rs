//! The methods that give a resource to a launch.
//!
//! Every resource has every binder, and each binder makes whatever type the field has. A mistake then fails one
//! named bound, whose message gives the fix, instead of ending in "no such method".

use spg_abi::Sampling;

use super::fits::ReadFrom;
use super::{
    BufferParam, ElementFor, Filters, IsStorage, IsTyped, LinearFor, LinearTexel, Param, SampledAs, SharesDevice,
    SurfaceFor, SurfaceParam, TextureParam, TypedBufferParam, Unwritten,
};
use crate::typed::api::Cuda;
use crate::typed::fields::cuda::{Pointer, SurfaceObject, TextureObject};
use crate::typed::resource::Resource;
use crate::typed::sampler::Sampler;
use crate::untyped::Argument;

impl<T, B, A> Resource<T, B, A> {
    /// Binds a texture for reading: to a `cudaTextureObject_t` or a Slang `Texture`.
    ///
    /// CUDA samples it by point, clamped, at coordinates counted in texels.
    #[inline]
    pub fn texture<'a, P: TextureParam<'a>>(&'a self) -> P
    where
        A: SharesDevice<P::Api>,
        B: SampledAs<P::Rank>,
        P::Read: ReadFrom<T, P::Api>,
    {
        self.lend(false, Sampling::default())
    }

    /// Binds a texture to a `cudaTextureObject_t` with a sampler of your choice.
    #[inline]
    pub fn texture_with<F: Filters<Read>, Rank, Read>(&self, sampler: Sampler<F>) -> TextureObject<'_, Rank, Read>
    where
        A: SharesDevice<Cuda>,
        B: SampledAs<Rank>,
        Read: ReadFrom<T, Cuda>,
    {
        self.lend(false, sampler.sampling)
    }

    /// Binds a storage buffer to a `cudaTextureObject_t` that the kernel reads with `tex1Dfetch`.
    #[inline]
    pub fn linear_texture<Rank, Read>(&self) -> TextureObject<'_, Rank, Read>
    where
        A: SharesDevice<Cuda>,
        B: LinearFor<Rank>,
        T: LinearTexel,
        Read: ReadFrom<T, Cuda>,
    {
        self.lend(false, Sampling::default())
    }

    /// Binds a texture for reading and writing: to a `cudaSurfaceObject_t` or a Slang `RWTexture`.
    #[inline]
    pub fn surface<'a, P: SurfaceParam<'a>>(&'a mut self) -> P
    where
        A: SharesDevice<P::Api>,
        B: SurfaceFor<P::Rank>,
        P::Read: ReadFrom<T, P::Api>,
    {
        self.lend(true, Sampling::default())
    }

    /// Binds a texture to a `cudaSurfaceObject_t` that the kernel's body provably never writes.
    #[inline]
    pub fn surface_ref<'a, P: SurfaceParam<'a, Access: Unwritten>>(&'a self) -> P
    where
        A: SharesDevice<P::Api>,
        B: SurfaceFor<P::Rank>,
    {
        self.lend(false, Sampling::default())
    }

    /// Binds a texture to any `cudaSurfaceObject_t`, on your word that this launch does not write it.
    ///
    /// The simulator holds you to it.
    #[inline]
    pub fn surface_unwritten<Rank, Access>(&self) -> SurfaceObject<'_, Rank, Access>
    where
        A: SharesDevice<Cuda>,
        B: SurfaceFor<Rank>,
    {
        self.lend(false, Sampling::default())
    }

    /// Binds a storage buffer for reading: to a pointer that is `const` or provably never written, a
    /// `StructuredBuffer` or a `ByteAddressBuffer`.
    #[inline]
    pub fn buffer<'a, P: BufferParam<'a, Access: Unwritten>>(&'a self) -> P
    where
        A: SharesDevice<P::Api>,
        B: IsStorage,
        T: ElementFor<P::Element>,
    {
        self.lend(false, Sampling::default())
    }

    /// Binds a storage buffer for reading and writing: to a pointer, an `RWStructuredBuffer` or an
    /// `RWByteAddressBuffer`.
    #[inline]
    pub fn buffer_mut<'a, P: BufferParam<'a>>(&'a mut self) -> P
    where
        A: SharesDevice<P::Api>,
        B: IsStorage,
        T: ElementFor<P::Element>,
    {
        self.lend(true, Sampling::default())
    }

    /// Binds a storage buffer to any pointer, on your word that this launch does not write it.
    ///
    /// The simulator holds you to it.
    #[inline]
    pub fn buffer_unwritten<Declared, Access>(&self) -> Pointer<'_, Declared, Access>
    where
        A: SharesDevice<Cuda>,
        B: IsStorage,
        T: ElementFor<Declared>,
    {
        self.lend(false, Sampling::default())
    }

    /// Binds a typed buffer to a Slang `Buffer`.
    #[inline]
    pub fn typed<'a, P: TypedBufferParam<'a, Access: Unwritten>>(&'a self) -> P
    where
        A: SharesDevice<P::Api>,
        B: IsTyped,
        P::Read: ReadFrom<T, P::Api>,
    {
        self.lend(false, Sampling::default())
    }

    /// Binds a typed buffer to a Slang `RWBuffer`.
    #[inline]
    pub fn typed_mut<'a, P: TypedBufferParam<'a>>(&'a mut self) -> P
    where
        A: SharesDevice<P::Api>,
        B: IsTyped,
        P::Read: ReadFrom<T, P::Api>,
    {
        self.lend(true, Sampling::default())
    }

    #[inline]
    fn lend<'a, P: Param<'a>>(&'a self, writable: bool, sampling: Sampling) -> P {
        P::new(Argument { resource: Some(self.raw()), sampling, writable })
    }
}
