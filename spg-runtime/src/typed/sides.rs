//! Sizes as the integers that kernels take.

use std::any::type_name;

use super::api::Api;
use super::resource::Resource;
use crate::base::backing::{Backing, Layered1D, Layered2D, Tex1D, Tex2D, Tex3D};
use crate::base::{Element, Error, LayeredSize1D, LayeredSize2D, Result, Size2D, Size3D};

/// An integer that holds any side of a texture: `i32`, `u32`, `i64`, `u64` or `usize`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` may not hold the side of a texture",
    note = "`.size().try_sides()?` checks that it does"
)]
pub trait Side: private::FromSide {}

mod private {
    pub trait FromSide {
        fn of(side: usize) -> Self;
    }
}

macro_rules! integers {
    ($($integer:ty)+) => {$(
        impl Side for $integer {}

        impl private::FromSide for $integer {
            #[inline]
            fn of(side: usize) -> Self {
                side.try_into().expect("no device has a texture that large")
            }
        }
    )+};
}

integers!(i32 u32 i64 u64 usize);

fn checked<I: TryFrom<usize>>(length: usize) -> Result<I> {
    length.try_into().map_err(|_| {
        Error::limit(format!("a length of {length} does not fit in `{}`", type_name::<I>()))
            .with_help("give the kernel's parameter a wider type, or split the work")
    })
}

macro_rules! sides {
    ($($backing:ident, $size:ident, $count:literal: $($side:ident)+;)+) => {$(
        impl<T: Element, A: Api> Resource<T, $backing, A> {
            #[doc = concat!("`", stringify!([$($side),+]), "`, as the integer that a kernel takes.")]
            #[inline]
            pub fn sides<I: Side>(&self) -> [I; $count] {
                let size = self.size();
                [$(I::of(size.$side)),+]
            }
        }

        impl $size {
            #[doc = concat!("`", stringify!([$($side),+]), "` as any integer, or an error if one does not fit.")]
            #[inline]
            pub fn try_sides<I: TryFrom<usize>>(self) -> Result<[I; $count]> {
                Ok([$(checked(self.$side)?),+])
            }
        }
    )+};
}

sides! {
    Tex2D, Size2D, 2: width height;
    Tex3D, Size3D, 3: width height depth;
    Layered1D, LayeredSize1D, 2: width layers;
    Layered2D, LayeredSize2D, 3: width height layers;
}

impl<T: Element, A: Api> Resource<T, Tex1D, A> {
    /// `[width]`, as the integer that a kernel takes.
    #[inline]
    pub fn sides<I: Side>(&self) -> [I; 1] {
        [I::of(self.size())]
    }
}

impl<T: Element, B: Backing, A: Api> Resource<T, B, A> {
    /// The number of its elements as any integer, or an error if it does not fit.
    #[inline]
    pub fn try_len<I: TryFrom<usize>>(&self) -> Result<I> {
        checked(self.len())
    }
}
