//! Code that a device has loaded.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use spg_abi::footprint::{Memory, Target};
use spg_abi::{Interface, ResourceKind, Slot};

use super::fusable::{Fusable, is_opaque};
use super::guarded::{Copies, SharedCopy};
use super::indexing::Judge;
use super::region::{Object, own};
use super::source::Source;
use crate::base::{DeviceInfo, KernelLimits, unique_id};

/// Compiled code on one device.
pub struct Module {
    pub(crate) id: u64,
    pub(crate) device: Arc<DeviceInfo>,
    pub(super) source: Source,
    pub(super) copies: Copies,
    /// The symbols of the variables that submitted work has set.
    pub(super) set: Mutex<HashSet<String>>,
    pub(super) object: Object,
}

/// One entry point on one device, ready to launch.
pub struct Program {
    pub(crate) id: u64,
    pub(crate) interface: Interface,
    pub(crate) slots: Vec<Slot>,
    /// The slot of the one texture that it writes, if there is just one.
    pub(crate) covered_slot: Option<usize>,
    pub(crate) limits: KernelLimits,
    pub(crate) judge: Judge,
    /// Whether it may touch what its launch does not bind, but for reading its file's variables.
    pub(super) is_opaque: bool,
    pub(crate) reads_constants: bool,
    pub(super) fusable: OnceLock<Result<Fusable, String>>,
    pub(super) copy: OnceLock<SharedCopy>,
    pub(super) object: Object,
    pub(crate) module: Arc<Module>,
}

impl Module {
    pub(crate) fn is_set(&self, symbol: &str) -> bool {
        self.set.lock().contains(symbol)
    }

    pub(crate) fn note_set(&self, symbol: &str) {
        if !self.is_set(symbol) {
            self.set.lock().insert(symbol.to_owned());
        }
    }

    /// What the back end's `load_module` returned.
    pub(crate) fn object<T: 'static>(&self) -> &T {
        own(&self.object)
    }
}

impl Program {
    pub(super) fn new(module: &Arc<Module>, interface: Interface, object: Object, limits: KernelLimits) -> Self {
        let slots = interface.slots();
        let is_texture = |kind: &_| matches!(kind, ResourceKind::SurfaceObject { .. } | ResourceKind::Texture { .. });
        let mut written = (0..slots.len()).filter(|&at| slots[at].ty.writes && is_texture(&slots[at].ty.kind));
        let covered_slot = written.next().filter(|_| written.next().is_none());
        let mut targets = interface.footprints.iter().flat_map(|footprint| &footprint.targets);
        Self {
            id: unique_id(),
            slots,
            covered_slot,
            limits,
            judge: Judge::new(&interface),
            is_opaque: interface.footprints.is_empty() || interface.footprints.iter().any(|it| is_opaque(it)),
            reads_constants: targets.any(|it| matches!(it, Target::Variable { memory: Memory::Constant, .. })),
            fusable: OnceLock::new(),
            copy: OnceLock::new(),
            interface,
            object,
            module: module.clone(),
        }
    }

    /// Its interface.
    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    /// Its interface's slots.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// What the back end's `load_kernel` returned, or a shader's [`CudaShader`](super::CudaShader).
    #[inline]
    pub(crate) fn object<T: 'static>(&self) -> &T {
        own(&self.object)
    }
}
