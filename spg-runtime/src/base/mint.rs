//! Conversions through mint, which glam, nalgebra and other libraries of vectors all have.

use mint::{ColumnMatrix2, ColumnMatrix3, ColumnMatrix4, RowMatrix2, RowMatrix3, RowMatrix4};
use mint::{Point2, Point3, Quaternion, Vector2, Vector3, Vector4};

use super::types::*;

/// Converts both ways through an array.
macro_rules! convert {
    ($name:ident, $array:ty, $other:ty) => {
        impl From<$other> for $name {
            fn from(other: $other) -> Self {
                <$array>::from(other).into()
            }
        }

        impl From<$name> for $other {
            fn from(own: $name) -> Self {
                <$array>::from(own).into()
            }
        }
    };
}

/// Spares callers the step through mint's own type.
macro_rules! methods {
    ($name:ident, $other:ty) => {
        impl $name {
            /// Converts from glam, nalgebra, or any other library that converts to mint.
            pub fn from_mint(other: impl Into<$other>) -> Self {
                other.into().into()
            }

            /// Converts to glam, nalgebra, or any other library that converts from mint.
            pub fn into_mint<Other: From<$other>>(self) -> Other {
                <$other>::from(self).into()
            }
        }
    };
}

macro_rules! vectors {
    ($($lane:ty: $two:ident $three:ident $four:ident;)+) => {$(
        convert!($two, [$lane; 2], Vector2<$lane>);
        convert!($two, [$lane; 2], Point2<$lane>);
        convert!($three, [$lane; 3], Vector3<$lane>);
        convert!($three, [$lane; 3], Point3<$lane>);
        convert!($four, [$lane; 4], Vector4<$lane>);
        methods!($two, Vector2<$lane>);
        methods!($three, Vector3<$lane>);
        methods!($four, Vector4<$lane>);
    )+};
}

vectors! {
    i8: char2 char3 char4;
    u8: uchar2 uchar3 uchar4;
    i16: short2 short3 short4;
    u16: ushort2 ushort3 ushort4;
    i32: int2 int3 int4;
    u32: uint2 uint3 uint4;
    f32: float2 float3 float4;
    f64: double2 double3 double4;
}

convert!(quatf, [f32; 4], Quaternion<f32>);
convert!(quatd, [f64; 4], Quaternion<f64>);
methods!(quatf, Quaternion<f32>);
methods!(quatd, Quaternion<f64>);

/// A row is a row on both sides, so the kernel's `mul(m, v)` is the library's `m * v`.
macro_rules! matrices {
    ($($name:ident, $lane:ty: $rows:ident $columns:ident;)+) => {$(
        impl From<$rows<$lane>> for $name {
            fn from(rows: $rows<$lane>) -> Self {
                Self { rows: rows.into() }
            }
        }

        impl From<$name> for $rows<$lane> {
            fn from(matrix: $name) -> Self {
                matrix.rows.into()
            }
        }

        impl From<$columns<$lane>> for $name {
            fn from(columns: $columns<$lane>) -> Self {
                $rows::from(columns).into()
            }
        }

        impl From<$name> for $columns<$lane> {
            fn from(matrix: $name) -> Self {
                $rows::from(matrix).into()
            }
        }

        methods!($name, $columns<$lane>);
    )+};
}

matrices! {
    float2x2, f32: RowMatrix2 ColumnMatrix2;
    float3x3, f32: RowMatrix3 ColumnMatrix3;
    float4x4, f32: RowMatrix4 ColumnMatrix4;
    double2x2, f64: RowMatrix2 ColumnMatrix2;
    double3x3, f64: RowMatrix3 ColumnMatrix3;
    double4x4, f64: RowMatrix4 ColumnMatrix4;
}
