//! The clock of the time limit.

use std::time::Duration;

/// A clock that stands still while this thread does, so that a busy or suspended machine fails no script.
#[cfg(unix)]
#[allow(unsafe_code, reason = "calls the C library")]
pub(super) fn processor_time() -> Duration {
    // SAFETY: a `timespec` is plain data, which the call fills or leaves at zero.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time);
        time
    };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The wall's clock stands in where the thread's is not to be had.
#[cfg(not(unix))]
pub(super) fn processor_time() -> Duration {
    static START: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
    START.elapsed()
}
