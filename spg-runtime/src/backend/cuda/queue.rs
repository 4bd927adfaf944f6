//! Sends a batch to the stream: as CUDA graphs where it repeats, and command by command elsewhere.

use std::sync::Arc;
use std::time::Duration;

use cudarc::driver::CudaEvent;

use super::context::Context;
use super::copy::Copier;
use super::memory::Memory;
use super::module::Module;
use super::replay::Replay;
use super::step::{Step, Steps, enqueue, program_of};
use crate::base::Result;
use crate::untyped::{Batch, Command, Queue};

pub(super) struct GpuQueue {
    steps: Steps,
    /// One for each run of steps that a graph can hold.
    replays: Vec<Replay>,
    /// The start and end of each node's commands in a timed batch. They are reused.
    events: Vec<[CudaEvent; 2]>,
    timed_nodes: Vec<usize>,
    copier: Arc<Copier>,
    context: Arc<Context>,
}

impl GpuQueue {
    pub(super) fn new(context: &Arc<Context>, copier: &Arc<Copier>) -> Self {
        let (context, copier) = (context.clone(), copier.clone());
        Self {
            steps: Steps::default(),
            replays: Vec::new(),
            events: Vec::new(),
            timed_nodes: Vec::new(),
            copier,
            context,
        }
    }

    #[inline]
    fn send(&self, batch: Batch<'_>, steps: &[(usize, Step)]) -> Result<()> {
        for (index, step) in steps {
            let op = &batch.ops[*index];
            let sent = match step {
                Step::Other => self.transfer(batch, &op.command),
                _ => enqueue(&self.context, step, program_of(batch, *index), &self.steps.arguments),
            };
            sent.map_err(|error| error.in_node(op.node))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn transfer(&self, batch: Batch<'_>, command: &Command) -> Result<()> {
        match command {
            Command::Zero(to) => self.copier.zero(to.memory::<Memory>(), &to.description, to.offset, to.pitch),
            Command::Copy { from, to } => self.copier.copy(from, to),
            Command::Upload { to, data } => self.copier.write(to, &batch.data[data.clone()]),
            Command::SetConstant { module, symbol, data } => {
                module.object::<Module>().set_variable(symbol, &batch.data[data.clone()])
            }
            Command::Launch(_) | Command::Discard(_) => unreachable!("these are steps of their own, or none"),
        }
    }

    #[inline(never)]
    fn replay(&mut self, batch: Batch<'_>) -> Result<()> {
        let mut replayed = 0;
        for run in self.steps.list.chunk_by(|(_, first), (_, second)| *first != Step::Other && *second != Step::Other) {
            // One launch is quicker by itself.
            if run.len() > 1 {
                if replayed == self.replays.len() {
                    self.replays.push(Replay::default());
                }
                replayed += 1;
                if self.replays[replayed - 1].launch(&self.context, batch, run, &self.steps.arguments)? {
                    continue;
                }
            }
            self.send(batch, run)?;
        }
        Ok(())
    }

    #[cold]
    fn send_timed(&mut self, batch: Batch<'_>) -> Result<()> {
        let node = |(op, _): &(usize, Step)| batch.ops[*op].node;
        for (index, run) in self.steps.list.chunk_by(|first, second| node(first) == node(second)).enumerate() {
            if index == self.events.len() {
                self.events.push([self.context.event(true)?, self.context.event(true)?]);
            }
            let [start, end] = &self.events[index];
            self.context.check(start.record(&self.context.stream), "time a node")?;
            self.send(batch, run)?;
            self.context.check(end.record(&self.context.stream), "time a node")?;
            self.timed_nodes.push(node(&run[0]));
        }
        Ok(())
    }
}

impl Queue for GpuQueue {
    fn submit(&mut self, batch: Batch<'_>) -> Result<()> {
        self.context.enter()?;
        self.timed_nodes.clear();
        self.steps.prepare(&self.context, batch)?;
        match (batch.timed, batch.repeats) {
            (true, _) => self.send_timed(batch),
            (false, true) => self.replay(batch),
            (false, false) => self.send(batch, &self.steps.list),
        }
    }

    fn timings(&mut self, report: &mut dyn FnMut(usize, Duration)) -> Result<()> {
        self.context.synchronize()?;
        for (&node, [start, end]) in self.timed_nodes.iter().zip(&self.events) {
            let mut milliseconds = 0.0;
            // SAFETY: both events were recorded, and the stream has passed them.
            let measured = unsafe {
                (self.context.driver.elapsed_milliseconds)(&mut milliseconds, start.cu_event(), end.cu_event())
            };
            self.context.call(measured, "time a node")?;
            report(node, Duration::from_secs_f32(milliseconds.max(0.0) / 1000.0));
        }
        Ok(())
    }
}
