//! Device memory, and the regions of it that kernels see.

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use spg_abi::{ApiKind, Backing, Description};
use spg_proof::Resource;

use crate::base::backing::{Storage, describe};
use crate::base::{DeviceInfo, Result, refuse_addresses, unique_id};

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
    /// Where it ends, for the proof of each launch.
    pub(crate) size: Resource,
    /// The length of its [`span`](Self::span).
    bytes: usize,
    is_whole: bool,
    allocation: Arc<Allocation>,
}

struct Allocation {
    id: u64,
    /// A pool's may be made only when something needs it, which a fused intermediate never does.
    memory: OnceLock<Object>,
    description: Description,
    /// Whether a frame took it from its pool and is not yet submitted. That frame's earlier work may use it too.
    is_taken: AtomicBool,
    /// Whether submitted work has used it since its pool last asked.
    was_needed: AtomicBool,
    /// Which device owns it, by the identity of this pointer.
    device: Arc<DeviceInfo>,
}

impl Region {
    pub(super) fn whole(device: Arc<DeviceInfo>, description: Description, memory: Object) -> Self {
        let whole = Self::unmade(device, description);
        whole.allocation.memory.get_or_init(|| memory);
        whole
    }

    /// One that has no memory until [`make`](Self::make) is called.
    pub(super) fn unmade(device: Arc<DeviceInfo>, description: Description) -> Self {
        let (memory, is_taken, was_needed) = Default::default();
        let allocation = Allocation { id: unique_id(), memory, description, is_taken, was_needed, device };
        Self { is_whole: true, ..Self::new(description, 0, 0, Arc::new(allocation)) }
    }

    /// A part of it, `offset` bytes in.
    pub(crate) fn part(&self, description: Description, offset: usize, pitch: usize) -> Self {
        Self::new(description, self.offset + offset, pitch, self.allocation.clone())
    }

    fn new(description: Description, offset: usize, pitch: usize, allocation: Arc<Allocation>) -> Self {
        let bytes = match (description.backing, description.extent()) {
            (Backing::Pitched, [width, height, _]) => (height - 1) * pitch + width * description.element.size(),
            (Backing::Typed, _) => description.stored_bytes(),
            _ => description.bytes(),
        };
        let size = match description.extent() {
            [width, height, depth] if description.backing.is_texture() => {
                Resource::Image([width * description.stored_element_size(), height, depth])
            }
            // Only its alignment matters, so views of one length share a verdict.
            _ => Resource::Buffer { start: offset % 32, bytes },
        };
        Self { description, offset, pitch, size, bytes, is_whole: false, allocation }
    }

    /// Its span as bytes, to the end of its last word. CUDA's back ends allocate whole words.
    pub(crate) fn whole_words(&self) -> Self {
        self.part(describe::<u8, Storage>(ApiKind::Cuda, self.span().len().next_multiple_of(4)), 0, 0)
    }

    /// What the back end's `allocate` returned.
    #[inline]
    pub(crate) fn memory<T: 'static>(&self) -> &T {
        own(self.allocation.memory.get().expect("memory is made before a back end sees it"))
    }

    #[inline]
    pub(crate) fn is_made(&self) -> bool {
        self.allocation.memory.get().is_some()
    }

    /// Gives it zeroed memory, unless it has some.
    #[inline]
    pub(crate) fn make(&self, allocate: impl FnOnce(&Description) -> Result<Object>) -> Result<()> {
        if !self.is_made() {
            _ = self.allocation.memory.set(allocate(&self.allocation.description)?);
        }
        Ok(())
    }

    /// Sets whether it was needed, and says whether that was so before.
    #[inline]
    pub(crate) fn set_needed(&self, is_needed: bool) -> bool {
        let was_needed = self.allocation.was_needed.load(Ordering::Relaxed);
        self.allocation.was_needed.store(is_needed, Ordering::Relaxed);
        was_needed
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

    pub(crate) fn is_taken(&self) -> bool {
        self.allocation.is_taken.load(Ordering::Acquire)
    }

    #[inline]
    pub(crate) fn set_taken(&self, is_taken: bool) {
        self.allocation.is_taken.store(is_taken, Ordering::Release);
    }

    /// Refuses to write addresses through a view of them as other elements.
    pub(crate) fn check_writable(&self) -> Result<()> {
        let element = self.allocation.description.element;
        if self.description.element == element { Ok(()) } else { refuse_addresses(element) }
    }

    /// The bytes of a buffer's allocation that it spans, the gaps between rows included.
    #[inline]
    pub(crate) fn span(&self) -> Range<usize> {
        self.offset..self.offset + self.bytes
    }

    #[inline]
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.memory_id() == other.memory_id() && {
            let (ours, theirs) = (self.span(), other.span());
            ours.start.max(theirs.start) < ours.end.min(theirs.end)
        }
    }
}

/// Regions that write the same are the same bytes, seen in the same way.
impl Hash for Region {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.memory_id() << 1 | u64::from(self.is_whole));
        if !self.is_whole {
            (self.offset, self.pitch, &self.description).hash(state);
        }
    }
}
