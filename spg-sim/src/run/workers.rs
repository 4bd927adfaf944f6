//! The threads that run blocks.
//!
//! They are a pool of our own. A caller may hold a lock for which every thread of its own pool is waiting.

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// With the process that has its threads, which a forked one lacks. `None` if the system gives no threads.
static POOL: LazyLock<Option<(ThreadPool, u32)>> = LazyLock::new(|| {
    let pool = ThreadPoolBuilder::new().thread_name(|index| format!("spg-sim-{index}")).build().ok()?;
    Some((pool, std::process::id()))
});

fn pool() -> Option<&'static ThreadPool> {
    POOL.as_ref().filter(|(_, process)| *process == std::process::id()).map(|(pool, _)| pool)
}

pub(super) fn count() -> u64 {
    pool().map_or(1, |pool| pool.current_num_threads() as u64)
}

/// Runs `work` on up to `workers` threads at once.
pub(super) fn run(workers: u64, work: impl Fn() + Sync) {
    let Some(pool) = pool() else { return work() };
    let together = || {
        pool.in_place_scope(|scope| {
            (1..workers).for_each(|_| scope.spawn(|_| work()));
            work();
        })
    };
    if rayon::current_thread_index().is_none() {
        return together();
    }
    // A thread of another pool would take that pool's tasks while it waits for the scope, with the lock still held.
    std::thread::scope(|scope| {
        if std::thread::Builder::new().spawn_scoped(scope, together).is_err() {
            work();
        }
    });
}
