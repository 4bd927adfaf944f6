//! An open device of either API.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::{Mutex, MutexGuard};
use spg_abi::{ApiKind, Backing, Code, Description, rules};

use super::backend::{Backend, Counters};
use super::embedded::EmbeddedModule;
use super::program::Module;
use super::resource::RawResource;
use crate::base::{DeviceInfo, Error, ErrorKind, Result, unique_id};

/// An open device. Clones share it, and its resources keep it open.
#[derive(Clone)]
pub struct RawDevice(Arc<Shared>);

struct Shared {
    id: u64,
    /// Held while a frame or a transfer goes to the back end, so that nothing comes between its parts.
    order: Mutex<()>,
    /// Loaded once for the device, since kernels of one file share its `__constant__` variables.
    embedded: Mutex<HashMap<usize, Arc<Module>>>,
    backend: Arc<dyn Backend>,
}

impl RawDevice {
    pub(crate) fn from_backend(backend: Arc<dyn Backend>) -> Self {
        Self(Arc::new(Shared { id: unique_id(), order: Mutex::default(), embedded: Mutex::default(), backend }))
    }

    /// What it is.
    pub fn info(&self) -> &DeviceInfo {
        self.backend().info()
    }

    /// Its API.
    pub fn api(&self) -> ApiKind {
        self.info().api
    }

    /// What it has done so far.
    pub fn counters(&self) -> &Counters {
        self.backend().counters()
    }

    /// Makes a zeroed resource that belongs to no pool.
    pub fn allocate(&self, description: &Description) -> Result<RawResource> {
        self.allocate_for(description, None)
    }

    /// Loads compiled code.
    pub fn load(&self, code: &Code) -> Result<Arc<Module>> {
        Module::load(self, code)
    }

    /// Waits for all submitted work, and reports its faults.
    pub fn synchronize(&self) -> Result<()> {
        let result = self.backend().synchronize();
        self.backend().free_retired();
        result
    }

    /// Of two devices, CUDA's is locked first.
    #[inline]
    pub(crate) fn lock_order(&self) -> MutexGuard<'_, ()> {
        self.0.order.lock()
    }

    pub(crate) fn allocate_for(&self, description: &Description, pool: Option<u64>) -> Result<RawResource> {
        self.check(description)?;
        self.backend().free_retired();
        let allocate = || self.backend().allocate(description);
        let memory = match allocate() {
            // Dropped memory may still be waiting for the device.
            Err(error) if error.kind() == ErrorKind::OutOfMemory => self.synchronize().and_then(|()| allocate()),
            first_try => first_try,
        };
        let memory = memory.map_err(|error| error.context(format!("cannot make a {description}")))?;
        self.counters().allocations.fetch_add(1, Ordering::Relaxed);
        Ok(RawResource::new(self, *description, memory, pool))
    }

    /// Checks that this device can hold such a resource.
    pub(crate) fn check(&self, description: &Description) -> Result<()> {
        rules::check_description(description)?;
        match (description.backing, self.api()) {
            (Backing::Typed, ApiKind::Cuda) => {
                Err(Error::invalid("CUDA has no typed buffers").with_help("use a storage buffer"))
            }
            (Backing::Pitched, _) => {
                Err(Error::invalid("a pitched view cannot be made by itself").with_help("view a buffer"))
            }
            _ => self.backend().limits().check(description),
        }
    }

    pub(crate) fn load_embedded(&self, module: &'static EmbeddedModule) -> Result<Arc<Module>> {
        let mut loaded = self.0.embedded.lock();
        if let Some(found) = loaded.get(&module.index()) {
            return Ok(found.clone());
        }
        let new = self.load(module.code()).map_err(|error| error.context(format!("cannot load {}", module.file())))?;
        loaded.insert(module.index(), new.clone());
        Ok(new)
    }

    #[inline]
    pub(crate) fn id(&self) -> u64 {
        self.0.id
    }

    #[inline]
    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    /// The back end, if it is a `B`.
    pub(crate) fn backend_as<B: Backend>(&self) -> Option<&B> {
        (self.backend() as &dyn Any).downcast_ref()
    }
}

impl PartialEq for RawDevice {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl std::fmt::Debug for RawDevice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.info())
    }
}
