//! Whether a device guards its kernels, and the report in which they tell of a bad access.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use spg_abi::ApiKind;
use spg_ptx::passes::guard::{Explainer, Fault, REPORT_WORDS, report_tag};

use super::backend::{Backend, Download, Fence, RunsPtx};
use super::device::RawDevice;
use super::region::Region;
use crate::base::backing::{Storage, describe};
use crate::base::{DeviceInfo, Error, ErrorKind, Result};

pub(crate) struct Guard {
    is_on: AtomicBool,
    /// Made for the first guarded launch.
    report: OnceLock<Report>,
}

/// It holds one bad access: the first since the host last took one.
pub(crate) struct Report {
    pub(crate) words: Arc<Region>,
    /// On the device, where a million threads can ask for it at once.
    pub(crate) claim: Arc<Region>,
    /// By tag: a kernel, and the name of the node that launches it.
    senders: Mutex<Vec<(Arc<Explainer>, Option<String>)>>,
}

impl Guard {
    pub(super) fn from_environment(device: &DeviceInfo) -> Self {
        let is_asked = std::env::var_os("SPG_GUARD").is_some_and(|value| !value.is_empty() && value != "0");
        if is_asked && device.api == ApiKind::Vulkan {
            warn("SPG_GUARD does not check shaders on Vulkan; run them on CUDA");
        }
        Self { is_on: is_asked.into(), report: OnceLock::new() }
    }

    #[inline]
    pub(crate) fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    pub(crate) fn set(&self, is_on: bool) {
        self.is_on.store(is_on, Ordering::Relaxed);
    }

    /// A bad access that no call was there to report is still told.
    pub(super) fn close(&self, backend: &dyn Backend) {
        if self.report.get().is_some()
            && backend.synchronize().is_ok()
            && let Err(error) = self.check(backend)
        {
            warn(error);
        }
    }

    /// Takes the bad access that has been reported, if any, so that another can be.
    #[inline]
    fn check(&self, backend: &dyn Backend) -> Result<()> {
        let Some((report, ptx)) = self.report.get().and_then(|report| Some((report, backend.runs_ptx()?))) else {
            return Ok(());
        };
        let senders = report.senders.lock();
        let Some(words) = ptx.take_mail(&report.words)? else { return Ok(()) };
        // Launches that are under way still find the claim taken. A lost device says so in its next call.
        _ = backend.write(&report.claim, &[0; 8]);
        let sender = report_tag(&words).and_then(|tag| senders.get(tag as usize));
        let Some((Fault { message, location, .. }, node)) =
            sender.and_then(|(kernel, node)| Some((kernel.explain(&words)?, node)))
        else {
            return Err(Error::new(ErrorKind::DeviceLost, "a kernel wrote over the guard's report")
                .with_help("run with SPG_DEVICE=cpu, and the simulator will give the line and the thread"));
        };
        let error = location.into_iter().fold(Error::new(ErrorKind::DeviceLost, message), Error::at);
        Err(node.iter().fold(error, |error, node| error.context(format!("node `{node}`"))))
    }
}

/// Whoever asks for the guard must learn what it misses, with or without a subscriber to `tracing`.
pub(super) fn warn(text: impl Display) {
    _ = writeln!(std::io::stderr(), "spg: warning: {text}");
}

impl Report {
    /// A new tag for the reports of a kernel in a node.
    pub(super) fn new_tag(&self, kernel: &Arc<Explainer>, node: Option<&str>) -> u64 {
        let mut senders = self.senders.lock();
        senders.push((kernel.clone(), node.map(str::to_owned)));
        senders.len() as u64 - 1
    }
}

impl RawDevice {
    pub(crate) fn guard_report(&self, ptx: &dyn RunsPtx) -> Result<&Report> {
        if let Some(report) = self.guard().report.get() {
            return Ok(report);
        }
        let words = describe::<u64, Storage>(ApiKind::Cuda, REPORT_WORDS);
        let words = Arc::new(Region::whole(self.identity().clone(), words, ptx.mailbox(&words)?));
        let claim = self.allocate(&describe::<u64, Storage>(ApiKind::Cuda, 1))?.region().clone();
        Ok(self.guard().report.get_or_init(|| Report { words, claim, senders: Mutex::default() }))
    }

    /// Fails with the bad access that a guarded kernel has reported by now, once. It does not wait.
    #[inline]
    pub(crate) fn check_guard(&self) -> Result<()> {
        self.guard().check(self.backend())
    }
}

/// A fence or a read, which also fails if a guarded kernel before it had a bad access.
pub(crate) struct Checked<T: ?Sized>(pub(crate) RawDevice, pub(crate) Box<T>);

impl Checked<dyn Fence> {
    pub(crate) fn is_done(&self) -> Result<bool> {
        self.1.is_done().and_then(|is_done| self.0.check_guard().map(|()| is_done))
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.1.wait().and_then(|()| self.0.check_guard())
    }
}

impl Checked<dyn Download> {
    pub(crate) fn is_ready(&mut self) -> Result<bool> {
        self.1.is_ready()
    }

    pub(crate) fn finish(self, bytes: &mut [u8]) -> Result<()> {
        self.1.finish(bytes).and_then(|()| self.0.check_guard())
    }
}
