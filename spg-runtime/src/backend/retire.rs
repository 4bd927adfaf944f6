//! The queue in which dropped things wait until the device is done with them.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

type Free = Box<dyn FnOnce() + Send>;

/// A `Fence` stands for all work that the device had been given when it was made.
pub(crate) struct Retired<Fence> {
    /// Oldest first. The last group may have no fence yet.
    groups: Mutex<VecDeque<(Option<Fence>, Vec<Free>)>>,
    /// Spares a steady frame the lock.
    has_any: AtomicBool,
}

impl<Fence> Retired<Fence> {
    pub(crate) fn new() -> Self {
        Self { groups: Mutex::default(), has_any: AtomicBool::new(false) }
    }

    /// Has `free` called once the device has finished all that it has now. This calls no driver, so it cannot wait.
    ///
    /// `free` must not hold the queue's owner, which would then never be dropped.
    pub(crate) fn push(&self, free: impl FnOnce() + Send + 'static) {
        let mut groups = self.groups.lock();
        match groups.back_mut() {
            Some((None, group)) => group.push(Box::new(free)),
            _ => groups.push_back((None, vec![Box::new(free)])),
        }
        self.has_any.store(true, Relaxed);
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        !self.has_any.load(Relaxed)
    }

    /// Frees what the device is done with, and fences the rest. `is_done(None)` asks about all work so far.
    pub(crate) fn collect(&self, is_done: impl Fn(Option<&Fence>) -> bool, fence: impl FnOnce() -> Option<Fence>) {
        let mut groups = self.groups.lock();
        let done = groups.iter().take_while(|(fence, _)| is_done(fence.as_ref())).count();
        let due: Vec<_> = groups.drain(..done).collect();
        if let Some((unfenced @ None, _)) = groups.back_mut() {
            *unfenced = fence();
        }
        self.has_any.store(!groups.is_empty(), Relaxed);
        // Freeing may drop what a caller shared with us, which may retire more.
        drop(groups);
        due.into_iter().flat_map(|(_, group)| group).for_each(|free| free());
    }

    /// Frees everything. The device must be idle or lost.
    pub(crate) fn free_all(&mut self) {
        self.groups.get_mut().drain(..).flat_map(|(_, group)| group).for_each(|free| free());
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
            queue.push(move || same_queue.push(move || sender.send(name).unwrap()));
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
        assert_eq!(collect(3, 3), ["second", "first"]);
        assert!(queue.is_empty());
    }
}
