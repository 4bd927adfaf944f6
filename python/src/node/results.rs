//! What a node gave, as Python's objects.

use std::sync::Arc;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use spg::named::{AnyResource, Payload, Value};

use crate::array::{Array, Data};
use crate::device::Open;
use crate::error::Result;
use crate::literal::value_to_python;

pub(super) enum Output {
    Array(Array),
    Value(Option<Value>),
    /// Its channels, and then its parameters.
    Composite(Vec<Self>),
}

impl Output {
    pub(super) fn new(open: &Arc<Open>, payload: Payload) -> Result<Self> {
        let array = |it: &AnyResource| Ok(Self::Array(Data::of_resource(open.clone(), it.clone())?.into()));
        match &payload {
            Payload::Resource(resource) => array(resource),
            Payload::Composite(composite) => match Array::of_counted(open, composite)? {
                Some(counted) => Ok(Self::Array(counted)),
                None => {
                    let channels = composite.channels.iter().map(|(_, channel)| array(channel));
                    let params = composite.params.iter().map(|(_, value)| Ok(Self::Value(Some(value.clone()))));
                    channels.chain(params).collect::<Result<_>>().map(Self::Composite)
                }
            },
            Payload::Value(_) | Payload::Host(_) => Ok(Self::Value(payload.to_value())),
        }
    }

    pub(super) fn first_array(&self) -> Option<Arc<Data>> {
        match self {
            Self::Array(array) => Some(array.whole().clone()),
            Self::Value(_) => None,
            Self::Composite(parts) => parts.iter().find_map(Self::first_array),
        }
    }

    pub(super) fn into_python(self, py: Python<'_>) -> Result<Bound<'_, PyAny>> {
        Ok(match self {
            Self::Array(array) => array.into_bound_py_any(py)?,
            Self::Value(value) => value.map(|value| value_to_python(py, &value)).transpose()?.into_bound_py_any(py)?,
            Self::Composite(parts) => {
                parts.into_iter().map(|part| part.into_python(py)).collect::<Result<Vec<_>>>()?.into_bound_py_any(py)?
            }
        })
    }
}
