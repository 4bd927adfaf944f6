//! A batch as one submission.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::recording::Recording;
use super::software;
use super::submitter::Submitter;
use super::timer::Timer;
use crate::base::{Error, Result};
use crate::untyped::{Batch, Command, Queue};

/// A caller's commands for the encoder of a frame.
pub(crate) type EncoderWork = Box<dyn FnMut(&wgpu::Device, &mut wgpu::CommandEncoder) -> Result<()> + Send>;

pub(super) struct VulkanQueue {
    timer: Timer,
    submitter: Arc<Submitter>,
}

impl VulkanQueue {
    pub(super) fn new(submitter: Arc<Submitter>) -> Self {
        Self { timer: Timer::default(), submitter }
    }
}

impl Queue for VulkanQueue {
    fn submit(&mut self, batch: Batch<'_>) -> Result<()> {
        let timer = &mut self.timer;
        timer.reset();
        let submitted = self.submitter.record(|recording| {
            for ops in batch.ops.chunk_by(|op, next| op.node == next.node) {
                if batch.timed {
                    timer.start(ops[0].node, recording)?;
                }
                for op in ops {
                    run(&op.command, batch, recording).map_err(|error| error.in_node(op.node))?;
                }
            }
            timer.stop(recording);
            Ok(())
        });
        submitted.inspect_err(|_| *timer = Timer::default())?;
        let gpu = &self.submitter.gpu;
        if gpu.capabilities.is_llvmpipe { software::watch(gpu, batch) } else { Ok(()) }
    }

    fn timings(&mut self) -> Result<Vec<(usize, Range<Duration>)>> {
        self.timer.read(&self.submitter)
    }
}

fn run(command: &Command, batch: Batch<'_>, recording: &mut Recording<'_>) -> Result<()> {
    match command {
        Command::Launch(launch) => recording
            .launch(launch, &batch.data[launch.data.clone()], &batch.bindings[launch.bindings.clone()])
            .map_err(|error| error.in_kernel(&launch.program.interface)),
        Command::Discard { zero: false, .. } => Ok(()),
        Command::Zero(region) | Command::Discard { region, zero: true } => recording.zero((&**region).into()),
        Command::Copy { from, to } => recording.copy((&**from).into(), (&**to).into()),
        Command::Upload { to, data } => recording.upload(&batch.data[data.clone()], (&**to).into()),
        Command::Foreign(foreign) => {
            foreign.run_native(|work: &mut EncoderWork| work(&recording.gpu.device, recording.encoder()))
        }
        Command::SetConstant { .. } => Err(Error::invalid("only CUDA has `__constant__` variables")),
    }
}
