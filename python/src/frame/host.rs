//! Arrays on the host, which a frame copies to the device and back.

use std::sync::{Arc, Weak};
use std::thread::{self, ThreadId};

use parking_lot::Mutex;
use pyo3::intern;
use pyo3::prelude::*;
use spg::named::AnyResource;

use super::bind::shared_memory;
use super::{Frame, Need};
use crate::array::{Bytes, Data, Owner, Packing, with_packed};
use crate::error::{Result, refusal};
use crate::wait;

pub(super) struct Staged {
    array: Arc<Data>,
    packing: Option<Arc<Packing>>,
    copy: AnyResource,
    /// It has one if it is written.
    claim: Option<Arc<Claim>>,
}

/// Lasts until an array has been copied back. Of two threads that did so at once, one would undo the other's writes.
struct Claim {
    thread: ThreadId,
    array: Arc<Data>,
}

impl Claim {
    fn new(py: Python<'_>, array: &Arc<Data>) -> Result<Arc<Self>> {
        static ALL: Mutex<Vec<Weak<Claim>>> = Mutex::new(Vec::new());
        let claim = Arc::new(Self { thread: thread::current().id(), array: array.clone() });
        let mut all = ALL.lock();
        all.retain(|other| other.strong_count() > 0);
        let earlier = all.clone();
        all.push(Arc::downgrade(&claim));
        drop(all);
        for other in earlier.iter().filter_map(Weak::upgrade).filter(|other| other.thread != claim.thread) {
            if overlap(py, array, &other.array)? {
                let help = "give each thread a slice of its own, or use an `spg.Array`";
                return Err(refusal("another thread's launch is writing the same host memory", help));
            }
        }
        Ok(claim)
    }
}

impl Frame {
    /// The array's copy on the device.
    pub(super) fn stage(&mut self, py: Python<'_>, need: Need<'_>) -> Result<AnyResource> {
        if self.is_staged_otherwise(py, need)? {
            return Err(shared_memory());
        }
        let claim = need.is_written.then(|| Claim::new(py, &need.operand.data)).transpose()?;
        if let Some(staged) = self.staged.iter_mut().find(|staged| staged.serves(need)) {
            staged.claim = staged.claim.take().or(claim);
            return Ok(staged.copy.clone());
        }
        let (array, packing) = (need.operand.data.clone(), need.used.packing.clone());
        let copy = self.recorder().create(need.open.device.api(), &need.used.description)?;
        with_packed(host(py, &array), |packed| match &packing {
            Some(packing) => self.recorder().upload(&copy, &packing.for_device(packed)),
            None => self.recorder().upload(&copy, packed),
        })??;
        self.staged.push(Staged { array, packing, copy: copy.clone(), claim });
        Ok(copy)
    }

    /// Whether another copy holds some of the same memory, and one of the two would miss what is written to the other.
    pub(super) fn is_staged_otherwise(&self, py: Python<'_>, need: Need<'_>) -> Result<bool> {
        for staged in self.staged.iter().filter(|it| (it.is_written() || need.is_written) && !it.serves(need)) {
            if overlap(py, &need.operand.data, &staged.array)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn writes_to_host(&self) -> bool {
        self.staged.iter().any(Staged::is_written)
    }

    /// Waits for what was submitted, if it writes any of these.
    pub(super) fn fill_host_arrays(&mut self, py: Python<'_>) -> Result<()> {
        for Staged { array, packing, copy, claim: _held } in self.staged.drain(..).filter(Staged::is_written) {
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
    fn is_written(&self) -> bool {
        self.claim.is_some()
    }

    fn serves(&self, need: Need<'_>) -> bool {
        let is_on_device = self.copy.device() == need.open.device.raw();
        Arc::ptr_eq(&self.array, &need.operand.data) && self.packing == need.used.packing && is_on_device
    }
}

/// A host array's elements in their order, with no gaps.
pub(super) fn packed(py: Python<'_>, array: &Data) -> PyResult<Vec<u8>> {
    with_packed(host(py, array), <[u8]>::to_vec)
}

fn overlap(py: Python<'_>, one: &Data, other: &Data) -> PyResult<bool> {
    host(py, one).call_method1(intern!(py, "overlaps"), (host(py, other),))?.is_truthy()
}

fn host<'a, 'py>(py: Python<'py>, array: &'a Data) -> &'a Bound<'py, PyAny> {
    let Owner::Host { array, .. } = &array.owner else { unreachable!("only host arrays are staged") };
    array.bind(py)
}
