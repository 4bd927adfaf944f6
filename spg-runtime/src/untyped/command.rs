//! Recorded work, as the back ends see it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use spg_abi::Sampling;

use super::foreign::Foreign;
use super::indexing::Indexing;
use super::pending::Access;
use super::program::{Module, Program};
use super::region::Region;

pub(crate) struct Op {
    /// The graph node that recorded it.
    pub(crate) node: usize,
    pub(crate) command: Command,
}

pub(crate) enum Command {
    Launch(LaunchCommand),
    /// The region came out of a pool: what it holds means nothing until it is written.
    Discard {
        region: Arc<Region>,
        /// Whether it must be zeroed here, since something may read it first.
        zero: bool,
    },
    Zero(Arc<Region>),
    /// Between regions of any backings that do not overlap, with the same number of elements of the same size.
    Copy {
        from: Arc<Region>,
        to: Arc<Region>,
    },
    /// Fills the region from packed bytes of the batch's data.
    Upload {
        to: Arc<Region>,
        data: Range<usize>,
    },
    /// Fills a CUDA module's variable from the batch's data.
    SetConstant {
        module: Arc<Module>,
        symbol: Cow<'static, str>,
        data: Range<usize>,
    },
    Foreign(Foreign),
}

impl Command {
    /// Whether it is no launch, and may write the allocation that `region` lies in.
    pub(crate) fn writes_without_kernel(&self, region: &Region) -> bool {
        let is_it = |other: &Region| other.memory_id() == region.memory_id();
        match self {
            Self::Zero(to) | Self::Copy { to, .. } | Self::Upload { to, .. } => is_it(to),
            Self::Foreign(work) => work.uses.iter().any(|(used, access)| *access == Access::Write && is_it(used)),
            Self::Launch(_) | Self::Discard { .. } | Self::SetConstant { .. } => false,
        }
    }
}

pub(crate) struct LaunchCommand {
    pub(crate) program: Arc<Program>,
    /// Blocks along each axis; none is zero.
    pub(crate) grid: [u32; 3],
    /// What shortens the grid along x when the launch runs.
    pub(crate) count: Option<DeviceCount>,
    pub(crate) block: [u32; 3],
    pub(crate) shared_bytes: u32,
    /// The interface's data, with zeros for padding and for CUDA's handles.
    pub(crate) data: Range<usize>,
    /// One for each of the program's slots.
    pub(crate) bindings: Range<usize>,
    pub(crate) indexing: Indexing,
}

/// A number on the device that says how much of a launch's grid runs.
pub(crate) struct DeviceCount {
    /// Starts with the number, which has 32 bits.
    pub(crate) region: Arc<Region>,
    /// Bits above this are a negative number, which counts as 0.
    pub(crate) largest: u32,
    /// How many of what it counts make a block.
    pub(crate) per_block: u32,
}

/// What one slot of a launch got.
pub(crate) struct Binding {
    /// `None` for a null pointer and for a sampler.
    pub(crate) region: Option<Arc<Region>>,
    /// A sampler's settings, or a CUDA texture object's.
    pub(crate) sampling: Sampling,
    /// False if the caller lent it for reading only, whatever the kernel declares.
    pub(crate) writable: bool,
}

/// A node's read in the middle of its recording.
#[derive(Clone, Copy)]
pub(crate) struct ReadBack {
    pub(crate) node: usize,
    pub(crate) memory_id: u64,
}

/// A run of ops for one queue. The ranges in its commands index `data` and `bindings`.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub(crate) ops: &'a [Op],
    /// The device's recorded ops that later batches will have.
    pub(crate) later: &'a [Op],
    /// What has the frame submitted before it is whole.
    pub(crate) read_back: Option<ReadBack>,
    pub(crate) data: &'a [u8],
    pub(crate) bindings: &'a [Binding],
    /// What a profiler calls each node, if they have names.
    pub(crate) node_names: &'a [String],
    /// Whether this queue will probably get the same launches again.
    pub(crate) repeats: bool,
    /// Whether to measure the device time of each node.
    pub(crate) timed: bool,
}
