//! Long calls, during which other threads run and Ctrl-C works.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::prelude::*;
use spg::DeviceKind;
use spg::named::AnyResource;

use crate::error::{Result, without_panic};

const POLL: Duration = Duration::from_millis(20);
/// The compilers' readers recurse, and get as much on a main thread.
const STACK_BYTES: usize = 8 << 20;

/// Does `work` on another thread. After a signal's exception a simulator stops, and other work ends unheard.
pub(crate) fn interruptibly<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, mut receiver) = mpsc::channel();
    let stop = Arc::new(AtomicBool::new(false));
    let stop_seen = stop.clone();
    let thread = std::thread::Builder::new().name("spg".into()).stack_size(STACK_BYTES).spawn(move || {
        spg_sim::stop_when(stop_seen);
        _ = sender.send(without_panic(work));
    });
    thread.map_err(|cause| spg::Error::other(cause).context("cannot start a thread"))?;
    loop {
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(POLL)) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| stop.store(true, Relaxed))?,
            Err(RecvTimeoutError::Disconnected) => unreachable!("the thread sends before it ends"),
        }
    }
}

/// A resource's bytes, after all submitted work. The simulator has done its work already.
pub(crate) fn read(py: Python<'_>, resource: AnyResource) -> Result<Vec<u8>> {
    match resource.device().info().kind() {
        DeviceKind::Simulator => Ok(py.detach(|| resource.read())?),
        _ => interruptibly(py, move || Ok(resource.read()?)),
    }
}
