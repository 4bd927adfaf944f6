//! The guarded copies of a module's kernels, each compiled when a launch first needs it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use spg_abi::footprint::Site;
use spg_abi::{Field, Interface, Waiting};
use spg_ptx::passes::Addresses;
use spg_ptx::passes::guard::{self, Explainer, Extra, Guarded, Request};

use super::backend::{Original, RunsPtx};
use super::device::RawDevice;
use super::guard::{Report, warn};
use super::indexing::Indexing;
use super::program::{Module, Program};
use super::source::{Source, parse, unsupported};
use crate::base::{ErrorKind, Result};

/// Other values leave other accesses unproved. After so many copies of a kernel, the next checks them all.
const MAX_COPIES: usize = 3;

#[derive(Default)]
pub(crate) struct Copies {
    /// By symbol and parameters, since a launch by name may make a resource of an integer.
    kernels: Mutex<Vec<(String, Vec<Field>, SharedCopy)>>,
}

/// Each recorder has its own [`Program`] of a kernel, and they all need only one copy.
pub(super) type SharedCopy = Arc<Mutex<Latest>>;

/// Instructions, each with the architecture of its PTX.
type Sites = BTreeSet<(u32, Site)>;

/// The last copy of a kernel. It checks all that the earlier ones did.
#[derive(Default)]
pub(super) struct Latest {
    sites: Sites,
    checks_all: bool,
    copies: usize,
    /// `None` if there is nothing to check, or the kernel cannot be guarded.
    kernel: Option<GuardedKernel>,
}

pub(crate) struct GuardedKernel {
    pub(crate) program: Arc<Program>,
    pub(crate) extras: Vec<Extra>,
    explainer: Arc<Explainer>,
    /// By the name of the node, which is empty outside a graph.
    tags: HashMap<String, u64>,
}

impl Copies {
    /// A kernel's number in its module, and its copy.
    #[cold]
    pub(super) fn of(&self, kernel: &Interface) -> (usize, SharedCopy) {
        let mut kernels = self.kernels.lock();
        let is_other = |(symbol, params, _): &&(_, _, _)| *symbol != kernel.symbol || *params != kernel.params;
        let number = kernels.iter().take_while(is_other).count();
        if number == kernels.len() {
            kernels.push((kernel.symbol.clone(), kernel.params.clone(), SharedCopy::default()));
        }
        (number, kernels[number].2.clone())
    }
}

impl GuardedKernel {
    /// What tells its reports from other kernels', and from those of its launches in other nodes.
    pub(crate) fn tag(&mut self, report: &Report, node: Option<&str>) -> u64 {
        let name = node.unwrap_or_default();
        if let Some(&tag) = self.tags.get(name) {
            return tag;
        }
        *self.tags.entry(name.to_owned()).or_insert(report.new_tag(&self.explainer, node))
    }
}

impl Program {
    /// A copy that checks at least what is not proved. If there can be none, it warns once.
    pub(crate) fn guarded(
        &self,
        device: &RawDevice,
        ptx: &dyn RunsPtx,
        indexing: &Indexing,
    ) -> Result<Option<MappedMutexGuard<'_, GuardedKernel>>> {
        let mut latest = self.copy.get_or_init(|| self.module.copies.of(&self.interface).1).lock();
        let unproved = || indexing.unproved(&self.interface).map(|(of, access)| (of.architecture, access.site));
        let needs_all = matches!(indexing, Indexing::Unjudged) || matches!(self.module.source, Source::Shader { .. });
        if !latest.checks_all && (needs_all || unproved().any(|site| !latest.sites.contains(&site))) {
            let sites = latest.sites.iter().copied().chain(unproved()).collect();
            let only = (!needs_all && latest.copies < MAX_COPIES).then_some(&sites);
            let (kernel, checks_all) = match self.make_copy(device, ptx, only) {
                Ok(kernel) => (kernel, only.is_none()),
                Err(error) if error.kind() == ErrorKind::Unsupported => {
                    let (name, location) = (&self.interface.name, &self.interface.location);
                    warn(format!("kernel `{name}` ({location}) runs unguarded: {error}"));
                    (None, true)
                }
                Err(error) => return Err(error.in_kernel(&self.interface)),
            };
            *latest = Latest { sites, checks_all, copies: latest.copies + 1, kernel };
        }
        Ok(MutexGuard::try_map(latest, |latest| latest.kernel.as_mut()).ok())
    }

    #[cold]
    fn make_copy(&self, device: &RawDevice, ptx: &dyn RunsPtx, only: Option<&Sites>) -> Result<Option<GuardedKernel>> {
        let what = format!("the CUDA driver to compile the guarded `{}`", self.interface.name);
        let _waiting = Waiting::on(what, Duration::from_secs(5));
        let request = Request { interface: &self.interface, is_wanted: &|_, _| false, original: None, threads: None };
        if let Source::Shader { guarded, .. } = &self.module.source {
            return self.load_copy(device, ptx, &parse(&guarded()?)?, request);
        }
        let module = self.loaded_ptx(ptx)?;
        let site = |function, instruction| (module.architecture(), Site { function, instruction });
        let is_wanted = &|function, at| only.is_none_or(|sites| sites.contains(&site(function, at)));
        let original: Addresses<'_> = &|symbol| ptx.variable_address(&self.module.object, symbol);
        self.load_copy(device, ptx, &module, Request { is_wanted, original: Some(original), ..request })
    }

    fn load_copy(
        &self,
        device: &RawDevice,
        backend: &dyn RunsPtx,
        module: &spg_ptx::Module,
        request: Request<'_>,
    ) -> Result<Option<GuardedKernel>> {
        let Guarded { ptx, interface, extras, constants, unchecked, explainer, .. } =
            guard::guard(module, request).map_err(unsupported)?;
        if let (Some(first), None) = (unchecked.first(), request.threads) {
            let (name, count) = (&self.interface.name, unchecked.len());
            warn(format!("kernel `{name}`: the guard does not know the bounds of {count} of its accesses; {first}"));
        }
        if explainer.is_empty() {
            return Ok(None);
        }
        let constants = &Vec::from_iter(constants.into_iter().map(|symbol| [symbol.clone(), symbol]));
        let loaded = backend.load_beside(ptx, &[Original { module: &self.module.object, constants }])?;
        let program = Program::load(device, &Module::new(device, loaded, Source::NONE), interface)?;
        let threads = self.limits.threads;
        match request.threads {
            _ if program.limits.threads >= threads => {
                device.counters().objects.fetch_add(1, Ordering::Relaxed);
                Ok(Some(GuardedKernel { program, extras, explainer: Arc::new(explainer), tags: HashMap::new() }))
            }
            None => self.load_copy(device, backend, module, Request { threads: Some(threads), ..request }),
            Some(_) => Err(unsupported(format!("the checks leave too few registers for {threads} threads"))),
        }
    }
}
