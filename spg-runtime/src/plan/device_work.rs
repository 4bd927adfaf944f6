//! One device's side of a recorder.

use std::sync::Arc;
use std::time::Duration;

use spg_abi::Description;

use super::checks::{check_bindings, check_owner, covered_texture};
use super::pool::{Pool, Usage};
use crate::base::{Extent, Limits, Result};
use crate::untyped::{
    Arguments, Batch, Command, EmbeddedKernel, LaunchCommand, Op, Pending, Program, Queue, RawDevice, RawResource,
    Record, Region,
};

pub(super) struct DeviceWork {
    pub(super) device: RawDevice,
    limits: Limits,
    pub(super) record: Record,
    pub(super) pool: Pool,
    /// One for each batch that a frame is cut into.
    queues: Vec<Box<dyn Queue>>,
    queues_used: usize,
    ops_submitted: usize,
    /// By the index of each embedded kernel.
    programs: Vec<Option<Arc<Program>>>,
}

/// How the batches of a frame are run.
#[derive(Clone, Copy, Default)]
pub(crate) struct Submission {
    pub(crate) repeats: bool,
    pub(crate) timed: bool,
}

impl DeviceWork {
    pub(super) fn new(device: &RawDevice) -> Self {
        Self {
            device: device.clone(),
            limits: device.backend().limits().clone(),
            record: Record::default(),
            pool: Pool::new(),
            queues: Vec::new(),
            queues_used: 0,
            ops_submitted: 0,
            programs: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn program(&mut self, kernel: &'static EmbeddedKernel) -> Result<Arc<Program>> {
        let index = kernel.index();
        if let Some(Some(program)) = self.programs.get(index) {
            return Ok(program.clone());
        }
        let program = kernel.load(&self.device)?;
        self.programs.resize(self.programs.len().max(index + 1), None);
        Ok(self.programs[index].insert(program).clone())
    }

    #[inline]
    pub(super) fn create(&mut self, node: usize, description: &Description, usage: Usage) -> Result<RawResource> {
        let resource = self.pool.take(&self.device, description, usage)?;
        let region = self.record.hold(&resource, Pending::Write, self.pool.id);
        self.push(node, Command::Discard(region));
        Ok(resource)
    }

    pub(super) fn hold(&mut self, resource: &RawResource, usage: Pending) -> Result<Arc<Region>> {
        check_owner(&self.device, resource.region())?;
        Ok(self.record.hold(resource, usage, self.pool.id))
    }

    #[inline]
    pub(super) fn push(&mut self, node: usize, command: Command) {
        self.record.ops.push(Op { node, command });
    }

    #[inline]
    pub(super) fn launch(
        &mut self,
        node: usize,
        program: Arc<Program>,
        extent: Option<Extent>,
        fill: impl FnOnce(&mut Arguments<'_>),
    ) -> Result<()> {
        let data = self.record.reserve_data(program.interface.data_size);
        let first_binding = self.record.bindings.len();
        fill(&mut Arguments { record: &mut self.record, data_start: data.start, pool: self.pool.id });
        self.finish_launch(node, program, extent, data, first_binding)
    }

    /// The part of a launch that is the same for every kernel, and so is compiled once.
    fn finish_launch(
        &mut self,
        node: usize,
        program: Arc<Program>,
        extent: Option<Extent>,
        data: std::ops::Range<usize>,
        first_binding: usize,
    ) -> Result<()> {
        let bindings = first_binding..self.record.bindings.len();
        let bound = &self.record.bindings[bindings.clone()];
        let dispatch = check_bindings(&self.device, &self.limits, &program, bound)
            .and_then(|()| match extent {
                Some(extent) => Ok(extent),
                None => covered_texture(&program, bound).map(|texture| Extent::over(&texture.description.shape)),
            })
            .and_then(|extent| extent.resolve(&program, &self.limits))
            .map_err(|error| {
                error.context(format!("kernel `{}` ({})", program.interface.name, program.interface.location))
            })?;
        if let Some(crate::plan::geometry::Dispatch { grid, block, shared_bytes }) = dispatch {
            self.push(node, Command::Launch(LaunchCommand { program, grid, block, shared_bytes, data, bindings }));
        }
        Ok(())
    }

    /// Submits the ops before `end` that are still waiting.
    #[inline]
    pub(super) fn submit(&mut self, end: usize, submission: Submission) -> Result<()> {
        let ops = &self.record.ops[std::mem::replace(&mut self.ops_submitted, end)..end];
        if ops.iter().all(|op| matches!(op.command, Command::Discard(_))) {
            return Ok(());
        }
        if self.queues_used == self.queues.len() {
            self.queues.push(self.device.backend().queue());
        }
        self.queues_used += 1;
        let Record { data, bindings, .. } = &self.record;
        self.queues[self.queues_used - 1].submit(Batch {
            ops,
            data,
            bindings,
            repeats: submission.repeats,
            timed: submission.timed,
        })
    }

    /// Forgets what was recorded, submitted or not.
    #[inline]
    pub(super) fn clear(&mut self) {
        self.record.clear();
        self.ops_submitted = 0;
    }

    #[inline]
    pub(super) fn begin_frame(&mut self) {
        self.queues_used = 0;
    }

    pub(super) fn timings(&mut self, report: &mut dyn FnMut(usize, Duration)) -> Result<()> {
        self.queues[..self.queues_used].iter_mut().try_for_each(|queue| queue.timings(report))
    }
}
