//! Hands resources between CUDA and Vulkan on one GPU, without the host.
//!
//! Vulkan exports a buffer and a timeline semaphore, and CUDA imports both. The sender packs a resource into the buffer
//! and the receiver unpacks it. Each copy waits for the count that the one before it sets, so the next frame cannot
//! overwrite what has not been read.

mod import;

use std::sync::Arc;

use self::import::{ImportedMemory, ImportedSemaphore};
use super::cuda::{self, Context};
use super::vulkan::share::{Direction, SharedBuffer, Timeline};
use super::vulkan::{self, Partner, Vulkan};
use crate::base::{Error, Result};
use crate::untyped::{Bridge, RawDevice, Region};

struct Crossing {
    /// The imported view comes first, so that it is dropped first.
    buffer: Option<(ImportedMemory, SharedBuffer)>,
    turns: Arc<Turns>,
    /// What the semaphore reaches when all that was submitted is done.
    count: u64,
    direction: Direction,
    vulkan: Arc<vulkan::Gpu>,
}

/// One semaphore, as each API sees it.
struct Turns {
    cuda: ImportedSemaphore,
    vulkan: Timeline,
    context: Arc<Context>,
}

pub(super) fn between(from: &RawDevice, to: &RawDevice) -> Option<Box<dyn Bridge>> {
    let (cuda, vulkan, direction) = match from.backend_as::<cuda::Gpu>() {
        Some(cuda) => (cuda, to.backend_as::<Vulkan>()?, Direction::In),
        None => (to.backend_as::<cuda::Gpu>()?, from.backend_as::<Vulkan>()?, Direction::Out),
    };
    let uuid = cuda.context.cudarc().uuid().ok()?.bytes.map(|byte| byte as u8);
    if vulkan.gpu.shareable_uuid() != Some(uuid) {
        return None;
    }
    let crossing = Crossing::new(&cuda.context, &vulkan.gpu, direction)
        .inspect_err(|error| tracing::warn!(%error, "CUDA and Vulkan cannot share this GPU; going through the host"));
    Some(Box::new(crossing.ok()?))
}

impl Crossing {
    fn new(context: &Arc<Context>, vulkan: &Arc<vulkan::Gpu>, direction: Direction) -> Result<Self> {
        let (timeline, handle) = Timeline::new(vulkan)?;
        let turns = Arc::new(Turns {
            cuda: ImportedSemaphore::new(context, handle)?,
            vulkan: timeline,
            context: context.clone(),
        });
        vulkan.add_partner(Arc::downgrade(&turns) as _);
        let mut crossing = Self { buffer: None, turns, count: 0, direction, vulkan: vulkan.clone() };
        // Now, so that a driver that cannot share memory is found while the host is still a choice.
        crossing.reserve(1).map(|()| crossing)
    }

    fn reserve(&mut self, length: usize) -> Result<()> {
        if self.buffer.as_ref().is_none_or(|(_, shared)| shared.length() < length) {
            self.buffer = None;
            // With room to spare, since each growth waits for CUDA.
            let step = length.next_power_of_two().div_ceil(8);
            let (shared, handle, size) = SharedBuffer::new(&self.vulkan, length.next_multiple_of(step))?;
            self.buffer = Some((ImportedMemory::new(&self.turns.context, handle, size)?, shared));
        }
        Ok(())
    }

    /// Submits one side's copy between `region` and the shared buffer.
    fn take_turn(&mut self, region: &Region) -> Result<()> {
        let (imported, shared) = self.buffer.as_ref().expect("`carry` reserves it");
        match region.device().backend_as::<cuda::Gpu>() {
            None => self.turns.vulkan.copy(region, shared, self.direction, self.count)?,
            Some(gpu) => {
                self.turns.cuda.wait_for(self.count)?;
                // SAFETY: the buffer has room for the region, and waits for the stream before it is freed.
                unsafe {
                    match self.direction {
                        Direction::In => gpu.pack(region, imported.address)?,
                        Direction::Out => gpu.unpack(imported.address, region)?,
                    }
                }
                self.turns.cuda.raise_to(self.count + 1)?;
            }
        }
        self.count += 1;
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

impl Drop for Crossing {
    fn drop(&mut self) {
        // Here and not in `Turns`, which must still be reachable as the device's partner while this waits.
        self.turns.vulkan.drain();
    }
}

impl Partner for Turns {
    fn release_if_lost(&self) -> Option<Error> {
        let fault = import::fault(&self.context)?;
        self.vulkan.nudge();
        Some(fault)
    }
}
