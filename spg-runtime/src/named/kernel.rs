//! One entry point.

use std::sync::{Arc, OnceLock};

use spg_abi::{ApiKind, Constant, Field, Interface};

use super::body::{self, Body};
use super::code::{Loaded, SharedCode};
use super::parameter::Parameter;
use crate::base::Result;
use crate::untyped::RawDevice;

/// A compiled entry point. Clones share it, and it keeps the devices open on which it has been launched.
#[derive(Clone)]
pub struct Kernel {
    views: Arc<[Arc<Interface>]>,
    pub(super) code: Arc<SharedCode>,
    body: Arc<OnceLock<Option<Body>>>,
    /// Those of its file, if its source is known.
    declared_constants: Arc<[Constant]>,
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
        own.params.iter().enumerate().map(|(index, field)| Parameter::new(index, field, &own.unwritten))
    }

    /// What [`Call::constant`](super::Call::constant) can set: its file's `__constant__` variables, or a shader's
    /// specialization constants.
    pub fn constants(&self) -> impl Iterator<Item = Parameter<'_>> {
        self.constant_fields().map(|field| Parameter::new(0, field, &[]))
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
    pub fn new(views: &[Interface], constants: &[Constant], code: Arc<SharedCode>) -> Self {
        let distinct = views.iter().enumerate().filter(|(index, view)| !views[..*index].contains(view));
        Self {
            views: distinct.map(|(_, view)| Arc::new(view.clone())).collect(),
            code,
            body: Arc::default(),
            declared_constants: constants.into(),
        }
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

    /// What its PTX shows, if it has PTX.
    pub(super) fn body(&self) -> Option<&Body> {
        self.body.get_or_init(|| Body::of(&self.code.code, &self.interface().symbol)).as_ref()
    }

    /// The variables that it reads and that start without a value, as they are declared.
    pub(super) fn blank_constants(&self) -> impl Iterator<Item = &Constant> {
        // Most files have none, and need not be parsed.
        let may_have_any =
            *self.code.has_constants.get_or_init(|| body::texts(&self.code.code).any(|ptx| ptx.contains(".const")));
        let body = may_have_any.then(|| self.body()).flatten();
        let declared = |bare: &Constant| self.declared_constants.iter().find(|it| it.symbol == bare.symbol);
        body.into_iter().flat_map(|body| &body.blank_constants).map(move |bare| declared(bare).unwrap_or(bare))
    }

    /// Its file's `__constant__` variables. Bare PTX shows only those that it needs.
    pub(super) fn variables(&self) -> impl Iterator<Item = &Constant> {
        let is_bare = |blank: &&Constant| self.declared_constants.iter().all(|it| it.symbol != blank.symbol);
        self.declared_constants.iter().chain(self.blank_constants().filter(is_bare))
    }

    pub(super) fn constant_fields(&self) -> impl Iterator<Item = &Field> {
        let specializations = self.interface().specializations.iter().map(|constant| &constant.field);
        specializations.chain(self.variables().map(|variable| &variable.field))
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let declarations: Vec<&str> = self.parameters().map(|parameter| parameter.declaration()).collect();
        write!(f, "{}({})", self.name(), declarations.join(", "))
    }
}
