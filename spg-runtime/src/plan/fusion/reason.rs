//! Why two launches stay apart.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::untyped::{LaunchCommand, Program};

/// What one of the two does. It is put into words only when someone asks.
#[derive(Clone)]
pub(crate) struct Reason {
    kernel: Arc<Program>,
    /// A `{}` in it stands for the slot.
    deed: Cow<'static, str>,
    slot: Option<usize>,
}

impl Reason {
    pub(super) fn new(launch: &LaunchCommand, deed: impl Into<Cow<'static, str>>) -> Self {
        Self { kernel: launch.program.clone(), deed: deed.into(), slot: None }
    }

    pub(super) fn about(launch: &LaunchCommand, slot: usize, deed: &'static str) -> Self {
        Self { slot: Some(slot), ..Self::new(launch, deed) }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ", self.kernel.interface.name)?;
        match self.slot.zip(self.deed.split_once("{}")) {
            Some((slot, (before, after))) => write!(f, "{before}`{}`{after}", self.kernel.slots[slot].path),
            None => f.write_str(&self.deed),
        }
    }
}
