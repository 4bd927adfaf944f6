//! The words in which a launch is refused for its indexing.

use spg_abi::footprint::{Access, Footprint, Input, Place, Target};
use spg_abi::{ApiKind, Backing, Interface, Location, Number};
use spg_proof::{Launch, Overrun, Resource};
use spg_ptx::target_name;

use crate::base::Error;
use crate::untyped::{Binding, Indexing, Program};

/// For a launch in which a thread certainly goes outside.
#[cold]
pub(super) fn wrong(
    program: &Program,
    source: Option<&Interface>,
    launch: &Launch<'_>,
    bindings: &[Binding],
    overrun: &Overrun,
) -> Error {
    let footprint = &program.interface.footprints[0];
    let (access, [x, y, z]) = (&footprint.accesses[overrun.access], overrun.at);
    let target = &footprint.targets[access.target];
    let (what, name) =
        (format!("{} of {}", access.effect, bytes(access.bytes as usize)), target_name(target, &program.slots));
    let region = if let Target::Slot(slot) = *target { bindings[slot].region.as_deref() } else { None };
    let at_offset = |size: usize| format!("{what} at offset {x} of {name}, which has {}", bytes(size));
    let fault = match (target, region.map(|region| (region.size, &region.description))) {
        (Target::FailedCheck(text), _) => text.replacen("{}", &x.to_string(), 1).replacen("{}", &y.to_string(), 1),
        (Target::Variable { bytes, .. }, _) => at_offset(*bytes as usize),
        (Target::DynamicShared, _) => at_offset(launch.shared_bytes as usize),
        (_, Some((Resource::Buffer { bytes, .. }, _))) => at_offset(bytes),
        (_, Some((Resource::Image([row, ..]), description))) => {
            let at = match description.backing {
                Backing::Tex1D => format!("x = {x}"),
                Backing::Layered1D => format!("x = {x}, layer {y}"),
                Backing::Layered2D => format!("x = {x}, y = {y}, layer {z}"),
                Backing::Tex3D => format!("x = {x}, y = {y}, z = {z}"),
                _ => format!("x = {x}, y = {y}"),
            };
            format!("surface {what} at {at} of {name}, a {description} (x counts bytes, and a row has {row})")
        }
        _ => format!("{what} at offset {x} of {name}, which is a null pointer"),
    };

    let mut causes = Vec::new();
    for input in footprint.inputs(access.terms()) {
        let Input::Parameter(offset, _) = input else { continue };
        let value = source.and_then(|source| value_at(source, launch.data, offset));
        causes.extend(value.filter(|value| !causes.contains(value)));
    }
    let [grid, block] = [launch.grid, launch.block].map(|[x, y, z]| format!("{x}×{y}×{z}"));
    causes.push(format!("{grid} blocks of {block} threads"));
    let help = match (target, access.place) {
        (Target::DynamicShared, _) => "give the launch more dynamic shared memory",
        (_, Place::Surface { .. }) => "test the thread's index against the size, or launch fewer threads",
        _ => "mend the index, or the value or size that it follows from",
    };
    let [in_grid, in_block] = [overrun.block, overrun.thread].map(|[x, y, z]| format!("({x}, {y}, {z})"));
    let location = location(&program.interface, footprint, access);
    let message = format!("{location}: block {in_grid}, thread {in_block}: out-of-bounds {fault}");
    Error::invalid(format!("{message}; that follows from {}, so nothing was launched", causes.join(", ")))
        .with_help(help)
        .at(location)
}

/// For a launch that is not proved, where that is demanded.
#[cold]
pub(super) fn unproved(program: &Program, indexing: &Indexing) -> Error {
    let refusal = |cause: &str| Error::invalid(format!("proofs are demanded, but {cause}"));
    match indexing.unproved(&program.interface).next() {
        Some((footprint, access)) => {
            let target = target_name(&footprint.targets[access.target], &program.slots);
            let location = location(&program.interface, footprint, access);
            refusal(&format!("the {} of {target} at {location} may be out of bounds or misaligned", access.effect))
                .with_help("test or clamp its index in the kernel")
                .at(location)
        }
        None if program.interface.api == ApiKind::Vulkan => {
            refusal("nothing is proved on Vulkan").with_help("run the shader on CUDA")
        }
        None if program.interface.footprints.is_empty() => {
            refusal("the kernel has no PTX").with_help("give spg its source or its PTX")
        }
        None => refusal("the kernel is too large or too tangled to follow").with_help("split it, or unroll less"),
    }
}

/// The access's line, or failing that the kernel's.
pub(super) fn location(kernel: &Interface, footprint: &Footprint, access: &Access) -> Location {
    Some(&footprint.locations[access.location]).filter(|it| !it.file.is_empty()).unwrap_or(&kernel.location).clone()
}

/// Such as `n = 4` or `size = (640, 480)`, for the parameter or member that holds a byte of the data.
fn value_at(interface: &Interface, data: &[u8], offset: usize) -> Option<String> {
    let leaves = interface.leaves();
    let leaf = leaves.iter().find(|leaf| (leaf.offset..leaf.offset + leaf.ty.size()).contains(&offset))?;
    let mut numbers = Vec::new();
    leaf.ty.for_each_number(leaf.offset, &mut |at, scalar| numbers.push(Number::read(scalar, &data[at..]).to_string()));
    match &numbers[..] {
        [only] => Some(format!("{} = {only}", leaf.path)),
        [_, _] | [_, _, _] | [_, _, _, _] => Some(format!("{} = ({})", leaf.path, numbers.join(", "))),
        _ => Some(leaf.path.clone()),
    }
}

fn bytes(count: usize) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}
