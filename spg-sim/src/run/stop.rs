//! Stopping a long launch from another thread.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::{Error, Result};

thread_local! {
    static OF_THIS_THREAD: RefCell<Stop> = RefCell::default();
}

/// Once `flag` is set, the launches of this thread fail instead of starting another block.
pub fn stop_when(flag: Arc<AtomicBool>) {
    OF_THIS_THREAD.set(Stop(Some(flag)));
}

#[derive(Clone, Default)]
pub(super) struct Stop(Option<Arc<AtomicBool>>);

impl Stop {
    pub(super) fn of_this_thread() -> Self {
        OF_THIS_THREAD.try_with(|stop| stop.borrow().clone()).unwrap_or_default()
    }

    pub(super) fn check(&self) -> Result<()> {
        match &self.0 {
            Some(flag) if flag.load(Relaxed) => Err(Error::argument("the launch was interrupted".to_owned())),
            _ => Ok(()),
        }
    }
}
