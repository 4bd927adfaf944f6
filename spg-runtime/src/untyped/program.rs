//! Code that a device has loaded.

use std::sync::Arc;

use spg_abi::{Code, Interface, ResourceKind, Slot};

use super::backend::{Object, own};
use super::device::RawDevice;
use crate::base::{Error, KernelLimits, Result, unique_id};

/// Compiled code on one device.
pub struct Module {
    pub(crate) id: u64,
    pub(crate) device: u64,
    object: Object,
}

/// One entry point on one device, ready to launch.
pub struct Program {
    pub(crate) id: u64,
    pub(crate) interface: Interface,
    pub(crate) slots: Vec<Slot>,
    /// The slot of the one texture that it writes, if there is just one.
    pub(crate) covered_slot: Option<usize>,
    pub(crate) limits: KernelLimits,
    object: Object,
    pub(crate) module: Arc<Module>,
}

impl Module {
    pub(crate) fn load(device: &RawDevice, code: &Code) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { id: unique_id(), device: device.id(), object: device.backend().load_module(code)? }))
    }

    /// What the back end's `load_module` returned.
    pub(crate) fn object<T: 'static>(&self) -> &T {
        own(&self.object)
    }
}

impl Program {
    /// Loads the entry point of `module` that `interface` describes.
    pub fn load(device: &RawDevice, module: &Arc<Module>, interface: Interface) -> Result<Arc<Self>> {
        if module.device != device.id() {
            return Err(Error::invalid("the module was loaded on another device"));
        }
        let (object, limits) = device.backend().load_kernel(&module.object, &interface).map_err(|error| {
            error
                .context(format!("cannot load kernel `{}` ({})", interface.name, interface.location))
                .at(interface.location.clone())
        })?;
        let slots = interface.slots();
        let is_texture = |kind: &_| matches!(kind, ResourceKind::SurfaceObject { .. } | ResourceKind::Texture { .. });
        let mut written = (0..slots.len()).filter(|&at| slots[at].ty.writes && is_texture(&slots[at].ty.kind));
        let covered_slot = written.next().filter(|_| written.next().is_none());
        Ok(Arc::new(Self { id: unique_id(), interface, slots, covered_slot, limits, object, module: module.clone() }))
    }

    /// Its interface.
    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    /// Its interface's slots.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// What the back end's `load_kernel` returned.
    #[inline]
    pub(crate) fn object<T: 'static>(&self) -> &T {
        own(&self.object)
    }
}
