//! One entry point, and its programs on the devices that run it.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use spg_abi::{Code, Interface};
use spg_ptx::analysis::{Analysis, Usage};
use spg_runtime::Result;
use spg_runtime::raw::{Module, Program, RawDevice};

/// An entry point, shared by all nodes that launch it.
pub(crate) struct Kernel {
    pub(crate) interface: Arc<Interface>,
    /// The same without the globals that only other entry points of its file use, if there are any.
    pub(crate) own_interface: Option<Arc<Interface>>,
    /// Whether it is bare SPIR-V, which has lost the resources that it does not use.
    pub(crate) is_bare_spirv: bool,
    code: Arc<Code>,
    usages: OnceLock<Vec<Usage>>,
    /// Weak, so that a script keeps no device open.
    loaded: Mutex<Vec<Weak<Loaded>>>,
}

/// A kernel's code on one device.
pub(crate) struct Loaded {
    pub(crate) device: RawDevice,
    module: Arc<Module>,
    /// One for each way in which launches have settled the interface.
    programs: Mutex<Vec<(Arc<Interface>, Arc<Program>)>>,
}

impl Kernel {
    pub(crate) fn new(
        interface: Interface,
        own_interface: Option<Interface>,
        code: Arc<Code>,
        is_bare_spirv: bool,
    ) -> Self {
        Self {
            own_interface: own_interface.filter(|own| *own != interface).map(Arc::new),
            interface: Arc::new(interface),
            is_bare_spirv,
            code,
            usages: OnceLock::new(),
            loaded: Mutex::default(),
        }
    }

    /// What its PTX does with a parameter, if it has PTX.
    pub(crate) fn usage(&self, param: usize) -> Option<Usage> {
        let analyse = || {
            let Code::Cuda { ptx, .. } = &*self.code else { return None };
            let module = spg_ptx::parse(ptx).ok()?;
            let function = module.functions.iter().find(|function| *function.name == *self.interface.symbol)?;
            let analysis = Analysis::of(&module, function);
            Some((0..function.params.len()).map(|param| analysis.usage(param, 0)).collect())
        };
        self.usages.get_or_init(|| analyse().unwrap_or_default()).get(param).copied()
    }

    pub(crate) fn load(&self, device: &RawDevice) -> Result<Arc<Loaded>> {
        let mut all = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|loaded| loaded.strong_count() > 0);
        if let Some(loaded) = all.iter().filter_map(Weak::upgrade).find(|loaded| loaded.device == *device) {
            return Ok(loaded);
        }
        let module = device
            .load(&self.code)
            .map_err(|error| error.context(format!("cannot load {}", self.interface.location.file)))?;
        let loaded = Arc::new(Loaded { device: device.clone(), module, programs: Mutex::default() });
        all.push(Arc::downgrade(&loaded));
        Ok(loaded)
    }
}

impl Loaded {
    pub(crate) fn program(&self, interface: &Arc<Interface>) -> Result<Arc<Program>> {
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, program)) =
            programs.iter().find(|(known, _)| Arc::ptr_eq(known, interface) || known == interface)
        {
            return Ok(program.clone());
        }
        let program = Program::load(&self.device, &self.module, Interface::clone(interface))?;
        programs.push((interface.clone(), program.clone()));
        Ok(program)
    }
}
