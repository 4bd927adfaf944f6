//! Work spread over as many threads as cargo allows.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

/// Calls `work` on every item, within the job limit of the cargo or make that started this process.
pub(crate) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let (finished, results) = mpsc::channel();
    let drain = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            let _ = finished.send((index, work(item)));
        }
    };

    let (grant, tokens) = mpsc::channel();
    let helper = jobserver().and_then(|client| client.into_helper_thread(move |token| drop(grant.send(token))).ok());
    std::thread::scope(|scope| {
        let drain = &drain;
        if let Some(helper) = &helper {
            (1..items.len()).for_each(|_| helper.request_token());
        }
        scope.spawn(move || {
            for token in tokens.into_iter().flatten() {
                scope.spawn(move || {
                    drain();
                    drop(token);
                });
            }
        });
        // This thread works on the token that every process is born with, so it never waits for one.
        drain();
        drop(helper);
    });

    let mut results: Vec<(usize, R)> = results.try_iter().collect();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

fn jobserver() -> Option<jobserver::Client> {
    #[allow(unsafe_code, reason = "the jobserver is reached through inherited file descriptors")]
    // SAFETY: the descriptors named in the environment are checked to be pipes and are duplicated, not adopted.
    let inherited = unsafe { jobserver::Client::from_env_ext(true) }.client.ok();
    inherited.or_else(|| {
        let allowed = std::env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok());
        let jobs: usize = allowed.or_else(|| std::thread::available_parallelism().ok().map(usize::from))?;
        jobserver::Client::new(jobs.saturating_sub(1)).ok()
    })
}
