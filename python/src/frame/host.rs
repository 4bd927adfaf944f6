//! Arrays on the host, which a frame copies to the device and back.

use std::sync::Arc;

use pyo3::intern;
use pyo3::prelude::*;
use spg::named::AnyResource;

use super::bind::shared_memory;
use super::{Frame, Need};
use crate::array::{Bytes, Data, Owner, Packing, with_packed};
use crate::error::Result;
use crate::wait;

pub(super) struct Staged {
    array: Arc<Data>,
    packing: Option<Arc<Packing>>,
    copy: AnyResource,
    is_written: bool,
}

impl Frame {
    /// The array's copy on the device.
    pub(super) fn stage(&mut self, py: Python<'_>, need: Need<'_>) -> Result<AnyResource> {
        if self.is_staged_otherwise(py, need)? {
            return Err(shared_memory());
        }
        if let Some(staged) = self.staged.iter_mut().find(|staged| staged.serves(need)) {
            staged.is_written |= need.is_written;
            return Ok(staged.copy.clone());
        }
        let (array, packing) = (need.operand.data.clone(), need.used.packing.clone());
        let copy = self.recorder().create(need.open.device.api(), &need.used.description)?;
        with_packed(host(py, &array), |packed| match &packing {
            Some(packing) => self.recorder().upload(&copy, &packing.for_device(packed)),
            None => self.recorder().upload(&copy, packed),
        })??;
        self.staged.push(Staged { array, packing, copy: copy.clone(), is_written: need.is_written });
        Ok(copy)
    }

    /// Whether another copy holds some of the same memory, and one of the two would miss what is written to the other.
    pub(super) fn is_staged_otherwise(&self, py: Python<'_>, need: Need<'_>) -> Result<bool> {
        for staged in self.staged.iter().filter(|it| (it.is_written || need.is_written) && !it.serves(need)) {
            let other = (host(py, &staged.array),);
            if host(py, &need.operand.data).call_method1(intern!(py, "overlaps"), other)?.is_truthy()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn writes_to_host(&self) -> bool {
        self.staged.iter().any(|staged| staged.is_written)
    }

    /// Waits for what was submitted, if it writes any of these.
    pub(super) fn fill_host_arrays(&mut self, py: Python<'_>) -> Result<()> {
        for Staged { array, packing, copy, .. } in self.staged.drain(..).filter(|staged| staged.is_written) {
            let mut bytes = wait::read(py, copy)?;
            if let Some(packing) = packing {
                let on_device = std::mem::replace(&mut bytes, packed(py, &array)?);
                packing.back_into(&on_device, &mut bytes);
            }
            host(py, &array).call_method1(intern!(py, "fill"), (Bytes::from(bytes),))?;
        }
        Ok(())
    }
}

impl Staged {
    fn serves(&self, need: Need<'_>) -> bool {
        let is_on_device = self.copy.device() == need.open.device.raw();
        Arc::ptr_eq(&self.array, &need.operand.data) && self.packing == need.used.packing && is_on_device
    }
}

/// A host array's elements in their order, with no gaps.
pub(super) fn packed(py: Python<'_>, array: &Data) -> PyResult<Vec<u8>> {
    with_packed(host(py, array), <[u8]>::to_vec)
}

fn host<'a, 'py>(py: Python<'py>, array: &'a Data) -> &'a Bound<'py, PyAny> {
    let Owner::Host { array, .. } = &array.owner else { unreachable!("only host arrays are staged") };
    array.bind(py)
}
