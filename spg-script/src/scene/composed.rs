//! A scene that has been read, with what its user has chosen.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spg_load::Loader;
use spg_runtime::by_name::{AnyPort, NodeFunction};
use spg_runtime::raw::Described;
use spg_runtime::{Error, Result};

use super::attributes::Attributes;
use super::geometry::StageGeometry;
use super::limits::{MAX_PACKAGE_BYTES, check_file};
use super::mistake::{in_file, mistake};
use super::products::Products;
use super::registry::Registry;
use super::usd::{Document, SceneFiles};
use crate::limits::Limits;
use crate::log::{Log, Message};

/// The names and texts of the built-ins' kernels, headers and scripts.
type Sources = &'static [(&'static str, &'static str)];
type Sink = Arc<dyn Fn(&Message) + Send + Sync>;

/// What `spg::script::Scene` holds, less the sources of the built-in nodes. Clones share the stage.
#[derive(Clone)]
pub struct ComposedScene {
    /// The chosen RenderProduct, by path or name.
    pub product: Option<String>,
    /// The wanted RenderVars, by path or `sourceName`. With none, all are wanted.
    pub outputs: Vec<String>,
    /// What feeds the RenderVars, by path or `sourceName`.
    pub inputs: HashMap<String, AnyPort>,
    /// The limits of its scripts.
    pub limits: Limits,
    /// What compiles its own kernels.
    pub loader: Loader,
    pub(super) attributes: Attributes,
    pub(super) products: Arc<Products>,
    pub(super) geometry: Arc<StageGeometry>,
    pub(super) built_ins: Sources,
    pub(super) registry: Registry,
    pub(super) sink: Option<Sink>,
    path: PathBuf,
}

impl ComposedScene {
    /// Reads and composes a scene. `watcher` is told of each file that it needs, present or not.
    pub fn open(path: &Path, built_ins: Sources, watcher: impl Fn(&Path) + Send + Sync + 'static) -> Result<Self> {
        check_file(path, MAX_PACKAGE_BYTES)?;
        let failure = |error| in_file(error, path, 0);
        let document = Arc::new(Document::open(path, SceneFiles::new(watcher)).map_err(failure)?);
        let scene = Self {
            product: None,
            outputs: Vec::new(),
            inputs: HashMap::new(),
            limits: Limits::default(),
            loader: Loader::new(),
            products: Arc::new(Products::read(&document).map_err(failure)?),
            attributes: Attributes { document, edits: Arc::default(), log: Log::default() },
            geometry: Arc::default(),
            built_ins,
            registry: Registry::default(),
            sink: None,
            path: path.to_owned(),
        };
        if scene.products.all.is_empty() {
            let help = "add one whose `orderedVars` lists the RenderVars that are wanted";
            return Err(scene.blame_with_notes(mistake("it has no RenderProduct", help)));
        }
        Ok(scene)
    }

    /// The paths of its products.
    pub fn products(&self) -> impl Iterator<Item = &str> {
        self.products.all.iter().map(|product| product.prim.path.as_str())
    }

    /// The path of the prim that rays report as the instance `id`.
    pub fn prim_path(&self, id: u32) -> Result<Option<String>> {
        self.geometry.prim_path(&self.attributes, id).map_err(|error| self.blame(error))
    }

    /// Lets Shaders name a node function by `id`.
    pub fn register<N: Described>(&mut self, id: &str) {
        self.registry.add(id, NodeFunction::of::<N>());
    }

    /// Lets Shaders name each of these as `PREFIX/Name`.
    pub fn register_library(&mut self, prefix: &str, functions: Vec<NodeFunction>) {
        self.registry.add_library(prefix, functions);
    }

    /// Sends its warnings and its scripts' messages to `log`.
    pub fn set_log(&mut self, log: impl Fn(&Message) + Send + Sync + 'static) {
        let sink: Sink = Arc::new(log);
        self.sink = Some(sink.clone());
        self.attributes.log = Log::new(move |message| sink(message));
    }

    /// Names the scene in an error.
    pub(super) fn blame(&self, error: Error) -> Error {
        in_file(error, &self.path, 0)
    }

    /// Also warns of the references that could not be followed, since what is missing was probably behind one.
    pub(super) fn blame_with_notes(&self, error: Error) -> Error {
        for arc in self.attributes.document.broken_arcs().unwrap_or_default().into_iter().take(10) {
            self.attributes.warn(arc.error.to_string());
        }
        self.blame(error)
    }
}
