//! CUDA's view of what Vulkan exported.

use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};
use std::sync::Arc;

use cudarc::driver::{DriverError, sys};

use crate::backend::cuda::{Context, Handle};
use crate::base::Result;

pub(super) struct ImportedMemory {
    raw: Handle<sys::CUextMemory_st>,
    pub(super) address: sys::CUdeviceptr,
    context: Arc<Context>,
}

pub(super) struct ImportedSemaphore {
    raw: Handle<sys::CUextSemaphore_st>,
    pub(super) context: Arc<Context>,
}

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

        let mut memory = Self { raw: Handle(raw), address: 0, context: context.clone() };
        let whole = sys::CUDA_EXTERNAL_MEMORY_BUFFER_DESC { offset: 0, size, flags: 0, reserved: [0; 16] };
        // SAFETY: the range is the imported one.
        let mapped = unsafe { sys::cuExternalMemoryGetMappedBuffer(&mut memory.address, raw, &whole) };
        context.call(mapped, "map Vulkan's memory").map(|()| memory)
    }
}

impl Drop for ImportedMemory {
    fn drop(&mut self) {
        let address = self.address;
        // SAFETY: the stream is done with it. Errors mean a lost device, which frees it all.
        self.raw.retire(&self.context.retired, move |memory| unsafe {
            let _ = sys::cuMemFree_v2(address);
            let _ = sys::cuDestroyExternalMemory(memory);
        });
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
        Ok(Self { raw: Handle(raw), context: context.clone() })
    }

    /// Holds the stream's later work until the count is at least this.
    pub(super) fn wait_for(&self, count: u64) -> Result<()> {
        self.context.enter()?;
        // SAFETY: zero is valid for every field, and the semaphore and the stream are this context's.
        let result = unsafe {
            let mut wait: sys::CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS = std::mem::zeroed();
            wait.params.fence.value = count;
            sys::cuWaitExternalSemaphoresAsync(&self.raw.0, &wait, 1, self.context.raw_stream())
        };
        self.context.call(result, "wait for Vulkan")
    }

    /// Sets the count after the stream's earlier work.
    pub(super) fn raise_to(&self, count: u64) -> Result<()> {
        self.context.call(self.signal(count, self.context.raw_stream()), "signal Vulkan")
    }

    /// Sets the count now, from beside the stream that is waiting for it. It fails if CUDA has faulted.
    pub(super) fn release(&self, count: u64) -> Result<(), DriverError> {
        let beside = self.context.cudarc().new_stream()?;
        self.signal(count, beside.cu_stream()).result()?;
        beside.synchronize()
    }

    fn signal(&self, count: u64, stream: sys::CUstream) -> sys::CUresult {
        // SAFETY: as in `wait_for`.
        unsafe {
            let mut signal: sys::CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS = std::mem::zeroed();
            signal.params.fence.value = count;
            sys::cuSignalExternalSemaphoresAsync(&self.raw.0, &signal, 1, stream)
        }
    }
}

impl Drop for ImportedSemaphore {
    fn drop(&mut self) {
        // SAFETY: the stream is done with it. Errors mean a lost device, which frees it all.
        self.raw.retire(&self.context.retired, |raw| _ = unsafe { sys::cuDestroyExternalSemaphore(raw) });
    }
}
