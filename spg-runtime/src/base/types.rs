//! The dtypes, named as kernels name them.
//!
//! Scalars are Rust's own: `u8` for `uchar`, `i8` for `char`, and so on, with [`f16`](struct@f16) for `half` and
//! [`bf16`](struct@bf16) for `bfloat16`. Vectors have CUDA's size and alignment. Each has a function of its name that
//! builds it, `float3(1.0, 0.0, 0.0)`, and converts to and from an array.

#![allow(non_camel_case_types, reason = "a dtype has one name in kernels, scripts and Rust")]

use bytemuck::{Pod, Zeroable};
#[doc(no_inline)]
pub use half::{bf16, f16};
use spg_abi::{Dtype, ElementType, Form, Scalar};

use super::element::{Element, Texel};

const fn dtype(scalar: Scalar, form: Form) -> ElementType {
    ElementType::Dtype(Dtype::new(scalar, form).expect("the dtype table lists it"))
}

/// Implements `Element` for a type whose memory is its device layout.
macro_rules! plain_element {
    ($name:ty, $scalar:ident, $form:expr) => {
        impl Element for $name {
            const TYPE: ElementType = dtype(Scalar::$scalar, $form);

            #[inline]
            fn encode(&self, bytes: &mut [u8]) {
                bytes[..size_of::<Self>()].copy_from_slice(bytemuck::bytes_of(self));
            }

            #[inline]
            fn decode(bytes: &[u8]) -> Self {
                bytemuck::pod_read_unaligned(&bytes[..size_of::<Self>()])
            }

            fn as_bytes(elements: &[Self]) -> Option<&[u8]> {
                Some(bytemuck::cast_slice(elements))
            }

            fn as_bytes_mut(elements: &mut [Self]) -> Option<&mut [u8]> {
                Some(bytemuck::cast_slice_mut(elements))
            }
        }
    };
}

macro_rules! vector_struct {
    ($(#[$attribute:meta])* $name:ident, $lane:ty, $lanes:literal: $($field:ident)+) => {
        #[doc = concat!($lanes, " components of `", stringify!($lane), "`.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        $(#[$attribute])*
        pub struct $name {
            $(#[doc = concat!("The ", stringify!($field), " component.")] pub $field: $lane,)+
        }

        #[doc = concat!("Builds a [`struct@", stringify!($name), "`].")]
        pub const fn $name($($field: $lane),+) -> $name {
            $name { $($field),+ }
        }

        impl From<[$lane; $lanes]> for $name {
            fn from([$($field),+]: [$lane; $lanes]) -> Self {
                Self { $($field),+ }
            }
        }

        impl From<$name> for [$lane; $lanes] {
            fn from(vector: $name) -> Self {
                [$(vector.$field),+]
            }
        }
    };
}

macro_rules! numbers {
    ($($lane:ty, $scalar:ident: $two:ident @ $align2:literal, $three:ident, $four:ident @ $align4:literal;)+) => {$(
        plain_element!($lane, $scalar, Form::Vector(1));
        vector_struct!(#[derive(Pod, Zeroable)] #[repr(C, align($align2))] $two, $lane, 2: x y);
        plain_element!($two, $scalar, Form::Vector(2));
        vector_struct!(#[derive(Pod, Zeroable)] #[repr(C)] $three, $lane, 3: x y z);
        plain_element!($three, $scalar, Form::Vector(3));
        vector_struct!(#[derive(Pod, Zeroable)] #[repr(C, align($align4))] $four, $lane, 4: x y z w);
        plain_element!($four, $scalar, Form::Vector(4));
    )+};
}

numbers! {
    i8, Char: char2 @ 2, char3, char4 @ 4;
    u8, Uchar: uchar2 @ 2, uchar3, uchar4 @ 4;
    i16, Short: short2 @ 4, short3, short4 @ 8;
    u16, Ushort: ushort2 @ 4, ushort3, ushort4 @ 8;
    i32, Int: int2 @ 8, int3, int4 @ 16;
    u32, Uint: uint2 @ 8, uint3, uint4 @ 16;
    f16, Half: half2 @ 4, half3, half4 @ 8;
    f32, Float: float2 @ 8, float3, float4 @ 16;
    f64, Double: double2 @ 16, double3, double4 @ 16;
}

plain_element!(i64, Int64, Form::Vector(1));
plain_element!(u64, Uint64, Form::Vector(1));
plain_element!(bf16, Bfloat16, Form::Vector(1));
vector_struct!(#[derive(Pod, Zeroable)] #[repr(C, align(4))] bfloat162, bf16, 2: x y);
plain_element!(bfloat162, Bfloat16, Form::Vector(2));

macro_rules! quaternions {
    ($($name:ident, $lane:ty, $scalar:ident;)+) => {$(
        vector_struct!(
            /// A quaternion, whose real part is `w`.
            #[derive(Pod, Zeroable)] #[repr(C)] $name, $lane, 4: x y z w
        );
        plain_element!($name, $scalar, Form::Quaternion);
    )+};
}

quaternions! {
    quath, f16, Half;
    quatf, f32, Float;
    quatd, f64, Double;
}

macro_rules! matrices {
    ($($lane:ty, $scalar:ident: $($name:ident $rows:literal),+;)+) => {$($(
        #[doc = concat!("A ", $rows, "×", $rows, " matrix of `", stringify!($lane), "`.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name {
            /// `rows[r][c]` is the kernel's `m[r][c]`, however the kernel stores it.
            pub rows: [[$lane; $rows]; $rows],
        }

        impl From<[[$lane; $rows]; $rows]> for $name {
            fn from(rows: [[$lane; $rows]; $rows]) -> Self {
                Self { rows }
            }
        }

        plain_element!($name, $scalar, Form::Matrix($rows));
    )+)+};
}

matrices! {
    f32, Float: float2x2 2, float3x3 3, float4x4 4;
    f64, Double: double2x2 2, double3x3 3, double4x4 4;
}

impl Element for bool {
    const TYPE: ElementType = dtype(Scalar::Bool, Form::Vector(1));

    fn encode(&self, bytes: &mut [u8]) {
        bytes[0] = u8::from(*self);
    }

    fn decode(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }
}

macro_rules! booleans {
    ($($name:ident, $lanes:literal: $($field:ident)+;)+) => {$(
        vector_struct!(#[repr(C)] $name, bool, $lanes: $($field)+);

        impl Element for $name {
            const TYPE: ElementType = dtype(Scalar::Bool, Form::Vector($lanes));

            fn encode(&self, bytes: &mut [u8]) {
                <[bool; $lanes]>::from(*self).encode(bytes);
            }

            fn decode(bytes: &[u8]) -> Self {
                <[bool; $lanes]>::decode(bytes).into()
            }
        }
    )+};
}

booleans! {
    bool2, 2: x y;
    bool3, 3: x y z;
    bool4, 4: x y z w;
}

/// Calls `$apply!` with the Rust type of every dtype.
macro_rules! with_every_dtype {
    ($apply:ident) => {{
        use $crate::base::types::*;
        $apply!(
            f32 i32 u32 bool f64 i8 u8 i16 u16 i64 u64 f16 bool2 bool3 bool4 char2 char3 char4 uchar2 uchar3 uchar4
            short2 short3 short4 ushort2 ushort3 ushort4 int2 int3 int4 uint2 uint3 uint4 half2 half3 half4
            float2 float3 float4 double2 double3 double4 quath quatf quatd
            float2x2 float3x3 float4x4 double2x2 double3x3 double4x4 bf16 bfloat162
        )
    }};
}
pub(crate) use with_every_dtype;

macro_rules! texels {
    ($($name:ty)+) => {$(
        #[diagnostic::do_not_recommend]
        impl Texel for $name {}
    )+};
}

texels!(bool bool2 bool4 i8 char2 char4 u8 uchar2 uchar4 i16 short2 short4 u16 ushort2 ushort4);
texels!(i32 int2 int3 int4 u32 uint2 uint3 uint4 f16 half2 half4 f32 float2 float3 float4);
