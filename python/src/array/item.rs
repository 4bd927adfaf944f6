//! An array's dtype.

use std::fmt;
use std::sync::Arc;

use pyo3::intern;
use pyo3::prelude::*;
use spg_abi::{Dtype, ElementType, Scalar};

use crate::error::{Result, refusal};
use crate::helpers;

#[derive(Clone)]
pub(crate) enum Item {
    Number(Scalar),
    Record(Arc<Record>),
    /// A row of an `spg.rays.Geometry`.
    Geometry,
}

/// A structured dtype.
pub(crate) struct Record {
    dtype: Py<PyAny>,
    size: usize,
    pub(super) numbers: Vec<Member>,
}

/// One number of a struct. Those of a vector or an array share their path.
pub(super) struct Member {
    pub(super) path: String,
    pub(super) scalar: Scalar,
    pub(super) offset: usize,
}

impl Item {
    /// From whatever NumPy or torch takes for a dtype.
    pub(crate) fn of_dtype(dtype: &Bound<'_, PyAny>) -> Result<Self> {
        let py = dtype.py();
        Self::of_description(&helpers::arrays(py)?.call_method1(intern!(py, "describe_dtype"), (dtype,))?)
    }

    /// From what `describe_dtype` gives.
    pub(super) fn of_description(description: &Bound<'_, PyAny>) -> Result<Self> {
        if let Ok(name) = description.extract::<&str>() {
            return Ok(Self::Number(scalar_named(name)));
        }
        let (dtype, size, numbers): (_, _, Vec<(String, String, usize)>) = description.extract()?;
        let numbers =
            numbers.into_iter().map(|(path, name, offset)| Member { path, scalar: scalar_named(&name), offset });
        Ok(Self::Record(Arc::new(Record { dtype, size, numbers: numbers.collect() })))
    }

    /// NumPy's dtype, or the name of one.
    pub(super) fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self {
            Self::Number(scalar) => Ok(dtype_name(*scalar).into_pyobject(py)?.into_any()),
            Self::Record(record) => Ok(record.dtype.bind(py).clone()),
            Self::Geometry => Err(refusal("a geometry is no array", "give it to a shader that traces rays").into()),
        }
    }

    #[inline]
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Number(scalar) => scalar.size(),
            Self::Record(record) => record.size,
            Self::Geometry => ElementType::GEOMETRY_ROW.size(),
        }
    }

    #[inline]
    pub(super) fn element(&self) -> ElementType {
        match self {
            Self::Number(scalar) => Dtype::of(*scalar).into(),
            Self::Record(record) => ElementType::Other { name: "record", size: record.size, holds_address: false },
            Self::Geometry => ElementType::GEOMETRY_ROW,
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Number(scalar) => dtype_name(*scalar),
            Self::Record(_) => "structured",
            Self::Geometry => "ray geometry",
        })
    }
}

pub(crate) fn dtype_name(scalar: Scalar) -> &'static str {
    spg_cli::stubs::numpy_name(scalar).trim_end_matches('_')
}

fn scalar_named(name: &str) -> Scalar {
    Scalar::ALL.into_iter().find(|&scalar| dtype_name(scalar) == name).expect("Python refuses other dtypes")
}
