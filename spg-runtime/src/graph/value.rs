//! Conversions between Rust values and the values of scenes and scripts.
//!
//! They go by `Any`, not by a trait, so that a node can take a value of any type from Rust.

use std::any::{Any, type_name};

use spg_abi::{Dtype, Number, Numbers, Value};

use crate::base::types::{uint2, with_every_dtype};
use crate::base::{Element, Error, Result, Size2D, decode_all, encode_all};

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
                *one = elements::<$ty>(value, false)?.pop();
                return Ok(());
            }
            if let Some(many) = host.downcast_mut::<Option<Vec<$ty>>>() {
                *many = Some(elements::<$ty>(value, true)?);
                return Ok(());
            }
        )+}};
    }
    with_every_dtype!(try_each);
    if let Some(text) = host.downcast_mut::<Option<String>>() {
        *text = Some(match value {
            Value::Token(token) => token.to_string(),
            Value::Asset { path, .. } => path.display().to_string(),
            Value::Numbers(numbers) => {
                return Err(Error::invalid(format!("expected text, but got a `{}`", numbers.dtype())));
            }
        });
    } else if let Some(count) = host.downcast_mut::<Option<usize>>() {
        *count = elements::<i64>(value, false)?.pop().map(to_count).transpose()?;
    } else if let Some(size) = host.downcast_mut::<Option<Size2D>>() {
        let sides = elements::<crate::base::types::int2>(value, false)?[0];
        *size = Some(Size2D { width: to_count(sides.x.into())?, height: to_count(sides.y.into())? });
    }
    Ok(())
}

fn to_count(number: i64) -> Result<usize> {
    number.try_into().map_err(|_| Error::invalid(format!("expected a count of 0 or more, but got {number}")))
}

fn elements<T: Element>(value: &Value, is_array: bool) -> Result<Vec<T>> {
    let numbers = convert(value, dtype_of::<T>(), is_array)?;
    decode_all(numbers.count(), T::TYPE, |bytes| {
        bytes.copy_from_slice(numbers.bytes());
        Ok(())
    })
}

fn convert(value: &Value, dtype: Dtype, is_array: bool) -> Result<Numbers> {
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
                return numbers(std::slice::from_ref(one), false);
            }
            if let Some(many) = host.downcast_ref::<Vec<$ty>>() {
                return numbers(many, true);
            }
        )+}};
    }
    with_every_dtype!(try_each);
    if let Some(&count) = host.downcast_ref::<usize>() {
        return Numbers::collect(dtype_of::<u64>(), false, [Number::Integer(count as i128)]).ok().map(Value::Numbers);
    }
    if let Some(size) = host.downcast_ref::<Size2D>() {
        return numbers(&[uint2(size.width.try_into().ok()?, size.height.try_into().ok()?)], false);
    }
    let text = host.downcast_ref::<String>().map(String::as_str).or_else(|| host.downcast_ref::<&str>().copied());
    text.map(|text| Value::Token(text.into()))
}

fn numbers<T: Element>(elements: &[T], is_array: bool) -> Option<Value> {
    Numbers::from_bytes(dtype_of::<T>(), is_array, &*encode_all(elements, T::TYPE)).map(Value::Numbers)
}

pub(super) fn dtype_of<T: Element>() -> Dtype {
    const { T::TYPE.dtype().expect("only dtypes are converted") }
}
