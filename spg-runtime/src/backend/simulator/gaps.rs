//! Strict mode's search for buffer elements that no thread wrote.
//!
//! A gap is no fault in scratch memory, or in a buffer that other launches go on to fill. So it is only noted after a
//! launch, and reported when the program reads it back. A kernel that reads it is stopped by the simulator.

use std::ops::Range;

use super::intent::{Intent, Stores};
use super::memory::{Memory, rows};
use crate::base::{Error, Result};
use crate::untyped::{Binding, LaunchCommand, Region};

/// What launches have left unwritten in a buffer since it came from the pool.
#[derive(Default)]
pub(super) struct Gaps {
    outputs: Vec<Output>,
    /// Whether the program has a count or a mask that tells which elements are valid.
    are_meant: bool,
}

/// A part of the buffer that a kernel was given to write.
struct Output {
    kernel: String,
    parameter: String,
    bytes: Range<usize>,
    element_size: usize,
}

pub(super) fn note(launch: &LaunchCommand, data: &[u8], bindings: &[Binding]) {
    let slots = launch.program.slots.iter().zip(bindings).enumerate();
    let written = slots.filter(|(_, (slot, binding))| slot.ty.writes && binding.writable);
    for (index, (slot, binding)) in written.clone() {
        let Some(region) = binding.region.as_deref() else { continue };
        let Memory::Linear(memory, gaps) = region.memory() else { continue };
        // Only a whole element counts, since its padding is never written.
        let declared = slot.ty.kind.elements().map_or(1, |(_, stride)| stride);
        let (bytes, element_size) = (region.span(), declared.max(region.description.stored_element_size()));
        let Some((first, count)) = memory.unwritten(bytes.clone(), element_size) else { continue };
        let gap = first * element_size..(first + 1) * element_size;
        let has_rows_of = |pitch: usize| {
            let is_full = |row: usize| memory.unwritten(row..bytes.end.min(row + gap.start), element_size).is_none();
            pitch > gap.start && pitch < bytes.len() && bytes.clone().step_by(pitch).all(is_full)
        };
        let intent =
            Stores::of(launch, data, bindings, index).map_or(Intent::DataDecides, |it| it.intent(&gap, has_rows_of));
        // A compaction fills its buffer from the start, or tells in a second output what it filled.
        let tells_how_far = first + count == bytes.len() / element_size || written.clone().count() > 1;
        let mut gaps = gaps.lock();
        gaps.are_meant |= launch.count.is_some() || intent == Intent::DataDecides && tells_how_far;
        gaps.outputs.retain(|output| output.bytes != bytes);
        if intent != Intent::Padding {
            let (kernel, parameter) = (launch.program.interface.name.to_string(), slot.path.to_string());
            gaps.outputs.push(Output { kernel, parameter, bytes, element_size });
        }
    }
}

/// Refuses a read of the region if it takes in a gap.
pub(super) fn check(region: &Region) -> Result<()> {
    let Memory::Linear(memory, gaps) = region.memory() else { return Ok(()) };
    let gaps = gaps.lock();
    for Output { kernel, parameter, bytes, element_size: size } in gaps.outputs.iter().filter(|_| !gaps.are_meant) {
        let in_row = |(offset, packed): (usize, Range<usize>)| {
            let skipped = offset.saturating_sub(bytes.start).div_ceil(*size);
            let (first, count) =
                memory.unwritten(bytes.start + skipped * size..bytes.end.min(offset + packed.len()), *size)?;
            Some((skipped + first, count))
        };
        if let Some((first, count)) = rows(region).filter_map(in_row).reduce(|all, row| (all.0, all.1 + row.1)) {
            let all = bytes.len() / size;
            let message = format!(
                "kernel `{kernel}`: no thread wrote {count} of the {all} elements of `{parameter}`, the first at index {first}"
            );
            return Err(Error::invalid(message).with_help(
                "check the grid and the indices; if that is meant, zero it first or read a view of the rest",
            ));
        }
    }
    Ok(())
}
