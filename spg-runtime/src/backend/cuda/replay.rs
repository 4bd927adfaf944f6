//! A run of launches as a CUDA graph, updated in place when only arguments or extents change.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cudarc::driver::sys;

use super::context::Context;
use super::step::{Step, program_of, with_kernel_node};
use crate::base::Result;
use crate::untyped::{Batch, Program};

/// What one place in a queue's batches held last time.
#[derive(Default)]
pub(super) struct Replay {
    /// Made the second time in a row that the same kernels come, so that a passing frame costs no instantiation.
    graph: Option<CudaGraph>,
    steps: Vec<Remembered>,
}

struct Remembered {
    step: Step,
    arguments: Vec<u8>,
    /// Keeps the graph's code loaded.
    program: Option<Arc<Program>>,
}

struct CudaGraph {
    /// The nodes belong to it, and updates name them.
    template: sys::CUgraph,
    executable: sys::CUgraphExec,
    nodes: Vec<sys::CUgraphNode>,
}

// SAFETY: the driver lets graphs move between threads, and `&mut` keeps it to one at a time.
unsafe impl Send for CudaGraph {}

impl Replay {
    /// Launches the steps as a graph. False if they are new, and the caller must launch them one by one.
    #[inline]
    pub(super) fn launch(
        &mut self,
        context: &Context,
        batch: Batch<'_>,
        steps: &[(usize, Step)],
        arguments: &[u8],
    ) -> Result<bool> {
        let same_kernels = steps.len() == self.steps.len()
            && steps.iter().zip(&self.steps).all(|((_, new), old)| kernel(new) == kernel(&old.step));
        if !same_kernels {
            self.graph = None;
            self.steps.clear();
            self.steps.extend(steps.iter().map(|(op, step)| Remembered {
                step: step.clone(),
                arguments: own_arguments(step, arguments).to_vec(),
                program: program_of(batch, *op).cloned(),
            }));
            return Ok(false);
        }
        for (index, ((_, step), old)) in steps.iter().zip(&mut self.steps).enumerate() {
            let new_arguments = own_arguments(step, arguments);
            if old.step == *step && old.arguments == new_arguments {
                continue;
            }
            old.step = step.clone();
            old.arguments.copy_from_slice(new_arguments);
            // Older drivers refuse some updates, such as a memset's length; then the graph is made again.
            self.graph.take_if(|graph| graph.update(context, index, old, arguments).is_err());
        }
        let graph = match &mut self.graph {
            Some(graph) => graph,
            empty => empty.insert(CudaGraph::build(context, &self.steps, arguments)?),
        };
        context.counters.submissions.fetch_add(1, Ordering::Relaxed);
        // SAFETY: every node now has this batch's arguments, whose memory is not freed before the stream is done.
        context
            .call(unsafe { sys::cuGraphLaunch(graph.executable, context.raw_stream()) }, "launch a CUDA graph")
            .map(|()| true)
    }
}

impl CudaGraph {
    /// A chain, which runs in the same order as the stream would.
    #[cold]
    fn build(context: &Context, steps: &[Remembered], arguments: &[u8]) -> Result<Self> {
        let mut graph = Self {
            template: std::ptr::null_mut(),
            executable: std::ptr::null_mut(),
            nodes: Vec::with_capacity(steps.len()),
        };
        // SAFETY: every pointer is to a live local or a node of this graph, and the driver copies the arguments.
        unsafe {
            context.call(sys::cuGraphCreate(&mut graph.template, 0), "make a CUDA graph")?;
            for Remembered { step, program, .. } in steps {
                let mut node = std::ptr::null_mut();
                let (after, count) =
                    graph.nodes.last().map_or((std::ptr::null(), 0), |last| (std::ptr::from_ref(last), 1));
                let added = match program {
                    Some(program) => with_kernel_node(step, program, arguments, |kernel| {
                        (context.driver.add_kernel_node)(&mut node, graph.template, after, count, kernel)
                    }),
                    None => sys::cuGraphAddMemsetNode(
                        &mut node,
                        graph.template,
                        after,
                        count,
                        &memset(step),
                        context.cudarc().cu_ctx(),
                    ),
                };
                context.call(added, "add to a CUDA graph")?;
                graph.nodes.push(node);
            }
            context.call(
                sys::cuGraphInstantiateWithFlags(&mut graph.executable, graph.template, 0),
                "instantiate a CUDA graph",
            )?;
        }
        context.counters.objects.fetch_add(1, Ordering::Relaxed);
        Ok(graph)
    }

    fn update(
        &mut self,
        context: &Context,
        index: usize,
        Remembered { step, program, .. }: &Remembered,
        arguments: &[u8],
    ) -> Result<()> {
        let (executable, node) = (self.executable, self.nodes[index]);
        // SAFETY: the node is this graph's and of this kind. Launches already in flight keep their old arguments.
        let updated = unsafe {
            match program {
                Some(program) => with_kernel_node(step, program, arguments, |kernel| {
                    (context.driver.set_kernel_node)(executable, node, kernel)
                }),
                None => sys::cuGraphExecMemsetNodeSetParams(executable, node, &memset(step), context.cudarc().cu_ctx()),
            }
        };
        context.call(updated, "update a CUDA graph")
    }
}

impl Drop for CudaGraph {
    fn drop(&mut self) {
        // SAFETY: both are ours, and the driver puts off freeing a graph that is in flight.
        unsafe {
            if !self.executable.is_null() {
                let _ = sys::cuGraphExecDestroy(self.executable);
            }
            if !self.template.is_null() {
                let _ = sys::cuGraphDestroy(self.template);
            }
        }
    }
}

#[inline]
fn kernel(step: &Step) -> Option<u64> {
    match step {
        Step::Launch { program, .. } => Some(*program),
        Step::Zero { .. } | Step::Other => None,
    }
}

#[inline]
fn own_arguments<'a>(step: &Step, all: &'a [u8]) -> &'a [u8] {
    match step {
        Step::Launch { arguments, .. } => &all[arguments.clone()],
        Step::Zero { .. } | Step::Other => &[],
    }
}

fn memset(step: &Step) -> sys::CUDA_MEMSET_NODE_PARAMS {
    let Step::Zero { address, bytes } = *step else { unreachable!("a graph holds only launches and zeroings") };
    sys::CUDA_MEMSET_NODE_PARAMS { dst: address, pitch: bytes, value: 0, elementSize: 1, width: bytes, height: 1 }
}
