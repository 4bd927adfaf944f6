//! Code that a device has loaded.

use std::sync::{Arc, OnceLock};

use spg_abi::{Interface, ResourceKind, Slot};

use super::guarded::{Copies, SharedCopy};
use super::indexing::Judge;
use super::region::{Object, own};
use crate::base::{DeviceInfo, KernelLimits, unique_id};

/// Compiled code on one device.
pub struct Module {
    pub(crate) id: u64,
    pub(crate) device: Arc<DeviceInfo>,
    pub(super) copies: Copies,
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
    pub(super) copy: OnceLock<SharedCopy>,
    pub(super) object: Object,
    pub(crate) module: Arc<Module>,
}

impl Module {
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
        let (judge, copy) = (Judge::new(&interface), OnceLock::new());
        Self { id: unique_id(), interface, slots, covered_slot, limits, judge, copy, object, module: module.clone() }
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
