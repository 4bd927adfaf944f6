//! Our own arrays, which get their memory from the first kernel that uses them.

use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::Python;
use spg::named::AnyResource;
use spg::raw::Recorder;

use super::{Frame, Need};
use crate::array::{Contents, Data};
use crate::error::Result;
use crate::gpu::Library;
use crate::wait::{self, interruptibly};

impl Frame {
    /// Brings one that is on another device to the host.
    #[inline]
    pub(super) fn fetch_from_elsewhere(
        &mut self,
        py: Python<'_>,
        need: Need<'_>,
        contents: &Mutex<Contents>,
    ) -> Result<()> {
        let elsewhere = match &*contents.lock() {
            Contents::Placed(open, resource) if !Arc::ptr_eq(open, need.open) => resource.clone(),
            _ => return Ok(()),
        };
        self.flush(py)?;
        let bytes = wait::read(py, elsewhere)?;
        *contents.lock() = Contents::Bytes(Arc::new(bytes));
        Ok(())
    }

    /// With its address, if another library has it too.
    #[inline]
    pub(super) fn own_memory(
        &mut self,
        py: Python<'_>,
        need: Need<'_>,
        contents: &Mutex<Contents>,
    ) -> Result<(AnyResource, Option<usize>)> {
        let other = match &*contents.lock() {
            Contents::Placed(_, resource) => return Ok((resource.clone(), None)),
            other => other.clone(),
        };
        match other {
            Contents::Lent(open, _, address) => {
                let gpu = open.gpu.as_ref().map_or(0, |gpu| gpu.index);
                Ok((self.visit(need, gpu, address, Library::Known)?, Some(address)))
            }
            unplaced => Ok((self.place(py, need, contents, &unplaced)?, None)),
        }
    }

    /// Gives one of our arrays its memory.
    fn place(
        &mut self,
        py: Python<'_>,
        need: Need<'_>,
        contents: &Mutex<Contents>,
        first: &Contents,
    ) -> Result<AnyResource> {
        let resource = match first {
            // Not from the pool, so that a frame that fails does not lose them.
            Contents::Bytes(bytes) => {
                let (bytes, open, description) = (bytes.clone(), need.open.clone(), need.used.description);
                interruptibly(py, move || {
                    let resource = open.device.allocate(&description)?;
                    Ok(resource.write(&bytes).map(|()| resource)?)
                })?
            }
            _ => self.take_from_pool(need, matches!(first, Contents::Zeros))?,
        };
        let mut contents = contents.lock();
        // Another thread may have been quicker.
        if let Contents::Placed(_, theirs) | Contents::Lent(_, theirs, _) = &*contents {
            return Ok(theirs.clone());
        }
        *contents = Contents::Placed(need.open.clone(), resource.clone());
        Ok(resource)
    }

    /// Lets `make` take memory from the pool. It also gives the array that tells whether that outlives the frame.
    ///
    /// Results take turns among themselves, so that the other launches stay the same while the caller holds one.
    #[inline]
    pub(crate) fn making_arrays<T>(
        &mut self,
        make: impl FnOnce(&mut Recorder) -> Result<(T, Option<Arc<Data>>)>,
    ) -> Result<T> {
        self.frames.expect_kept(self.outlived.get(self.placed.len()) == Some(&true));
        let made = make(self.frames.recorder());
        self.frames.expect_kept(false);
        let (made, array) = made?;
        self.placed.extend(array.as_ref().filter(|_| self.repeats).map(Arc::downgrade));
        Ok(made)
    }

    #[inline]
    fn take_from_pool(&mut self, need: Need<'_>, is_zeroed: bool) -> Result<AnyResource> {
        let resource = self.making_arrays(|recorder| {
            let resource = recorder.create(need.open.device.api(), &need.used.description)?;
            Ok((resource, Some(need.operand.data.clone())))
        })?;
        if is_zeroed {
            self.recorder().zero(&resource)?;
        }
        Ok(resource)
    }
}
