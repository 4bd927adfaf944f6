//! The kinds of parameter, one for each binder. Their messages name the binder that fits.

use crate::untyped::Argument;

/// The type of a launch struct's field that takes a resource.
#[diagnostic::on_unimplemented(
    message = "this parameter is a `{Self}`, which takes a value, not a resource",
    note = "check the field against the kernel's declaration, which its documentation shows"
)]
pub trait Param<'a>: Into<Argument<'a>> + crate::base::Sealed {
    /// The API that runs the kernel.
    type Api;

    #[doc(hidden)]
    fn new(argument: Argument<'a>) -> Self;
}

/// A parameter that samples or loads a texture.
#[diagnostic::on_unimplemented(
    message = "the kernel declares `{Self}` here, which `.texture()` does not bind",
    label = "this binds a texture for reading",
    note = "bind a surface or `RWTexture` with `.surface()`, a pointer or `StructuredBuffer` with `.buffer()` or `.buffer_mut()`, and Slang's `Buffer` with `.typed()` or `.typed_mut()`"
)]
pub trait TextureParam<'a>: Param<'a> {
    /// How the kernel addresses it.
    type Rank;
    /// What the kernel reads from it.
    type Read;
}

/// A parameter that stores into a texture, or loads from it as a surface.
#[diagnostic::on_unimplemented(
    message = "the kernel declares `{Self}` here, which `.surface()` does not bind",
    label = "this binds a texture as a surface",
    note = "bind a texture that is only read with `.texture()`, a pointer or `StructuredBuffer` with `.buffer()` or `.buffer_mut()`, and Slang's `Buffer` with `.typed()` or `.typed_mut()`"
)]
pub trait SurfaceParam<'a>: Param<'a> {
    /// How the kernel addresses it.
    type Rank;
    /// What the kernel reads from it and writes to it.
    type Read;
    /// Whether the kernel writes it.
    type Access;
}

/// A pointer, or a structured or byte-address buffer.
#[diagnostic::on_unimplemented(
    message = "the kernel declares `{Self}` here, which `.buffer()` and `.buffer_mut()` do not bind",
    label = "this binds a storage buffer",
    note = "bind a texture with `.texture()`, a surface or `RWTexture` with `.surface()`, and Slang's `Buffer` with `.typed()` or `.typed_mut()`; `cx.convert(..)` copies between backings"
)]
pub trait BufferParam<'a>: Param<'a> {
    /// The element that the kernel declares.
    type Element;
    /// Whether the kernel writes it.
    type Access;
}

/// Slang's `Buffer` or `RWBuffer`.
#[diagnostic::on_unimplemented(
    message = "the kernel declares `{Self}` here, which `.typed()` and `.typed_mut()` do not bind",
    label = "this binds a typed buffer",
    note = "a pointer, `StructuredBuffer` or `ByteAddressBuffer` takes a storage buffer by `.buffer()` or `.buffer_mut()`; declare `Buffer<..>` in the shader, or copy with `cx.convert(..)`"
)]
pub trait TypedBufferParam<'a>: Param<'a> {
    /// What the kernel reads from it and writes to it.
    type Read;
    /// Whether the kernel writes it.
    type Access;
}

/// Defines a field type: a borrowed argument that carries the kernel's use in its parameters.
macro_rules! param {
    ($(#[$doc:meta])+ $name:ident<$($generic:ident),*> on $api:ident, $kind:ident { $($item:ident = $value:ty),+ }) => {
        $(#[$doc])+
        #[derive(Debug)]
        pub struct $name<'a, $($generic),*>($crate::untyped::Argument<'a>, std::marker::PhantomData<($($generic,)*)>);

        impl<$($generic),*> $crate::base::Sealed for $name<'_, $($generic),*> {}

        impl<'a, $($generic),*> From<$name<'a, $($generic),*>> for $crate::untyped::Argument<'a> {
            #[inline]
            fn from(param: $name<'a, $($generic),*>) -> Self {
                param.0
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, $($generic),*> $crate::typed::bind::Param<'a> for $name<'a, $($generic),*> {
            type Api = $crate::typed::api::$api;

            #[inline]
            fn new(argument: $crate::untyped::Argument<'a>) -> Self {
                Self(argument, std::marker::PhantomData)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, $($generic),*> $crate::typed::bind::$kind<'a> for $name<'a, $($generic),*> {
            $(type $item = $value;)+
        }
    };
}
pub(crate) use param;
