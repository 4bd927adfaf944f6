//! Recorded work, as the back ends see it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use spg_abi::Sampling;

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
    Discard(Arc<Region>),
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
}

pub(crate) struct LaunchCommand {
    pub(crate) program: Arc<Program>,
    /// Blocks along each axis; none is zero.
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) shared_bytes: u32,
    /// The interface's data, with zeros for padding and for CUDA's handles.
    pub(crate) data: Range<usize>,
    /// One for each of the program's slots.
    pub(crate) bindings: Range<usize>,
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

/// A run of ops for one queue. The ranges in its commands index `data` and `bindings`.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub(crate) ops: &'a [Op],
    pub(crate) data: &'a [u8],
    pub(crate) bindings: &'a [Binding],
    /// Whether this queue will probably get the same launches again.
    pub(crate) repeats: bool,
    /// Whether to measure the device time of each node.
    pub(crate) timed: bool,
}
