//! What can be told of a frame as it is submitted.

use spg_abi::footprint::{Place, Target};
use spg_abi::{Location, Scalar};
use spg_proof::Prover;

use super::refusal::location;
use super::unwritten::unwritten;
use crate::untyped::{Command, Indexing, LaunchCommand, Op, Record};

/// One frame as it was submitted: see [`Graph::report`](crate::Graph::report).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FrameReport {
    /// CUDA's in their order, and then Vulkan's.
    pub launches: Vec<LaunchReport>,
    /// What is suspect, such as an output that is certainly left part unwritten. Each starts with a file and line.
    pub warnings: Vec<String>,
}

/// One launch of a [`FrameReport`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LaunchReport {
    /// The names of the nodes whose work it does.
    pub nodes: Vec<String>,
    /// The kernel's name.
    pub kernel: String,
    /// Whether it is proved to stay within its resources.
    pub is_proved: bool,
    /// If it is not: the line of each access in doubt and what that reaches, as far as they are known.
    pub unproved: Vec<(Location, String)>,
}

impl FrameReport {
    /// Adds a device's work. Unless it `is_last` of the frame, more may be written later.
    pub(super) fn add(&mut self, record: &Record, node_names: &[String], is_last: bool) {
        for (index, Op { node, command }) in record.ops.iter().enumerate() {
            let node = node_names.get(*node).map_or("", String::as_str);
            match command {
                Command::Launch(launch) => {
                    self.launches.push(LaunchReport::of(node, launch));
                    self.warnings.extend(unconverted(record, launch));
                }
                Command::Discard { region, .. } if is_last => {
                    self.warnings.extend(unwritten(node, region, record, index))
                }
                _ => {}
            }
        }
    }
}

impl LaunchReport {
    fn of(node: &str, LaunchCommand { program, indexing, .. }: &LaunchCommand) -> Self {
        let mut unproved = Vec::new();
        for (footprint, access) in indexing.unproved(&program.interface) {
            let target = spg_ptx::target_name(&footprint.targets[access.target], &program.slots);
            let doubt = (location(&program.interface, footprint, access), target);
            unproved.extend(Some(doubt).filter(|doubt| !unproved.contains(doubt)));
        }
        let (nodes, kernel) = (vec![node.to_owned()], program.interface.name.clone());
        Self { nodes, kernel, is_proved: matches!(indexing, Indexing::Proved), unproved }
    }
}

/// A warning if a launch stores floats into a surface of something else.
fn unconverted(record: &Record, launch: &LaunchCommand) -> Option<String> {
    let (program, (data, bindings)) = (&launch.program, record.arguments_of(launch));
    let (kernel, footprint) = (&program.interface, program.interface.footprints.first()?);
    footprint.accesses.iter().enumerate().find_map(|(index, access)| {
        let Place::Surface { stores_floats: true, .. } = access.place else { return None };
        let Target::Slot(slot) = footprint.targets[access.target] else { return None };
        let description = bindings[slot].region.as_ref()?.description;
        description.element.dtype().filter(|dtype| dtype.scalar() != Scalar::Float)?;
        // A kernel may have a store for each format, and a parameter that picks one.
        let resources = Vec::from_iter(launch.resources(data, bindings));
        let is_made = Prover::new(footprint.clone()).may_make(&launch.as_judged(data, &resources), index);
        is_made.then_some(format!(
            "{}: in `{}`, a {}-byte store of floats meets the {}-byte texels of `{}`, a {description}; a surface \
             converts nothing, so convert to the texel's type first, or use a texture of floats",
            location(kernel, footprint, access),
            kernel.name,
            access.bytes,
            description.stored_element_size(),
            program.slots[slot].path,
        ))
    })
}
