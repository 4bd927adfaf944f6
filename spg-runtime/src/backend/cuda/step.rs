//! Commands with their addresses and handles filled in, ready for the stream or for a CUDA graph.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys;
use smallvec::SmallVec;
use spg_abi::{Backing, ResourceKind};

use super::context::Context;
use super::copy::zero_linear;
use super::count::Count;
use super::driver::{Handle, KernelNode, LaunchConfig};
use super::memory::Memory;
use super::module::Function;
use super::mover::{Move, Mover};
use super::{foreign, texture};
use crate::base::Result;
use crate::untyped::{Batch, Command, LaunchCommand, Op, Program, Region};

/// What a CUDA graph can hold. Other commands go to the stream between graphs.
#[derive(Clone, PartialEq)]
pub(super) enum Step {
    Launch {
        program: u64,
        grid: [u32; 3],
        block: [u32; 3],
        shared_bytes: u32,
        arguments: Range<usize>,
    },
    Zero {
        address: sys::CUdeviceptr,
        bytes: usize,
    },
    /// Zeroes or copies by a kernel.
    Move(Move),
    /// Sets the grid of the launch that follows, which it can only do in a graph.
    Count(Count),
    /// Foreign work that can be captured, with its node. Each node's is first run as it is, to set itself up.
    Capture(usize),
    /// Anything that goes straight to the stream.
    Other,
}

/// A batch's commands, less those that need no work. Making it is all that can fail before anything is launched.
#[derive(Default)]
pub(super) struct Steps {
    /// Each with the index of its op.
    pub(super) list: Vec<(usize, Step)>,
    pub(super) arguments: Vec<u8>,
    /// The nodes whose foreign work turned out not to fit in a graph.
    pub(super) uncapturable: Vec<usize>,
}

impl Steps {
    #[inline]
    pub(super) fn prepare(&mut self, context: &Arc<Context>, mover: &Mover, batch: Batch<'_>) -> Result<()> {
        self.list.clear();
        self.arguments.clear();
        for (index, op) in batch.ops.iter().enumerate() {
            let moved = |from: Option<&Region>, to| {
                let prepared = mover.prepare(context, from, to).map_err(|error| error.in_node(op.node));
                prepared.map(|moved| moved.map_or(Step::Other, Step::Move))
            };
            let step = match &op.command {
                Command::Discard { zero: false, .. } => continue,
                Command::Foreign(work) if work.is_on_host() => continue,
                Command::Foreign(work) if foreign::is_capturable(work) && !self.uncapturable.contains(&op.node) => {
                    Step::Capture(op.node)
                }
                Command::Launch(launch) => {
                    if let Some(count) = &launch.count {
                        self.list.push((index, Step::Count(Count::new(count, launch.grid))));
                    }
                    self.prepare_launch(context, batch, launch).map_err(|error| error.in_node(op.node))?
                }
                Command::Zero(region) | Command::Discard { region, zero: true } => match region.description.backing {
                    _ if region.span().is_empty() => continue,
                    Backing::Storage | Backing::Typed => {
                        Step::Zero { address: Memory::address(region), bytes: region.span().len() }
                    }
                    _ => moved(None, region)?,
                },
                Command::Copy { to, .. } if to.span().is_empty() => continue,
                // The driver's own copies are the best where there is no graph to cut.
                Command::Copy { from, to } if batch.repeats => moved(Some(from), to)?,
                _ => Step::Other,
            };
            self.list.push((index, step));
        }
        Ok(())
    }

    #[inline]
    fn prepare_launch(&mut self, context: &Context, batch: Batch<'_>, launch: &LaunchCommand) -> Result<Step> {
        let LaunchCommand { ref program, grid, block, shared_bytes, .. } = *launch;
        let start = self.arguments.len();
        self.arguments.extend_from_slice(&batch.data[launch.data.clone()]);
        for (slot, binding) in program.slots.iter().zip(&batch.bindings[launch.bindings.clone()]) {
            let Some(region) = &binding.region else { continue };
            let handle = match slot.ty.kind {
                ResourceKind::TextureObject { read, .. } => texture::texture(region, read, binding.sampling),
                ResourceKind::SurfaceObject { .. } => texture::surface(region),
                _ => Ok(Memory::address(region)),
            }
            .map_err(|error| {
                error.context(format!("kernel `{}`: parameter `{}`", program.interface.name, slot.path))
            })?;
            self.arguments[start + slot.offset..][..size_of::<u64>()].copy_from_slice(&handle.to_le_bytes());
        }
        let parts = batch.replaced[launch.parts.clone()].iter().filter_map(Op::launch);
        parts.chain(launch.parts.is_empty().then_some(launch)).for_each(|suspect| note_launch(context, suspect));
        Ok(Step::Launch { program: program.id, grid, block, shared_bytes, arguments: start..self.arguments.len() })
    }
}

/// Makes its kernel one that a fault can be blamed on.
#[inline]
pub(super) fn note_launch(context: &Context, launch: &LaunchCommand) {
    context.note_launch(&launch.program.object::<Function>().suspect);
}

/// The program of the op that a launch step was made from.
#[inline]
pub(super) fn program_of<'a>(batch: Batch<'a>, op: usize) -> Option<&'a Arc<Program>> {
    match &batch.ops[op].command {
        Command::Launch(launch) => Some(&launch.program),
        _ => None,
    }
}

/// Calls `use_it` with a launch step as the driver takes it. Its pointers last for that call.
#[inline]
pub(super) fn with_kernel_node<R>(
    step: &Step,
    program: &Program,
    all_arguments: &[u8],
    use_it: impl FnOnce(&KernelNode) -> R,
) -> R {
    let Step::Launch { grid, block, shared_bytes, ref arguments, .. } = *step else {
        unreachable!("only a launch has a program")
    };
    let Function { raw: Handle(function), packed_bytes, .. } = *program.object();
    let arguments = &all_arguments[arguments.clone()];
    let pointer = |bytes: &[u8]| bytes.as_ptr().cast_mut().cast::<c_void>();
    let node = KernelNode { function, grid, block, shared_bytes, params: null_mut(), extra: null_mut() };
    let Some(mut size) = packed_bytes else {
        let params = program.interface.params.iter().map(|param| pointer(&arguments[param.offset..]));
        let mut params: SmallVec<[_; 32]> = params.collect();
        return use_it(&KernelNode { params: params.as_mut_ptr(), ..node });
    };
    // `CU_LAUNCH_PARAM_…`, which cudarc lacks when it is built for a CUDA before 11.7.
    let [end, buffer, buffer_size] = [0, 1, 2].map(std::ptr::without_provenance_mut);
    let mut packed = [buffer, pointer(&arguments[..size]), buffer_size, (&raw mut size).cast(), end];
    use_it(&KernelNode { extra: packed.as_mut_ptr(), ..node })
}

/// Sends a launch, a zeroing or a copy straight to the stream.
#[inline]
pub(super) fn enqueue(context: &Context, step: &Step, program: Option<&Arc<Program>>, arguments: &[u8]) -> Result<()> {
    let launch = |node: &KernelNode| {
        let KernelNode { function, grid, block, shared_bytes, params, extra } = *node;
        let (stream, attributes) = (context.raw_stream(), null_mut());
        let config = LaunchConfig { grid, block, shared_bytes, stream, attributes, attribute_count: 0 };
        // SAFETY: the arguments follow the interface, which the build checked against the code, and the memory that
        // they name is not freed before the stream is done. What the kernel does with them is trusted like linked C.
        unsafe { (context.driver.launch)(&config, function, params, extra) }
    };
    match (step, program) {
        (&Step::Zero { address, bytes }, _) => zero_linear(context, address, bytes),
        (&Step::Move(moved), _) => context.call(moved.with_kernel_node(launch), "fill a resource"),
        (_, Some(program)) => context.call(with_kernel_node(step, program, arguments, launch), "launch the kernel"),
        (_, None) => Ok(()),
    }
}
