//! A script's launch, checked.

use std::sync::Arc;

use spg_abi::Description;
use spg_runtime::Extent;
use spg_runtime::raw::checking::{CheckedLaunch, Values};

use crate::item::{InputPlace, Item, Role};

/// It stays good while the script states the same and the inputs keep their descriptions.
pub(crate) struct Prepared {
    pub(crate) checked: CheckedLaunch<'static>,
    /// Where each of the kernel's slots finds its resource.
    pub(crate) sources: Vec<Option<Source>>,
    pub(crate) targets: Vec<Target>,
    /// Each with whether the kernel may write it.
    pub(crate) uploads: Vec<(Values, bool)>,
    /// Read-only copies that are made just before the launch.
    pub(crate) copies: Vec<(Source, Description)>,
    /// The target behind each of the node's outputs.
    pub(crate) outputs: Vec<usize>,
    pub(crate) extent: Extent,
    /// The script's line that made the launch.
    pub(crate) line: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Input(InputPlace),
    Target(usize),
    Upload(usize),
    Copy(usize),
}

/// What a target starts as.
pub(crate) enum Contents {
    Values(Values),
    Input(InputPlace),
}

/// An output or an entry of `self.memory`.
pub(crate) struct Target {
    pub(crate) role: Role,
    pub(crate) name: Arc<str>,
    pub(crate) description: Description,
    /// Whether it keeps its contents between frames.
    pub(crate) is_kept: bool,
    /// What it starts as, if the script said so: in every frame or, if it is kept, once.
    pub(crate) contents: Option<Contents>,
    pub(crate) line: u32,
    /// The line of its first binder.
    pub(crate) bound_at: Option<u32>,
    pub(super) is_written: bool,
    /// Whether the launch binds its entry, and not just what the entry was given.
    pub(super) is_bound_by_name: bool,
    pub(super) made_by: Arc<Item>,
}

impl Target {
    /// What it counts as against the limit. Small ones count as more, which bounds their number too.
    pub(crate) fn charge(description: &Description) -> usize {
        description.count().saturating_mul(description.stored_element_size()).max(1 << 20)
    }
}
