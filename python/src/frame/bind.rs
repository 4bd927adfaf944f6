//! Putting an array where a kernel needs it.

use std::ops::Range;
use std::sync::Arc;

use pyo3::Python;
use spg::named::AnyResource;
use spg::raw::Recorder;
use spg_abi::{Backing, Description};

use super::Frame;
use crate::array::{Operand, Owner, Use};
use crate::device::Open;
use crate::error::{Failure, Result, refusal};

/// One use of an array, on a device that the frame has entered.
#[derive(Clone, Copy)]
pub(crate) struct Need<'a> {
    pub(crate) operand: &'a Operand,
    pub(crate) used: &'a Use,
    pub(crate) is_written: bool,
    pub(crate) open: &'a Arc<Open>,
}

pub(crate) struct Bound {
    /// What the kernel gets.
    pub(crate) resource: AnyResource,
    /// The array's own memory, if that is only a copy.
    original: Option<AnyResource>,
    /// The addresses of memory that another library has too.
    shared: Option<Range<usize>>,
    is_written: bool,
}

impl Bound {
    fn memory(&self) -> &AnyResource {
        self.original.as_ref().unwrap_or(&self.resource)
    }

    /// Whether one of the two writes bytes of the other, in a way that the runtime cannot see.
    #[inline]
    fn hides_overlap(&self, other: &Self) -> bool {
        let overlaps = match (&self.shared, &other.shared) {
            (Some(ours), Some(theirs)) => ours.start.max(theirs.start) < ours.end.min(theirs.end),
            _ => (self.original.is_some() || other.original.is_some()) && self.memory().overlaps(other.memory()),
        };
        overlaps && (self.is_written || other.is_written)
    }
}

impl Frame {
    #[inline]
    pub(crate) fn recorder(&mut self) -> &mut Recorder {
        self.frames.recorder()
    }

    /// Submits what has been recorded, if an array must first come from where that leaves it.
    ///
    /// It comes before any of a launch's arrays is bound.
    #[inline]
    pub(crate) fn prepare(&mut self, py: Python<'_>, need: Need<'_>) -> Result<()> {
        match &need.operand.data.owner {
            Owner::Guest(_) if self.is_graph && need.operand.is_bare => Err(used_bare("used")),
            Owner::Host { .. } if self.is_graph && need.operand.is_bare && need.is_written => Err(used_bare("written")),
            Owner::Host { .. } if self.is_staged_otherwise(py, need)? => self.flush(py),
            Owner::Spg(contents) if Open::are_several() => self.fetch_from_elsewhere(py, need, contents),
            _ => Ok(()),
        }
    }

    /// The array as the resource that is needed. That is its own memory if it can be.
    #[inline]
    pub(crate) fn bind(&mut self, py: Python<'_>, need: Need<'_>) -> Result<Bound> {
        let wanted = &need.used.description;
        let (memory, address) = match &need.operand.data.owner {
            Owner::Guest(guest) => (self.visit(need, guest.gpu, guest.address, guest.library)?, Some(guest.address)),
            Owner::Host { .. } => (self.stage(py, need)?, None),
            Owner::Spg(contents) => self.own_memory(py, need, contents)?,
        };
        let own = memory.description();
        let may_share = !(address.is_some() && need.used.is_fetched);
        let (resource, original) = match [own.backing, wanted.backing] {
            _ if may_share && own == wanted => (memory, None),
            [Backing::Storage, Backing::Storage] if may_share => (view_as(&memory, wanted)?, None),
            _ => (self.copy_of(&memory, wanted)?, Some(memory)),
        };
        let shared = address.map(|start| start..start + need.operand.data.bytes());
        Ok(Bound { resource, original, shared, is_written: need.is_written })
    }

    /// The same, for a launch that also has `others`.
    #[inline]
    pub(crate) fn bind_beside(&mut self, py: Python<'_>, need: Need<'_>, others: &[Option<Bound>]) -> Result<Bound> {
        let new = self.bind(py, need)?;
        if others.iter().flatten().any(|other| other.hides_overlap(&new)) { Err(shared_memory()) } else { Ok(new) }
    }

    /// Brings what a kernel has written to the array.
    #[inline]
    pub(crate) fn write_back(&mut self, bound: &Bound) -> Result<()> {
        match &bound.original {
            Some(original) if bound.is_written => self.copy(&bound.resource, original),
            _ => Ok(()),
        }
    }

    /// The same bytes, in a resource from the pool.
    pub(crate) fn copy_of(&mut self, from: &AnyResource, description: &Description) -> Result<AnyResource> {
        let copy = self.recorder().create(from.device().api(), description)?;
        self.copy(from, &copy).map(|()| copy)
    }

    fn copy(&mut self, from: &AnyResource, to: &AnyResource) -> Result<()> {
        let (source, target) = (from.description(), to.description());
        match (source.backing, target.backing) {
            _ if source.element.size() == target.element.size() => self.recorder().copy(from, to)?,
            (Backing::Storage, _) => self.recorder().copy(&view_as(from, target)?, to)?,
            (_, Backing::Storage) => self.recorder().copy(from, &view_as(to, source)?)?,
            _ => {
                let buffer = self.copy_of(from, &Description { backing: Backing::Storage, ..*source })?;
                self.copy(&buffer, to)?;
            }
        }
        Ok(())
    }
}

fn view_as(buffer: &AnyResource, wanted: &Description) -> spg::Result<AnyResource> {
    buffer.view(0, wanted.element, wanted.shape)
}

/// For what the runtime would refuse, if it knew the arrays to be one.
pub(super) fn shared_memory() -> Failure {
    refusal("it shares memory with another argument, and the kernel writes one of them", "write to an array of its own")
}

fn used_bare(how: &str) -> Failure {
    let message = format!("another library's array is {how} inside an `spg.graph`, whose launches run only at its end");
    refusal(message, "make it an argument of the function, or an `spg.Array`, as by `spg.empty` or `spg.asarray`")
}
