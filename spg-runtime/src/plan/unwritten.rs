//! Finding outputs that are certainly left part unwritten.

use spg_proof::Prover;

use crate::untyped::{Command, LaunchCommand, Record, Region};

/// A warning if launches are to fill what op `index` took from the pool, and certainly miss an element.
pub(super) fn unwritten(node: &str, fresh: &Region, record: &Record, index: usize) -> Option<String> {
    let is_it = |region: &Region| region.memory_id() == fresh.memory_id();
    let mut launches = Vec::new();
    for op in &record.ops[index + 1..] {
        match &op.command {
            Command::Discard { region: reused, .. } if is_it(reused) => break,
            Command::Launch(launch) => launches.push(launch),
            _ if op.writes(&record.bindings, fresh) => return None,
            _ => {}
        }
    }
    let (kernel, slot) = launches.iter().find_map(|launch| {
        let (slot, _) = written(record, launch, fresh).next()?;
        Some((&launch.program.interface, &launch.program.slots[slot].path))
    })?;
    // A wrong extent misses an edge, and a wrong stride the second element.
    let ([width, height, _], count) = (fresh.description.extent(), fresh.description.count());
    let likely = [count.checked_sub(1)?, 0, 1, width - 1, count - width, count / 2];
    let is_missed = |&element: &usize| !launches.iter().any(|launch| may_write(record, launch, fresh, element));
    let missed = likely.into_iter().filter(|&element| element < count).find(is_missed)?;
    let element = match count / width {
        1 => missed.to_string(),
        rows if rows == height => format!("x = {}, y = {}", missed % width, missed / width),
        _ => format!("x = {}, y = {}, z = {}", missed % width, missed / width % height, missed / width / height),
    };
    Some(format!(
        "{}: node `{node}` leaves a part of `{slot}` unwritten: no thread of `{}` reaches element {element} of this {}; \
         launch more threads, or zero it if that is meant",
        kernel.location, kernel.name, fresh.description
    ))
}

/// The slots that a launch has `fresh`, or a view of it, in for writing.
fn written<'a>(
    record: &'a Record,
    launch: &LaunchCommand,
    fresh: &'a Region,
) -> impl Iterator<Item = (usize, &'a Region)> {
    let bindings = record.bindings[launch.bindings.clone()].iter().enumerate().filter(|(_, it)| it.writable);
    bindings
        .filter_map(|(slot, it)| Some((slot, it.region.as_deref().filter(|it| it.memory_id() == fresh.memory_id())?)))
}

fn may_write(record: &Record, launch: &LaunchCommand, fresh: &Region, element: usize) -> bool {
    let ([width, height, _], size) = (fresh.description.extent(), fresh.description.stored_element_size());
    let byte = |view: &Region| match fresh.description.backing.is_texture() {
        true => Some([element % width * size, element / width % height, element / width / height]),
        false => Some([(fresh.offset + element * size).checked_sub(view.offset)?, 0, 0]),
    };
    let (footprints, (data, bindings)) = (&launch.program.interface.footprints, record.arguments_of(launch));
    let resources = Vec::from_iter(launch.resources(data, bindings));
    let judged = launch.as_judged(data, &resources);
    let reaches = |(slot, byte)| {
        footprints.is_empty() || footprints.iter().any(|it| Prover::new(it.clone()).may_write(&judged, slot, byte))
    };
    footprints.iter().any(|footprint| footprint.may_write_anywhere())
        || written(record, launch, fresh).filter_map(|(slot, view)| Some((slot, byte(view)?))).any(reaches)
}
