//! Steps as a CUDA graph.

use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use cudarc::driver::sys;

use super::branches::Branches;
use super::context::Context;
use super::count::{GridSetter, open_to_the_device};
use super::driver::KernelNode;
use super::foreign::Template;
use super::step::{Step, with_kernel_node};
use crate::base::{Result, nvtx};
use crate::untyped::Program;

/// What a graph's nodes are made from, besides their own steps.
#[derive(Clone, Copy)]
pub(super) struct Parts<'a> {
    pub(super) context: &'a Arc<Context>,
    pub(super) grid_setter: &'a GridSetter,
    pub(super) arguments: &'a [u8],
    pub(super) node_names: &'a [String],
}

/// A step as a graph has it.
pub(super) struct GraphStep {
    pub(super) step: Step,
    /// The node of spg's graph that first recorded it.
    pub(super) node: usize,
    pub(super) arguments: Vec<u8>,
    /// Keeps the graph's code loaded.
    pub(super) program: Option<Arc<Program>>,
    pub(super) captured: Option<Template>,
}

pub(super) struct CudaGraph {
    executable: sys::CUgraphExec,
    /// The nodes belong to it, and updates name them.
    template: Template,
    nodes: Vec<Node>,
    /// Whether kernels change its nodes. They then need the host's changes to be uploaded first.
    is_counted: bool,
}

#[derive(Clone, Copy)]
struct Node {
    raw: sys::CUgraphNode,
    /// For a count: what the device knows the next node by.
    target: u64,
}

/// What the driver makes a node from.
enum Params<'a> {
    Kernel(&'a KernelNode),
    Memset(&'a sys::CUDA_MEMSET_NODE_PARAMS),
    Child(sys::CUgraph),
}

// SAFETY: the driver lets graphs move between threads, and `&mut` keeps it to one at a time.
unsafe impl Send for CudaGraph {}

impl CudaGraph {
    #[cold]
    pub(super) fn build(parts: Parts<'_>, steps: &[GraphStep], branches: &Branches) -> Result<Self> {
        let context = parts.context;
        let counts = (0..steps.len()).filter(|&index| matches!(steps[index].step, Step::Count(_)));
        let is_counted = counts.clone().next().is_some();
        let mut graph = Self { executable: null_mut(), template: Template(null_mut()), nodes: Vec::new(), is_counted };
        // SAFETY: every pointer is to a live local or to this graph, and a launch follows each count.
        unsafe {
            context.call(sys::cuGraphCreate(&mut graph.template.0, 0), "make a CUDA graph")?;
            for (step, after) in steps.iter().zip(&branches.after) {
                graph.add(parts, step, after).map_err(|error| error.in_node(step.node))?;
            }
            for index in counts.clone() {
                graph.nodes[index].target = open_to_the_device(context, graph.nodes[index + 1].raw)?;
            }
            let made = sys::cuGraphInstantiateWithFlags(&mut graph.executable, graph.template.0, 0);
            context.call(made, "instantiate a CUDA graph")?;
        }
        context.counters.objects.fetch_add(1, Ordering::Relaxed);
        counts.into_iter().try_for_each(|index| graph.update(parts, index, &steps[index]))?;
        Ok(graph)
    }

    fn add(&mut self, parts: Parts<'_>, step: &GraphStep, after: &[usize]) -> Result<()> {
        let _range = nvtx::Range::start(|| parts.node_names.get(step.node).map(String::as_str));
        let (context, graph, mut raw) = (parts.context, self.template.0, null_mut());
        let earlier: Vec<_> = after.iter().map(|&step| self.nodes[step].raw).collect();
        let (after, count) = (earlier.first().map_or(std::ptr::null(), |_| earlier.as_ptr()), earlier.len());
        // SAFETY: every pointer is to a live local or a node of this graph, and the driver copies the parameters.
        let added = with_params(parts, step, 0, |params| unsafe {
            match params {
                Params::Kernel(kernel) => (context.driver.add_kernel_node)(&mut raw, graph, after, count, kernel),
                Params::Memset(memset) => {
                    sys::cuGraphAddMemsetNode(&mut raw, graph, after, count, memset, context.cudarc().cu_ctx())
                }
                Params::Child(child) => sys::cuGraphAddChildGraphNode(&mut raw, graph, after, count, child),
            }
        })?;
        context.call(added, "add to a CUDA graph").map(|()| self.nodes.push(Node { raw, target: 0 }))
    }

    /// Changes a node to a step of the same kind. Launches already in flight keep the old one.
    pub(super) fn update(&mut self, parts: Parts<'_>, index: usize, step: &GraphStep) -> Result<()> {
        let (context, executable, Node { raw, target }) = (parts.context, self.executable, self.nodes[index]);
        // SAFETY: the node is this graph's and of this kind.
        let updated = with_params(parts, step, target, |params| unsafe {
            match params {
                Params::Kernel(kernel) => (context.driver.set_kernel_node)(executable, raw, kernel),
                Params::Memset(memset) => {
                    sys::cuGraphExecMemsetNodeSetParams(executable, raw, memset, context.cudarc().cu_ctx())
                }
                Params::Child(child) => sys::cuGraphExecChildGraphNodeSetParams(executable, raw, child),
            }
        })?;
        context.call(updated, "update a CUDA graph")
    }

    /// # Safety
    ///
    /// The memory that its nodes name must not be freed before the stream is done.
    #[inline]
    pub(super) unsafe fn launch(&mut self, context: &Context) -> Result<()> {
        context.counters.submissions.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe {
            if self.is_counted {
                context.call(sys::cuGraphUpload(self.executable, context.raw_stream()), "upload a CUDA graph")?;
            }
            context.call(sys::cuGraphLaunch(self.executable, context.raw_stream()), "launch a CUDA graph")
        }
    }
}

impl Drop for CudaGraph {
    fn drop(&mut self) {
        if !self.executable.is_null() {
            // SAFETY: it is ours, and the driver puts off freeing a graph that is in flight.
            let _ = unsafe { sys::cuGraphExecDestroy(self.executable) };
        }
    }
}

/// Calls `use_it` with a step as the driver takes it. Its pointers last for that call.
fn with_params<R>(parts: Parts<'_>, step: &GraphStep, target: u64, use_it: impl FnOnce(Params<'_>) -> R) -> Result<R> {
    match (&step.step, &step.program, &step.captured) {
        (&Step::Count(count), ..) => {
            parts.grid_setter.with_kernel_node(parts.context, count, target, |kernel| use_it(Params::Kernel(kernel)))
        }
        (&Step::Zero { address: dst, bytes }, ..) => {
            let memset =
                sys::CUDA_MEMSET_NODE_PARAMS { dst, pitch: bytes, value: 0, elementSize: 1, width: bytes, height: 1 };
            Ok(use_it(Params::Memset(&memset)))
        }
        (&Step::Move(moved), ..) => Ok(moved.with_kernel_node(|kernel| use_it(Params::Kernel(kernel)))),
        (launch, Some(program), _) => {
            Ok(with_kernel_node(launch, program, parts.arguments, |kernel| use_it(Params::Kernel(kernel))))
        }
        (.., Some(Template(child))) => Ok(use_it(Params::Child(*child))),
        _ => unreachable!("other steps go straight to the stream"),
    }
}
