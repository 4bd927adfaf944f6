//! Recorded work, as the back ends see it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use spg_abi::{ApiKind, Backing, Class, Description, Filter, Sampling, rules};
use spg_proof::Resource;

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
    /// For a fused launch, the launches that it stands for, among the replaced ops.
    pub(crate) parts: Range<usize>,
}

impl LaunchCommand {
    /// Whether it may touch memory besides its regions and its file's constant variables.
    #[inline]
    pub(crate) fn is_opaque(&self, data: &[u8], bindings: &[Binding]) -> bool {
        self.program.is_opaque && self.parts.is_empty()
            || self.resources(data, bindings).any(|it| it == Resource::Address)
    }

    #[inline]
    pub(crate) fn threads(&self) -> u64 {
        self.grid.iter().chain(&self.block).fold(1, |all, &side| all.saturating_mul(side.into()))
    }
}

/// Whether work of so many threads or elements gains from running beside other work.
///
/// Larger work fills the device by itself, and loses what the cache holds for it.
#[inline]
pub(crate) fn is_small(threads: u64, resident_threads: u64) -> bool {
    threads <= 4 * resident_threads
}

/// Whether a copy between the two moves each row to one row. Flat memory has rows of any length.
pub(crate) fn has_like_rows(one: &Description, other: &Description) -> bool {
    let rows = |it: &Description| (it.extent(), it.backing == Backing::Layered1D);
    one.backing.is_flat() || other.backing.is_flat() || rows(one) == rows(other)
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

/// Whether a CUDA texture object gives integer texels as fractions. The kernel's read chooses; where that is not
/// known, the caller says so, or shows it by a linear filter.
#[inline]
pub(crate) fn reads_normalized(description: &Description, read: Option<Class>, sampling: Sampling) -> bool {
    read.map_or(sampling.reads_floats || sampling.filter == Filter::Linear, |read| read == Class::Float)
        && description.element.dtype().is_some_and(|dtype| rules::reads_normalized(ApiKind::Cuda, dtype))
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
    /// The launches that fused ones stand for. What they bind may have no memory.
    pub(crate) replaced: &'a [Op],
    /// What has the frame submitted before it is whole.
    pub(crate) read_back: Option<ReadBack>,
    pub(crate) data: &'a [u8],
    pub(crate) bindings: &'a [Binding],
    /// What a profiler calls each node, if they have names.
    pub(crate) node_names: &'a [String],
    /// Whether this queue will probably get the same launches again.
    pub(crate) repeats: bool,
    /// Whether ops that do not depend on each other may run side by side.
    pub(crate) may_branch: bool,
    /// Whether to measure the device time of each node.
    pub(crate) timed: bool,
}

impl Op {
    /// Itself, or if it is a fused launch, the ops that it stands for.
    #[inline]
    pub(crate) fn parts<'a>(&'a self, replaced: &'a [Self]) -> &'a [Self] {
        match &self.command {
            Command::Launch(launch) if !launch.parts.is_empty() => &replaced[launch.parts.clone()],
            _ => std::slice::from_ref(self),
        }
    }

    /// Calls `visit` with each region that it names, and whether it may write that. `bindings` are the frame's.
    #[inline]
    pub(crate) fn each_region<'a>(&'a self, bindings: &'a [Binding], mut visit: impl FnMut(&'a Region, bool)) {
        match &self.command {
            Command::Launch(launch) => {
                for (slot, binding) in launch.program.slots.iter().zip(&bindings[launch.bindings.clone()]) {
                    binding.region.iter().for_each(|region| visit(region, binding.writable && slot.ty.writes));
                }
                launch.count.iter().for_each(|count| visit(&count.region, false));
            }
            Command::Discard { region: to, .. } | Command::Zero(to) | Command::Upload { to, .. } => visit(to, true),
            Command::Copy { from, to } => [(from, false), (to, true)].into_iter().for_each(|it| visit(it.0, it.1)),
            Command::Foreign(work) => work.uses.iter().for_each(|(used, access)| visit(used, *access == Access::Write)),
            Command::SetConstant { .. } => {}
        }
    }

    /// Whether it may write the allocation that `region` lies in.
    pub(crate) fn writes(&self, bindings: &[Binding], region: &Region) -> bool {
        let mut found = false;
        self.each_region(bindings, |other, writes| found |= writes && other.memory_id() == region.memory_id());
        found
    }

    /// Calls `change` with the same regions, but for those of foreign work, which has their addresses already.
    pub(crate) fn change_regions(&mut self, bindings: &mut [Binding], change: impl FnMut(&mut Arc<Region>)) {
        match &mut self.command {
            Command::Launch(launch) => {
                let bound = bindings[launch.bindings.clone()].iter_mut().flat_map(|binding| &mut binding.region);
                bound.chain(launch.count.iter_mut().map(|count| &mut count.region)).for_each(change);
            }
            Command::Discard { region: to, .. } | Command::Zero(to) | Command::Upload { to, .. } => {
                [to].into_iter().for_each(change);
            }
            Command::Copy { from, to } => [from, to].into_iter().for_each(change),
            Command::Foreign(_) | Command::SetConstant { .. } => {}
        }
    }

    /// How many threads or elements its work has, if that were not widened.
    #[inline]
    pub(crate) fn size(&self, replaced: &[Self]) -> u64 {
        match &self.parts(replaced)[0].command {
            Command::Launch(launch) => launch.threads(),
            Command::Discard { region: to, .. }
            | Command::Zero(to)
            | Command::Copy { to, .. }
            | Command::Upload { to, .. } => to.description.count() as u64,
            Command::Foreign(_) | Command::SetConstant { .. } => u64::MAX,
        }
    }

    #[inline]
    pub(crate) fn launch(&self) -> Option<&LaunchCommand> {
        if let Command::Launch(launch) = &self.command { Some(launch) } else { None }
    }
}
