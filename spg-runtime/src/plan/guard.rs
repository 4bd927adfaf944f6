//! Puts guarded kernels in the place of those whose launches are not proved.

use spg_abi::Sampling;
use spg_proof::Resource;
use spg_ptx::passes::guard::Extra;

use super::device_work::DeviceWork;
use crate::base::Result;
use crate::untyped::{Binding, Command, GuardedKernel, Indexing, LaunchCommand, Op, Record, Region, Report};

impl DeviceWork {
    /// Changes the recorded launches, just before they are submitted.
    #[inline(never)]
    pub(super) fn guard_launches(&mut self, node_names: &[String]) -> Result<()> {
        let Some(ptx) = self.device.backend().runs_ptx() else { return Ok(()) };
        let Record { ops, data, bindings, .. } = &mut self.record;
        for Op { node, command } in ops {
            let Command::Launch(launch) = command else { continue };
            if matches!(launch.indexing, Indexing::Proved) {
                continue;
            }
            let original = launch.program.clone();
            let guarded =
                original.guarded(&self.device, ptx, &launch.indexing).map_err(|error| error.in_node(*node))?;
            let Some(mut kernel) = guarded else { continue };
            let report = self.device.guard_report(ptx)?;
            let tag = kernel.tag(report, node_names.get(*node).map(String::as_str));
            replace(launch, &kernel, (report, tag), data, bindings);
        }
        Ok(())
    }
}

/// Gives a launch the guarded kernel, and its arguments again with the extras after them.
fn replace(
    launch: &mut LaunchCommand,
    GuardedKernel { program, extras, .. }: &GuardedKernel,
    (report, tag): (&Report, u64),
    data: &mut Vec<u8>,
    bindings: &mut Vec<Binding>,
) {
    let (start, first_binding) = (data.len(), bindings.len());
    data.extend_from_within(launch.data.clone());
    data.resize(start + program.interface.data_size - size_of::<u64>() * extras.len(), 0);
    for index in launch.bindings.clone() {
        let moved = Binding { region: bindings[index].region.take(), ..bindings[index] };
        bindings.push(moved);
    }
    for &extra in extras {
        // A bare address or handle has no known end.
        let measure = |slot: usize, if_bare: u64, of: &dyn Fn(&Region) -> usize| {
            let binding = &bindings[first_binding + slot];
            match binding.resource(&program.slots[slot], &data[start..]) {
                Resource::Address => if_bare,
                _ => binding.region.as_deref().map_or(0, of) as u64,
            }
        };
        let value = match extra {
            Extra::Tag => tag,
            Extra::Bytes(slot) => measure(slot, 1 << 48, &|region| region.span().len()),
            Extra::TexelBytes(slot) => measure(slot, 1, &|region| region.description.stored_element_size()),
            Extra::Side(slot, axis) => measure(slot, 1 << 30, &|region| region.description.extent()[axis]),
            Extra::Report | Extra::Claim => {
                let region = if extra == Extra::Report { &report.words } else { &report.claim };
                bindings.push(Binding { region: Some(region.clone()), sampling: Sampling::default(), writable: true });
                0
            }
        };
        data.extend(value.to_le_bytes());
    }
    launch.program = program.clone();
    launch.data = start..data.len();
    launch.bindings = first_binding..bindings.len();
}
