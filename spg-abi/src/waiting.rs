//! Telling the user what a long silence is for.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// While it lives, standard error hears what is being waited for.
#[derive(Debug)]
#[must_use = "the wait ends when this is dropped"]
pub struct Waiting {
    _alive: mpsc::Sender<()>,
}

impl Waiting {
    /// Says `spg: still waiting for WHAT` after `patience`, and again each time that the wait has doubled.
    pub fn on(what: String, patience: Duration) -> Self {
        Self::telling(patience, move |waited| {
            let _ = writeln!(std::io::stderr(), "spg: still waiting for {what} ({} s)", waited.as_secs());
        })
    }

    fn telling(patience: Duration, tell: impl Fn(Duration) + Send + 'static) -> Self {
        let (alive, dropped) = mpsc::channel();
        let start = Instant::now();
        // Without a thread, the wait is only silent.
        let _ = std::thread::Builder::new().spawn(move || {
            while dropped.recv_timeout(patience.max(start.elapsed())) == Err(RecvTimeoutError::Timeout) {
                tell(start.elapsed());
            }
        });
        Self { _alive: alive }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_speaks_only_of_a_wait_that_lasts() {
        let start = |patience| {
            let (sender, heard) = mpsc::channel();
            (Waiting::telling(patience, move |waited| _ = sender.send(waited)), heard)
        };
        let (_waiting, heard) = start(Duration::from_millis(1));
        let (first, second) = (heard.recv().unwrap(), heard.recv().unwrap());
        assert!(second >= 2 * first);

        let (waiting, heard) = start(Duration::from_secs(3600));
        drop(waiting);
        assert!(heard.recv().is_err());
    }
}
