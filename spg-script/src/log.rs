//! Where warnings and a script's own messages go.

use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

/// How much a [`Message`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// From the script's `print` or `info`, or a remark of spg's.
    Info,
    /// From the script's `warning`, or something suspect that does not stop the launch.
    Warning,
}

/// A warning or a line of a script's log. It prints with its level and its place in the source.
#[derive(Clone, Debug)]
pub struct Message {
    level: Level,
    pub(crate) text: String,
}

impl Message {
    /// How much it matters.
    pub fn level(&self) -> Level {
        self.level
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = match self.level {
            Level::Info => "info",
            Level::Warning => "warning",
        };
        write!(f, "{level}: {}", self.text)
    }
}

/// After this many different findings a script has been warned enough.
const MAX_FINDINGS: usize = 1000;

#[derive(Clone)]
pub(crate) struct Log {
    sink: Arc<dyn Fn(&Message) + Send + Sync>,
    told: Arc<Mutex<HashSet<String>>>,
}

impl Log {
    pub(crate) fn new(sink: impl Fn(&Message) + Send + Sync + 'static) -> Self {
        Self { sink: Arc::new(sink), told: Arc::default() }
    }

    pub(crate) fn say(&self, level: Level, text: String) {
        (self.sink)(&Message { level, text });
    }

    /// Tells a finding, unless one with this `key` has been told by any node that shares this log.
    pub(crate) fn say_once(&self, level: Level, key: String, text: impl FnOnce() -> String) {
        let mut told = self.told.lock().unwrap_or_else(PoisonError::into_inner);
        let is_new = told.len() < MAX_FINDINGS && told.insert(key);
        drop(told);
        if is_new {
            self.say(level, text());
        }
    }
}

impl Default for Log {
    fn default() -> Self {
        use std::io::Write;
        // A closed standard error is no reason to fail a frame.
        Self::new(|message| drop(writeln!(std::io::stderr(), "{message}")))
    }
}
