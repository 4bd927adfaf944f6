//! A recorded launch as the simulator takes it.

use spg_abi::{Address, Backing, Filter, ResourceKind, Sampling, Slot};
use spg_sim::{Access, AddressMode, Checks, ReadMode, Resource, Texels};

use super::memory::{self, Memory, format};
use super::{gaps, translate};
use crate::base::{Error, REPACKER, Result};
use crate::untyped::{Batch, Binding, Command, DeviceCount, LaunchCommand, Op, Region, reads_normalized};

/// Runs `launch`, which is op `index` of the batch.
pub(super) fn run(batch: Batch<'_>, index: usize, launch: &LaunchCommand, mut checks: Checks) -> Result<()> {
    // Like any copy, a repacking may move what nothing has written.
    checks.strict &= launch.program.interface.symbol != REPACKER;
    let (mut bindings, mut reads_outputs) = (Vec::new(), false);
    for (slot, binding) in launch.program.slots.iter().zip(&batch.bindings[launch.bindings.clone()]) {
        let Some(region) = binding.region.as_deref() else { continue };
        let access = match binding.writable {
            false => Access::Read,
            true if checks.strict && slot.ty.writes && must_fill(batch, index, region) => Access::Fill,
            true => Access::Write,
        };
        reads_outputs |= binding.writable && !slot.is_write_only;
        let resource = resource(slot, region, binding.sampling, access)?;
        bindings.push(spg_sim::Binding { name: &slot.path, offset: Some(slot.offset), resource });
    }
    let LaunchCommand { mut grid, block, shared_bytes, .. } = *launch;
    if let Some(count) = &launch.count {
        grid[0] = grid[0].min(counted_blocks(count)?);
    }
    if grid[0] == 0 {
        return Ok(());
    }
    let params = &batch.data[launch.data.clone()];
    let kernel = launch.program.object::<spg_sim::Kernel>();
    kernel
        .launch(&spg_sim::Launch { grid, block, shared_bytes, params, bindings: &bindings, reads_outputs, checks })
        .map_err(translate)?;
    if checks.strict {
        for part in batch.ops[index].parts(batch.replaced).iter().filter_map(Op::launch) {
            gaps::note(part, &batch.data[part.data.clone()], &batch.bindings[part.bindings.clone()]);
        }
    }
    Ok(())
}

fn counted_blocks(DeviceCount { region, largest, per_block }: &DeviceCount) -> Result<u32> {
    let mut count = 0_u32;
    memory::read(region, bytemuck::bytes_of_mut(&mut count))?;
    Ok(if count > *largest { 0 } else { count.div_ceil(*per_block) })
}

fn resource<'a>(slot: &Slot, region: &'a Region, sampling: Sampling, access: Access) -> Result<Resource<'a>> {
    let description = &region.description;
    Ok(match (&slot.ty.kind, region.memory::<Memory>()) {
        (ResourceKind::Pointer { .. }, Memory::Linear(memory, _)) => {
            Resource::Buffer { memory, range: region.span(), access }
        }
        (ResourceKind::SurfaceObject { .. }, Memory::Array(array)) => Resource::Surface { array, access },
        (ResourceKind::TextureObject { read, .. }, memory) => {
            let texels = match (memory, description.extent().map(|side| side as u32)) {
                (Memory::Array(array), _) => Texels::Array(array),
                (Memory::Linear(memory, _), [width, height, _]) if description.backing == Backing::Pitched => {
                    Texels::Pitched {
                        memory,
                        offset: region.offset,
                        width,
                        height,
                        pitch: region.pitch,
                        format: format(description),
                    }
                }
                (Memory::Linear(memory, _), _) => {
                    Texels::Linear { memory, range: region.span(), format: format(description) }
                }
            };
            Resource::Texture { texels, sampler: sampler(sampling, reads_normalized(description, *read, sampling)) }
        }
        _ => {
            return Err(Error::invalid(format!(
                "parameter `{}` is a `{}`, but got a {description}",
                slot.path, slot.ty
            )));
        }
    })
}

fn sampler(sampling: Sampling, normalized: bool) -> spg_sim::Sampler {
    let address = match sampling.address {
        Address::Border => AddressMode::Border,
        Address::Wrap => AddressMode::Wrap,
        Address::Mirror => AddressMode::Mirror,
        _ => AddressMode::Clamp,
    };
    spg_sim::Sampler {
        filter: if sampling.filter == Filter::Linear { spg_sim::Filter::Linear } else { spg_sim::Filter::Point },
        address: [address; 3],
        normalized_coordinates: sampling.normalized,
        read: if normalized { ReadMode::NormalizedFloat } else { ReadMode::Element },
    }
}

/// Whether op `index` is its node's last chance to write a texture. Several launches may each write a part.
fn must_fill(batch: Batch<'_>, index: usize, region: &Region) -> bool {
    let is_it = |other: &Region| other.memory_id() == region.memory_id();
    let writes_it = |binding: &Binding| binding.writable && binding.region.as_deref().is_some_and(is_it);
    let is_own = |node: usize| batch.ops[index].parts(batch.replaced).iter().any(|part| part.node == node);
    let is_recording = batch.read_back.is_some_and(|read| is_own(read.node) && read.memory_id != region.memory_id());
    let later = batch.ops[index + 1..].iter().chain(batch.later);
    let rest_of_life =
        later.take_while(|op| !matches!(&op.command, Command::Discard { region: reused, .. } if is_it(reused)));
    let mut rest_of_node = rest_of_life.flat_map(|op| op.parts(batch.replaced)).filter(|op| is_own(op.node));
    region.description.backing.is_texture()
        && !is_recording
        && !rest_of_node.any(|op| match &op.command {
            Command::Launch(later) => batch.bindings[later.bindings.clone()].iter().any(writes_it),
            _ => op.writes(batch.bindings, region),
        })
}
