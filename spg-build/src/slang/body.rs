//! What an interface learns from a shader's code.

use spg_abi::{ApiKind, BlockPlace, Interface, SlotPlace, Warning};
use spg_spirv::reflect::EntryPoint;

pub(super) fn add(mut interface: Interface, compiled: &EntryPoint) -> Interface {
    interface.required_block = compiled.threads;
    let writable = interface.slots().into_iter().filter(|slot| slot.ty.writes).filter_map(|slot| slot.ty.descriptor);
    let mut writable: Vec<_> = writable.collect();
    writable.dedup();
    for descriptor in writable {
        let place = BlockPlace::Uniform(descriptor);
        if !compiled.written.contains(&place) {
            interface.unwritten.push(descriptor);
        } else if !compiled.read.contains(&place) {
            interface.write_only.push(SlotPlace::Descriptor(descriptor));
        }
    }
    let unplaced = interface.specializations.iter_mut().map(|it| &mut it.field.location).filter(|it| it.line == 0);
    unplaced.for_each(|location| location.clone_from(&interface.location));
    if compiled.prints {
        let name = &interface.name;
        let message = format!("`{name}` calls `printf`, which prints nothing on Vulkan; run it on CUDA");
        interface.warnings.push(Warning { location: interface.location.clone(), message, api: Some(ApiKind::Vulkan) });
    }
    interface
}
