//! Allocations that share memory, as those that a caller has lent may.

use super::backend::Placement;
use super::region::Region;

/// Where the regions lie that some work uses.
#[derive(Default)]
pub(crate) struct Aliases {
    /// The start and end of each, and the id of its allocation.
    extents: Vec<(u64, u64, u64)>,
    pub(crate) has_lent: bool,
}

impl Aliases {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.extents.clear();
        self.has_lent = false;
    }

    #[inline]
    pub(crate) fn add(&mut self, region: &Region, &Placement { address, is_lent }: &Placement) {
        // An array's handle stands for all its texels.
        let span = if region.description.backing.is_texture() { 0..1 } else { region.span() };
        self.extents.push((address + span.start as u64, address + span.end as u64, region.memory_id()));
        self.has_lent |= is_lent;
    }

    /// Whether two allocations have used bytes in common, and one of them `is_written`.
    #[inline]
    pub(crate) fn clash(&mut self, is_written: impl Fn(u64) -> bool) -> bool {
        if !self.has_lent {
            return false;
        }
        self.extents.sort_unstable();
        self.extents.dedup();
        self.extents.iter().enumerate().any(|(index, &(_, end, id))| {
            let mut overlapping = self.extents[index + 1..].iter().take_while(|(start, ..)| *start < end);
            overlapping.any(|&(.., other)| other != id && (is_written(id) || is_written(other)))
        })
    }
}
