//! The choice of language on CUDA, which runs both.

use std::cell::Cell;

thread_local! {
    static IS_SLANG: Cell<bool> = const { Cell::new(false) };
}

/// Calls `work`. The ready-made nodes that it runs on this thread launch their Slang on [`Cuda`](crate::Cuda) too, in
/// place of their CUDA C++.
///
/// It may hold one node's function, or a whole graph's `run`. It needs the features `cuda` and `slang`.
pub fn in_slang<R>(work: impl FnOnce() -> R) -> R {
    let _restore = Restore(IS_SLANG.replace(true));
    work()
}

pub(super) fn is_slang() -> bool {
    IS_SLANG.get()
}

/// Puts the former choice back, after a panic too.
struct Restore(bool);

impl Drop for Restore {
    fn drop(&mut self) {
        IS_SLANG.set(self.0);
    }
}
