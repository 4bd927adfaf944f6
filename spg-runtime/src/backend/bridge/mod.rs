//! Hands resources between CUDA and Vulkan on one GPU, without the host.
//!
//! Vulkan exports a buffer and two timeline semaphores, and CUDA imports them. The sender packs a resource into the
//! buffer and the receiver unpacks it. Each API counts its copies in a semaphore of its own, and each copy waits for the
//! other API's last, so the next frame cannot overwrite what has not been read.

mod import;
mod watch;

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use spg_abi::ApiKind;

use self::import::ImportedMemory;
use self::watch::{Counts, LossWatcher};
use super::cuda::{self, Copier, Place};
use super::vulkan::Vulkan;
use super::vulkan::share::{Direction, SharedBuffer};
use crate::base::Result;
use crate::untyped::{Bridge, RawDevice, Region};

struct SharedMemory {
    /// Each API holds the memory for as long as it needs it.
    buffer: Option<(ImportedMemory, SharedBuffer)>,
    watcher: LossWatcher,
    direction: Direction,
    copier: Arc<Copier>,
}

pub(super) fn between(from: &RawDevice, to: &RawDevice) -> Option<Box<dyn Bridge>> {
    let (cuda, vulkan, direction) = match from.api() {
        ApiKind::Cuda => (from, to, Direction::In),
        ApiKind::Vulkan => (to, from, Direction::Out),
    };
    let (cuda, vulkan) = (cuda.backend_as::<cuda::Gpu>()?, vulkan.backend_as::<Vulkan>()?);
    let uuid = cuda.context.cudarc().uuid().ok()?.bytes.map(|byte| byte as u8);
    if vulkan.submitter.gpu.shareable_uuid() != Some(uuid) {
        return None;
    }
    let bridge = LossWatcher::start(&cuda.context, &vulkan.submitter).and_then(|watcher| {
        let mut bridge = SharedMemory { buffer: None, watcher, direction, copier: cuda.copier.clone() };
        // Now, so that a driver that cannot share memory is found while the host is still a choice.
        bridge.reserve(1).map(|()| Box::new(bridge) as _)
    });
    bridge
        .inspect_err(|error| tracing::warn!(%error, "CUDA and Vulkan cannot share this GPU; going through the host"))
        .ok()
}

impl SharedMemory {
    fn reserve(&mut self, length: usize) -> Result<()> {
        if self.buffer.as_ref().is_none_or(|(_, shared)| shared.length() < length) {
            let count = &self.watcher.counts.cuda;
            self.buffer = None;
            // With room to spare, since importing is slow.
            let length = length.next_multiple_of(length.next_power_of_two().div_ceil(8));
            let (shared, handle, size) = SharedBuffer::new(&count.in_vulkan.submitter.gpu, length)?;
            self.buffer = Some((ImportedMemory::new(&count.in_cuda.context, handle, size)?, shared));
        }
        Ok(())
    }

    /// Submits one side's copy between `region` and the shared buffer.
    fn copy(&self, region: &Region) -> Result<()> {
        let (imported, shared) = self.buffer.as_ref().expect("`carry` reserves it");
        let (api, Counts { cuda, vulkan, .. }) = (region.device().api, &*self.watcher.counts);
        let (own, other) = if api == ApiKind::Cuda { (cuda, vulkan) } else { (vulkan, cuda) };
        let (after, count) = (other.submitted.load(SeqCst), own.submitted.load(SeqCst) + 1);
        match api {
            ApiKind::Vulkan => {
                own.in_vulkan.copy(region, (shared, self.direction), (&other.in_vulkan, after), count)?
            }
            ApiKind::Cuda => {
                other.in_cuda.wait_for(after)?;
                // SAFETY: the buffer has room for the region, and is not freed before the stream is done.
                unsafe {
                    match self.direction {
                        Direction::In => self.copier.pack(region, Place::Device(imported.address))?,
                        Direction::Out => self.copier.unpack(Place::Device(imported.address), region)?,
                    }
                }
                own.in_cuda.raise_to(count)?;
            }
        }
        own.submitted.store(count, SeqCst);
        Ok(())
    }
}

impl Bridge for SharedMemory {
    fn carry(&mut self, from: &Region, to: &Region) -> Result<()> {
        let length = from.description.bytes();
        if length == 0 {
            return Ok(());
        }
        self.reserve(length)?;
        self.copy(from)?;
        self.copy(to)
    }
}
