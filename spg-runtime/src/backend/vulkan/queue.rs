//! A batch as one submission.

use std::sync::Arc;
use std::time::Duration;

use super::gpu::Gpu;
use super::recording::Recording;
use super::timer::Timer;
use crate::base::{Error, Result};
use crate::untyped::{Batch, Command, Queue};

pub(super) struct Batches {
    timer: Timer,
    gpu: Arc<Gpu>,
}

impl Batches {
    pub(super) fn new(gpu: Arc<Gpu>) -> Self {
        Self { timer: Timer::default(), gpu }
    }
}

impl Queue for Batches {
    fn submit(&mut self, batch: Batch<'_>) -> Result<()> {
        let timer = &mut self.timer;
        timer.reset();
        let submitted = self.gpu.record(|recording| {
            recording.may_replay = batch.repeats;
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
        submitted.inspect_err(|_| *timer = Timer::default())
    }

    fn timings(&mut self, report: &mut dyn FnMut(usize, Duration)) -> Result<()> {
        self.timer.report(&self.gpu, report)
    }
}

fn run(command: &Command, batch: Batch<'_>, recording: &mut Recording<'_>) -> Result<()> {
    match command {
        Command::Launch(launch) => {
            let interface = &launch.program.interface;
            recording
                .launch(launch, &batch.data[launch.data.clone()], &batch.bindings[launch.bindings.clone()])
                .map_err(|error| error.context(format!("kernel `{}` ({})", interface.name, interface.location)))
        }
        Command::Discard(_) => Ok(()),
        Command::Zero(region) => recording.zero((&**region).into()),
        Command::Copy { from, to } => recording.copy((&**from).into(), (&**to).into()),
        Command::Upload { to, data } => recording.upload(&batch.data[data.clone()], (&**to).into()),
        Command::SetConstant { .. } => Err(Error::invalid("only CUDA has `__constant__` variables")),
    }
}
