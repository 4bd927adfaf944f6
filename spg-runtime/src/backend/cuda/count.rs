//! Launches whose extent is a count on the device.
//!
//! CUDA has no indirect launch, but a kernel in a graph can set the grid of a later one. So such a launch always runs in
//! a graph, behind one thread of `count.ptx`.

use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use cudarc::driver::sys;
use spg_abi::Code;

use super::context::Context;
use super::driver::{Handle, KernelNode, UpdatableNode};
use super::memory::Memory;
use super::module::Module;
use crate::base::{Error, ErrorKind, Result};
use crate::untyped::DeviceCount;

/// `CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE`.
const DEVICE_UPDATABLE: u32 = 13;

/// The arguments of `set_grid`, after the node.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Count {
    address: sys::CUdeviceptr,
    words: [u32; 5],
}

/// The kernel, which is loaded when it is first needed.
#[derive(Default)]
pub(super) struct GridSetter(OnceLock<Result<(Module, Handle<sys::CUfunc_st>)>>);

impl Count {
    pub(super) fn new(count: &DeviceCount, [x, y, z]: [u32; 3]) -> Self {
        Self { address: Memory::address(&count.region), words: [count.largest, count.per_block, x, y, z] }
    }
}

impl GridSetter {
    /// Calls `use_it` with the launch that sets the grid of `target`. Its pointers last for that call.
    pub(super) fn with_kernel_node<R>(
        &self,
        context: &Arc<Context>,
        Count { mut address, mut words }: Count,
        mut target: u64,
        use_it: impl FnOnce(&KernelNode) -> R,
    ) -> Result<R> {
        let (_, Handle(function)) = *self.0.get_or_init(|| load(context)).as_ref().map_err(Error::clone)?;
        let [largest, per_block, x, y, z] = words.each_mut().map(|word| std::ptr::from_mut(word).cast());
        let mut params = [(&raw mut target).cast(), (&raw mut address).cast(), largest, per_block, x, y, z];
        let params = params.as_mut_ptr();
        Ok(use_it(&KernelNode { function, grid: [1; 3], block: [1; 3], shared_bytes: 0, params, extra: null_mut() }))
    }
}

fn load(context: &Arc<Context>) -> Result<(Module, Handle<sys::CUfunc_st>)> {
    let code = Code::from_ptx(include_str!("count.ptx"));
    let module = Module::load(context, &code).map_err(|error| match error.kind() {
        ErrorKind::Unsupported => error
            .context("a launch over a count on the device needs a driver for CUDA 12.4")
            .with_help("update the driver, or launch over the capacity"),
        _ => error,
    })?;
    module.function("set_grid").map(|function| (module, Handle(function)))
}

/// Lets kernels change a node, and gives what they know it by.
///
/// # Safety
///
/// It must be a kernel node of a live graph.
pub(super) unsafe fn open_to_the_device(context: &Context, node: sys::CUgraphNode) -> Result<u64> {
    let mut value = UpdatableNode { is_updatable: 1, handle: 0, rest_of_union: [0; 6] };
    // SAFETY: the caller's promise. The driver writes the handle into the value.
    let opened = unsafe { (context.driver.set_node_attribute)(node, DEVICE_UPDATABLE, &mut value) };
    context.call(opened, "let a count on the device set a grid").map(|()| value.handle)
}
