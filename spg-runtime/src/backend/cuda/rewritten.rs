//! What rewritten kernels need of a GPU.

use std::sync::atomic::{AtomicU64, Ordering};

use cudarc::driver::{result, sys};
use spg_abi::Description;

use super::driver::Handle;
use super::gpu::Gpu;
use super::memory::{Memory, Owner, Storage};
use super::module::{Function, Module};
use crate::base::Result;
use crate::untyped::{Object, Original, Placement, Region, RunsPtx, own};

impl RunsPtx for Gpu {
    fn architecture(&self, kernel: &Object) -> Result<u32> {
        self.context.enter()?;
        let version = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_PTX_VERSION;
        // SAFETY: a kernel keeps its module loaded.
        let found = unsafe { result::function::get_function_attribute(own::<Function>(kernel).raw.0, version) };
        Ok(self.context.check(found, "ask a kernel's architecture")?.try_into()?)
    }

    fn variable_address(&self, module: &Object, symbol: &str) -> Option<u64> {
        self.context.enter().and_then(|()| own::<Module>(module).variable(symbol)).ok().map(|(address, _)| address)
    }

    fn load_beside(&self, ptx: String, originals: &[Original<'_>]) -> Result<Object> {
        self.context.enter()?;
        Ok(Box::new(Module::load_beside(&self.context, ptx, originals)?))
    }

    fn resident_threads(&self) -> u64 {
        self.context.resident_threads
    }

    #[inline]
    fn placement(&self, region: &Region) -> Placement {
        region.memory::<Memory>().placement()
    }

    fn mailbox(&self, description: &Description) -> Result<Object> {
        self.context.enter()?;
        let (mut host, bytes) = (std::ptr::null_mut(), description.bytes());
        // SAFETY: the pointer is to a live local, and on success leads to that many bytes.
        unsafe {
            self.context
                .call(sys::cuMemHostAlloc(&mut host, bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP), "pin host memory")?;
            host.cast::<u8>().write_bytes(0, bytes);
        }
        self.context.counters.allocations.fetch_add(1, Ordering::Relaxed);
        // The host and the GPU have one address space.
        let storage = Storage::Linear(host.expose_provenance() as u64);
        Ok(Box::new(Memory::new(&self.context, storage, Owner::Caller(Box::new(Mapped(Handle(host)))))))
    }

    fn take_mail(&self, mailbox: &Region) -> Result<Option<Vec<u64>>> {
        let start = std::ptr::with_exposed_provenance::<AtomicU64>(Memory::address(mailbox) as usize);
        // SAFETY: it is `mailbox`'s host memory, which the region keeps.
        let words = unsafe { std::slice::from_raw_parts(start, mailbox.description.count()) };
        let mail = (words[0].load(Ordering::Acquire) != 0).then(|| words.iter().map(|it| it.load(Ordering::Relaxed)));
        Ok(mail.map(Iterator::collect).inspect(|_| words[0].store(0, Ordering::Release)))
    }
}

/// Host memory that the GPU can write.
struct Mapped(Handle<std::ffi::c_void>);

impl Drop for Mapped {
    fn drop(&mut self) {
        // SAFETY: an owner is dropped once the GPU is done with its memory. An error means a lost device.
        _ = unsafe { sys::cuMemFreeHost(self.0.0) };
    }
}
