//! Kernels that a build put into the program.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use spg_abi::Code;

use super::device::RawDevice;
use super::program::{Module, Program};
use crate::base::{Error, Result};

/// The code of one CUDA file, or of one Slang entry point. It must be a `static`.
#[derive(Debug)]
pub struct EmbeddedModule {
    file: &'static str,
    code: Code,
    index: Index,
}

/// One entry point of an [`EmbeddedModule`]. It must be a `static`.
#[derive(Debug)]
pub struct EmbeddedKernel {
    module: &'static EmbeddedModule,
    interface_json: &'static str,
    index: Index,
}

/// A small number given on first use, so that finding what a device has loaded takes no hashing.
#[derive(Debug)]
struct Index(OnceLock<usize>);

impl Index {
    #[inline]
    fn get(&self) -> usize {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        *self.0.get_or_init(|| NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl EmbeddedModule {
    /// `file` is what messages call it.
    pub const fn new(file: &'static str, code: Code) -> Self {
        Self { file, code, index: Index(OnceLock::new()) }
    }

    /// The compiled code.
    pub fn code(&self) -> &Code {
        &self.code
    }

    /// Loads it, unless the device has already.
    pub(crate) fn load(&self, device: &RawDevice) -> Result<Arc<Module>> {
        let mut loaded = device.embedded();
        if let Some(found) = loaded.get(&self.index.get()) {
            return Ok(found.clone());
        }
        let new = device.load(&self.code).map_err(|error| error.context(format!("cannot load {}", self.file)))?;
        loaded.insert(self.index.get(), new.clone());
        Ok(new)
    }
}

impl EmbeddedKernel {
    /// `interface_json` is a serialised [`spg_abi::Interface`].
    pub const fn new(module: &'static EmbeddedModule, interface_json: &'static str) -> Self {
        Self { module, interface_json, index: Index(OnceLock::new()) }
    }

    /// The module that holds it.
    pub fn module(&self) -> &'static EmbeddedModule {
        self.module
    }

    /// Loads it, and its module if the device has not already.
    #[cold]
    pub fn load(&self, device: &RawDevice) -> Result<Arc<Program>> {
        let interface = serde_json::from_str(self.interface_json).map_err(|error| {
            Error::invalid(format!("{} was built by another version of spg-build ({error})", self.module.file))
                .with_help("use spg's own")
        })?;
        Program::load(device, &self.module.load(device)?, interface)
    }

    #[inline]
    pub(crate) fn index(&self) -> usize {
        self.index.get()
    }
}
