//! The driver library, and the few of its functions that cudarc lacks or renames for some CUDA versions.
//!
//! The user's build chooses that version. These forms of the functions are in every driver since CUDA 12.

use std::ffi::{c_uint, c_void};
use std::sync::OnceLock;

use cudarc::driver::CudaEvent;
use cudarc::driver::sys::{CUevent, CUfunction, CUgraph, CUgraphExec, CUgraphNode, CUresult, CUstream};
use libloading::Library;

use crate::backend::retire::Retired;

/// A pointer that the driver gave out.
pub(crate) struct Handle<T>(pub(crate) *mut T);

// SAFETY: any thread may pass the driver's handles back to it.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    /// Has `free` called on it once the stream has finished all that it has now.
    pub(crate) fn retire(&self, queue: &Retired<CudaEvent>, free: impl FnOnce(*mut T) + Send + 'static)
    where
        T: 'static,
    {
        let handle = Self(self.0);
        queue.push(0, move || free({ handle }.0));
    }
}

/// `CUDA_KERNEL_NODE_PARAMS_v1`.
#[repr(C)]
pub(super) struct KernelNode {
    pub(super) function: CUfunction,
    pub(super) grid: [c_uint; 3],
    pub(super) block: [c_uint; 3],
    pub(super) shared_bytes: c_uint,
    pub(super) params: *mut *mut c_void,
    pub(super) extra: *mut *mut c_void,
}

/// `CUlaunchConfig`.
#[repr(C)]
pub(super) struct LaunchConfig {
    pub(super) grid: [c_uint; 3],
    pub(super) block: [c_uint; 3],
    pub(super) shared_bytes: c_uint,
    pub(super) stream: CUstream,
    pub(super) attributes: *mut c_void,
    pub(super) attribute_count: c_uint,
}

/// `CUlaunchAttributeValue`, as its member `deviceUpdatableKernelNode`.
#[repr(C)]
pub(super) struct UpdatableNode {
    pub(super) is_updatable: c_uint,
    pub(super) handle: u64,
    pub(super) rest_of_union: [u64; 6],
}

pub(super) struct Driver {
    /// `cuLaunchKernelEx`, which takes the host a little less time than `cuLaunchKernel`.
    pub(super) launch:
        unsafe extern "C" fn(*const LaunchConfig, CUfunction, *mut *mut c_void, *mut *mut c_void) -> CUresult,
    pub(super) add_kernel_node:
        unsafe extern "C" fn(*mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const KernelNode) -> CUresult,
    pub(super) set_kernel_node: unsafe extern "C" fn(CUgraphExec, CUgraphNode, *const KernelNode) -> CUresult,
    pub(super) set_node_attribute: unsafe extern "C" fn(CUgraphNode, c_uint, *mut UpdatableNode) -> CUresult,
    pub(super) elapsed_milliseconds: unsafe extern "C" fn(*mut f32, CUevent, CUevent) -> CUresult,
    _library: Library,
}

/// The driver, if it is installed. cudarc panics without it, so ask this first.
pub(super) fn driver() -> Option<&'static Driver> {
    static DRIVER: OnceLock<Option<Driver>> = OnceLock::new();
    let load = || {
        // SAFETY: this is NVIDIA's driver, and each field has the signature that cuda.h gives its symbol.
        unsafe {
            let library = Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }).ok()?;
            Some(Driver {
                launch: *library.get("cuLaunchKernelEx").ok()?,
                add_kernel_node: *library.get("cuGraphAddKernelNode").ok()?,
                set_kernel_node: *library.get("cuGraphExecKernelNodeSetParams").ok()?,
                set_node_attribute: *library.get("cuGraphKernelNodeSetAttribute").ok()?,
                elapsed_milliseconds: *library.get("cuEventElapsedTime").ok()?,
                _library: library,
            })
        }
    };
    DRIVER.get_or_init(load).as_ref()
}
