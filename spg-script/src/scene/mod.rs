//! USD scenes as graphs: a [`RawScene`] is read, a [`Plan`] picks its nodes, and a [`Pipeline`] has them compiled.

mod attributes;
mod feedback;
mod limits;
mod links;
mod mistake;
mod node;
mod order;
mod pipeline;
mod plan;
mod registry;
mod stage;
mod stdlib;
mod transform;
mod usd;
mod values;
mod wiring;
mod work;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use spg_runtime::raw::Described;
use spg_runtime::{Error, Result};

use self::attributes::Attributes;
use self::links::{publishes, source_name};
use self::mistake::{in_file, listed, mistake, wrong};
pub use self::pipeline::Pipeline;
pub use self::plan::{Plan, PlannedInput};
use self::registry::Registry;
pub use self::stdlib::Sources;
pub use self::usd::parse_as_usd;
use self::usd::{Document, Files, Prim};
use crate::log::Log;
use crate::{Limits, Message};

type Sink = Arc<dyn Fn(&Message) + Send + Sync>;

/// A composed scene. Clones share it.
#[derive(Clone)]
pub struct RawScene {
    path: PathBuf,
    document: Arc<Document>,
    products: Arc<[Arc<Prim>]>,
    vars: Arc<[Arc<Prim>]>,
    built_ins: Sources,
    registry: Registry,
    limits: Limits,
    log: Option<Sink>,
}

impl RawScene {
    /// Whether the extension of `path` is one of USD's, in any case.
    pub fn is_scene(path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        ["usd", "usda", "usdc", "usdz"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    }

    /// Reads and composes a scene. `watcher` is told of each file that it needs, present or not.
    pub fn open(path: &Path, built_ins: Sources, watcher: impl Fn(&Path) + Send + Sync + 'static) -> Result<Self> {
        limits::check_file(path, limits::MAX_PACKAGE_BYTES)?;
        let failure = |error| in_file(error, path, 0);
        let document = Arc::new(Document::open(path, Files::new(watcher)).map_err(failure)?);
        let mut found = document.find(&["RenderProduct", "RenderVar"]).map_err(failure)?;
        if found.iter().any(|it| it.is_defined) {
            found.retain(|it| it.is_defined);
        }
        let prims = found.iter().filter_map(|it| document.prim(it.path.as_str()).transpose());
        let prims = prims.collect::<Result<Vec<_>>>().map_err(failure)?;
        let (products, vars): (Vec<_>, Vec<_>) = prims.into_iter().partition(|prim| prim.type_name == "RenderProduct");
        let scene = Self {
            path: path.to_owned(),
            document,
            products: products.into(),
            vars: vars.into(),
            built_ins,
            registry: Registry::default(),
            limits: Limits::default(),
            log: None,
        };
        if scene.products.is_empty() {
            return Err(scene.error_with_notes(mistake(
                "it has no RenderProduct",
                "add one whose `orderedVars` lists the RenderVars that are wanted",
            )));
        }
        Ok(scene)
    }

    /// The paths of its products.
    pub fn products(&self) -> impl Iterator<Item = &str> {
        self.products.iter().map(|product| product.path.as_str())
    }

    /// The products that publish all of `wanted` or, if none does, that publish anything or, failing that, all.
    pub fn candidates(&self, wanted: &[&str]) -> Vec<&str> {
        let publishing = |names: &[&str]| -> Vec<&str> {
            let fits = |product: &&Arc<Prim>| {
                let vars = product.texts("orderedVars").iter().filter_map(|path| self.document.prim(path).ok()?);
                let vars: Vec<_> = vars.filter(|var| publishes(var)).collect();
                !vars.is_empty() && names.iter().all(|&name| vars.iter().any(|var| source_name(var) == name))
            };
            self.products.iter().filter(fits).map(|product| product.path.as_str()).collect()
        };
        let found = [wanted, &[]].into_iter().map(publishing).find(|found| !found.is_empty());
        found.unwrap_or_else(|| self.products().collect())
    }

    /// The `sourceName` in `name`, which may go on to name a channel, as `Cloud.Counts` does.
    pub fn var_behind<'a>(&self, name: &'a str) -> &'a str {
        let is_var = |name: &str| self.vars.iter().any(|var| source_name(var) == name);
        name.rsplit_once('.').map(|(owner, _)| owner).filter(|owner| !is_var(name) && is_var(owner)).unwrap_or(name)
    }

    /// Lets Shaders name a node function by `id`.
    pub fn register<N: Described>(&mut self, id: &str) {
        self.registry.add::<N>(id);
    }

    /// Sets the limits of its scripts.
    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
    }

    /// Sends its scripts' messages to `log`.
    pub fn set_log(&mut self, log: impl Fn(&Message) + Send + Sync + 'static) {
        self.log = Some(Arc::new(log));
    }

    /// Works out what the outputs `wanted` need, or all outputs if that is empty. `product` is a path or a name.
    pub fn plan(&self, product: &str, wanted: &[&str]) -> Result<Plan> {
        let path = product.trim_end_matches('/');
        let mut named = self.products.iter().filter(|it| it.path == path || it.name() == path);
        let Some(found) = named.next().filter(|_| named.next().is_none()) else {
            return Err(
                self.blame(wrong(format!("`{product}` is not one of its products: {}", listed(self.products()))))
            );
        };
        Plan::new(self, found, wanted).map_err(|cause| self.error_with_notes(cause))
    }

    /// Names the scene in an error.
    pub fn blame(&self, error: Error) -> Error {
        in_file(error, &self.path, 0)
    }

    fn attributes(&self) -> Attributes {
        let log = self.log.clone().map_or_else(Log::default, |sink| Log::new(move |message| sink(message)));
        Attributes { document: self.document.clone(), log }
    }

    fn warn(&self, finding: Error) {
        self.attributes().warn(finding.to_string());
    }

    /// Warns of the references that could not be followed, since what is missing was probably behind one.
    fn error_with_notes(&self, error: Error) -> Error {
        self.document.broken_arcs().unwrap_or_default().into_iter().take(10).for_each(|arc| self.warn(arc.error));
        self.blame(error)
    }

    fn listed_vars(&self, product: &Prim) -> Result<Vec<Arc<Prim>>> {
        let var = |path: &String| {
            let var = self.document.prim(path)?.filter(|prim| prim.type_name == "RenderVar");
            var.ok_or_else(|| {
                wrong(format!("{} lists <{path}> in orderedVars, but there is no such RenderVar", product.path))
            })
        };
        product.texts("orderedVars").iter().map(var).collect()
    }
}
