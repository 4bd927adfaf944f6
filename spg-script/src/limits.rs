//! How much a script may use.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// How much a launch script may use. A script that goes over a limit fails its node, and the error names the limit.
///
/// ```
/// # use spg_script::Limits;
/// let mut limits = Limits::default();
/// limits.memory_bytes = 100 << 20;
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The script's own data, and what spg holds for it. 10 MiB by default.
    pub memory_bytes: usize,
    /// Lua instructions in one call, spg's work on the script's data included. A million by default.
    pub instructions: u64,
    /// Processor time in one call, which stops a few instructions that each do much work. 0.6 seconds by default,
    /// and in effect as many times more as `instructions` is above its default.
    pub time: Duration,
    /// Text from `print`, `info` and `warning` in one call. 64 KiB by default.
    pub log_bytes: usize,
    /// The device memory of one node's outputs and `self.memory`. 2 GiB by default.
    pub resource_bytes: usize,
    /// The device memory of one launch's uploads. 256 MiB by default.
    pub upload_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory_bytes: 10 << 20,
            instructions: 1_000_000,
            time: Duration::from_millis(600),
            log_bytes: 64 << 10,
            resource_bytes: 2 << 30,
            upload_bytes: 256 << 20,
        }
    }
}

/// One of the [`Limits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    Memory,
    Instructions,
    Time,
    Log,
    Resources,
    Uploads,
}

impl Limits {
    /// The time that one call may take.
    pub(crate) fn call_time(&self) -> Duration {
        let factor = self.instructions.div_ceil(Self::default().instructions).clamp(1, u32::MAX.into());
        self.time.saturating_mul(factor as u32)
    }

    /// What happened, and the ways out.
    pub(crate) fn explain(&self, limit: Limit) -> (String, String) {
        let in_kernel = "do the work in the kernel";
        let (name, amount, advice, field) = match limit {
            Limit::Memory => ("memory", bytes(self.memory_bytes), "pass large data as an input", "memory_bytes"),
            Limit::Instructions => ("instruction", format!("{} a call", self.instructions), in_kernel, "instructions"),
            Limit::Time => {
                let amount = format!("{:?} a call, which backs up the instruction limit", self.call_time());
                ("time", amount, in_kernel, "time")
            }
            Limit::Log => ("log", format!("{} a call", bytes(self.log_bytes)), "log less", "log_bytes"),
            Limit::Resources => ("resource memory", bytes(self.resource_bytes), "check the sizes", "resource_bytes"),
            Limit::Uploads => ("upload memory", bytes(self.upload_bytes), "check the sizes", "upload_bytes"),
        };
        (
            format!("the script went over its {name} limit of {amount}"),
            format!("{advice}, or have the host program raise `Limits::{field}`"),
        )
    }
}

/// Bytes that count against a script's memory until this is dropped.
pub(crate) struct Charge {
    bytes: usize,
    account: Arc<AtomicUsize>,
}

impl Charge {
    pub(crate) fn new(account: &Arc<AtomicUsize>, bytes: usize) -> Self {
        account.fetch_add(bytes, Relaxed);
        Self { bytes, account: account.clone() }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.account.fetch_sub(self.bytes, Relaxed);
    }
}

fn bytes(count: usize) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|(bits, _)| count > 0 && count.trailing_zeros() >= *bits) {
        Some((bits, unit)) => format!("{} {unit}", count >> bits),
        None => format!("{count} bytes"),
    }
}
