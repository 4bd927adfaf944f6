//! Conversions between Rust values and the values of scenes and scripts.
//!
//! They go by `Any`, not by a trait, so that a node can take a value of any type from Rust. Dtypes go straight to and
//! from their bytes, since an array may be large, and the other types are read as [`Literal`]s.

use std::any::{Any, type_name};

use spg_abi::{Numbers, Value};

use super::literal::{Literal, dtype_of, numbers_of};
use crate::base::types::{int2, uint2, with_every_dtype};
use crate::base::{Element, Error, Result, Size2D, decode_all};

/// Converts to a dtype, a `Vec` of one, a `String`, a `usize`, or a `Size2D` from a width and a height.
pub(super) fn to_host<T: Any>(value: &Value) -> Result<T> {
    let mut host: Option<T> = None;
    fill(&mut host, value)?;
    host.ok_or_else(only_from_rust::<T>)
}

pub(super) fn only_from_rust<T>() -> Error {
    Error::invalid(format!("a `{}` can be set only from Rust", type_name::<T>()))
        .with_help("give the input a default, or derive `spg::Choice` if it is an enum")
}

fn fill(host: &mut dyn Any, value: &Value) -> Result<()> {
    macro_rules! try_each {
        ($($ty:ident)+) => {{$(
            if let Some(one) = host.downcast_mut::<Option<$ty>>() {
                *one = Some($ty::decode(convert::<$ty>(value, false)?.bytes()));
                return Ok(());
            }
            if let Some(many) = host.downcast_mut::<Option<Vec<$ty>>>() {
                *many = Some(elements(&convert::<$ty>(value, true)?)?);
                return Ok(());
            }
        )+}};
    }
    with_every_dtype!(try_each);
    if let Some(text) = host.downcast_mut::<Option<String>>() {
        *text = Some(Literal::from(value).parse()?);
    } else if let Some(count) = host.downcast_mut::<Option<usize>>() {
        *count = Some(Literal::of_numbers(&convert::<i64>(value, false)?).parse()?);
    } else if let Some(size) = host.downcast_mut::<Option<Size2D>>() {
        *size = Some(Literal::of_numbers(&convert::<int2>(value, false)?).parse()?);
    }
    Ok(())
}

/// Its numbers as `T`s, with nothing rounded off or wrapped. Unlike a literal, a scene's 2.0 is a whole number.
fn convert<T: Element>(value: &Value, is_array: bool) -> Result<Numbers> {
    let dtype = dtype_of::<T>();
    match value {
        Value::Numbers(numbers) if numbers.dtype() == dtype && numbers.is_array() == is_array => Ok(numbers.clone()),
        Value::Numbers(numbers) => Numbers::collect(dtype, is_array, numbers.components()).map_err(Error::invalid),
        Value::Asset { bytes, .. } if is_array => {
            let bytes = bytes.clone().map_err(Error::invalid)?;
            Numbers::from_bytes(dtype, true, bytes)
                .ok_or_else(|| Error::invalid(format!("the asset is not whole `{dtype}` elements")))
        }
        Value::Token(token) => Err(Error::invalid(format!("expected a `{dtype}`, but got the text `{token}`"))),
        Value::Asset { .. } => Err(Error::invalid(format!("expected a `{dtype}`, but got an asset"))),
    }
}

/// The reverse of [`to_host`].
pub(super) fn from_host(host: &dyn Any) -> Option<Value> {
    macro_rules! try_each {
        ($($ty:ident)+) => {{$(
            if let Some(one) = host.downcast_ref::<$ty>() {
                return Some(Value::Numbers(numbers_of(std::slice::from_ref(one), false)));
            }
            if let Some(many) = host.downcast_ref::<Vec<$ty>>() {
                return Some(Value::Numbers(numbers_of(many, true)));
            }
        )+}};
    }
    with_every_dtype!(try_each);
    if let Some(&count) = host.downcast_ref::<usize>() {
        return from_host(&(count as u64));
    }
    if let Some(size) = host.downcast_ref::<Size2D>() {
        return from_host(&uint2(size.width.try_into().ok()?, size.height.try_into().ok()?));
    }
    let text = host.downcast_ref::<String>().map(String::as_str).or_else(|| host.downcast_ref::<&str>().copied());
    text.map(|text| Value::Token(text.into()))
}

fn elements<T: Element>(numbers: &Numbers) -> Result<Vec<T>> {
    decode_all(numbers.count(), T::TYPE, |bytes| {
        bytes.copy_from_slice(numbers.bytes());
        Ok(())
    })
}
