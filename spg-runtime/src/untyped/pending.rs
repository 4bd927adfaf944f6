//! What this thread has recorded but not yet submitted, and so must not overtake.
//!
//! The lists are the thread's own, since another thread's work simply runs before or after the whole frame.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What a frame does with an allocation, or with a module's constants.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// It took the allocation from a pool, which leaves the contents as they are.
    Take,
    Read,
    Write,
}

/// One recorder's claim to its list. It counts submissions, so that any thread can void the list at once.
#[derive(Clone, Default)]
pub(crate) struct Pending(Arc<AtomicU64>);

#[derive(Default)]
struct List {
    owner: Pending,
    /// The owner's count when the list was begun.
    begun_at: u64,
    accesses: Vec<(u64, Access)>,
}

thread_local! {
    /// As many as frames have been nested.
    static LISTS: RefCell<Vec<List>> = const { RefCell::new(Vec::new()) };
}

/// A thread that is ending may have lost its lists, and then has nothing pending.
#[inline]
fn with_lists<R: Default>(look: impl FnOnce(&mut Vec<List>) -> R) -> R {
    LISTS.try_with(|lists| look(&mut lists.borrow_mut())).unwrap_or_default()
}

impl List {
    #[inline]
    fn is_open(&self) -> bool {
        self.owner.0.load(Relaxed) == self.begun_at
    }

    #[inline]
    fn is_of(&self, owner: &Pending) -> bool {
        Arc::ptr_eq(&self.owner.0, &owner.0)
    }

    fn has(&self, id: u64, matters: impl Fn(Access) -> bool) -> bool {
        self.is_open() && self.accesses.iter().any(|&(known, access)| known == id && matters(access))
    }
}

impl Pending {
    #[inline]
    pub(crate) fn note(&self, id: u64, access: Access) {
        with_lists(|lists| {
            let at = lists.iter().position(|list| list.is_of(self)).unwrap_or_else(|| self.claim(lists));
            let list = &mut lists[at];
            if !list.is_open() {
                list.begun_at = self.0.load(Relaxed);
                list.accesses.clear();
            }
            list.accesses.push((id, access));
        });
    }

    /// Takes over a list that is not open, or adds one.
    fn claim(&self, lists: &mut Vec<List>) -> usize {
        let at = lists.iter().position(|list| !list.is_open()).unwrap_or(lists.len());
        lists.resize_with(lists.len().max(at + 1), List::default);
        lists[at].owner = self.clone();
        lists[at].begun_at = u64::MAX;
        at
    }

    #[inline]
    pub(crate) fn clear(&self) {
        self.0.store(self.0.load(Relaxed) + 1, Relaxed);
    }

    /// Whether the result would change if this ran before a frame that it is nested in.
    #[inline]
    pub(crate) fn would_overtake(&self) -> bool {
        let clash = |inner, outer| {
            matches!((inner, outer), (Access::Write, Access::Read | Access::Write) | (Access::Read, Access::Write))
        };
        with_lists(|lists| {
            let Some(own) = lists.iter().find(|list| list.is_of(self) && list.is_open()) else { return false };
            let mut outer_frames = lists.iter().filter(|list| !list.is_of(self));
            outer_frames.any(|outer| own.accesses.iter().any(|&(id, inner)| outer.has(id, |it| clash(inner, it))))
        })
    }
}

/// Whether a frame that this thread is recording has such an access to `id`.
pub(super) fn is_pending(id: u64, matters: impl Fn(Access) -> bool) -> bool {
    with_lists(|lists| lists.iter().any(|list| list.has(id, &matters)))
}
