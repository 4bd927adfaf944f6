//! Makes one fused kernel, and loads it beside the kernels that it stands for.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use spg_abi::{Dtype, Field, Interface, Language, ResourceKind, ResourceType, Scalar, SlotPlace, Type};
use spg_ptx::passes::fuse::{self, File, Fused, Home, Layout, Recipe};

use super::backend::Original;
use super::device::RawDevice;
use super::program::{Module, Program};
use super::source::{Source, unsupported};
use crate::base::Result;

/// All that a fused kernel is made from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Order {
    /// For each stage, its [`Fusable::id`](super::fusable::Fusable::id).
    pub(crate) kernels: Vec<(u64, usize)>,
    pub(crate) recipe: Recipe,
    pub(crate) slots: Vec<FusedSlot>,
}

/// A slot of a fused kernel, which gets what a slot of one of its stages got.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FusedSlot {
    pub(crate) stage: usize,
    pub(crate) slot: usize,
    /// The cell whose home it is, unless it is the stage's own parameter.
    pub(crate) home_of: Option<usize>,
}

impl Order {
    /// `stages` has a program for each of its kernels.
    pub(super) fn compile(&self, device: &RawDevice, stages: &[Arc<Program>]) -> Result<Arc<Program>> {
        let backend = device.backend().runs_ptx().ok_or_else(|| unsupported("this device does not run PTX"))?;
        // The simulator may take two kernels of a file from different versions of its PTX.
        let (mut known, mut sources, mut kernels) = (Vec::new(), Vec::new(), Vec::new());
        for program in stages {
            let version = (program.module.id, backend.architecture(&program.object)?);
            let file = known.iter().take_while(|known| **known != version).count();
            if file == known.len() {
                let module = &program.module.object;
                let address_of = move |symbol: &str| backend.variable_address(module, symbol);
                known.push(version);
                sources.push((program.loaded_ptx(backend)?, address_of, module));
            }
            kernels.push((file, &*program.interface.symbol));
        }
        let files: Vec<_> = sources.iter().map(|(module, original, _)| File { module, original }).collect();
        let Fused { ptx, symbol, constants, .. } = fuse::fuse(&self.recipe, &files, &kernels).map_err(unsupported)?;
        tracing::trace!(ptx, "fused");

        let originals = sources.iter().zip(&constants).map(|(&(.., module), constants)| Original { module, constants });
        let loaded = backend.load_beside(ptx, &originals.collect::<Vec<_>>())?;
        let program =
            Program::load(device, &Module::new(device, loaded, Source::NONE), self.interface(&symbol, stages));
        program.inspect(|_| _ = device.counters().objects.fetch_add(1, Ordering::Relaxed))
    }

    fn interface(&self, symbol: &str, stages: &[Arc<Program>]) -> Interface {
        let (mut interface, layout) = (Interface::new(symbol, Language::Cuda), Layout::of(&self.recipe));
        interface.name = Vec::from_iter(stages.iter().map(|stage| &*stage.interface.name)).join(" + ");
        interface.location = stages[0].interface.location.clone();
        interface.data_size = layout.size;
        for &FusedSlot { stage, slot, home_of } in &self.slots {
            let own = &stages[stage].slots[slot];
            let (offset, ty, is_write_only) = match home_of.map(|cell| (layout.homes[cell], self.recipe.cells[cell])) {
                None => (layout.stages[stage] + own.offset, own.ty.clone(), own.is_write_only),
                Some((offset, cell)) => {
                    let kind = match cell.home() {
                        Some(Home::Surface(_)) => ResourceKind::SurfaceObject { rank: None },
                        _ => ResourceKind::Pointer { pointee: None },
                    };
                    let ty = ResourceType { kind, writes: cell.stored.is_some(), descriptor: None };
                    (offset, ty, cell.loaded.is_none())
                }
            };
            interface.write_only.extend(is_write_only.then_some(SlotPlace::Data(offset)));
            interface.params.push(Field::bare(&own.path, offset, Type::Resource(ty)));
        }
        // The driver is given the data in one piece, up to the end of its last field.
        interface.params.push(Field::bare("end", layout.size - 1, Type::packed(Dtype::of(Scalar::Uchar))));
        interface
    }
}
