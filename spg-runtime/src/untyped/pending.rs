//! What a thread has recorded but not yet submitted, and so must not overtake.
//!
//! A thread looks only at the frames that it began or recorded for. Its other work runs before or after a whole frame.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

/// What a frame does with an allocation, or with a module's constants.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// One recorder's accesses, by the id of the allocation or module.
#[derive(Default)]
pub(crate) struct Pending {
    accesses: Mutex<Vec<(u64, Access)>>,
    /// Counts the frames that have ended, so that any thread can release all those that took part.
    frame: AtomicU64,
}

thread_local! {
    /// The frames in which this thread has a part, each with its number.
    static JOINED: RefCell<Vec<(Arc<Pending>, u64)>> = const { RefCell::new(Vec::new()) };
}

impl Pending {
    /// Gives this thread a part in the present frame.
    #[inline]
    pub(crate) fn join(self: &Arc<Self>) {
        let now = self.frame.load(Relaxed);
        // A thread that is ending may have lost its list.
        let _ = JOINED.try_with(|joined| {
            let mut joined = joined.borrow_mut();
            match joined.iter_mut().find(|(pending, _)| Arc::ptr_eq(pending, self)) {
                Some((_, frame)) => *frame = now,
                None => {
                    joined.retain(|(pending, frame)| pending.frame.load(Relaxed) == *frame);
                    joined.push((self.clone(), now));
                }
            }
        });
    }

    #[inline]
    pub(crate) fn note(self: &Arc<Self>, accesses: impl IntoIterator<Item = (u64, Access)>) {
        self.join();
        self.accesses.lock().extend(accesses);
    }

    #[inline]
    pub(crate) fn clear(&self) {
        self.accesses.lock().clear();
    }

    #[inline]
    pub(crate) fn end_frame(&self) {
        self.frame.store(self.frame.load(Relaxed) + 1, Relaxed);
    }

    /// Whether the result would change if this ran before a frame that it is nested in.
    #[inline]
    pub(crate) fn would_overtake(&self) -> bool {
        any_joined(|outer| {
            // A copy, so that no two of these locks are held at once.
            let own = if std::ptr::eq(outer, self) { Vec::new() } else { self.accesses.lock().clone() };
            own.into_iter().any(|access| outer.clashes(access))
        })
    }

    fn clashes(&self, (id, access): (u64, Access)) -> bool {
        let accesses = self.accesses.lock();
        accesses.iter().any(|&(known, recorded)| known == id && [access, recorded].contains(&Access::Write))
    }
}

/// Whether the result would change if this access came before a frame that this thread is recording.
pub(super) fn would_overtake(id: u64, access: Access) -> bool {
    any_joined(|frame| frame.clashes((id, access)))
}

#[inline]
fn any_joined(test: impl Fn(&Pending) -> bool) -> bool {
    let is_hit = |(pending, frame): &(Arc<Pending>, u64)| pending.frame.load(Relaxed) == *frame && test(pending);
    JOINED.try_with(|joined| joined.borrow().iter().any(is_hit)).unwrap_or(false)
}
