//! Another library's work in a frame.
//!
//! It always gets the same second stream, so that a handle can be bound to that once. The device's own stream cannot
//! be captured: other threads wait for it, and it may be the default one.

use std::sync::Arc;

use cudarc::driver::{CudaStream, sys};

use super::context::Context;
use crate::base::{Error, Result};
use crate::untyped::Foreign;

/// The `CUgraphNodeType`s that a child graph may hold: kernels, copies, memsets, graphs and empty nodes.
const FIT_FOR_A_CHILD: [u32; 5] = [0, 1, 2, 4, 5];

/// A caller's work for a stream.
pub(crate) struct StreamWork {
    pub(crate) is_capturable: bool,
    pub(crate) queue: Box<Enqueue>,
}

type Enqueue = dyn FnMut(&Arc<CudaStream>) -> Result<()> + Send;

/// A graph that has not been instantiated.
pub(super) struct Template(pub(super) sys::CUgraph);

// SAFETY: the driver lets graphs move between threads, and this is not `Sync`.
unsafe impl Send for Template {}

impl Drop for Template {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: it is ours, and what was made from it has a copy.
            let _ = unsafe { sys::cuGraphDestroy(self.0) };
        }
    }
}

pub(super) fn is_capturable(foreign: &Foreign) -> bool {
    foreign.native::<StreamWork>().is_some_and(|work| work.is_capturable)
}

/// Runs it after all that the device's stream has, and before all that it gets.
pub(super) fn run(context: &Context, foreign: &Foreign) -> Result<()> {
    foreign.run_native(|work: &mut StreamWork| {
        let stream = context.foreign_stream()?;
        context.check(stream.join(&context.stream), "order foreign work")?;
        let queued = (work.queue)(stream);
        context.check(context.stream.join(stream), "order foreign work").and(queued)
    })?;
    context.enter()
}

/// What it would do, or why that cannot be a part of another graph.
pub(super) fn capture(context: &Context, foreign: &Foreign) -> Result<Result<Template>> {
    let (stream, mut graph) = (context.foreign_stream()?, Template(std::ptr::null_mut()));
    // Any other mode would forbid allocations meanwhile, to this thread or to all.
    let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    context.check(stream.begin_capture(mode), "capture foreign work")?;
    let queued = foreign.run_native(|work: &mut StreamWork| (work.queue)(stream));
    // SAFETY: the stream is being captured, and the pointer is to a live local.
    let ended = unsafe { sys::cuStreamEndCapture(stream.cu_stream(), &mut graph.0) }.result();
    // cudarc keeps the errors of its destructors for whoever calls next.
    let ended = context.check(context.cudarc().check_err().and(ended), "capture it");
    context.enter()?;
    if let Err(failure) = queued.and(ended) {
        return Ok(Err(failure));
    }
    let types = node_types(context, &graph)?;
    if types.is_empty() && foreign.uses.iter().any(|(region, _)| region.description.count() > 0) {
        return Err(Error::invalid("its capturable work queued nothing on the stream that it was given")
            .with_help("bind the library to that stream, and record no work in a frame that has none"));
    }
    let allocates = || Error::invalid("it allocates in the stream, or waits").with_help("give the library a workspace");
    Ok(types.iter().all(|ty| FIT_FOR_A_CHILD.contains(ty)).then_some(graph).ok_or_else(allocates))
}

fn node_types(context: &Context, Template(graph): &Template) -> Result<Vec<u32>> {
    let mut count = 0;
    // SAFETY: the graph is live, and has that many nodes. A type is read as a number, which cudarc's enum may lack.
    unsafe {
        context.call(sys::cuGraphGetNodes(*graph, std::ptr::null_mut(), &mut count), "count captured nodes")?;
        let (mut nodes, mut types) = (vec![std::ptr::null_mut(); count], vec![0_u32; count]);
        if count > 0 {
            context.call(sys::cuGraphGetNodes(*graph, nodes.as_mut_ptr(), &mut count), "list captured nodes")?;
        }
        for (node, ty) in nodes.into_iter().zip(&mut types) {
            context.call(sys::cuGraphNodeGetType(node, std::ptr::from_mut(ty).cast()), "ask a captured node's type")?;
        }
        Ok(types)
    }
}
