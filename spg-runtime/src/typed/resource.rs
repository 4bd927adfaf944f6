//! Textures and buffers.

use std::marker::PhantomData;

use ref_cast::{RefCastCustom, ref_cast_custom};
use spg_abi::Shape;

use super::api::Api;
use super::transfer::{Readback, Staging};
use crate::base::backing::{Backing, Layered1D, Layered2D, Storage, Tex1D, Tex2D, Tex3D, Typed};
use crate::base::{Element, Error, Result, Size2D, TextureSize, decode_all, decode_into, encode_all};
use crate::untyped::AnyResource;

/// Elements of `T` in the [backing](crate::backing) `B`, on a device of the API `A`.
///
/// It is usually named by an alias, such as [`Texture2D`] or [`Buffer`]. Its binder methods, such as
/// [`texture`](Self::texture) and [`buffer_mut`](Self::buffer_mut), give it to a launch. A kernel can write it only
/// through a binder that takes `&mut self`.
#[derive(RefCastCustom)]
#[repr(transparent)]
pub struct Resource<T, B, A> {
    raw: AnyResource,
    types: PhantomData<(T, B, A)>,
}

/// A 1D texture.
pub type Texture1D<T, A> = Resource<T, Tex1D, A>;
/// A 2D texture.
pub type Texture2D<T, A> = Resource<T, Tex2D, A>;
/// A 3D texture.
pub type Texture3D<T, A> = Resource<T, Tex3D, A>;
/// Layers of 1D textures.
pub type LayeredTexture1D<T, A> = Resource<T, Layered1D, A>;
/// Layers of 2D textures.
pub type LayeredTexture2D<T, A> = Resource<T, Layered2D, A>;
/// A storage buffer: plain memory, for CUDA pointers and Slang's structured and byte-address buffers.
pub type Buffer<T, A> = Resource<T, Storage, A>;
/// A buffer with a texel format, for Slang's `Buffer` and `RWBuffer`.
pub type TypedBuffer<T, A> = Resource<T, Typed, A>;

impl<T: Element, B: Backing, A: Api> Resource<T, B, A> {
    /// Its size, in the form that makes another like it.
    #[inline]
    pub fn size(&self) -> B::Size {
        B::size(self.raw.description())
    }

    /// The lengths of its axes in memory order: depth or layers, height, width.
    pub fn shape(&self) -> Shape {
        self.raw.description().shape
    }

    /// The number of its elements.
    pub fn len(&self) -> usize {
        self.raw.description().count()
    }

    /// Whether it has no elements, which only a buffer can.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Fills it from the host, row by row, after all submitted work. Inside a node, use [`Frame::write`](crate::Frame::write).
    pub fn write(&mut self, elements: &[T]) -> Result<()> {
        self.raw.write_encoded(&encode_all(elements, T::type_on(A::KIND)))
    }

    /// Starts to fill it from staging memory of the same length, after all submitted work, and does not wait.
    pub fn write_staged(&mut self, staging: &mut Staging<T, A>) -> Result<()> {
        staging.upload(&self.raw)
    }

    /// Waits for all submitted work, and reads it, row by row. Inside a node, use [`Frame::read`](crate::Frame::read).
    pub fn read(&self) -> Result<Vec<T>> {
        decode_all(self.len(), T::type_on(A::KIND), |bytes| self.raw.read_into(bytes))
    }

    /// As [`read`](Self::read), in place of as many elements that you have.
    pub fn read_into(&self, elements: &mut [T]) -> Result<()> {
        let held = T::type_on(A::KIND);
        self.raw.check_length(elements.len() * held.size())?;
        decode_into(elements, held, |bytes| self.raw.read_into(bytes))
    }

    /// Starts to read what it holds after all submitted work. Later frames go ahead meanwhile, and may overwrite it.
    pub fn read_later(&self) -> Result<Readback<T>> {
        Ok(Readback::new(self.raw.read_later()?, self.len(), T::type_on(A::KIND)))
    }

    #[doc(hidden)]
    #[inline]
    pub fn from_raw(raw: AnyResource) -> Result<Self> {
        if Self::view_raw(&raw).is_some() {
            return Ok(Self::wrap(raw));
        }
        let (description, element) = (raw.description(), T::type_on(A::KIND));
        Err(Error::invalid(format!(
            "expected a {element} {} on {}, but got a {description} on {}",
            B::KIND,
            A::KIND,
            raw.device().api()
        ))
        .with_help("convert it first"))
    }

    /// An untyped resource under this type, if it is one.
    #[inline]
    pub(crate) fn view_raw(raw: &AnyResource) -> Option<&Self> {
        let description = raw.description();
        let is_alike = description.element == T::type_on(A::KIND) && description.backing == B::KIND;
        (is_alike && raw.device().api() == A::KIND).then(|| Self::wrap_ref(raw))
    }
}

impl<T: Element, B: Backing<Size: TextureSize>, A: Api> Resource<T, B, A> {
    /// Its size along x.
    #[inline]
    pub fn width(&self) -> usize {
        self.raw.description().extent()[0]
    }

    /// Its size along y, which is 1 for 1D textures, layered or not.
    #[inline]
    pub fn height(&self) -> usize {
        if B::KIND == spg_abi::Backing::Layered1D { 1 } else { self.raw.description().extent()[1] }
    }
}

impl<T: Element, A: Api> Buffer<T, A> {
    /// Its width and height, if it has the two axes `[height, width]`.
    pub fn size_2d(&self) -> Result<Size2D> {
        match *self.shape().lengths() {
            [height, width] => Ok(Size2D { width, height }),
            _ => Err(Error::invalid(format!("a {} has no width and height", self.raw.description()))
                .with_help("make it with a `Size2D`, or with the shape `[height, width]`")),
        }
    }
}

impl<T, B, A> Resource<T, B, A> {
    #[inline]
    pub(crate) fn wrap(raw: AnyResource) -> Self {
        Self { raw, types: PhantomData }
    }

    #[ref_cast_custom]
    fn wrap_ref(raw: &AnyResource) -> &Self;

    #[inline]
    pub(crate) fn into_raw(self) -> AnyResource {
        self.raw
    }

    #[doc(hidden)]
    #[inline]
    pub fn raw(&self) -> &AnyResource {
        &self.raw
    }
}

impl<T, B, A> std::fmt::Debug for Resource<T, B, A> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.raw.fmt(f)
    }
}
