//! Knowing when submitted work is done.

use crate::base::Result;
use crate::untyped::{self, Checked, RawDevice};

/// Stands for the work that had been submitted when it was made: see [`Graph::fence`](crate::Graph::fence).
///
/// Later frames go ahead meanwhile, and any thread may ask it. Both calls report a fault of the device.
pub struct Fence(Vec<Checked<dyn untyped::Fence>>);

impl Fence {
    pub(crate) fn after<'a>(devices: impl IntoIterator<Item = &'a RawDevice>) -> Result<Self> {
        let fence = |device: &RawDevice| Ok(Checked(device.clone(), device.backend().fence()?));
        devices.into_iter().map(fence).collect::<Result<_>>().map(Self)
    }

    /// Whether that work is done.
    pub fn is_done(&self) -> Result<bool> {
        self.0.iter().try_fold(true, |are_done, fence| Ok(fence.is_done()? && are_done))
    }

    /// Waits for that work alone.
    pub fn wait(&self) -> Result<()> {
        self.0.iter().try_for_each(|fence| fence.wait())
    }
}

impl std::fmt::Debug for Fence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Fence").finish_non_exhaustive()
    }
}
