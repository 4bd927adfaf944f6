//! Python's plain values as literals, and back.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};
use spg::named::{Number, Value};
use spg::raw::{Literal, ValueKind};
use spg_abi::Scalar;

use crate::error::{Result, expected};
use crate::helpers;
use crate::kernel::number;

/// A list of matrices, each an array, is the deepest value.
const MAX_DEPTH: usize = 6;

pub(crate) fn from_python(given: &Bound<'_, PyAny>, kind: &ValueKind) -> Result<Literal> {
    nested(given, MAX_DEPTH)?.ok_or_else(|| expected(kind, given))
}

/// `None` if it holds anything but numbers, text and lists.
fn nested(given: &Bound<'_, PyAny>, depth: usize) -> Result<Option<Literal>> {
    let Some(depth) = depth.checked_sub(1) else { return Ok(None) };
    if let Some(number) = number(given)? {
        Ok(Some(Literal::Number(number)))
    } else if given.is_none() {
        Ok(Some(Literal::None))
    } else if let Ok(text) = given.cast::<PyString>() {
        Ok(Some(Literal::Text(text.to_str()?.into())))
    } else if given.is_instance_of::<PyList>() || given.is_instance_of::<PyTuple>() {
        let items: Option<_> = given.try_iter()?.map(|item| nested(&item?, depth)).collect::<Result<_>>()?;
        Ok(items.map(Literal::List))
    } else {
        helpers::plain_value(given)?.map_or(Ok(None), |plain| nested(&plain, depth))
    }
}

/// Lists become tuples. `kind` tells a `bool` from an integer, and a `float` from a `double`.
pub(crate) fn to_python<'py>(py: Python<'py>, literal: &Literal, kind: &ValueKind) -> PyResult<Bound<'py, PyAny>> {
    match (literal, kind) {
        (Literal::None, _) => Ok(py.None().into_bound(py)),
        (Literal::List(items), _) => {
            let items = items.iter().map(|item| to_python(py, item, kind)).collect::<PyResult<Vec<_>>>()?;
            Ok(PyTuple::new(py, items)?.into_any())
        }
        (_, ValueKind::List(item, _) | ValueKind::Optional(item)) => to_python(py, literal, item),
        (Literal::Text(text), _) => text.into_bound_py_any(py),
        (Literal::Number(number), ValueKind::Number(Scalar::Bool)) => (number.to_f64() != 0.0).into_bound_py_any(py),
        (Literal::Number(Number::Integer(whole)), _) => whole.into_bound_py_any(py),
        // With no more digits than a `float` has, so that 0.1 shows as that.
        (Literal::Number(Number::Float(float)), ValueKind::Number(Scalar::Float)) => {
            (*float as f32).to_string().parse().unwrap_or(*float).into_bound_py_any(py)
        }
        (Literal::Number(Number::Float(float)), _) => float.into_bound_py_any(py),
    }
}

/// A composite's parameter.
pub(crate) fn value_to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    let kind =
        if let Value::Numbers(numbers) = value { ValueKind::Number(numbers.dtype().scalar()) } else { ValueKind::Text };
    to_python(py, &value.into(), &kind)
}
