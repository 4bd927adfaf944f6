//! Holds memory that Python has let go of until the GPU is done with it.
//!
//! A launch only notes its arrays. While there are any, a thread asks the GPU now and then, and drops them.

use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;
use parking_lot::{Mutex, RwLock};
use pyo3::prelude::*;
use spg::interop::cudarc_0_19::cudarc::driver::{CudaStream, sys};
use spg::named::AnyResource;

use crate::array::Data;

const POLL: Duration = Duration::from_millis(10);
const PATIENCE: Duration = Duration::from_secs(10);
/// With this many bytes held that Python has let go of, a launch waits for the GPU.
const MAX_BACKLOG: usize = 1 << 30;

/// Whether the interpreter is ending. A thread holds it while it calls the driver or Python.
static IS_ENDING: RwLock<bool> = RwLock::new(false);

pub(crate) struct Keeper {
    stream: Arc<CudaStream>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By their addresses, each with the mark of its last use. One that starts at the same place has the same memory.
    arrays: HashMap<usize, (Arc<Data>, u64)>,
    /// Our own memory, which a library may still use in a stream that we cannot name.
    returned: Vec<AnyResource>,
    mark: u64,
    /// What was added since the backlog was last counted.
    new_bytes: usize,
    has_thread: bool,
}

impl Keeper {
    pub(super) fn new(stream: Arc<CudaStream>) -> Arc<Self> {
        Arc::new(Self { stream, state: Mutex::default() })
    }

    /// Holds the arrays of work that has been submitted, by their addresses. True if the caller should wait for it.
    #[inline]
    pub(crate) fn keep<'a>(
        self: &Arc<Self>,
        py: Python<'_>,
        arrays: impl Iterator<Item = (usize, &'a Arc<Data>)>,
    ) -> bool {
        let state = &mut *self.state.lock();
        state.mark += 1;
        for (address, array) in arrays {
            let (_, mark) = state.arrays.entry(address).or_insert_with(|| {
                state.new_bytes += array.bytes();
                (array.clone(), 0)
            });
            *mark = state.mark;
        }
        self.start_thread(state);
        if state.new_bytes < MAX_BACKLOG {
            return false;
        }
        state.new_bytes = 0;
        let orphans = state.arrays.values().filter(|(array, _)| Arc::strong_count(array) == 1 && array.is_orphan(py));
        orphans.map(|(array, _)| array.bytes()).sum::<usize>() >= MAX_BACKLOG
    }

    /// Holds a resource until every stream has done what it has now.
    pub(super) fn keep_for_all_streams(self: &Arc<Self>, resource: AnyResource) {
        let state = &mut *self.state.lock();
        state.returned.push(resource);
        self.start_thread(state);
    }

    /// Stands for the work that has been submitted so far.
    pub(crate) fn mark(&self) -> u64 {
        self.state.lock().mark
    }

    /// The arrays that only the work up to `mark` used. They are dropped by the caller, since that may run Python.
    #[must_use]
    pub(crate) fn take_until(&self, mark: u64) -> Vec<Arc<Data>> {
        self.state.lock().arrays.extract_if(|_, (_, used)| *used <= mark).map(|(_, (array, _))| array).collect()
    }

    #[inline]
    fn start_thread(self: &Arc<Self>, state: &mut State) {
        if !state.has_thread {
            let keeper = self.clone();
            let watch = move || while keeper.release_some().is_some() {};
            state.has_thread = std::thread::Builder::new().name("spg-keeper".into()).spawn(watch).is_ok();
        }
    }

    /// `None` once the thread has no more to do.
    fn release_some(&self) -> Option<()> {
        std::thread::sleep(POLL);
        let (mark, returned) = {
            let mut state = self.state.lock();
            state.has_thread = !(state.arrays.is_empty() && state.returned.is_empty());
            state.has_thread.then(|| (state.mark, std::mem::take(&mut state.returned)))?
        };
        // An error means a lost GPU, which uses nothing any more.
        let event = unless_ending(|| {
            let mut mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
            // SAFETY: the pointer is to a live local. In any other mode, our questions would end torch's captures.
            _ = unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) };
            if !returned.is_empty() {
                _ = self.stream.context().synchronize();
            }
            drop(returned);
            self.stream.record_event(None).ok()
        });
        while unless_ending(|| event.as_ref().is_some_and(|event| event.try_is_complete() == Ok(false))) {
            std::thread::sleep(POLL);
        }
        let done = self.take_until(mark);
        unless_ending(|| {
            drop(event);
            if !done.is_empty() {
                Python::try_attach(|_| drop(done));
            }
        });
        Some(())
    }
}

/// A thread that finds the interpreter ending sleeps until the process does, so that it drops nothing either.
fn unless_ending<T>(work: impl FnOnce() -> T) -> T {
    let is_ending = IS_ENDING.read();
    if *is_ending {
        drop(is_ending);
        loop {
            std::thread::park();
        }
    }
    work()
}

/// Called before the interpreter and the driver are taken down.
#[pyfunction]
pub(crate) fn stop_keepers(py: Python<'_>) {
    // A forked process may have the lock without the thread that took it.
    py.detach(|| IS_ENDING.try_write_for(PATIENCE).into_iter().for_each(|mut is_ending| *is_ending = true));
}
