//! A decoded kernel.

use std::fmt;
use std::io::Write;
use std::sync::Arc;

use crate::module::Item;
use crate::program::{self, Program};
use crate::{Error, ErrorKind, Launch, Module, Result, decode, names, run};

const MAX_THREADS: u32 = 1024;
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];

/// A kernel that is ready to run. Clones are cheap.
#[derive(Clone)]
pub struct Kernel {
    module: Module,
    entry: usize,
    program: Arc<Program>,
}

impl Module {
    /// Decodes the kernel with this (mangled) name and all that it calls. Keep the result: decoding is not cached.
    ///
    /// Fails with [`ErrorKind::Unsupported`] if any of that is not simulated.
    pub fn kernel(&self, symbol: &str) -> Result<Kernel> {
        let mut refusal = None;
        for module in self.versions() {
            let Some(Item::Function(index)) = module.0.item(symbol) else { continue };
            let function = &module.0.ptx.functions[index];
            // An `#if` without an `#else` leaves older GPUs a stub, which would pass for the kernel.
            if !function.is_entry || refusal.is_some() && !may_write(function) {
                continue;
            }
            match Kernel::decode(module.clone(), index) {
                Err(error) if error.kind() == ErrorKind::Unsupported => refusal = refusal.or(Some(error)),
                outcome => return outcome,
            }
        }
        Err(refusal.unwrap_or_else(|| {
            let known: Vec<_> = self.0.ptx.entries().map(|entry| format!("`{}`", entry.name)).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            Error::argument(format!("the module has no kernel `{symbol}`; it has {known}"))
        }))
    }
}

fn may_write(function: &spg_ptx::Function) -> bool {
    function.instructions.iter().any(|it| matches!(it.opcode(), "st" | "sust" | "atom" | "red" | "sured" | "call"))
}

impl Kernel {
    /// The most shared memory that a block may have, static and dynamic together, as on an H100.
    pub const MAX_SHARED_BYTES: u32 = program::MAX_SHARED_BYTES;

    fn decode(module: Module, entry: usize) -> Result<Self> {
        let function = &module.0.ptx.functions[entry];
        let in_kernel = |error: Error| error.at(format_args!("kernel `{}`", names::plain(&function.name)));
        if !function.is_defined {
            return Err(in_kernel(Error::new(ErrorKind::InvalidPtx, "it is declared but not defined")));
        }
        let program = Arc::new(decode::decode(&module.0, entry).map_err(in_kernel)?);
        if function.needs_clusters {
            return Err(in_kernel(Error::not_simulated("clusters").located(module.0.position([(entry, 0)]))));
        }
        Ok(Self { module, entry, program })
    }

    fn function(&self) -> &spg_ptx::Function {
        &self.module.0.ptx.functions[self.entry]
    }

    /// The target of the PTX that it comes from, such as 90.
    pub fn architecture(&self) -> u32 {
        self.module.0.ptx.architecture()
    }

    /// The most threads that a block may have.
    pub fn max_threads(&self) -> u32 {
        self.function().max_threads().map_or(MAX_THREADS, |threads| threads.min(MAX_THREADS))
    }

    /// The size of the kernel's `__shared__` variables.
    pub fn static_shared_bytes(&self) -> u32 {
        self.program.static_shared_bytes
    }

    /// Runs the kernel to its end or its first fault, then passes what it printed to standard output.
    pub fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let mut output = Vec::new();
        let outcome = self.launch_capturing(launch, &mut output);
        // A closed pipe is no fault of the kernel's.
        let _ = std::io::stdout().write_all(&output);
        outcome
    }

    /// The same as [`launch`](Self::launch), but adds what the kernel prints to `output`.
    pub fn launch_capturing(&self, launch: &Launch<'_>, output: &mut Vec<u8>) -> Result<()> {
        let refusal =
            |problem: String| Error::argument(format!("kernel `{}`: {problem}", names::plain(&self.function().name)));
        self.validate(launch).map_err(refusal)?;
        run::run(&self.module.0, &self.program, self.entry, launch, output)
    }

    fn validate(&self, launch: &Launch<'_>) -> std::result::Result<(), String> {
        let &Launch { grid, block, shared_bytes, params, .. } = launch;
        for (what, size, limit) in [("grid", grid, MAX_GRID), ("block", block, MAX_BLOCK)] {
            if size.iter().zip(limit).any(|(side, limit)| !(1..=limit).contains(side)) {
                return Err(format!("the {what} is {size:?}, but must lie between [1, 1, 1] and {limit:?}"));
            }
        }
        let (function, threads) = (self.function(), block.iter().product::<u32>());
        if threads > self.max_threads() {
            return Err(format!("the block has {threads} threads, but may have at most {}", self.max_threads()));
        }
        if let Some(required) = function.required_block.filter(|&required| required != block) {
            return Err(format!("the block is {block:?}, but must be {required:?}"));
        }
        let shared = u64::from(shared_bytes) + u64::from(self.static_shared_bytes());
        if shared > Self::MAX_SHARED_BYTES.into() {
            return Err(format!(
                "the block needs {shared} bytes of shared memory, but may have at most {}",
                Self::MAX_SHARED_BYTES
            ));
        }
        if params.len() < self.program.param_bytes {
            return Err(format!(
                "it takes {} bytes of arguments, but was given {}",
                self.program.param_bytes,
                params.len()
            ));
        }
        Ok(())
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.function().name).finish()
    }
}
