//! Runs of steps that come again, as CUDA graphs that are updated in place when only arguments or extents change.

use super::branches::Branches;
use super::context::Context;
use super::foreign;
use super::graph::{CudaGraph, GraphStep, Parts};
use super::step::{Step, program_of};
use crate::base::{Error, Result};
use crate::untyped::{Batch, Command};

/// Sensors at their own rates make frames of several kinds. Four of them make 15.
const KINDS_KEPT: usize = 16;

/// What one place in a queue's batches has held, the latest first.
#[derive(Default)]
pub(super) struct Replays(Vec<Replay>);

struct Replay {
    /// Made the second time that the same kernels come, so that a passing frame costs no instantiation.
    graph: Option<CudaGraph>,
    steps: Vec<GraphStep>,
    branches: Branches,
}

pub(super) enum Outcome {
    Launched,
    /// Nothing was launched, since the kernels are new.
    New,
    /// Nothing was launched, since this node's foreign work does not fit in a graph.
    Uncapturable(usize, Error),
}

impl Replays {
    /// Launches the steps as a graph, if the same kernels have come before.
    #[inline]
    pub(super) fn launch(&mut self, parts: Parts<'_>, batch: Batch<'_>, steps: &[(usize, Step)]) -> Result<Outcome> {
        let Some(found) = self.0.iter().position(|replay| replay.has_kernels_of(steps)) else {
            self.0.truncate(KINDS_KEPT - 1);
            self.0.insert(0, Replay::new(parts, batch, steps));
            return Ok(Outcome::New);
        };
        self.0[..=found].rotate_right(1);
        self.0[0].launch(parts, batch, steps)
    }

    /// Launches the latest graph as it is, and says whether there is one.
    ///
    /// # Safety
    ///
    /// The memory that its nodes name must not be freed before the stream is done.
    #[inline]
    pub(super) unsafe fn repeat(&mut self, context: &Context) -> Result<bool> {
        let Some(Replay { graph: Some(graph), .. }) = self.0.first_mut() else { return Ok(false) };
        // SAFETY: the caller's promise.
        unsafe { graph.launch(context) }.map(|()| true)
    }
}

impl Replay {
    fn new(parts: Parts<'_>, batch: Batch<'_>, steps: &[(usize, Step)]) -> Self {
        let steps = steps.iter().map(|(op, step)| GraphStep {
            step: step.clone(),
            node: batch.ops[*op].node,
            arguments: own_arguments(step, parts.arguments).to_vec(),
            program: program_of(batch, *op).cloned(),
            captured: None,
        });
        Self { graph: None, branches: Branches::new(steps.len()), steps: steps.collect() }
    }

    #[inline]
    fn has_kernels_of(&self, steps: &[(usize, Step)]) -> bool {
        let is_same_kind = |new: &Step, old: &Step| match (new, old) {
            (Step::Launch { program: new, .. }, Step::Launch { program: old, .. }) => new == old,
            (Step::Capture(new), Step::Capture(old)) => new == old,
            _ => std::mem::discriminant(new) == std::mem::discriminant(old),
        };
        steps.len() == self.steps.len()
            && steps.iter().zip(&self.steps).all(|((_, new), old)| is_same_kind(new, &old.step))
    }

    #[inline]
    fn launch(&mut self, parts: Parts<'_>, batch: Batch<'_>, steps: &[(usize, Step)]) -> Result<Outcome> {
        if self.branches.update(parts.context.resident_threads, batch, steps) {
            self.graph = None;
        }
        for (index, ((op, step), old)) in steps.iter().zip(&mut self.steps).enumerate() {
            let arguments = own_arguments(step, parts.arguments);
            if let Command::Foreign(work) = &batch.ops[*op].command {
                // Only running it again shows whether it has changed.
                let node = batch.ops[*op].node;
                match foreign::capture(parts.context, work).map_err(|error| error.in_node(node))? {
                    Ok(captured) => old.captured = Some(captured),
                    Err(reason) => return Ok(Outcome::Uncapturable(node, reason)),
                }
            } else if old.step == *step && old.arguments == arguments {
                continue;
            }
            old.step = step.clone();
            old.arguments.copy_from_slice(arguments);
            // Some updates are refused, such as a capture of another form; then the graph is made again.
            self.graph.take_if(|graph| graph.update(parts, index, old).is_err());
        }
        let graph = match &mut self.graph {
            Some(graph) => graph,
            empty => empty.insert(CudaGraph::build(parts, &self.steps, &self.branches)?),
        };
        // SAFETY: every node now has this batch's arguments, whose memory is not freed before the stream is done.
        unsafe { graph.launch(parts.context) }.map(|()| Outcome::Launched)
    }
}

#[inline]
fn own_arguments<'a>(step: &Step, all: &'a [u8]) -> &'a [u8] {
    match step {
        Step::Launch { arguments, .. } => &all[arguments.clone()],
        _ => &[],
    }
}
