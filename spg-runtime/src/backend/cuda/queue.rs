//! Sends a batch to the stream: as CUDA graphs where it repeats, and command by command elsewhere.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use cudarc::driver::CudaEvent;

use super::context::Context;
use super::copy::Copier;
use super::count::GridSetter;
use super::foreign;
use super::graph::Parts;
use super::memory::Memory;
use super::module::Module;
use super::replay::{Outcome, Replays};
use super::step::{Step, Steps, enqueue, note_launch, program_of};
use crate::base::{Result, nvtx};
use crate::untyped::{Batch, Command, Op, Queue};

pub(super) struct GpuQueue {
    steps: Steps,
    /// One for each run of steps that a graph can hold.
    replays: Vec<Replays>,
    /// Whether all of the last batch ran as the first one's latest graph.
    is_one_graph: bool,
    /// For each count with its launch, where the rest is not replayed.
    counted: Replays,
    /// The start and end of each node's commands in a timed batch. They are reused.
    events: Vec<[CudaEvent; 2]>,
    timed_nodes: Vec<usize>,
    copier: Arc<Copier>,
    grid_setter: Arc<GridSetter>,
    context: Arc<Context>,
}

/// Sends the steps of one batch straight to the stream.
struct Sender<'a> {
    parts: Parts<'a>,
    batch: Batch<'a>,
    copier: &'a Copier,
    counted: &'a mut Replays,
}

impl GpuQueue {
    pub(super) fn new(context: &Arc<Context>, copier: &Arc<Copier>, grid_setter: &Arc<GridSetter>) -> Self {
        Self {
            steps: Steps::default(),
            replays: Vec::new(),
            is_one_graph: false,
            counted: Replays::default(),
            events: Vec::new(),
            timed_nodes: Vec::new(),
            copier: copier.clone(),
            grid_setter: grid_setter.clone(),
            context: context.clone(),
        }
    }
}

impl Queue for GpuQueue {
    fn submit(&mut self, batch: Batch<'_>) -> Result<()> {
        let Self { steps, context, grid_setter, copier, counted, .. } = self;
        self.is_one_graph = false;
        context.enter()?;
        steps.prepare(context, &copier.mover, batch)?;
        let parts = Parts { context, grid_setter, arguments: &steps.arguments, node_names: batch.node_names };
        let mut sender = Sender { parts, batch, copier, counted };
        match (batch.timed, batch.repeats) {
            (true, _) => sender.send_timed(&steps.list, &mut self.events, &mut self.timed_nodes),
            (false, true) => {
                let replayed = sender.replay(&steps.list, &mut self.replays, &mut steps.uncapturable);
                replayed.map(|is_one_graph| self.is_one_graph = is_one_graph)
            }
            (false, false) => sender.send(&steps.list),
        }
    }

    fn repeat(&mut self, ops: &[Op]) -> Result<bool> {
        if !self.is_one_graph {
            return Ok(false);
        }
        self.context.enter()?;
        ops.iter().filter_map(Op::launch).for_each(|launch| note_launch(&self.context, launch));
        // SAFETY: the ops name the same memory as before, which is not freed before the stream is done.
        unsafe { self.replays[0].repeat(&self.context) }
    }

    fn timings(&mut self) -> Result<Vec<(usize, Range<Duration>)>> {
        self.context.synchronize()?;
        let time = |event: &CudaEvent| {
            let (first, mut milliseconds) = (self.events[0][0].cu_event(), 0.0);
            // SAFETY: both events were recorded, and the stream has passed them.
            let measured =
                unsafe { (self.context.driver.elapsed_milliseconds)(&mut milliseconds, first, event.cu_event()) };
            self.context.call(measured, "time a node").map(|()| Duration::from_secs_f32(milliseconds.max(0.0) / 1000.0))
        };
        let spans = self.timed_nodes.iter().zip(&self.events);
        spans.map(|(&node, [start, end])| Ok((node, time(start)?..time(end)?))).collect()
    }
}

impl Sender<'_> {
    #[inline]
    fn send(&mut self, steps: &[(usize, Step)]) -> Result<()> {
        let Self { parts, batch, .. } = *self;
        for group in steps.chunk_by(|(_, first), _| matches!(first, Step::Count(_))) {
            let (index, step) = &group[0];
            let op = &batch.ops[*index];
            let _range = nvtx::Range::start(|| batch.node_names.get(op.node).map(String::as_str));
            let sent = match step {
                Step::Count(_) => self.send_counted(group),
                Step::Capture(_) | Step::Other => self.send_other(&op.command),
                _ => enqueue(parts.context, step, program_of(batch, *index), parts.arguments),
            };
            sent.map_err(|error| error.in_node(op.node))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn send_counted(&mut self, count_and_launch: &[(usize, Step)]) -> Result<()> {
        // They need a graph even when they are new, and get it when they come again.
        while let Outcome::New = self.counted.launch(self.parts, self.batch, count_and_launch)? {}
        Ok(())
    }

    #[inline(never)]
    fn send_other(&self, command: &Command) -> Result<()> {
        match command {
            Command::Zero(to) | Command::Discard { region: to, .. } => {
                self.copier.zero(to.memory::<Memory>(), &to.description, to.offset, to.pitch)
            }
            Command::Copy { from, to } => self.copier.copy(from, to),
            Command::Upload { to, data } => self.copier.write(to, &self.batch.data[data.clone()]),
            Command::SetConstant { module, symbol, data } => {
                module.object::<Module>().set_variable(symbol, &self.batch.data[data.clone()])
            }
            Command::Foreign(work) => foreign::run(self.parts.context, work),
            Command::Launch(_) => unreachable!("a launch is a step of its own"),
        }
    }

    /// Says whether one graph held all the steps.
    #[inline(never)]
    fn replay(
        &mut self,
        steps: &[(usize, Step)],
        replays: &mut Vec<Replays>,
        uncapturable: &mut Vec<usize>,
    ) -> Result<bool> {
        let mut place = 0;
        for run in steps.chunk_by(|(_, first), (_, second)| *first != Step::Other && *second != Step::Other) {
            // One small launch is quicker by itself, but a fused one has many bytes of arguments for the driver to take.
            if run.len() > 1 || self.batch.ops[run[0].0].parts(self.batch.replaced).len() > 1 {
                if place == replays.len() {
                    replays.push(Replays::default());
                }
                place += 1;
                match replays[place - 1].launch(self.parts, self.batch, run)? {
                    Outcome::Launched if run.len() == steps.len() => return Ok(true),
                    Outcome::Launched => continue,
                    Outcome::New => {}
                    Outcome::Uncapturable(node, reason) => {
                        let name = self.batch.node_names.get(node).map_or("", String::as_str);
                        tracing::warn!("the foreign work of node `{name}` runs between CUDA graphs: {reason}");
                        uncapturable.push(node);
                    }
                }
            }
            self.send(run)?;
        }
        Ok(false)
    }

    #[cold]
    fn send_timed(
        &mut self,
        steps: &[(usize, Step)],
        events: &mut Vec<[CudaEvent; 2]>,
        nodes: &mut Vec<usize>,
    ) -> Result<()> {
        let (context, ops) = (self.parts.context, self.batch.ops);
        nodes.clear();
        for (index, run) in steps.chunk_by(|(first, _), (second, _)| ops[*first].node == ops[*second].node).enumerate()
        {
            if index == events.len() {
                events.push([context.event(true)?, context.event(true)?]);
            }
            let [start, end] = &events[index];
            context.check(start.record(&context.stream), "time a node")?;
            self.send(run)?;
            context.check(end.record(&context.stream), "time a node")?;
            nodes.push(ops[run[0].0].node);
        }
        Ok(())
    }
}
