//! The queue in which dropped things wait until the device is done with them.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::base::Result;

/// Even the smallest thing costs the driver some memory.
const LEAST_BYTES: usize = 64 << 10;

/// What frees a thing, and its bytes.
type Item = (Box<dyn FnOnce() + Send>, usize);

/// A `Fence` stands for all work that the device had been given when it was made.
pub(crate) struct Retired<Fence> {
    /// Oldest first. The last group may have no fence yet.
    groups: Mutex<VecDeque<(Option<Fence>, Vec<Item>)>>,
    bytes: AtomicUsize,
}

impl<Fence> Retired<Fence> {
    pub(crate) fn new() -> Self {
        Self { groups: Mutex::default(), bytes: AtomicUsize::new(0) }
    }

    /// Has `free` called once the device has finished all that it has now. This calls no driver, so it cannot wait.
    ///
    /// `free` must not hold the queue's owner, which would then never be dropped.
    pub(crate) fn push(&self, bytes: usize, free: impl FnOnce() + Send + 'static) {
        let item: Item = (Box::new(free), bytes.max(LEAST_BYTES));
        self.bytes.fetch_add(item.1, Relaxed);
        let mut groups = self.groups.lock();
        match groups.back_mut() {
            Some((None, group)) => group.push(item),
            _ => groups.push_back((None, vec![item])),
        }
    }

    /// The size of what is waiting. It takes no lock, and is 0 only if nothing is.
    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    /// Frees what the device is done with, and fences the rest. `is_done(None)` asks about all work so far.
    pub(crate) fn collect(&self, is_done: impl Fn(Option<&Fence>) -> bool, fence: impl FnOnce() -> Option<Fence>) {
        let mut groups = self.groups.lock();
        let done = groups.iter().take_while(|(fence, _)| is_done(fence.as_ref())).count();
        let due = self.take(groups.drain(..done));
        if let Some((unfenced @ None, _)) = groups.back_mut() {
            *unfenced = fence();
        }
        // Freeing may drop what a caller shared with us, which may retire more.
        drop(groups);
        due.into_iter().for_each(|(free, _)| free());
    }

    /// Frees all that was retired before `wait`, which waits for the device, whatever other threads submit meanwhile.
    pub(crate) fn free_after(&self, wait: impl FnOnce() -> Result<()>) -> Result<()> {
        let due = self.take(self.groups.lock().drain(..));
        let waited = wait();
        due.into_iter().for_each(|(free, bytes)| if waited.is_ok() { free() } else { self.push(bytes, free) });
        waited
    }

    fn take(&self, groups: impl Iterator<Item = (Option<Fence>, Vec<Item>)>) -> Vec<Item> {
        let items: Vec<Item> = groups.flat_map(|(_, group)| group).collect();
        self.bytes.fetch_sub(items.iter().map(|(_, bytes)| bytes).sum(), Relaxed);
        items
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, mpsc};

    use super::*;

    #[test]
    fn nothing_is_freed_before_a_fence_made_after_it_has_passed() {
        let (queue, (sender, freed)) = (Arc::new(Retired::new()), mpsc::channel());
        let retire = |name: &'static str| {
            let (sender, same_queue) = (sender.clone(), queue.clone());
            queue.push(1, move || same_queue.push(1, move || sender.send(name).unwrap()));
        };
        let collect = |submitted: u32, finished: u32| {
            // The second round frees what the first one retired.
            (0..2).for_each(|_| queue.collect(|fence| *fence.unwrap_or(&submitted) <= finished, || Some(submitted)));
            freed.try_iter().collect::<Vec<_>>()
        };
        retire("first");
        assert_eq!(collect(2, 1), [""; 0]);
        retire("second");
        assert_eq!(collect(3, 2), [""; 0]);
        assert_eq!(collect(3, 3), ["first", "second"]);
        assert_eq!(queue.bytes(), 0);
    }

    #[test]
    fn a_wait_frees_only_what_was_retired_before_it() {
        let (queue, (sender, freed)) = (Retired::<()>::new(), mpsc::channel());
        let retire = |name: &'static str| {
            let sender = sender.clone();
            queue.push(1 << 20, move || sender.send(name).unwrap());
        };
        retire("before");
        queue.free_after(|| Err(crate::base::Error::other("the wait failed"))).unwrap_err();
        assert_eq!(freed.try_iter().count(), 0);
        let wait = || {
            retire("meanwhile");
            Ok(())
        };
        queue.free_after(wait).unwrap();
        assert_eq!((freed.try_iter().collect(), queue.bytes()), (vec!["before"], 1 << 20));
    }
}
