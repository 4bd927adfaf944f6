//! What is known of a kernel for fusing it, whatever its launch.

use std::ops::Range;
use std::sync::Arc;

use spg_abi::footprint::{Access, Effect, Footprint, Memory, Target};
use spg_proof::Itemizer;

use super::backend::RunsPtx;
use super::program::Program;
use super::source::Source;

/// The most instructions that a fused kernel runs for one item. A longer one gains nothing from its neighbours.
pub(crate) const MAX_INSTRUCTIONS: usize = 4000;

pub(crate) struct Fusable {
    /// The same for every [`Program`] of this kernel on its device.
    pub(crate) id: (u64, usize),
    pub(crate) itemizer: Itemizer,
    /// The parts of a launch's data that its items depend on.
    pub(crate) deciding: Vec<Range<usize>>,
}

impl Program {
    /// The error says what it does that keeps it separate, in words that follow its name.
    #[inline]
    pub(crate) fn fusable(&self, backend: &dyn RunsPtx) -> &Result<Fusable, String> {
        self.fusable.get_or_init(|| {
            let footprint = self.loaded_footprint(backend).ok_or("comes without PTX for this device")?;
            if let Some(obstacle) = &footprint.obstacle {
                return Err(obstacle.clone());
            }
            if footprint.instructions > MAX_INSTRUCTIONS {
                return Err("is too long".to_owned());
            }
            if self.is_opaque {
                return Err("has accesses that spg cannot follow".to_owned());
            }
            let itemizer = Itemizer::new(footprint);
            let mut deciding = itemizer.deciding();
            deciding.retain(|bytes| bytes.end <= self.interface.data_size);
            Ok(Fusable { id: (self.module.id, self.module.copies.of(&self.interface).0), itemizer, deciding })
        })
    }

    fn loaded_footprint(&self, backend: &dyn RunsPtx) -> Option<Arc<Footprint>> {
        if let Source::Shader { .. } = self.module.source {
            // Its own is that of the translation that tells of overruns.
            let module = self.loaded_ptx(backend).ok()?;
            let footprint = spg_ptx::footprint(&module, module.function(&self.interface.symbol)?, &self.slots);
            return footprint.is_whole.then(|| footprint.into());
        }
        let architecture = backend.architecture(&self.object).ok()?;
        // Of two for one architecture, such as 90 and 90a, `loaded_ptx` gives the later.
        self.interface.footprints.iter().rfind(|footprint| footprint.architecture == architecture).cloned()
    }
}

/// Whether a kernel with this footprint may touch what its launch does not bind, but for reading its file's variables.
pub(super) fn is_opaque(footprint: &Footprint) -> bool {
    let is_unbound = |access: &Access| match footprint.targets[access.target] {
        Target::Unknown => true,
        Target::Variable { memory: Memory::Global, .. } => access.effect != Effect::Read,
        _ => false,
    };
    !footprint.is_whole || footprint.accesses.iter().any(is_unbound)
}
