//! Compiled code, and what the devices that run it have loaded.

use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use spg_abi::{Code, Interface};

use crate::base::Result;
use crate::untyped::{Module, Program, RawDevice, add_footprint};

/// Each value of a specialization constant makes a program, so only the latest are kept.
const MAX_PROGRAMS: usize = 256;

/// The code of kernels that share their variables.
pub struct SharedCode {
    pub(super) code: Arc<Code>,
    pub(super) has_constants: OnceLock<bool>,
    /// Weak, so that a script keeps no device open.
    loaded: Mutex<Vec<Weak<Loaded>>>,
    /// For callers that have nowhere to keep it.
    kept: Mutex<Vec<Arc<Loaded>>>,
}

/// The code on one device.
pub struct Loaded {
    /// That device.
    pub device: RawDevice,
    pub(super) module: Arc<Module>,
    code: Arc<Code>,
    /// One for each kernel, and each way in which launches have settled its interface.
    programs: Mutex<Vec<(Arc<Interface>, Arc<Program>)>>,
}

impl SharedCode {
    /// Code that no device has loaded.
    pub fn new(code: Arc<Code>) -> Arc<Self> {
        Arc::new(Self { code, has_constants: OnceLock::new(), loaded: Mutex::default(), kept: Mutex::default() })
    }

    /// The code on `device`, which stays there while the result is held.
    pub(super) fn load(&self, device: &RawDevice) -> Result<Arc<Loaded>> {
        let mut all = self.loaded.lock();
        all.retain(|loaded| loaded.strong_count() > 0);
        if let Some(loaded) = all.iter().filter_map(Weak::upgrade).find(|loaded| loaded.device == *device) {
            return Ok(loaded);
        }
        let module = device.load(&self.code)?;
        let (device, code) = (device.clone(), self.code.clone());
        let loaded = Arc::new(Loaded { device, module, code, programs: Mutex::default() });
        all.push(Arc::downgrade(&loaded));
        Ok(loaded)
    }

    pub(super) fn keep(&self, loaded: &Arc<Loaded>) {
        let mut kept = self.kept.lock();
        if !kept.iter().any(|other| Arc::ptr_eq(other, loaded)) {
            kept.push(loaded.clone());
        }
    }
}

impl Loaded {
    /// The entry point that `interface` describes.
    pub fn program(&self, interface: &Arc<Interface>) -> Result<Arc<Program>> {
        let mut programs = self.programs.lock();
        let found = programs.iter().find(|(known, _)| Arc::ptr_eq(known, interface) || known == interface);
        if let Some((_, program)) = found {
            return Ok(program.clone());
        }
        let mut settled = Interface::clone(interface);
        if let (Code::Cuda { ptx, newer_ptx, .. }, []) = (&*self.code, &interface.footprints[..]) {
            [ptx].into_iter().chain(&**newer_ptx).for_each(|ptx| add_footprint(&mut settled, ptx));
        }
        let program = Program::load(&self.device, &self.module, settled)?;
        if programs.len() == MAX_PROGRAMS {
            programs.remove(0);
        }
        programs.push((interface.clone(), program.clone()));
        Ok(program)
    }
}
