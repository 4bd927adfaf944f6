//! Resources that are used again once nobody holds them.

use spg_abi::Description;

use crate::base::{ErrorKind, Result, unique_id};
use crate::untyped::{AnyResource, RawDevice};

/// Frames for which a free resource is kept in case its description comes back.
const IDLE_FRAMES: u64 = 64;
/// The same, when the pool has to grow: sizes are changing, and the old ones are unlikely to be wanted.
const IDLE_FRAMES_WHEN_GROWING: u64 = 3;

pub(super) struct Pool {
    pub(super) id: u64,
    entries: Vec<Entry>,
    /// The entry that each request of the last frame got. Giving the same again takes no search, and keeps the
    /// launches' arguments the same, so that they can be replayed as they are.
    last_choices: Vec<usize>,
    requests: usize,
    frame: u64,
}

/// Which resources can stand in for each other. Those that outlive their frame take turns within a set of their own,
/// so a rotating history changes few launches, and comes round to the same ones soon.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Usage {
    #[default]
    Intermediate,
    /// Wanted after the frame, from this node.
    Kept(usize),
    /// Uploaded for this input.
    Input(usize),
}

struct Entry {
    resource: AnyResource,
    usage: Usage,
    last_used: u64,
}

impl Pool {
    pub(super) fn new() -> Self {
        Self { id: unique_id(), entries: Vec::new(), last_choices: Vec::new(), requests: 0, frame: 0 }
    }

    /// A resource that nobody else holds, with whatever contents it last had.
    #[inline]
    pub(super) fn take(&mut self, device: &RawDevice, description: &Description, usage: Usage) -> Result<AnyResource> {
        let fits = |entry: &Entry| {
            entry.resource.has_handles(1) && entry.usage == usage && entry.resource.description() == description
        };
        let last_choice =
            self.last_choices.get(self.requests).copied().filter(|&it| self.entries.get(it).is_some_and(fits));
        let choice = match last_choice.or_else(|| self.entries.iter().position(fits)) {
            Some(index) => index,
            None => self.grow(device, description, usage)?,
        };
        match self.last_choices.get_mut(self.requests) {
            Some(slot) => *slot = choice,
            None => self.last_choices.push(choice),
        }
        self.requests += 1;
        let entry = &mut self.entries[choice];
        entry.last_used = self.frame;
        Ok(entry.resource.clone())
    }

    #[cold]
    fn grow(&mut self, device: &RawDevice, description: &Description, usage: Usage) -> Result<usize> {
        self.free_idle(IDLE_FRAMES_WHEN_GROWING);
        let resource = match device.allocate_for(description, Some(self.id)) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                self.free_idle(0);
                device.allocate_for(description, Some(self.id))
            }
            first_try => first_try,
        }?;
        self.entries.push(Entry { resource, usage, last_used: self.frame });
        Ok(self.entries.len() - 1)
    }

    #[inline]
    pub(super) fn end_frame(&mut self) {
        self.requests = 0;
        self.frame += 1;
        if self.frame.is_multiple_of(IDLE_FRAMES) {
            self.free_idle(IDLE_FRAMES);
        }
    }

    fn free_idle(&mut self, frames: u64) {
        self.entries.retain(|entry| !entry.resource.has_handles(1) || self.frame - entry.last_used < frames);
    }

    pub(super) fn descriptions(&self) -> impl Iterator<Item = &Description> {
        self.entries.iter().map(|entry| entry.resource.description())
    }
}
