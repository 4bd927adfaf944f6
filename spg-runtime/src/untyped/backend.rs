//! What the floors above need from an API.
//!
//! A back end does its work in the order in which it is asked, whichever of these traits the request comes through.
//! Its caller has checked limits, aliasing and that everything belongs to this device, and holds the device's order
//! lock for whatever submits, reads or writes.

use std::any::Any;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use spg_abi::{Code, Description, Interface};

use super::command::{Batch, Op};
use super::region::{Object, Region};
use crate::base::types::uint4;
use crate::base::{DeviceInfo, KernelLimits, Limits, Result, zeroed};

/// One open device.
pub(crate) trait Backend: Any + Send + Sync {
    fn info(&self) -> &DeviceInfo;

    fn limits(&self) -> &Limits;

    fn counters(&self) -> &Counters;

    /// Makes zeroed memory. A buffer may have no elements.
    fn allocate(&self, description: &Description) -> Result<Object>;

    fn load_module(&self, code: &Code) -> Result<Object>;

    /// The module lives for as long as the kernel.
    fn load_kernel(&self, module: &Object, interface: &Interface) -> Result<(Object, KernelLimits)>;

    fn queue(&self) -> Box<dyn Queue>;

    /// Fills a region from `description.bytes()` packed bytes, which the caller may reuse on return.
    fn write(&self, to: &Region, bytes: &[u8]) -> Result<()>;

    /// Waits for all earlier work, and fills `description.bytes()` packed bytes.
    fn read(&self, from: &Region, bytes: &mut [u8]) -> Result<()>;

    /// Refuses a program's read of elements that its kernels left out, if the back end knows of any.
    fn check_written(&self, _: &Region) -> Result<()> {
        Ok(())
    }

    /// Starts a read of what the region holds after all earlier work. Later work may overwrite it at once.
    fn read_later(&self, from: &Region) -> Result<Box<dyn Download>> {
        let mut bytes = zeroed(from.description.bytes())?;
        self.read(from, &mut bytes)?;
        Ok(Box::new(Finished(bytes)))
    }

    /// Zeroed host memory, aligned to 16 bytes, from which uploads are fastest.
    fn staging(&self, bytes: usize) -> Result<Box<dyn StagingMemory>> {
        Ok(Box::new(Pageable { aligned: zeroed(bytes.div_ceil(size_of::<uint4>()))?, bytes }))
    }

    /// Waits for all earlier work, reports its faults, and frees what was dropped before. No lock is held.
    fn synchronize(&self) -> Result<()>;

    /// Stands for all earlier work. A back end that works on the spot has none under way.
    fn fence(&self) -> Result<Box<dyn Fence>> {
        self.synchronize().map(|()| Box::new(Finished(Vec::new())) as _)
    }

    /// Frees the dropped objects that the device is done with. No lock is held, since a caller's code may run.
    fn free_retired(&self) {}

    fn runs_ptx(&self) -> Option<&dyn RunsPtx> {
        None
    }
}

/// What rewritten kernels need of a back end.
pub(crate) trait RunsPtx {
    /// The target of the PTX that a loaded kernel was made from, such as 90.
    fn architecture(&self, kernel: &Object) -> Result<u32>;

    /// Of a `__device__` or `__constant__` variable.
    fn variable_address(&self, module: &Object, symbol: &str) -> Option<u64>;

    /// Loads a module that may use the addresses of the originals' variables, and whose constants follow theirs.
    fn load_beside(&self, ptx: String, originals: &[Original<'_>]) -> Result<Object>;

    /// How many threads it takes to keep the device busy.
    fn resident_threads(&self) -> u64 {
        // So few that the small launches of a test are widened too.
        256
    }

    /// Of a region whose memory is made.
    fn placement(&self, _: &Region) -> Placement {
        Placement { address: 0, is_lent: false }
    }

    /// Whether it looks for something that a fused kernel would hide.
    fn needs_separate_kernels(&self) -> bool {
        false
    }

    /// Makes a zeroed buffer of 64-bit words that the host can read without waiting. Kernels write the first one last.
    fn mailbox(&self, description: &Description) -> Result<Object>;

    /// If the first word is set, gives them all and clears it.
    fn take_mail(&self, mailbox: &Region) -> Result<Option<Vec<u64>>>;
}

/// A module that a rewritten kernel came from.
pub(crate) struct Original<'a> {
    pub(crate) module: &'a Object,
    /// The symbols of each `__constant__` variable that the kernel reads: in that module, and in its own.
    pub(crate) constants: &'a [[String; 2]],
}

/// Where an allocation lies.
pub(crate) struct Placement {
    /// For an array, its handle.
    pub(crate) address: u64,
    /// Whether a caller made it. It may then be poorly aligned, overlap another, or allow no surface.
    pub(crate) is_lent: bool,
}

/// Runs batches. Each sees the same part of every frame, so it can keep what the next one will need again.
pub(crate) trait Queue: Send {
    /// Starts the batch without waiting for it. An error of one op carries its node, by [`Error::in_node`].
    fn submit(&mut self, batch: Batch<'_>) -> Result<()>;

    /// Starts the last batch again, which was made of these ops, if that takes one call. Says whether it did.
    fn repeat(&mut self, _ops: &[Op]) -> Result<bool> {
        Ok(false)
    }

    /// Waits for the last batch, which was timed. Gives each run of ops of one node, from when the first began.
    fn timings(&mut self) -> Result<Vec<(usize, Range<Duration>)>>;
}

/// A point in a device's work.
pub(crate) trait Fence: Send + Sync {
    fn is_done(&self) -> Result<bool>;

    fn wait(&self) -> Result<()>;
}

/// A read in progress.
pub(crate) trait Download: Send {
    fn is_ready(&mut self) -> Result<bool>;

    /// Waits for it, and fills `description.bytes()` packed bytes.
    fn finish(self: Box<Self>, bytes: &mut [u8]) -> Result<()>;
}

/// Host memory that the caller fills in place.
pub(crate) trait StagingMemory: Send {
    /// Waits until the last upload has left the memory.
    fn bytes(&mut self) -> Result<&mut [u8]>;

    /// Starts to fill a region of the same back end, whose packed size is this memory's, without waiting.
    fn upload(&mut self, backend: &dyn Backend, to: &Region) -> Result<()>;
}

/// Carries a resource's contents from one device to another without the host.
pub(crate) trait Bridge: Send {
    /// Copies after all earlier work and before all later work of both devices. The regions have the same elements
    /// and shape.
    fn carry(&mut self, from: &Region, to: &Region) -> Result<()>;
}

/// Counts of the costly things that a steady frame must not do, and of the cheap ones that it should.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Counters {
    /// Device memory allocated, for resources or for a back end's own use.
    pub allocations: AtomicU64,
    /// Texture and surface objects, pipelines, bind groups, CUDA graphs and guarded kernels made.
    pub objects: AtomicU64,
    /// Launches of a CUDA graph, and submissions to a Vulkan queue.
    pub submissions: AtomicU64,
    /// Those of them that took no planning, since the frame was the last one again.
    pub repeats: AtomicU64,
}

/// Work that was done on the spot, with what it read.
struct Finished(Vec<u8>);

impl Fence for Finished {
    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }
}

impl Download for Finished {
    fn is_ready(&mut self) -> Result<bool> {
        Ok(true)
    }

    fn finish(self: Box<Self>, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&self.0);
        Ok(())
    }
}

/// Ordinary memory as staging.
struct Pageable {
    aligned: Vec<uint4>,
    bytes: usize,
}

impl StagingMemory for Pageable {
    fn bytes(&mut self) -> Result<&mut [u8]> {
        Ok(&mut bytemuck::cast_slice_mut(&mut self.aligned)[..self.bytes])
    }

    fn upload(&mut self, backend: &dyn Backend, to: &Region) -> Result<()> {
        backend.write(to, self.bytes()?)
    }
}
