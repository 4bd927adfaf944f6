//! Recorded work, as the back ends see it.

use std::ops::Range;
use std::sync::Arc;

use spg_abi::Sampling;

use super::pending::{Access, Pending};
use super::program::{Module, Program};
use super::resource::{RawResource, Region};
use crate::base::{Element, Error, Result};

/// One device's work for a frame. Its lists keep their capacity, so a steady frame allocates nothing.
pub(crate) struct Record {
    pub(crate) ops: Vec<Op>,
    pub(crate) data: Vec<u8>,
    pub(crate) bindings: Vec<Binding>,
    /// Resources of other pools, which could otherwise hand them out before this work is submitted.
    borrowed: Vec<RawResource>,
    pub(crate) pending: Pending,
}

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
        symbol: &'static str,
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

/// A resource or sampler for one slot of a launch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Argument<'a> {
    /// `None` for a null pointer and for a sampler.
    pub resource: Option<&'a RawResource>,
    /// A sampler's settings, or a CUDA texture object's.
    pub sampling: Sampling,
    /// Whether the kernel may write it.
    pub writable: bool,
}

/// Takes the arguments of one launch.
pub struct Arguments<'a> {
    pub(crate) record: &'a mut Record,
    pub(crate) data_start: usize,
    pub(crate) pool: u64,
}

impl Arguments<'_> {
    /// The launch's data, which starts out as zeros.
    #[inline]
    pub fn data(&mut self) -> &mut [u8] {
        &mut self.record.data[self.data_start..]
    }

    /// Writes a value at `offset` in the launch's data.
    #[inline]
    pub fn value<T: Element>(&mut self, offset: usize, value: &T) {
        value.encode(&mut self.data()[offset..]);
    }

    /// Fills the next slot.
    #[inline]
    pub fn bind<'r>(&mut self, argument: impl Into<Argument<'r>>) {
        let Argument { resource, sampling, writable } = argument.into();
        let access = if writable { Access::Write } else { Access::Read };
        let region = resource.map(|resource| self.record.hold(resource, access, self.pool));
        self.record.bindings.push(Binding { region, sampling, writable });
    }
}

impl Record {
    pub(crate) fn new(pending: Pending) -> Self {
        Self { ops: Vec::new(), data: Vec::new(), bindings: Vec::new(), borrowed: Vec::new(), pending }
    }

    /// Keeps a resource's memory, and its contents, until this record is submitted.
    #[inline]
    pub(crate) fn hold(&mut self, resource: &RawResource, access: Access, own_pool: u64) -> Arc<Region> {
        if resource.pool().is_some_and(|pool| pool != own_pool) {
            self.borrowed.push(resource.clone());
        }
        self.pending.note(resource.region().memory_id(), access);
        resource.region().clone()
    }

    /// Adds `length` zeros to the data.
    #[inline]
    pub(crate) fn reserve_data(&mut self, length: usize) -> Range<usize> {
        let start = self.data.len();
        self.data.resize(start + length, 0);
        start..self.data.len()
    }

    /// Adds bytes to the data.
    pub(crate) fn add_data(&mut self, bytes: &[u8]) -> Result<Range<usize>> {
        let start = self.data.len();
        self.data.try_reserve(bytes.len()).map_err(|_| Error::out_of_host_memory(bytes.len()))?;
        self.data.extend_from_slice(bytes);
        Ok(start..self.data.len())
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.bindings.clear();
        self.ops.clear();
        self.data.clear();
        self.borrowed.clear();
    }
}
