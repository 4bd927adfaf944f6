//! The semaphore by which the two APIs take turns, and the thread that frees one of them when the other is lost.
//!
//! It takes a thread, since a wait for CUDA can be inside any call of its driver, and cannot be given a time limit.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Once};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::RwLock;

use super::import::ImportedSemaphore;
use crate::backend::cuda::Context;
use crate::backend::vulkan::Submitter;
use crate::backend::vulkan::share::Timeline;
use crate::base::{Error, ErrorKind, Result};

const PATIENCE: Duration = Duration::from_millis(100);

/// Held for reading by a watching thread that calls a driver, and for good once the process is ending.
static DRIVERS: RwLock<()> = RwLock::new(());

/// The drivers take themselves apart after this, and would crash under a call.
extern "C" fn stop_watching() {
    std::mem::forget(DRIVERS.try_write_for(10 * PATIENCE));
}

/// One semaphore, as each API sees it.
pub(super) struct Turns {
    pub(super) cuda: ImportedSemaphore,
    pub(super) vulkan: Timeline,
    /// What the semaphore reaches when all that was submitted is done.
    pub(super) submitted: AtomicU64,
    is_closed: AtomicBool,
}

/// The watch goes on after this is dropped, until the last turn has been taken.
pub(super) struct Watch {
    pub(super) turns: Arc<Turns>,
    thread: Option<JoinHandle<()>>,
}

impl Watch {
    pub(super) fn start(context: &Arc<Context>, vulkan: &Arc<Submitter>) -> Result<Self> {
        static AT_EXIT: Once = Once::new();
        // SAFETY: the function needs nothing but a static. Both drivers are loaded, so it runs before their handlers.
        AT_EXIT.call_once(|| _ = unsafe { libc::atexit(stop_watching) });
        let (timeline, handle) = Timeline::new(vulkan)?;
        let turns = Arc::new(Turns {
            cuda: ImportedSemaphore::new(context, handle)?,
            vulkan: timeline,
            submitted: AtomicU64::new(0),
            is_closed: AtomicBool::new(false),
        });
        let watched = turns.clone();
        let thread = thread::Builder::new().name("spg-hand-over".into()).spawn(move || watched.watch())?;
        Ok(Self { turns, thread: Some(thread) })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let Some(thread) = self.thread.take() else { return };
        self.turns.is_closed.store(true, SeqCst);
        thread.thread().unpark();
        // The thread keeps both devices open.
        if self.turns.is_done() {
            let _ = thread.join();
        }
    }
}

impl Turns {
    fn is_done(&self) -> bool {
        self.vulkan.count().is_some_and(|count| count >= self.submitted.load(SeqCst))
    }

    fn watch(self: Arc<Self>) {
        let mut finished = 0;
        loop {
            thread::park_timeout(PATIENCE);
            let _calling = DRIVERS.read();
            let is_closed = self.is_closed.load(SeqCst);
            let submitted = self.submitted.load(SeqCst);
            if finished == submitted || self.is_done() {
                finished = submitted;
            } else if self.spread_loss() {
                self.release();
                finished = submitted;
            }
            if is_closed && finished == submitted {
                return drop(self);
            }
        }
    }

    /// If one device is lost, so is the other, since it would go on with contents that never came.
    fn spread_loss(&self) -> bool {
        let (context, gpu) = (&self.cuda.context, &self.vulkan.submitter.gpu);
        let is_loss = |error: &Error| error.kind() == ErrorKind::DeviceLost;
        // Vulkan is asked first, since CUDA's driver may be held up by its wait.
        if let Some(fault) = gpu.is_done(gpu.ticket()).err().filter(is_loss) {
            context.lose(fault.context("CUDA was waiting for Vulkan"));
            return true;
        }
        let fault = if context.is_idle() { None } else { context.check_not_lost().err() };
        fault.map(|fault| gpu.lose(fault.context("Vulkan was waiting for CUDA"))).is_some()
    }

    /// Takes the turns of the lost device. Vulkan allows only the next one, after the other device's.
    fn release(&self) {
        while !self.is_done() {
            if self.vulkan.raise_by_one().is_none() {
                return self.cuda.release(self.submitted.load(SeqCst));
            }
            thread::sleep(Duration::from_millis(1));
        }
    }
}
