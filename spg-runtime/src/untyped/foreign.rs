//! A caller's code that runs at its place in a frame, while the frame is submitted.

use std::any::Any;
use std::cell::{Cell, RefCell, RefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::pending::Access;
use super::region::Region;
use crate::base::{Error, Result};

pub(crate) struct Foreign {
    pub(crate) uses: Vec<(Arc<Region>, Access)>,
    pub(crate) work: RefCell<ForeignWork>,
}

pub(crate) enum ForeignWork {
    /// Runs between two batches. It is the last op of the first, whose queue passes over it.
    Host(Box<dyn FnMut() -> Result<()> + Send>),
    /// What only the device's back end knows how to call.
    Native(Box<dyn Any + Send>),
}

thread_local! {
    static IS_IN_FOREIGN_WORK: Cell<bool> = const { Cell::new(false) };
}

impl Foreign {
    pub(crate) fn is_on_host(&self) -> bool {
        matches!(*self.work.borrow(), ForeignWork::Host(_))
    }

    pub(crate) fn run_on_host(&self) -> Result<()> {
        match &mut *self.work.borrow_mut() {
            ForeignWork::Host(work) => call(work),
            ForeignWork::Native(_) => Ok(()),
        }
    }

    /// The work as the back end that it was recorded for knows it, unless it is for the host.
    pub(crate) fn native<W: 'static>(&self) -> Option<RefMut<'_, W>> {
        let native = RefMut::filter_map(self.work.borrow_mut(), |work| match work {
            ForeignWork::Host(_) => None,
            ForeignWork::Native(work) => Some(work.downcast_mut().expect("a back end sees only its own work")),
        });
        native.ok()
    }

    pub(crate) fn run_native<W: 'static>(&self, run: impl FnOnce(&mut W) -> Result<()>) -> Result<()> {
        self.native().map_or(Ok(()), |mut work| call(|| run(&mut work)))
    }
}

/// A panic becomes an error, since it would leave a back end half way through a submission.
fn call(work: impl FnOnce() -> Result<()>) -> Result<()> {
    IS_IN_FOREIGN_WORK.set(true);
    let result = catch_unwind(AssertUnwindSafe(work));
    IS_IN_FOREIGN_WORK.set(false);
    result.unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        Err(Error::other(format!("its foreign work panicked: {}", text.unwrap_or("for no stated reason"))))
    })
}

/// Foreign work runs under the order locks, so it would wait for ever to take one.
#[inline]
pub(crate) fn refuse_in_foreign_work() -> Result<()> {
    if !IS_IN_FOREIGN_WORK.get() {
        return Ok(());
    }
    Err(Error::invalid("foreign work cannot run a frame, or read or write a resource directly")
        .with_help("name the resource among those that the work uses"))
}
