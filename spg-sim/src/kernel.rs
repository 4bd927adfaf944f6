//! A decoded kernel.

use crate::{Error, ErrorKind, Launch, Module, Result};

/// A kernel that is ready to run. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Kernel {
    module: Module,
    entry: usize,
}

impl Kernel {
    /// The most shared memory that a block may have, static and dynamic together, as on an H100.
    pub const MAX_SHARED_BYTES: u32 = 227 * 1024;

    pub(crate) fn decode(module: Module, entry: usize) -> Result<Self> {
        Ok(Self { module, entry })
    }

    /// The most threads that a block may have.
    pub fn max_threads(&self) -> u32 {
        self.module.0.ptx.functions[self.entry].max_threads().map_or(1024, |threads| threads.min(1024))
    }

    /// The size of the kernel's `__shared__` variables.
    pub fn static_shared_bytes(&self) -> u32 {
        0
    }

    /// Runs the kernel to its end, then prints what it printed to standard output.
    pub fn launch(&self, _launch: &Launch<'_>) -> Result<()> {
        Err(Error::new(ErrorKind::Unsupported, "execution is not written yet"))
    }
}
