//! GPU memory that another library also has.

use std::sync::Arc;

use spg::named::AnyResource;
use spg_abi::{Backing, Description};

use super::{Frame, Need};
use crate::array::Data;
use crate::error::{Result, refusal};
use crate::gpu::{Gpu, Library};

const MAX_VIEWS: usize = 64;

/// A frame's use of it.
pub(super) struct Visit {
    pub(super) array: Arc<Data>,
    pub(super) address: usize,
    pub(super) library: Library,
    pub(super) is_written: bool,
}

impl Frame {
    /// The memory at `address` of GPU `index`, as a buffer of the elements that are needed.
    #[inline]
    pub(super) fn visit(
        &mut self,
        need: Need<'_>,
        index: usize,
        address: usize,
        library: Library,
    ) -> Result<AnyResource> {
        let Some(gpu) = need.open.gpu.as_ref().filter(|gpu| gpu.index == index) else {
            let message = format!("the array is on GPU {index}, but the kernel runs on {}", need.open.device.info());
            let help = format!("copy it to the host, or load the kernel for CUDA with `device={index}`");
            return Err(refusal(message, help));
        };
        let (array, wanted) = (&need.operand.data, &need.used.description);
        match self.visits.iter_mut().find(|visit| Arc::ptr_eq(&visit.array, array)) {
            Some(visit) => visit.is_written |= need.is_written,
            None => self.visits.push(Visit { array: array.clone(), address, library, is_written: need.is_written }),
        }
        if let Some(pitch) = array.pitch() {
            return self.rows(gpu, address, pitch, need);
        }
        let fits =
            |view: &Description| view.element == wanted.element && view.shape.lengths() == wanted.shape.lengths();
        let known = self.views.iter().position(|(known, view)| *known == address && fits(view.description()));
        if let Some(known) = known {
            return Ok(self.views[known].1.clone());
        }
        Ok(self.views.push_mut((address, gpu.view(address, wanted)?)).1.clone())
    }

    /// An array with gaps between its rows: as a pitched view if that is needed, and otherwise as a packed copy.
    #[cold]
    fn rows(&mut self, gpu: &Gpu, address: usize, pitch: usize, need: Need<'_>) -> Result<AnyResource> {
        let (packed, wanted) = (need.operand.data.as_buffer(), need.used.description);
        let is_shared = wanted.backing == Backing::Pitched;
        let element = if is_shared { wanted.element } else { packed.element };
        let height = packed.shape.lengths()[0];
        let row = packed.bytes() / height;
        let span = (pitch * (height - 1) + row).div_ceil(element.size());
        let memory = gpu.view(address, &Description { element, shape: span.into(), ..packed })?;
        let rows = memory.pitched(row / element.size(), height, pitch)?;
        if is_shared { Ok(rows) } else { self.copy_of(&rows, &packed) }
    }

    /// Between frames, so that within one the runtime knows each array as one resource.
    #[inline]
    pub(super) fn end_visits(&mut self) {
        self.visits.clear();
        if self.views.len() > MAX_VIEWS {
            self.views.clear();
        }
    }
}
