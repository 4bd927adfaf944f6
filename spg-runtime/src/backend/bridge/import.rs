//! CUDA's view of what Vulkan exported.

use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};
use std::sync::Arc;

use cudarc::driver::sys;

use crate::backend::cuda::Context;
use crate::base::{Error, ErrorKind, Result};

pub(super) struct ImportedMemory {
    raw: sys::CUexternalMemory,
    pub(super) address: sys::CUdeviceptr,
    context: Arc<Context>,
}

pub(super) struct ImportedSemaphore {
    raw: sys::CUexternalSemaphore,
    context: Arc<Context>,
}

// SAFETY: it holds driver handles, which any thread may use.
unsafe impl Send for ImportedMemory {}
// SAFETY: as above.
unsafe impl Send for ImportedSemaphore {}
// SAFETY: as above.
unsafe impl Sync for ImportedSemaphore {}

impl ImportedMemory {
    /// Imports a whole dedicated allocation of `size` bytes.
    pub(super) fn new(context: &Arc<Context>, handle: OwnedFd, size: u64) -> Result<Self> {
        context.enter()?;
        let description = sys::CUDA_EXTERNAL_MEMORY_HANDLE_DESC {
            type_: sys::CUexternalMemoryHandleType::CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD,
            handle: sys::CUDA_EXTERNAL_MEMORY_HANDLE_DESC_st__bindgen_ty_1 { fd: handle.as_raw_fd() },
            size,
            flags: sys::CUDA_EXTERNAL_MEMORY_DEDICATED,
            reserved: [0; 16],
        };
        let mut raw = std::ptr::null_mut();
        // SAFETY: the pointers are to live locals, and the handle is open.
        context.call(unsafe { sys::cuImportExternalMemory(&mut raw, &description) }, "import Vulkan's memory")?;
        let _owned_by_the_driver = handle.into_raw_fd();

        let mut memory = Self { raw, address: 0, context: context.clone() };
        let whole = sys::CUDA_EXTERNAL_MEMORY_BUFFER_DESC { offset: 0, size, flags: 0, reserved: [0; 16] };
        // SAFETY: the range is the imported one.
        let mapped = unsafe { sys::cuExternalMemoryGetMappedBuffer(&mut memory.address, raw, &whole) };
        context.call(mapped, "map Vulkan's memory").map(|()| memory)
    }
}

impl Drop for ImportedMemory {
    fn drop(&mut self) {
        self.context.quiesce();
        // SAFETY: the stream is done with it. Errors mean a lost device, which frees it all.
        unsafe {
            let _ = sys::cuMemFree_v2(self.address);
            let _ = sys::cuDestroyExternalMemory(self.raw);
        }
    }
}

impl ImportedSemaphore {
    pub(super) fn new(context: &Arc<Context>, handle: OwnedFd) -> Result<Self> {
        context.enter()?;
        let description = sys::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC {
            type_: sys::CUexternalSemaphoreHandleType::CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD,
            handle: sys::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_st__bindgen_ty_1 { fd: handle.as_raw_fd() },
            flags: 0,
            reserved: [0; 16],
        };
        let mut raw = std::ptr::null_mut();
        // SAFETY: the pointers are to live locals, and the handle is open.
        context.call(unsafe { sys::cuImportExternalSemaphore(&mut raw, &description) }, "import Vulkan's semaphore")?;
        let _owned_by_the_driver = handle.into_raw_fd();
        Ok(Self { raw, context: context.clone() })
    }

    /// Holds the stream's later work until the count is at least this.
    pub(super) fn wait_for(&self, count: u64) -> Result<()> {
        self.context.enter()?;
        // SAFETY: zero is valid for every field, and the semaphore and the stream are this context's.
        let result = unsafe {
            let mut wait: sys::CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS = std::mem::zeroed();
            wait.params.fence.value = count;
            sys::cuWaitExternalSemaphoresAsync(&self.raw, &wait, 1, self.context.raw_stream())
        };
        self.context.call(result, "wait for Vulkan")
    }

    /// Sets the count after the stream's earlier work.
    pub(super) fn raise_to(&self, count: u64) -> Result<()> {
        // SAFETY: as in `wait_for`, which comes first.
        let result = unsafe {
            let mut signal: sys::CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS = std::mem::zeroed();
            signal.params.fence.value = count;
            sys::cuSignalExternalSemaphoresAsync(&self.raw, &signal, 1, self.context.raw_stream())
        };
        self.context.call(result, "signal Vulkan")
    }
}

impl Drop for ImportedSemaphore {
    fn drop(&mut self) {
        self.context.quiesce();
        // SAFETY: the stream is done with it. Errors mean a lost device, which frees it all.
        let _ = unsafe { sys::cuDestroyExternalSemaphore(self.raw) };
    }
}

/// Why the context is lost, if it is. It does not wait.
pub(super) fn fault(context: &Context) -> Option<Error> {
    // SAFETY: the stream is this context's.
    let query = || context.call(unsafe { sys::cuStreamQuery(context.raw_stream()) }, "ask the stream");
    context.enter().and_then(|()| query()).err().filter(|error| error.kind() == ErrorKind::DeviceLost)
}
