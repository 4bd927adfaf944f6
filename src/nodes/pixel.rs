//! The formats on which the arithmetic nodes work.

use crate::Texel;
use crate::bind::{Float, ReadAs};
use crate::prelude::*;

/// A texel of bytes, halves or floats, on which [`add`](super::add()), [`multiply`](super::multiply()),
/// [`scale`](super::scale()) and [`swizzle`](super::swizzle()) work.
#[diagnostic::on_unimplemented(
    message = "this node does not work on textures of `{Self}`",
    note = "it takes 1, 2 or 4 channels of `u8`, `f16` or `f32`, and `float3`"
)]
pub trait Pixel: Format {}

#[allow(unreachable_pub, reason = "it seals `Pixel`")]
pub trait Format: Texel + ReadAs<Float, Cuda> {
    /// How a shader sees it: of the byte formats, only `uchar4` reads as floats.
    #[cfg(feature = "slang")]
    type SlangRead: super::shaders::Shaders<Self>;

    const CHANNELS: i32;
    const CHANNEL_BYTES: i32;
}

macro_rules! pixels {
    ($($pixel:ty: $channels:literal x $channel:ty, $read:ident;)+) => {$(
        impl Format for $pixel {
            #[cfg(feature = "slang")]
            type SlangRead = crate::bind::$read;

            const CHANNELS: i32 = $channels;
            const CHANNEL_BYTES: i32 = size_of::<$channel>() as i32;
        }

        impl Pixel for $pixel {}
    )+};
}

pixels! {
    u8: 1 x u8, Unsigned;
    uchar2: 2 x u8, Unsigned;
    uchar4: 4 x u8, Float;
    f16: 1 x f16, Float;
    half2: 2 x f16, Float;
    half4: 4 x f16, Float;
    f32: 1 x f32, Float;
    float2: 2 x f32, Float;
    float3: 3 x f32, Float;
    float4: 4 x f32, Float;
}
