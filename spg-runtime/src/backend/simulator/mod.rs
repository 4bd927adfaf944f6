//! CUDA on the CPU, through `spg-sim`.

mod gaps;
mod intent;
mod launch;
mod memory;
mod options;
mod rewritten;

use std::error::Error as _;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use memory::Memory;
pub use options::SimulatorOptions;
pub(super) use options::stack_bytes;
use spg_abi::{ApiKind, Code, Description, Interface};

use crate::base::{DeviceInfo, DeviceKind, Error, ErrorKind, KernelLimits, Limits, Result, zeroed};
use crate::untyped::{Backend, Batch, Command, Counters, Object, Queue, Region, RunsPtx, own};

/// Does all work on the spot, and like a GPU is lost after a fault, so that programs behave the same on both.
pub(crate) struct Simulator {
    info: DeviceInfo,
    counters: Counters,
    stream: Arc<Stream>,
}

struct Stream {
    checks: spg_sim::Checks,
    /// The fault that lost the device.
    lost: OnceLock<Error>,
}

impl Simulator {
    pub(crate) fn new(options: SimulatorOptions) -> Self {
        Self {
            info: DeviceInfo::new(ApiKind::Cuda, DeviceKind::Simulator, "spg simulator"),
            counters: Counters::default(),
            stream: Arc::new(Stream { checks: options.checks, lost: OnceLock::new() }),
        }
    }
}

impl Stream {
    fn check(&self) -> Result<()> {
        self.lost.get().cloned().map_or(Ok(()), Err)
    }
}

impl Backend for Simulator {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn limits(&self) -> &Limits {
        &Limits::REFERENCE
    }

    fn counters(&self) -> &Counters {
        &self.counters
    }

    fn allocate(&self, description: &Description) -> Result<Object> {
        self.synchronize()?;
        Ok(Box::new(Memory::allocate(description)?))
    }

    fn load_module(&self, code: &Code) -> Result<Object> {
        match code {
            Code::Cuda { ptx, newer_ptx, .. } if !ptx.is_empty() => {
                let versions = newer_ptx.iter().chain([ptx]).map(|text| &**text);
                Ok(Box::new(spg_sim::Module::load_versions(versions).map_err(translate)?))
            }
            _ => Err(Error::new(ErrorKind::Unsupported, "the simulator runs PTX, and this code has none")
                .with_help("use a GPU, or the kernel's source or PTX")),
        }
    }

    fn load_kernel(&self, module: &Object, interface: &Interface) -> Result<(Object, KernelLimits)> {
        let kernel = own::<spg_sim::Module>(module).kernel(&interface.symbol).map_err(translate)?;
        let limits = KernelLimits::reference(interface, kernel.static_shared_bytes() as usize);
        Ok((Box::new(kernel), limits))
    }

    fn queue(&self) -> Box<dyn Queue> {
        Box::new(SimulatorQueue { stream: self.stream.clone(), times: Vec::new() })
    }

    fn write(&self, to: &Region, bytes: &[u8]) -> Result<()> {
        self.stream.check()?;
        memory::write(to, bytes)
    }

    fn read(&self, from: &Region, bytes: &mut [u8]) -> Result<()> {
        self.stream.check()?;
        memory::read(from, bytes)
    }

    fn check_written(&self, region: &Region) -> Result<()> {
        self.stream.check().and_then(|()| gaps::check(region))
    }

    fn synchronize(&self) -> Result<()> {
        self.stream.check()
    }

    fn runs_ptx(&self) -> Option<&dyn RunsPtx> {
        Some(self)
    }
}

struct SimulatorQueue {
    stream: Arc<Stream>,
    times: Vec<(usize, Range<Duration>)>,
}

impl Queue for SimulatorQueue {
    fn submit(&mut self, batch: Batch<'_>) -> Result<()> {
        self.stream.check()?;
        self.times.clear();
        let began = Instant::now();
        for (index, op) in batch.ops.iter().enumerate() {
            let start = began.elapsed();
            if let Err(error) = run(batch, index, self.stream.checks) {
                if error.kind() == ErrorKind::DeviceLost {
                    self.stream.lost.get_or_init(|| error.clone().context("the device is lost"));
                }
                let stage = error.source().and_then(|it| it.downcast_ref::<spg_sim::Error>()?.stage());
                let node = op.parts(batch.replaced).get(stage.unwrap_or(usize::MAX)).unwrap_or(op).node;
                return Err(error.in_node(node));
            }
            match self.times.last_mut() {
                Some((node, time)) if *node == op.node => time.end = began.elapsed(),
                _ if batch.timed => self.times.push((op.node, start..began.elapsed())),
                _ => {}
            }
        }
        Ok(())
    }

    fn timings(&mut self) -> Result<Vec<(usize, Range<Duration>)>> {
        Ok(std::mem::take(&mut self.times))
    }
}

fn run(batch: Batch<'_>, index: usize, checks: spg_sim::Checks) -> Result<()> {
    match &batch.ops[index].command {
        Command::Launch(launch) => launch::run(batch, index, launch, checks),
        Command::Discard { region, zero } => {
            if checks.strict {
                region.memory::<Memory>().forget()?;
            }
            // A kernel may rely on these zeros, so they count as written.
            if *zero { memory::zero(region) } else { Ok(()) }
        }
        Command::Foreign(_) => Ok(()),
        Command::Zero(region) => memory::zero(region),
        Command::Copy { from, to } => {
            let mut bytes = zeroed(from.description.bytes())?;
            memory::read(from, &mut bytes).and_then(|()| memory::write(to, &bytes))
        }
        Command::Upload { to, data } => memory::write(to, &batch.data[data.clone()]),
        Command::SetConstant { module, symbol, data } => {
            module.object::<spg_sim::Module>().write_global(symbol, 0, &batch.data[data.clone()]).map_err(translate)
        }
    }
}

fn translate(error: spg_sim::Error) -> Error {
    let kind = match error.kind() {
        spg_sim::ErrorKind::InvalidPtx | spg_sim::ErrorKind::Unsupported => ErrorKind::Unsupported,
        spg_sim::ErrorKind::InvalidArgument => ErrorKind::Invalid,
        spg_sim::ErrorKind::OutOfMemory => ErrorKind::OutOfMemory,
        _ => ErrorKind::DeviceLost,
    };
    let translated = Error::new(kind, error.message());
    let translated = error.help().into_iter().fold(translated, Error::with_help);
    error.location().cloned().into_iter().fold(translated, Error::at).with_source(error)
}
