//! Finding the array in a Python object.

use std::sync::Arc;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList};

use super::class::Array;
use super::data::{Data, Owner, shape_of};
use super::geometry::Geometry;
use super::item::Item;
use crate::error::Result;
use crate::gpu::{Guest, Library, Torch};
use crate::helpers;

/// An array that was given as an argument.
pub(crate) struct Operand {
    pub(crate) data: Arc<Data>,
    /// Whether it came as another library's object, which Python code may use at any time.
    pub(crate) is_bare: bool,
}

/// `None` if it is no array.
#[inline]
pub(crate) fn import(object: &Bound<'_, PyAny>) -> Result<Option<Operand>> {
    if let Ok(array) = object.cast_exact::<Array>() {
        return Ok(Some(Operand { data: array.get().data(object.py())?.clone(), is_bare: false }));
    }
    if object.is_none() || object.is_exact_instance_of::<PyList>() {
        return Ok(None);
    }
    let bare = |data| Operand { data, is_bare: true };
    if let Some(torch) = Torch::get(object.py())
        && let Some(guest) = torch.guest(object)?
    {
        return Ok(Some(bare(guest)));
    }
    if let Ok(geometry) = object.cast::<Geometry>() {
        return Ok(Some(Operand { data: geometry.get().data(), is_bare: false }));
    }
    Ok(ask_python(object)?.map(bare))
}

#[inline(never)]
fn ask_python(object: &Bound<'_, PyAny>) -> Result<Option<Arc<Data>>> {
    let py = object.py();
    let array = helpers::arrays(py)?.call_method1(intern!(py, "find_array"), (object,))?;
    if array.is_none() {
        return Ok(None);
    }
    let is_writable = array.getattr(intern!(py, "is_writable"))?.is_truthy()?;
    if let Some(capsule) = array.getattr_opt(intern!(py, "capsule"))? {
        let is_known = array.getattr(intern!(py, "has_known_stream"))?.is_truthy()?;
        let library = if is_known { Library::Known } else { Library::Unknown };
        let capsule = capsule.cast_into::<PyCapsule>().map_err(PyErr::from)?;
        return Guest::of_capsule(object, capsule, library, is_writable).map(Some);
    }
    let item = Item::of_description(&array.getattr(intern!(py, "item"))?)?;
    let shape = shape_of(array.getattr(intern!(py, "shape"))?.extract::<Vec<usize>>()?)?;
    Ok(Some(Arc::new(Data { item, shape, owner: Owner::Host { array: array.unbind(), is_writable } })))
}
