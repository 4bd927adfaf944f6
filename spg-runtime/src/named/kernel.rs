//! One entry point.

use std::sync::{Arc, OnceLock};

use spg_abi::{ApiKind, Code, Interface};
use spg_ptx::analysis::Analysis;

use super::code::{Loaded, SharedCode};
use super::parameter::Parameter;
use crate::base::Result;
use crate::untyped::RawDevice;

/// A compiled entry point. Clones share it, and it keeps the devices open on which it has been launched.
#[derive(Clone)]
pub struct Kernel {
    views: Arc<[Arc<Interface>]>,
    pub(super) code: Arc<SharedCode>,
    body: Arc<OnceLock<Option<Analysis>>>,
}

impl Kernel {
    /// Its name in the source, with namespaces and template arguments.
    pub fn name(&self) -> &str {
        &self.interface().name
    }

    /// The API that runs it.
    pub fn api(&self) -> ApiKind {
        self.interface().api
    }

    /// What a launch must give: its parameters, and a shader's globals but for those that only others use.
    pub fn parameters(&self) -> impl Iterator<Item = Parameter<'_>> {
        let own = self.views.iter().min_by_key(|view| view.params.len()).unwrap_or(&self.views[0]);
        own.params.iter().enumerate().map(|(index, field)| Parameter::new(index, field))
    }

    /// All that the compiler says of it. That type is `spg-abi`'s, and may change in any release.
    pub fn interface(&self) -> &Interface {
        &self.views[0]
    }

    /// Checks that it is within an H100's limits and features. That needs no device.
    pub fn check(&self) -> Result<()> {
        self.load(&RawDevice::dry(self.api()))?.program(&self.views[0]).map(drop)
    }

    /// A kernel with its whole interface first, and then any shorter ones with which it can also be launched.
    #[doc(hidden)]
    pub fn new(views: &[Interface], code: Arc<SharedCode>) -> Self {
        let distinct = views.iter().enumerate().filter(|(index, view)| !views[..*index].contains(view));
        Self { views: distinct.map(|(_, view)| Arc::new(view.clone())).collect(), code, body: Arc::default() }
    }

    #[doc(hidden)]
    pub fn views(&self) -> &[Arc<Interface>] {
        &self.views
    }

    /// The same kernel with a copy of its own of its file's variables.
    #[doc(hidden)]
    pub fn apart(&self) -> Self {
        Self { code: SharedCode::new(self.code.code.clone()), ..self.clone() }
    }

    #[doc(hidden)]
    pub fn load(&self, device: &RawDevice) -> Result<Arc<Loaded>> {
        let file = &self.interface().location.file;
        self.code.load(device).map_err(|error| error.context(format!("cannot load {file}")))
    }

    /// What its PTX does with its parameters, if it has PTX.
    pub(super) fn body(&self) -> Option<&Analysis> {
        let analyse = || {
            let Code::Cuda { ptx, .. } = &*self.code.code else { return None };
            let module = spg_ptx::parse(ptx).ok()?;
            Some(Analysis::of(&module, module.function(&self.interface().symbol)?))
        };
        self.body.get_or_init(analyse).as_ref()
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let declarations: Vec<&str> = self.parameters().map(|parameter| parameter.declaration()).collect();
        write!(f, "{}({})", self.name(), declarations.join(", "))
    }
}
