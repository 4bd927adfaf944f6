//! Resources that are used again once nobody holds them.

use spg_abi::{Backing, Description};

use super::timeline::Owner;
use crate::base::{ErrorKind, Result, unique_id};
use crate::untyped::{AnyResource, RawDevice, Region, WeakResource};

/// Frames for which a free resource is kept in case its description comes back.
const IDLE_FRAMES: u64 = 64;
/// The same, when the pool has to grow: sizes are changing, and the old ones are unlikely to be wanted.
const IDLE_FRAMES_WHEN_GROWING: u64 = 3;

pub(super) struct Pool {
    pub(super) id: u64,
    /// Whether an intermediate gets its memory only when work that needs it is submitted, since it may be fused away.
    pub(super) puts_off: bool,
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
    /// For an intermediate that fusion has moved out of the memory that it got.
    Spare(usize),
}

struct Entry {
    resource: AnyResource,
    /// What was allocated. A buffer whose length changes from frame to frame has room to spare.
    room: Description,
    usage: Usage,
    last_used: u64,
    last_owner: Owner,
    /// Whether it was taken since the pool last looked for memory that is not needed.
    was_taken: bool,
}

impl Pool {
    pub(super) fn new() -> Self {
        Self { id: unique_id(), puts_off: false, entries: Vec::new(), last_choices: Vec::new(), requests: 0, frame: 0 }
    }

    /// A resource that nobody else holds, with whatever contents it last had.
    #[inline]
    pub(super) fn take(
        &mut self,
        device: &RawDevice,
        description: &Description,
        usage: Usage,
        owner: Owner,
    ) -> Result<AnyResource> {
        let fits = |entry: &Entry| {
            entry.resource.has_handles(1) && entry.usage == usage && entry.resource.description() == description
        };
        let last_choice =
            self.last_choices.get(self.requests).copied().filter(|&it| self.entries.get(it).is_some_and(fits));
        let choice = match last_choice.or_else(|| self.entries.iter().position(fits)) {
            Some(index) => index,
            None => self.resize_or_grow(device, description, usage, owner)?,
        };
        match self.last_choices.get_mut(self.requests) {
            Some(slot) => *slot = choice,
            None => self.last_choices.push(choice),
        }
        self.requests += 1;
        let entry = &mut self.entries[choice];
        entry.last_used = self.frame;
        entry.last_owner = owner;
        entry.was_taken = true;
        Ok(entry.resource.clone())
    }

    /// A lidar's sweeps all differ in length, so a buffer that its owner had in an earlier frame may get a new one.
    #[cold]
    fn resize_or_grow(
        &mut self,
        device: &RawDevice,
        wanted: &Description,
        usage: Usage,
        owner: Owner,
    ) -> Result<usize> {
        let is_former = |entry: &Entry| {
            let is_alike =
                [entry.room.backing, wanted.backing] == [Backing::Storage; 2] && entry.room.element == wanted.element;
            let is_left = entry.resource.has_handles(1) && entry.last_used < self.frame;
            is_alike && is_left && entry.usage == usage && entry.last_owner == owner
        };
        device.check(wanted)?;
        let count = wanted.count();
        let is_roomy = |entry: &Entry| (count..=count.saturating_mul(2)).contains(&entry.room.count());
        let index = match self.entries.iter().position(|entry| is_former(entry) && is_roomy(entry)) {
            Some(index) => index,
            None if self.entries.iter().any(is_former) => {
                let ample = Description { shape: count.saturating_add(count / 4).into(), ..*wanted };
                self.grow(device, &ample, usage, owner).or_else(|_| self.grow(device, wanted, usage, owner))?
            }
            None => return self.grow(device, wanted, usage, owner),
        };
        let resource = &mut self.entries[index].resource;
        *resource = resource.resized(*wanted);
        Ok(index)
    }

    fn grow(&mut self, device: &RawDevice, room: &Description, usage: Usage, last_owner: Owner) -> Result<usize> {
        self.free_idle(IDLE_FRAMES_WHEN_GROWING);
        let resource = device.promise(room, Some(self.id))?;
        if !(self.puts_off && usage == Usage::Intermediate) {
            self.make(device, resource.region())?;
        }
        self.entries.push(Entry { resource, room: *room, usage, last_used: self.frame, last_owner, was_taken: false });
        Ok(self.entries.len() - 1)
    }

    /// Gives a region its memory, unless it has some. That may cost all that is free.
    #[inline]
    pub(super) fn make(&mut self, device: &RawDevice, region: &Region) -> Result<()> {
        match device.make(region) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                self.free_idle(0);
                device.make(region)
            }
            first_try => first_try,
        }
    }

    /// What a frame let go of, as it was then, since that frame was never submitted.
    pub(super) fn take_back(&mut self, weak: &WeakResource) -> Option<AnyResource> {
        let is_it = |entry: &&mut Entry| Some(entry.resource.region().memory_id()) == weak.memory_id;
        let Entry { resource, last_used, .. } = self.entries.iter_mut().find(is_it)?;
        *last_used = self.frame;
        if resource.has_handles(1) {
            *resource = resource.resized(weak.description);
        }
        (*resource.description() == weak.description).then(|| resource.clone())
    }

    /// Whether anything but the pool has a handle to this memory.
    pub(super) fn is_held(&self, memory_id: u64) -> bool {
        self.held().any(|id| id == memory_id)
    }

    /// The ids of all such memory.
    #[inline]
    pub(super) fn held(&self) -> impl Iterator<Item = u64> {
        self.holdings().filter_map(|(id, is_held)| is_held.then_some(id))
    }

    /// The id of each of its allocations, and whether that is held.
    #[inline]
    pub(super) fn holdings(&self) -> impl Iterator<Item = (u64, bool)> {
        self.entries.iter().map(|entry| (entry.resource.region().memory_id(), !entry.resource.has_handles(1)))
    }

    /// Keeps this frame from counting against what was last used by those who sit it out.
    pub(super) fn spare(&mut self, sits_out: impl Fn(Owner) -> bool) {
        self.entries.iter_mut().filter(|entry| sits_out(entry.last_owner)).for_each(|entry| entry.last_used += 1);
    }

    /// Counts the spares that the last frame took as taken by this one.
    #[inline]
    pub(super) fn renew_spares(&mut self) {
        let spares = self.entries.iter_mut().filter(|entry| matches!(entry.usage, Usage::Spare(_)));
        spares.filter(|entry| entry.last_used + 1 == self.frame).for_each(|entry| entry.last_used = self.frame);
    }

    #[inline]
    pub(super) fn end_frame(&mut self) {
        self.requests = 0;
        self.frame += 1;
        if self.frame.is_multiple_of(IDLE_FRAMES) {
            self.free_idle(IDLE_FRAMES);
            self.free_unneeded();
        }
    }

    /// Frees the memory of intermediates that fusion has done without since the last call.
    fn free_unneeded(&mut self) {
        self.entries.retain_mut(|Entry { resource, usage, was_taken, .. }| {
            let is_unneeded = std::mem::take(was_taken) & !resource.region().set_needed(false);
            !(is_unneeded && *usage == Usage::Intermediate && resource.has_handles(1) && resource.region().is_made())
        });
    }

    fn free_idle(&mut self, frames: u64) {
        self.entries
            .retain(|entry| !entry.resource.has_handles(1) || self.frame.saturating_sub(entry.last_used) < frames);
    }

    pub(super) fn descriptions(&self) -> impl Iterator<Item = &Description> {
        self.entries.iter().filter(|entry| entry.resource.region().is_made()).map(|entry| &entry.room)
    }
}
