//! Making typed buffers on either API.

use spg_abi::Shape;

use super::api::Api;
use super::device::Device;
use super::frame::Frame;
use super::resource::TypedBuffer;
use crate::base::{Result, Sealed, Texel};

/// Makes typed buffers for shaders on any API: of a [`Device`]'s own, or from a [`Frame`]'s pool.
pub trait TypedBuffers<A>: Sealed {
    /// Makes a typed buffer of a length or a [`Shape`].
    fn typed_buffer<T: Texel>(self, shape: impl Into<Shape>) -> Result<TypedBuffer<T, A>>;

    /// Makes a typed buffer of one axis from its elements.
    fn typed_buffer_from<T: Texel>(self, elements: &[T]) -> Result<TypedBuffer<T, A>>;
}

impl<A> Sealed for &Device<A> {}

impl<A: Api> TypedBuffers<A> for &Device<A> {
    fn typed_buffer<T: Texel>(self, shape: impl Into<Shape>) -> Result<TypedBuffer<T, A>> {
        self.allocate(shape)
    }

    fn typed_buffer_from<T: Texel>(self, elements: &[T]) -> Result<TypedBuffer<T, A>> {
        self.allocate_from(elements.len(), elements)
    }
}

impl<A> Sealed for &mut Frame<A> {}

impl<A: Api> TypedBuffers<A> for &mut Frame<A> {
    fn typed_buffer<T: Texel>(self, shape: impl Into<Shape>) -> Result<TypedBuffer<T, A>> {
        self.create(shape)
    }

    fn typed_buffer_from<T: Texel>(self, elements: &[T]) -> Result<TypedBuffer<T, A>> {
        self.create_from(elements.len(), elements)
    }
}
