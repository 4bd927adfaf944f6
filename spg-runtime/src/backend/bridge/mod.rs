//! Hands resources between CUDA and Vulkan on one GPU, without the host.
//!
//! Vulkan exports a buffer and a timeline semaphore, and CUDA imports both. The sender packs a resource into the buffer
//! and the receiver unpacks it. Each copy waits for the count that the one before it sets, so the next frame cannot
//! overwrite what has not been read.

mod import;
mod watch;

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use spg_abi::ApiKind;

use self::import::ImportedMemory;
use self::watch::{Turns, Watch};
use super::cuda;
use super::vulkan::share::{Direction, SharedBuffer};
use super::vulkan::{Submitter, Vulkan};
use crate::base::Result;
use crate::untyped::{Bridge, RawDevice, Region};

struct Crossing {
    /// Each API holds the memory for as long as it needs it.
    buffer: Option<(ImportedMemory, SharedBuffer)>,
    watch: Watch,
    direction: Direction,
    cuda: cuda::Gpu,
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
    let crossing = Crossing::new(cuda, &vulkan.submitter, direction)
        .inspect_err(|error| tracing::warn!(%error, "CUDA and Vulkan cannot share this GPU; going through the host"));
    Some(Box::new(crossing.ok()?))
}

impl Crossing {
    fn new(cuda: &cuda::Gpu, vulkan: &Arc<Submitter>, direction: Direction) -> Result<Self> {
        let mut crossing =
            Self { buffer: None, watch: Watch::start(&cuda.context, vulkan)?, direction, cuda: cuda.clone() };
        // Now, so that a driver that cannot share memory is found while the host is still a choice.
        crossing.reserve(1).map(|()| crossing)
    }

    fn reserve(&mut self, length: usize) -> Result<()> {
        if self.buffer.as_ref().is_none_or(|(_, shared)| shared.length() < length) {
            let Turns { cuda, vulkan, .. } = &*self.watch.turns;
            self.buffer = None;
            // With room to spare, since importing is slow.
            let step = length.next_power_of_two().div_ceil(8);
            let (shared, handle, size) = SharedBuffer::new(&vulkan.submitter.gpu, length.next_multiple_of(step))?;
            self.buffer = Some((ImportedMemory::new(&cuda.context, handle, size)?, shared));
        }
        Ok(())
    }

    /// Submits one side's copy between `region` and the shared buffer.
    fn take_turn(&mut self, region: &Region) -> Result<()> {
        let (imported, shared) = self.buffer.as_ref().expect("`carry` reserves it");
        let turns = &self.watch.turns;
        let count = turns.submitted.load(SeqCst);
        match region.device().api {
            ApiKind::Vulkan => turns.vulkan.copy(region, shared, self.direction, count)?,
            ApiKind::Cuda => {
                turns.cuda.wait_for(count)?;
                // SAFETY: the buffer has room for the region, and is not freed before the stream is done.
                unsafe {
                    match self.direction {
                        Direction::In => self.cuda.pack(region, imported.address)?,
                        Direction::Out => self.cuda.unpack(imported.address, region)?,
                    }
                }
                turns.cuda.raise_to(count + 1)?;
            }
        }
        turns.submitted.store(count + 1, SeqCst);
        Ok(())
    }
}

impl Bridge for Crossing {
    fn carry(&mut self, from: &Region, to: &Region) -> Result<()> {
        let length = from.description.bytes();
        if length == 0 {
            return Ok(());
        }
        self.reserve(length)?;
        self.take_turn(from)?;
        self.take_turn(to)
    }
}
