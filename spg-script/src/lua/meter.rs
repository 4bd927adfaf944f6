//! Counts what a script uses.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use mlua::Lua;

use super::clock::processor_time;
use crate::limits::{Charge, Limit, Limits};

/// What making one item counts as, in instructions.
pub(super) const CALL_COST: usize = 20;

/// The processor's clock costs a system call, so it is read only after this much time on the wall's.
const CLOCK_INTERVAL: Duration = Duration::from_millis(5);

pub(super) struct Meter {
    pub(super) limits: Limits,
    call: Mutex<Usage>,
    /// What items hold outside Lua's heap.
    held_bytes: Arc<AtomicUsize>,
    /// The size that Lua's heap may reach: the limit, above what the compiled script takes.
    heap_limit: AtomicUsize,
}

/// What the current call has used.
#[derive(Default)]
pub(super) struct Usage {
    pub(super) frame: u64,
    instructions: u64,
    log_bytes: usize,
    clock_read_at: Option<Instant>,
    processor_start: Option<Duration>,
    pub(super) exceeded: Option<Limit>,
    /// The script's line at the first error, or 0.
    pub(super) failed_line: u32,
}

impl Meter {
    pub(super) fn new(limits: Limits) -> Self {
        Self { limits, call: Mutex::default(), held_bytes: Arc::default(), heap_limit: AtomicUsize::new(usize::MAX) }
    }

    /// Allows the limit's worth of memory above what is in use now.
    pub(super) fn limit_memory(&self, lua: &Lua) -> mlua::Result<()> {
        let limit = lua.used_memory().saturating_add(self.limits.memory_bytes);
        self.heap_limit.store(limit, Relaxed);
        lua.set_memory_limit(limit).map(drop)
    }

    pub(super) fn begin_call(&self, frame: u64) {
        *self.usage() = Usage { frame, ..Usage::default() };
    }

    pub(super) fn usage(&self) -> MutexGuard<'_, Usage> {
        self.call.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts instructions, and tells whether the script may go on.
    pub(super) fn count(&self, instructions: u64) -> bool {
        let mut usage = self.usage();
        usage.instructions = usage.instructions.saturating_add(instructions);
        if usage.instructions > self.limits.instructions {
            usage.exceeded.get_or_insert(Limit::Instructions);
        }
        let now = Instant::now();
        if now - *usage.clock_read_at.get_or_insert(now) > CLOCK_INTERVAL {
            usage.clock_read_at = Some(now);
            let time = processor_time();
            if time.saturating_sub(*usage.processor_start.get_or_insert(time)) > self.limits.call_time() {
                usage.exceeded.get_or_insert(Limit::Time);
            }
        }
        usage.exceeded.is_none()
    }

    /// Counts the host's work on a script's data, in instructions.
    pub(super) fn work(&self, instructions: usize) -> mlua::Result<()> {
        if self.count(instructions as u64) { Ok(()) } else { Err(self.stop(Limit::Instructions)) }
    }

    pub(super) fn log(&self, bytes: usize) -> mlua::Result<()> {
        let mut usage = self.usage();
        usage.log_bytes = usage.log_bytes.saturating_add(bytes);
        let fits = usage.log_bytes <= self.limits.log_bytes;
        drop(usage);
        if fits { Ok(()) } else { Err(self.stop(Limit::Log)) }
    }

    pub(super) fn hold(&self, lua: &Lua, bytes: usize) -> mlua::Result<Charge> {
        let fits = || lua.used_memory() + self.held_bytes.load(Relaxed) + bytes <= self.heap_limit.load(Relaxed);
        // Dead items give their bytes back when they are finalised, which can take two collections.
        for _ in 0..2 {
            if !fits() {
                lua.gc_collect()?;
            }
        }
        if !fits() {
            return Err(self.stop(Limit::Memory));
        }
        Ok(Charge::new(&self.held_bytes, bytes))
    }

    /// The error that ends the call. Its text comes from the limit that was exceeded first.
    fn stop(&self, limit: Limit) -> mlua::Error {
        self.usage().exceeded.get_or_insert(limit);
        mlua::Error::runtime("over a limit")
    }
}
