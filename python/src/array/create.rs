//! New arrays. Each gets its memory, from a pool, when a kernel first uses it.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use spg_abi::{Scalar, Shape};

use super::class::Array;
use super::data::{Contents, Data, Owner, shape_of};
use super::item::Item;
use crate::error::{Result, expected};

type Object<'py> = Bound<'py, PyAny>;

/// An array for a kernel to fill. The dtype is NumPy's, torch's or the name of one, and otherwise float32.
#[pyfunction]
#[pyo3(signature = (shape, dtype = None))]
pub(crate) fn empty(shape: &Object<'_>, dtype: Option<&Object<'_>>) -> Result<Array> {
    shaped(shape, dtype, Contents::Unset)
}

/// As `empty`, filled with zeros.
#[pyfunction]
#[pyo3(signature = (shape, dtype = None))]
pub(crate) fn zeros(shape: &Object<'_>, dtype: Option<&Object<'_>>) -> Result<Array> {
    shaped(shape, dtype, Contents::Zeros)
}

/// As `empty`, in the shape of any library's array.
#[pyfunction]
#[pyo3(signature = (array, dtype = None))]
pub(crate) fn empty_like(array: &Object<'_>, dtype: Option<&Object<'_>>) -> Result<Array> {
    like(array, dtype, Contents::Unset)
}

/// As `zeros`, in the shape of any library's array.
#[pyfunction]
#[pyo3(signature = (array, dtype = None))]
pub(crate) fn zeros_like(array: &Object<'_>, dtype: Option<&Object<'_>>) -> Result<Array> {
    like(array, dtype, Contents::Zeros)
}

fn shaped(shape: &Object<'_>, dtype: Option<&Object<'_>>, contents: Contents) -> Result<Array> {
    let item = dtype.map_or(Ok(Item::Number(Scalar::Float)), Item::of_dtype)?;
    Data::own(item, parse_shape(shape)?, contents).map(Array::from)
}

#[inline]
fn like(array: &Object<'_>, dtype: Option<&Object<'_>>, contents: Contents) -> Result<Array> {
    if let (Ok(array), None) = (array.cast_exact::<Array>(), dtype) {
        let Data { item, shape, .. } = &**array.get().data(array.py())?;
        return Ok(Data { item: item.clone(), shape: *shape, owner: Owner::Spg(contents.into()) }.into());
    }
    let part = |name| array.getattr(name).map_err(|_| expected("an array", array));
    shaped(&part("shape")?, Some(&dtype.cloned().map_or_else(|| part("dtype"), Ok)?), contents)
}

/// A length, or one for each axis.
#[inline]
pub(crate) fn parse_shape(given: &Bound<'_, PyAny>) -> Result<Shape> {
    let wrong = |_| expected("a count of 0 or more, or a tuple of them", given);
    if let Ok(lengths) = given.cast::<PyTuple>() {
        let lengths: PyResult<smallvec::SmallVec<[usize; 4]>> = lengths.iter().map(|it| it.extract()).collect();
        return shape_of(lengths.map_err(wrong)?);
    }
    given.extract::<usize>().map(Shape::from).or_else(|_| shape_of(given.extract::<Vec<usize>>().map_err(wrong)?))
}
