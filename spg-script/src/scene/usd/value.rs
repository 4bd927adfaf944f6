//! USD's values as spg's.

use std::path::PathBuf;
use std::sync::Arc;

use bytemuck::{NoUninit, cast_slice};
use openusd::sdf;
use spg_abi::{Dtype, Form, Number, Numbers, Scalar};

use super::letters::restore;

/// Starts the first item of a `string[]` that stands for an array of the type whose name follows.
pub(super) const ARRAY_OF: &str = "spg array of ";

/// What an attribute holds at one time.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::scene) enum Datum {
    Numbers(Numbers),
    Token(Arc<str>),
    Asset(Asset),
    Texts(Vec<String>),
}

/// A file that a layer names.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::scene) struct Asset {
    /// Where it is, or where it was looked for.
    pub(in crate::scene) file: PathBuf,
    /// What USD resolves it to, or the name as written if that is an address or was not found.
    pub(in crate::scene) name: String,
}

/// The dtype of a USD type such as `color3f`, if it is made of numbers.
pub(in crate::scene) fn dtype_named(name: &str) -> Option<Dtype> {
    let scalar_of = |letter: u8| match letter {
        b'h' => Some(Scalar::Half),
        b'f' => Some(Scalar::Float),
        b'd' => Some(Scalar::Double),
        _ => None,
    };
    let single = |name: &[u8]| Scalar::ALL.into_iter().find(|scalar| scalar.name().as_bytes() == name);
    match name.as_bytes() {
        b"timecode" => Some(Dtype::of(Scalar::Double)),
        [b'q', b'u', b'a', b't', letter] => Dtype::new(scalar_of(*letter)?, Form::Quaternion),
        [role @ .., count @ b'2'..=b'4', letter] if letter.is_ascii_alphabetic() => match role {
            b"matrix" | b"frame" => Dtype::new(scalar_of(*letter)?, Form::Matrix(count - b'0')),
            b"color" | b"point" | b"normal" | b"vector" | b"texCoord" => {
                Dtype::new(scalar_of(*letter)?, Form::Vector(count - b'0'))
            }
            _ => None,
        },
        whole @ [base @ .., count @ b'2'..=b'4'] if single(whole).is_none() => {
            Dtype::new(single(base)?, Form::Vector(count - b'0'))
        }
        whole => single(whole).map(Dtype::of),
    }
}

/// Converts a value that was written for an attribute of `type_name`. A blocked value gives `None`.
pub(super) fn convert(
    value: sdf::Value,
    type_name: &str,
    mut find: impl FnMut(&str) -> Asset,
) -> Result<Option<Datum>, String> {
    use sdf::Value as V;
    let dtype = dtype_named(type_name);
    let mut text = |text: &str| match dtype {
        Some(dtype) => parse(dtype, false, [text]),
        None if type_name == "asset" => Ok(Datum::Asset(find(text))),
        None => Ok(Datum::Token(text.into())),
    };
    let texts = |items: Vec<String>| match items.first().and_then(|first| dtype_named(first.strip_prefix(ARRAY_OF)?)) {
        Some(dtype) => parse(dtype, true, items[1..].iter().map(String::as_str)),
        None => Ok(Datum::Texts(items.iter().map(|item| restore(item)).collect())),
    };
    Ok(match value {
        V::String(it) | V::PathExpression(it) => Some(text(&restore(&it))?),
        V::Token(it) => Some(text(&restore(it.as_str()))?),
        V::StringVec(items) => Some(texts(items)?),
        V::TokenVec(items) => Some(texts(items.into_iter().map(String::from).collect())?),
        V::AssetPath(it) => Some(Datum::Asset(find(it.as_str()))),
        V::AssetPathVec(items) => Some(Datum::Texts(items.iter().map(|it| find(it.as_str()).name).collect())),

        // It was retyped for openusd.
        V::Int(it) if type_name == "int64" => numbers(V::Int64(it.into())).map(Datum::Numbers),
        other => numbers(other).map(Datum::Numbers),
    })
}

fn parse<'a>(dtype: Dtype, is_array: bool, texts: impl IntoIterator<Item = &'a str>) -> Result<Datum, String> {
    let number = |text: &str| match text {
        "true" | "True" => Ok(Number::Integer(1)),
        "false" | "False" => Ok(Number::Integer(0)),
        _ => (text.parse().map(Number::Integer).or_else(|_| text.parse().map(Number::Float)))
            .map_err(|_| format!("`{text}` is not a `{dtype}`")),
    };
    Numbers::collect(dtype, is_array, texts.into_iter().map(number).collect::<Result<Vec<_>, _>>()?).map(Datum::Numbers)
}

fn numbers(value: sdf::Value) -> Option<Numbers> {
    use sdf::Value as V;
    macro_rules! plain {
        ($($one:ident $many:ident $name:literal)+) => {
            match value {
                $(V::$one(it) => packed($name, false, &[it]), V::$many(items) => packed($name, true, &items),)+
                V::TimeCode(it) => packed("double", false, &[it.0]),
                V::TimeCodeVec(items) => packed("double", true, &items.iter().map(|it| it.0).collect::<Vec<_>>()),
                _ => None,
            }
        };
    }
    plain! {
        Bool BoolVec "bool"  Uchar UcharVec "uchar"  Int IntVec "int"  Uint UintVec "uint"
        Int64 Int64Vec "int64"  Uint64 Uint64Vec "uint64"
        Half HalfVec "half"  Float FloatVec "float"  Double DoubleVec "double"
        Vec2i Vec2iVec "int2"  Vec2h Vec2hVec "half2"  Vec2f Vec2fVec "float2"  Vec2d Vec2dVec "double2"
        Vec3i Vec3iVec "int3"  Vec3h Vec3hVec "half3"  Vec3f Vec3fVec "float3"  Vec3d Vec3dVec "double3"
        Vec4i Vec4iVec "int4"  Vec4h Vec4hVec "half4"  Vec4f Vec4fVec "float4"  Vec4d Vec4dVec "double4"
        Quath QuathVec "quath"  Quatf QuatfVec "quatf"  Quatd QuatdVec "quatd"
        Matrix2d Matrix2dVec "matrix2d"  Matrix3d Matrix3dVec "matrix3d"  Matrix4d Matrix4dVec "matrix4d"
    }
}

fn packed(type_name: &str, is_array: bool, elements: &[impl NoUninit]) -> Option<Numbers> {
    let dtype = dtype_named(type_name)?;
    let mut bytes = cast_slice(elements).to_vec();
    if dtype.form() == Form::Quaternion {
        // USD has w first, and kernels have it last.
        bytes.chunks_exact_mut(dtype.size()).for_each(|quaternion| quaternion.rotate_left(dtype.scalar().size()));
    }
    Numbers::from_bytes(dtype, is_array, bytes)
}
