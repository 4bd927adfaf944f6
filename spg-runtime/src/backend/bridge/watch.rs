//! The semaphores by which the two APIs wait for each other, and the thread that frees one when the other is lost.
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
use crate::base::Result;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Held for reading by a watching thread that calls a driver, and for good once the process is ending.
static DRIVERS: RwLock<()> = RwLock::new(());

/// The drivers take themselves apart after this, and would crash under a call.
extern "C" fn stop_watching() {
    std::mem::forget(DRIVERS.try_write_for(10 * POLL_INTERVAL));
}

/// The semaphore in which one API counts its finished copies, as each API sees it.
pub(super) struct Count {
    pub(super) in_cuda: ImportedSemaphore,
    pub(super) in_vulkan: Timeline,
    /// What it reaches when all that was submitted is done.
    pub(super) submitted: AtomicU64,
}

pub(super) struct Counts {
    pub(super) cuda: Count,
    pub(super) vulkan: Count,
    is_closed: AtomicBool,
}

/// The thread goes on after this is dropped, until the last copy is done.
pub(super) struct LossWatcher {
    pub(super) counts: Arc<Counts>,
    thread: Option<JoinHandle<()>>,
}

impl LossWatcher {
    pub(super) fn start(context: &Arc<Context>, vulkan: &Arc<Submitter>) -> Result<Self> {
        static AT_EXIT: Once = Once::new();
        // SAFETY: the function needs nothing but a static. Both drivers are loaded, so it runs before their handlers.
        AT_EXIT.call_once(|| _ = unsafe { libc::atexit(stop_watching) });
        let count = || -> Result<Count> {
            let (in_vulkan, handle) = Timeline::new(vulkan)?;
            Ok(Count { in_cuda: ImportedSemaphore::new(context, handle)?, in_vulkan, submitted: 0.into() })
        };
        let counts = Arc::new(Counts { cuda: count()?, vulkan: count()?, is_closed: false.into() });
        let watched = counts.clone();
        let thread = thread::Builder::new().name("spg-hand-over".into()).spawn(move || watched.watch())?;
        Ok(Self { counts, thread: Some(thread) })
    }
}

impl Drop for LossWatcher {
    fn drop(&mut self) {
        let Some(thread) = self.thread.take() else { return };
        self.counts.is_closed.store(true, SeqCst);
        thread.thread().unpark();
        // The thread keeps both devices open.
        if self.counts.are_done() {
            let _ = thread.join();
        }
    }
}

impl Counts {
    fn submitted(&self) -> [u64; 2] {
        [&self.cuda, &self.vulkan].map(|count| count.submitted.load(SeqCst))
    }

    /// Some drivers set a lost device's semaphores to the largest count, which is not "done".
    fn are_done(&self) -> bool {
        [&self.cuda, &self.vulkan].iter().all(|count| count.in_vulkan.count() == Some(count.submitted.load(SeqCst)))
    }

    fn watch(self: Arc<Self>) {
        let mut settled = [0; 2];
        loop {
            thread::park_timeout(POLL_INTERVAL);
            let Some(_calling) = DRIVERS.try_read() else { return std::mem::forget(self) };
            let is_closed = self.is_closed.load(SeqCst);
            let submitted = self.submitted();
            if settled == submitted || self.are_done() || self.release_if_lost(submitted) {
                settled = submitted;
                if is_closed {
                    return drop(self);
                }
            }
        }
    }

    /// If one device is lost, so is the other, since it would go on with contents that never came.
    fn release_if_lost(&self, [by_cuda, by_vulkan]: [u64; 2]) -> bool {
        let (context, gpu) = (&self.cuda.in_cuda.context, &self.cuda.in_vulkan.submitter.gpu);
        // Vulkan is asked first, since CUDA's driver may be held up by its wait.
        if let Some(fault) = gpu.loss() {
            context.lose(fault.context("CUDA was waiting for Vulkan"));
        } else if let (false, Err(fault)) = (context.is_idle(), context.check_not_lost()) {
            gpu.lose(fault.context("Vulkan was waiting for CUDA"));
        } else {
            return false;
        }
        // Another hand-over may have marked both as lost, so only trying shows which one still runs.
        if self.vulkan.in_cuda.release(by_vulkan).is_err() {
            self.cuda.in_vulkan.release(by_cuda);
        }
        true
    }
}
