//! A frame's work while it is being recorded.

use std::ops::Range;
use std::sync::Arc;

use spg_abi::Sampling;

use super::command::{Binding, Command, Op};
use super::embedded::EmbeddedKernel;
use super::pending::Pending;
use super::region::Region;
use super::resource::AnyResource;
use crate::base::{Element, Error, Result};

/// One device's work for a frame. Its lists keep their capacity, so a steady frame allocates nothing.
pub(crate) struct Record {
    pub(crate) ops: Vec<Op>,
    /// What fusion has taken out of `ops`.
    pub(crate) replaced: Vec<Op>,
    pub(crate) data: Vec<u8>,
    pub(crate) bindings: Vec<Binding>,
    /// Resources of other pools, which could otherwise hand them out before this work is submitted.
    borrowed: Vec<AnyResource>,
    pub(crate) pending: Arc<Pending>,
    /// The kernel that the launch being written has chosen, and the id and bits of each constant that it sets.
    pub(crate) instance: Option<&'static EmbeddedKernel>,
    pub(crate) specializations: Vec<(u32, u64)>,
}

/// A resource or sampler for one slot of a launch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Argument<'a> {
    /// `None` for a null pointer and for a sampler.
    pub resource: Option<&'a AnyResource>,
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

    /// Launches `kernel` instead, whose data is laid out alike, with values for some of its specialization constants.
    pub fn choose<const N: usize>(&mut self, kernel: &'static EmbeddedKernel, ids: [u32; N], bits: [Option<u64>; N]) {
        self.record.instance = Some(kernel);
        self.record.specializations.extend(ids.into_iter().zip(bits).filter_map(|(id, bits)| Some((id, bits?))));
    }

    /// Fills the next slot.
    #[inline]
    pub fn bind<'r>(&mut self, argument: impl Into<Argument<'r>>) {
        let Argument { resource, sampling, writable } = argument.into();
        let region = resource.map(|resource| self.record.hold(resource, self.pool));
        self.record.bindings.push(Binding { region, sampling, writable });
    }
}

impl Record {
    pub(crate) fn new(pending: Arc<Pending>) -> Self {
        let (ops, replaced, data, bindings, borrowed, specializations) = Default::default();
        Self { ops, replaced, data, bindings, borrowed, pending, instance: None, specializations }
    }

    /// Keeps a resource's memory, and its contents, until this record is submitted.
    #[inline]
    pub(crate) fn hold(&mut self, resource: &AnyResource, own_pool: u64) -> Arc<Region> {
        if resource.pool().is_some_and(|pool| pool != own_pool) {
            self.borrowed.push(resource.clone());
        }
        resource.region().clone()
    }

    /// Whether it uses what another frame has taken from its pool.
    #[inline]
    pub(crate) fn uses_taken(&self) -> bool {
        self.borrowed.iter().any(|resource| resource.region().is_taken())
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
        for ops in [&mut self.ops, &mut self.replaced] {
            for op in &*ops {
                if let Command::Discard { region, .. } = &op.command {
                    region.set_taken(false);
                }
            }
            ops.clear();
        }
        self.data.clear();
        self.borrowed.clear();
    }
}
