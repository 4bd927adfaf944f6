//! GPU memory that another library also has.

use std::sync::Arc;

use spg::named::AnyResource;
use spg_abi::Description;

use super::{Frame, Need};
use crate::array::Data;
use crate::error::{Result, refusal};
use crate::gpu::Library;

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
        let fits =
            |view: &Description| view.element == wanted.element && view.shape.lengths() == wanted.shape.lengths();
        let known = self.views.iter().position(|(known, view)| *known == address && fits(view.description()));
        if let Some(known) = known {
            return Ok(self.views[known].1.clone());
        }
        Ok(self.views.push_mut((address, gpu.view(address, wanted)?)).1.clone())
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
