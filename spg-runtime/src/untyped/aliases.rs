//! Resources that share memory without being views of each other, as those that a caller has lent may.

use std::ops::Range;

use super::backend::Placement;
use super::region::Region;

/// Whether one that is written has bytes in common with a region of another allocation.
pub(crate) fn are_aliased(uses: &[(&Region, bool)], placement: impl Fn(&Region) -> Placement) -> bool {
    let made = uses.iter().copied().filter(|(region, _)| region.is_made());
    if !made.clone().any(|(region, _)| placement(region).is_lent) {
        return false;
    }
    let extent = |(region, writes): (&Region, bool)| {
        let Placement { address, .. } = placement(region);
        let Range { start, end } = if region.description.backing.is_texture() { 0..1 } else { region.span() };
        (address + start as u64, address + end as u64, region.memory_id(), writes)
    };
    let mut extents: Vec<_> = made.map(extent).collect();
    extents.sort_unstable();
    extents.dedup();
    extents.iter().enumerate().any(|(index, &(_, end, id, writes))| {
        let mut overlapping = extents[index + 1..].iter().take_while(|(start, ..)| *start < end);
        overlapping.any(|&(.., other, other_writes)| other != id && (writes || other_writes))
    })
}
