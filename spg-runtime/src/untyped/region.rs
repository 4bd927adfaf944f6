//! Device memory, and the regions of it that kernels see.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use spg_abi::{Backing, Description};

use crate::base::{DeviceInfo, unique_id};

/// A back end's own memory, module or kernel. Dropping it neither waits nor frees what the device may still use.
pub(crate) type Object = Box<dyn Any + Send + Sync>;

/// An object as the back end that made it knows it.
#[inline]
pub(crate) fn own<T: 'static>(object: &Object) -> &T {
    object.downcast_ref().expect("a back end sees only its own objects")
}

/// A whole allocation or a view of a storage buffer.
pub(crate) struct Region {
    pub(crate) description: Description,
    /// Bytes from the start of the allocation.
    pub(crate) offset: usize,
    /// Bytes from one row to the next, in a pitched view.
    pub(crate) pitch: usize,
    allocation: Arc<Allocation>,
}

struct Allocation {
    id: u64,
    memory: Object,
    /// Which device owns it, by the identity of this pointer.
    device: Arc<DeviceInfo>,
}

impl Region {
    pub(super) fn whole(device: Arc<DeviceInfo>, description: Description, memory: Object) -> Self {
        Self { description, offset: 0, pitch: 0, allocation: Arc::new(Allocation { id: unique_id(), memory, device }) }
    }

    /// A part of it, `offset` bytes in.
    pub(super) fn part(&self, description: Description, offset: usize, pitch: usize) -> Self {
        Self { description, offset: self.offset + offset, pitch, allocation: self.allocation.clone() }
    }

    /// What the back end's `allocate` returned.
    #[inline]
    pub(crate) fn memory<T: 'static>(&self) -> &T {
        own(&self.allocation.memory)
    }

    /// Tells allocations apart, even after they are freed.
    #[inline]
    pub(crate) fn memory_id(&self) -> u64 {
        self.allocation.id
    }

    #[inline]
    pub(crate) fn device(&self) -> &Arc<DeviceInfo> {
        &self.allocation.device
    }

    /// The bytes of a buffer's allocation that it spans, the gaps between rows included.
    #[inline]
    pub(crate) fn span(&self) -> Range<usize> {
        let length = match (self.description.backing, self.description.extent()) {
            (Backing::Pitched, [width, height, _]) => {
                (height - 1) * self.pitch + width * self.description.element.size()
            }
            _ => self.description.bytes(),
        };
        self.offset..self.offset + length
    }

    #[inline]
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.memory_id() == other.memory_id() && {
            let (ours, theirs) = (self.span(), other.span());
            ours.start.max(theirs.start) < ours.end.min(theirs.end)
        }
    }
}
