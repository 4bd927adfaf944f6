//! Images and `.npy` files, by the rules of `spg::io`.

use std::path::PathBuf;

use pyo3::prelude::*;
use spg::DeviceChoice;
use spg::io::{Draft, Request};
use spg::named::{AnyDevice, ApiKind, Backing};

use crate::array::{Array, Data, Item};
use crate::error::{Result, refusal};
use crate::helpers::warn;
use crate::wait::interruptibly;

#[pyfunction]
pub(crate) fn read(py: Python<'_>, path: PathBuf) -> Result<Array> {
    let mut request = Request::default();
    request.backing = Some(Backing::Storage);
    let file = interruptibly(py, move || Ok(spg::io::read(path, &request)?))?;
    file.warnings.iter().try_for_each(|warning| warn(py, warning))?;
    Data::of_bytes(&file.description, file.bytes).map(Array::from)
}

/// Gives what the format could not keep.
#[pyfunction]
pub(crate) fn save(py: Python<'_>, array: &Array, path: PathBuf) -> Result<Option<String>> {
    if let Item::Record(_) = array.whole().item {
        return Err(refusal("cannot save a structured array", "use `numpy.save`"));
    }
    let (description, bytes) = (array.data(py)?.as_buffer(), array.read(py)?);
    interruptibly(py, move || {
        let copy = AnyDevice::open(ApiKind::Cuda, DeviceChoice::Cpu)?.allocate(&description)?;
        copy.write(&bytes)?;
        let mut draft = Draft::create(path)?;
        let losses = draft.write(&copy)?;
        Ok(draft.publish().map(|()| losses)?)
    })
}
