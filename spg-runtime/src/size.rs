//! Sizes, whose sides have names.

use spg_abi::Shape;

use crate::backing::{self, Backing};

/// The size of a 2D texture, a pitched view, or a launch over two axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size2D {
    /// Along x.
    pub width: usize,
    /// Along y.
    pub height: usize,
}

/// The size of a 3D texture, or of a launch over three axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size3D {
    /// Along x.
    pub width: usize,
    /// Along y.
    pub height: usize,
    /// Along z.
    pub depth: usize,
}

/// The size of a layered 1D texture. A launch over it has the layers along y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayeredSize1D {
    /// Along x.
    pub width: usize,
    /// The number of layers.
    pub layers: usize,
}

/// The size of a layered 2D texture. A launch over it has the layers along z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayeredSize2D {
    /// Along x.
    pub width: usize,
    /// Along y.
    pub height: usize,
    /// The number of layers.
    pub layers: usize,
}

/// A size that settles a texture's rank: a `usize` for 1D, [`Size2D`], [`Size3D`], or a layered size.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the size of a texture",
    note = "name the sides, as in `Size2D {{ width, height }}`; a 1D texture takes a `usize`"
)]
pub trait TextureSize: Copy + Into<Shape> + crate::Sealed {
    /// The kind of texture that has such a size.
    type Backing: Backing<Size = Self>;
}

impl crate::Sealed for usize {}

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

        impl crate::Sealed for $size {}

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
