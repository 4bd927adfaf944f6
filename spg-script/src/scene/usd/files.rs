//! Finds and opens a scene's layers for openusd, within limits.

use std::collections::HashMap;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use openusd::ar::{self, ResolvedPath, Resolver};
use openusd::usda::parser::Parser;
use openusd::{usda, usdc};
use spg_build::internal::decode;
use spg_runtime::{Error, Result};
use tempfile::TempDir;

use super::arcs::Arcs;
use super::package::Package;
use super::paths::{anchor, is_remote, normal, split_package};
use super::value::Asset;
use super::{binary, text};
use crate::scene::limits::{MAX_LAYER_BYTES, MAX_LAYER_NESTING, MAX_LAYERS, read_limited};
use crate::scene::mistake::{in_file, mistake, wrong};

/// openusd goes by a layer's content only under this extension, so every layer is handed to it under that.
const BY_CONTENT: &str = ".usd";

/// The files of one scene. Those that were unpacked stay on disk for as long as a clone lives.
#[derive(Clone)]
pub(in crate::scene) struct SceneFiles {
    state: Arc<Mutex<State>>,
    watcher: Arc<dyn Fn(&Path) + Send + Sync>,
}

#[derive(Default)]
struct State {
    /// Where a name that is not beside its layer is looked for.
    search: Vec<PathBuf>,
    scratch: Option<TempDir>,
    /// The file of each package, by the folder that it was unpacked into.
    unpacked_from: HashMap<PathBuf, PathBuf>,
    packages: HashMap<PathBuf, Package>,
    /// Each layer that was asked for, with the length of the chain of layers that leads to it.
    layers: HashMap<PathBuf, usize>,
    /// The layer opened last, since each is opened twice: for its format, then to be read.
    latest: Option<(PathBuf, Vec<u8>)>,
    arcs: Arcs,
    /// Why layers and packages could not be read.
    faults: HashMap<PathBuf, Error>,
}

impl SceneFiles {
    pub(in crate::scene) fn new(watcher: impl Fn(&Path) + Send + Sync + 'static) -> Self {
        Self { state: Arc::default(), watcher: Arc::new(watcher) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Tells the watcher of a file that the scene needs, present or not, unless it is a temporary one.
    pub(in crate::scene) fn depend_on(&self, path: &Path) {
        if !self.state().is_unpacked(path) {
            (self.watcher)(path);
        }
    }

    /// The folder for the scene's temporary files.
    pub(in crate::scene) fn scratch(&self) -> Result<PathBuf> {
        self.state().scratch()
    }

    /// The file that `layer` calls `name` in the value of an attribute.
    pub(super) fn asset(&self, name: &str, layer: &Path) -> Asset {
        if name.is_empty() || is_remote(name) {
            return Asset { file: name.into(), name: name.into() };
        }
        let (outer, inside) = split_package(name);
        let outer = self.state().anchor(outer, layer);
        let file = self.descend(outer, inside);
        let is_resolved = file.exists() && !name.starts_with("file:");
        let name = if is_resolved { self.state().usd_name(&file) } else { name.to_owned() };
        Asset { file, name }
    }

    /// Why a layer could not be read, with the file and line that openusd's own errors leave out.
    pub(super) fn fault(&self, name: &str, named_by: Option<&str>) -> Option<Error> {
        let named_by = named_by.map(|layer| ResolvedPath::new(format!("{layer}{BY_CONTENT}")));
        let path = PathBuf::from(self.create_identifier(name, named_by.as_ref()));
        let known = self.state().faults.get(&path).cloned();
        let fault = known.or_else(|| syntax_error(&path))?;
        self.state().faults.insert(path, fault.clone());
        Some(fault)
    }

    /// The file named `inside` the package at `path`, or `path` itself.
    fn descend(&self, path: PathBuf, inside: Option<&str>) -> PathBuf {
        let Some((name, deeper)) = inside.map(split_package) else { return path };
        self.depend_on(&path);
        let root = self.state().package(&path).map_or(path, |package| package.root);
        self.descend(normal(&root.join(name)), deeper)
    }
}

impl State {
    fn is_unpacked(&self, path: &Path) -> bool {
        self.scratch.as_ref().is_some_and(|scratch| path.starts_with(scratch))
    }

    /// A layer in a package looks beside the package's first layer before it looks outside.
    fn anchor(&self, name: &str, layer: &Path) -> PathBuf {
        let package = layer.ancestors().find_map(|root| self.packages.get(self.unpacked_from.get(root)?));
        let beside = |layer: &Path| Some(normal(&layer.with_file_name(name))).filter(|path| path.exists());
        let packed =
            package.filter(|_| !name.starts_with('.')).and_then(|it| beside(layer).or(beside(&it.first_layer)));
        packed.unwrap_or_else(|| anchor(name, layer, &self.search))
    }

    /// `a.usdz[b.png]` for a file that was unpacked, and the path of any other.
    fn usd_name(&self, path: &Path) -> String {
        let package =
            path.ancestors().find_map(|root| Some((self.unpacked_from.get(root)?, path.strip_prefix(root).ok()?)));
        let Some((package, inside)) = package else { return path.display().to_string() };
        let package = self.usd_name(package);
        let (open, closing) = package.split_at(package.trim_end_matches(']').len());
        format!("{open}[{}]{closing}", inside.display())
    }

    fn scratch(&mut self) -> Result<PathBuf> {
        let parent = normal(&tempfile::env::temp_dir());
        let made = self.scratch.take().map_or_else(|| TempDir::with_prefix_in("spg-", &parent), Ok);
        Ok(self.scratch.insert(made?).path().to_owned())
    }

    /// The package at `path`, if there is one that can be unpacked.
    fn package(&mut self, path: &Path) -> Option<Package> {
        if !self.packages.contains_key(path) && !self.faults.contains_key(path) && Package::is_at(path) {
            match self.unpack(path) {
                Ok(package) => drop(self.packages.insert(path.to_owned(), package)),
                Err(error) => drop(self.faults.insert(path.to_owned(), in_file(error, path, 0))),
            }
        }
        self.packages.get(path).cloned()
    }

    /// The folder has the package's name, so that a message about a file in it names both.
    fn unpack(&mut self, path: &Path) -> Result<Package> {
        if self.is_unpacked(path) && self.packages.len() > MAX_LAYER_NESTING {
            return Err(mistake("it holds too many packages", "flatten it"));
        }
        let folder = self.scratch()?.join(self.unpacked_from.len().to_string());
        let root = folder.join(path.file_name().unwrap_or_default());
        self.unpacked_from.insert(root.clone(), path.to_owned());
        Package::unpack(path, root)
    }

    fn open(&mut self, path: &Path) -> Result<Vec<u8>> {
        if let Some((_, bytes)) = self.latest.take_if(|(latest, _)| latest == path) {
            return Ok(bytes);
        }
        if let Some(fault) = self.faults.get(path) {
            return Err(fault.clone());
        }
        let over = |limit: String| Err(mistake(format!("the scene is over the limit of {limit}"), "flatten it"));
        if self.layers.len() > MAX_LAYERS {
            return over(format!("{MAX_LAYERS} layers"));
        }
        if self.layers.get(path).is_some_and(|&depth| depth > MAX_LAYER_NESTING) {
            return over(format!("{MAX_LAYER_NESTING} layers that each bring in the next"));
        }
        let bytes = prepare(path, read_limited(path, MAX_LAYER_BYTES)?)?;
        self.examine(path, &bytes)?;
        self.latest = Some((path.to_owned(), bytes.clone()));
        Ok(bytes)
    }

    /// Refuses a layer that openusd would not survive. One that does not parse is left for it to refuse.
    fn examine(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        if bytes.starts_with(usdc::MAGIC) {
            let data = usdc::CrateData::open(Cursor::new(bytes.to_vec()), true).map_err(wrong)?;
            return self.arcs.add(path, &data, &self.search);
        }
        let text = str::from_utf8(bytes).ok().filter(|text| Arcs::KEYWORDS.iter().any(|word| text.contains(word)));
        text.and_then(|text| usda::parse(text).ok()).map_or(Ok(()), |data| self.arcs.add(path, &data, &self.search))
    }
}

/// The layer at `path` as openusd should read it.
pub(super) fn prepare(path: &Path, bytes: Vec<u8>) -> Result<Vec<u8>> {
    if bytes.starts_with(usdc::MAGIC) {
        return binary::prepare(bytes);
    }
    text::respell(&decode(&bytes)).map(Vec::from).map_err(|(line, error)| in_file(error, path, line))
}

fn syntax_error(path: &Path) -> Option<Error> {
    let source = decode(&read_limited(path, MAX_LAYER_BYTES).ok()?);
    let respelled = text::respell(&source).ok()?;
    let mut parser = Parser::new(&respelled);
    let cause = parser.parse().err()?;
    let line = parser.last_error_highlight().map_or(1, |highlight| highlight.line);
    let excerpt: String = source.lines().nth(line - 1).unwrap_or_default().trim().chars().take(120).collect();
    Some(in_file(wrong(format!("syntax error: {cause:#}\n    {excerpt}")), path, line))
}

impl Resolver for SceneFiles {
    fn create_identifier(&self, asset_path: &str, from: Option<&ResolvedPath>) -> String {
        if asset_path.is_empty() || is_remote(asset_path) {
            return asset_path.to_owned();
        }
        let (name, inside) = split_package(asset_path);
        let outer = from.map_or_else(|| normal(name.as_ref()), |layer| self.state().anchor(name, &file_of(layer)));
        let mut path = self.descend(outer, inside);
        self.depend_on(&path);
        let mut state = self.state();
        while let Some(package) = state.package(&path) {
            path = package.first_layer;
        }
        if state.layers.is_empty() {
            let listed = std::env::var_os("PXR_AR_DEFAULT_SEARCH_PATH").unwrap_or_default();
            state.search =
                path.parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&listed)).collect();
        }
        let depth = from.and_then(|layer| state.layers.get(&file_of(layer))).map_or(1, |depth| depth + 1);
        state.layers.entry(path.clone()).or_insert(depth);
        path.to_string_lossy().into_owned()
    }

    fn resolve(&self, identifier: &str) -> Option<ResolvedPath> {
        Path::new(identifier).is_file().then(|| ResolvedPath::new(format!("{identifier}{BY_CONTENT}")))
    }

    fn resolve_for_new_asset(&self, _: &str) -> Option<ResolvedPath> {
        None
    }

    fn open_asset(&self, resolved: &ResolvedPath) -> io::Result<Box<dyn ar::Asset>> {
        let path = file_of(resolved);
        let mut state = self.state();
        let opened = state.open(&path).map_err(|error| in_file(error, &path, 0));
        let bytes = opened.inspect_err(|error| drop(state.faults.insert(path, error.clone())));
        Ok(Box::new(Cursor::new(bytes.map_err(io::Error::other)?)))
    }
}

fn file_of(resolved: &ResolvedPath) -> PathBuf {
    resolved.with_extension("")
}
