//! Images, arrays, point clouds and calibrations, by the rules of `spg::io`.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use spg::io::{Calibration, Draft, HostArray, Request, internal};
use spg::named::Backing;
use spg_abi::{Dtype, Shape};

use crate::array::{Array, Data, Item};
use crate::error::{Result, refusal};
use crate::helpers::warn;
use crate::wait::interruptibly;

#[pyfunction]
pub(crate) fn read(
    py: Python<'_>,
    path: PathBuf,
    fields: Vec<String>,
    dtype: Option<Bound<'_, PyAny>>,
    shape: Option<Vec<usize>>,
) -> Result<Array> {
    let mut request = Request::default();
    request.backing = Some(Backing::Storage);
    request.fields = fields;
    request.dtype = match dtype.as_ref().map(Item::of_dtype).transpose()? {
        Some(Item::Record(_) | Item::Geometry) => {
            return Err(refusal("`dtype` is that of plain numbers", "use `structured=True`"));
        }
        Some(Item::Number(scalar)) => Some(Dtype::of(scalar)),
        None => None,
    };
    let too_many = || refusal(format!("`shape` has over {} axes", Shape::MAX_AXES), "give fewer");
    request.raw_shape = shape.map(|lengths| Shape::new(&lengths).ok_or_else(too_many)).transpose()?;
    let file = interruptibly(py, move || Ok(spg::io::read(path, &request)?))?;
    file.warnings.iter().try_for_each(|warning| warn(py, warning))?;
    Data::of_bytes(&file.description, file.bytes).map(Array::from)
}

/// Gives a `.npy` file, from which NumPy makes the structured array.
#[pyfunction]
pub(crate) fn read_records(py: Python<'_>, path: PathBuf, fields: Vec<String>) -> Result<Vec<u8>> {
    let (npy, warnings) = interruptibly(py, move || Ok(internal::read_records(&path, &fields)?))?;
    warnings.iter().try_for_each(|warning| warn(py, warning))?;
    Ok(npy)
}

#[pyfunction]
pub(crate) fn read_calibration(py: Python<'_>, path: PathBuf) -> Result<Bound<'_, PyDict>> {
    let calibration = interruptibly(py, move || Ok(Calibration::read(path)?))?;
    let parts = PyDict::new(py);
    parts.set_item("name", calibration.name)?;
    parts.set_item("size", calibration.size.map(|size| (size.width, size.height)))?;
    parts.set_item("camera_matrix", calibration.camera_matrix)?;
    parts.set_item("coefficients", calibration.coefficients)?;
    parts.set_item("model", calibration.model)?;
    parts.set_item("rectification", calibration.rectification)?;
    parts.set_item("projection", calibration.projection)?;
    Ok(parts)
}

/// Gives what the format could not keep.
#[pyfunction]
pub(crate) fn save(
    py: Python<'_>,
    array: &Array,
    path: PathBuf,
    fields: Vec<String>,
    encoding: String,
) -> Result<Option<String>> {
    let (description, bytes) = (array.data(py)?.as_buffer(), array.read(py)?);
    write(py, path, fields, encoding, move |draft| draft.write_array(HostArray::new(description, bytes)))
}

/// The same, for a structured array as a `.npy` file.
#[pyfunction]
pub(crate) fn save_records(
    py: Python<'_>,
    npy: &[u8],
    path: PathBuf,
    fields: Vec<String>,
    encoding: String,
) -> Result<Option<String>> {
    let npy = npy.to_vec();
    write(py, path, fields, encoding, move |draft| draft.write_records(&npy))
}

fn write(
    py: Python<'_>,
    path: PathBuf,
    fields: Vec<String>,
    encoding: String,
    fill: impl FnOnce(&mut Draft) -> spg::Result<Option<String>> + Send + 'static,
) -> Result<Option<String>> {
    interruptibly(py, move || {
        let mut draft = Draft::create(path)?.with_fields(&fields)?.with_encoding(encoding.parse()?)?;
        let losses = fill(&mut draft)?;
        Ok(draft.publish().map(|()| losses)?)
    })
}
