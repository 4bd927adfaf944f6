//! Which size goes with which kind of texture.

use spg_abi::Shape;

use super::backing::{self, Backing};
use super::size::{LayeredSize1D, LayeredSize2D, Size2D, Size3D};

/// A size that settles a texture's rank: a `usize` for 1D, [`Size2D`], [`Size3D`], or a layered size.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the size of a texture",
    note = "name the sides, as in `Size2D {{ width, height }}`; a 1D texture takes a `usize`"
)]
pub trait TextureSize: Copy + Into<Shape> + crate::base::sealed::Sealed {
    /// The kind of texture that has such a size.
    type Backing: Backing<Size = Self>;
}

impl crate::base::sealed::Sealed for usize {}

impl TextureSize for usize {
    type Backing = backing::Tex1D;
}

macro_rules! texture_sizes {
    ($($size:ident for $backing:ident: $($side:ident),+;)+) => {$(
        impl From<$size> for Shape {
            #[inline]
            fn from(size: $size) -> Self {
                [$(size.$side),+].into()
            }
        }

        impl crate::base::sealed::Sealed for $size {}

        impl TextureSize for $size {
            type Backing = backing::$backing;
        }
    )+};
}

texture_sizes! {
    Size2D for Tex2D: height, width;
    Size3D for Tex3D: depth, height, width;
    LayeredSize1D for Layered1D: layers, width;
    LayeredSize2D for Layered2D: layers, height, width;
}
