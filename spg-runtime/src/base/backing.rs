//! Where a resource's elements live: the second parameter of [`Resource`](crate::Resource).
//!
//! The texture backings also stand for the rank of a kernel's texture and surface parameters.

use spg_abi::{ApiKind, Description, Shape};

use super::element::{Element, Texel};
use super::size::{LayeredSize1D, LayeredSize2D, Size2D, Size3D};

/// One of the types in this module.
pub trait Backing: Send + Sync + 'static + crate::base::sealed::Sealed {
    /// How the size of such a resource is given.
    type Size: Copy + Into<Shape>;

    #[doc(hidden)]
    const KIND: spg_abi::Backing;

    #[doc(hidden)]
    fn size(description: &Description) -> Self::Size;
}

/// A backing that can be made with elements of `T`.
#[diagnostic::on_unimplemented(
    message = "a resource cannot be made with the backing `{Self}`",
    note = "make a storage buffer, and view its rows with `.pitched(..)`"
)]
pub trait Holds<T>: Backing {}

macro_rules! backings {
    ($($(#[$doc:meta])+ $name:ident: $size:ty = $sides:pat => $build:expr;)+) => {$(
        $(#[$doc])+
        #[derive(Debug)]
        pub enum $name {}

        impl crate::base::sealed::Sealed for $name {}

        impl Backing for $name {
            type Size = $size;

            const KIND: spg_abi::Backing = spg_abi::Backing::$name;

            #[inline]
            fn size(description: &Description) -> $size {
                let $sides = (description.shape, description.extent());
                $build
            }
        }
    )+};
}

backings! {
    /// A 1D texture.
    Tex1D: usize = (_, [width, ..]) => width;
    /// A 2D texture.
    Tex2D: Size2D = (_, [width, height, _]) => Size2D { width, height };
    /// A 3D texture.
    Tex3D: Size3D = (_, [width, height, depth]) => Size3D { width, height, depth };
    /// Layers of 1D textures, which are not filtered into each other.
    Layered1D: LayeredSize1D = (_, [width, layers, _]) => LayeredSize1D { width, layers };
    /// Layers of 2D textures, which are not filtered into each other.
    Layered2D: LayeredSize2D = (_, [width, height, layers]) => LayeredSize2D { width, height, layers };
    /// Plain memory, for CUDA pointers and for Slang's structured and byte-address buffers.
    Storage: Shape = (shape, _) => shape;
    /// A buffer with a texel format, for Slang's `Buffer` and `RWBuffer`.
    Typed: Shape = (shape, _) => shape;
    /// Rows of a storage buffer, a fixed distance apart.
    Pitched: Size2D = (_, [width, height, _]) => Size2D { width, height };
}

impl<T: Texel> Holds<T> for Tex1D {}
impl<T: Texel> Holds<T> for Tex2D {}
impl<T: Texel> Holds<T> for Tex3D {}
impl<T: Texel> Holds<T> for Layered1D {}
impl<T: Texel> Holds<T> for Layered2D {}
impl<T: Texel> Holds<T> for Typed {}
impl<T: Element> Holds<T> for Storage {}

#[inline]
pub(crate) fn describe<T: Element, B: Backing>(api: ApiKind, size: impl Into<Shape>) -> Description {
    Description { element: T::type_on(api), backing: B::KIND, shape: size.into() }
}
