//! Finds and opens a scene's layers for openusd, within limits.

use std::collections::{HashMap, HashSet};
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use openusd::ar::{self, ResolvedPath, Resolver};
use openusd::usda::parser::Parser;
use openusd::{sdf, usda, usdc};
use spg_build::internal::decode;
use spg_runtime::{Error, Result};
use tempfile::TempDir;

use super::arcs::Arcs;
use super::package::Package;
use super::paths::{anchor, real_path};
use super::{binary, text};
use crate::scene::limits::{MAX_LAYER_BYTES, MAX_LAYER_NESTING, MAX_LAYERS, read_limited};
use crate::scene::mistake::{in_file, mistake, wrong};

/// openusd goes by a layer's content only under this extension, so every layer is handed to it under that.
const BY_CONTENT: &str = ".usd";

/// The files of one scene. Those that were unpacked stay on disk for as long as a clone lives.
#[derive(Clone)]
pub(in crate::scene) struct Files {
    state: Arc<Mutex<State>>,
    watcher: Arc<dyn Fn(&Path) + Send + Sync>,
}

#[derive(Default)]
struct State {
    scratch: Option<TempDir>,
    packages: HashMap<PathBuf, Package>,
    /// Each layer that was asked for, with the length of the chain of layers that leads to it.
    layers: HashMap<PathBuf, usize>,
    /// The layer opened last, since each is opened twice: for its format, then to be read.
    latest: Option<(PathBuf, Vec<u8>)>,
    arcs: Arcs,
    /// Why layers and packages could not be read.
    faults: HashMap<PathBuf, Error>,
    /// What openusd makes of each binary layer's negative `int64` values.
    unsigned: HashMap<PathBuf, HashSet<i64>>,
}

impl Files {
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

    /// Gives back the sign that openusd took from a value of `layer`.
    pub(super) fn restore_sign(&self, layer: &Path, value: sdf::Value) -> sdf::Value {
        let is_negative = |number: i64| self.state().unsigned.get(layer).is_some_and(|known| known.contains(&number));
        match value {
            sdf::Value::Int64(number) if is_negative(number) => sdf::Value::Int64((number as i32).into()),
            other => other,
        }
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

    /// The file that `path` stands for: itself, or for a package the layer named `inside` it or else its first.
    fn locate(&self, path: PathBuf, inside: Option<&str>) -> PathBuf {
        let path = real_path(&path);
        self.depend_on(&path);
        let Some(package) = self.state().package(&path) else { return path };
        let Some(inside) = inside else { return package.first_layer };
        let (name, deeper) = split_package(inside);
        self.locate(package.root.join(name), deeper)
    }
}

impl State {
    fn is_unpacked(&self, path: &Path) -> bool {
        self.scratch.as_ref().is_some_and(|scratch| path.starts_with(scratch))
    }

    fn scratch(&mut self) -> Result<PathBuf> {
        let parent = real_path(&tempfile::env::temp_dir());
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
        let folder = self.scratch()?.join(self.packages.len().to_string());
        Package::unpack(path, folder.join(path.file_name().unwrap_or_default()))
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
        let mut bytes = read_limited(path, MAX_LAYER_BYTES)?;
        if !bytes.starts_with(usdc::MAGIC) {
            bytes = text::respell(&decode(&bytes)).map_err(|(line, error)| in_file(error, path, line))?.into();
        }
        self.examine(path, &bytes)?;
        self.latest = Some((path.to_owned(), bytes.clone()));
        Ok(bytes)
    }

    /// Refuses a layer that openusd would not survive. One that does not parse is left for it to refuse.
    fn examine(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        // Earlier layers unfold further with each new one, but by much only where the chain is long.
        let measure_all = self.layers.get(path).is_some_and(|&depth| depth > 4);
        if bytes.starts_with(usdc::MAGIC) {
            self.unsigned.insert(path.to_owned(), binary::check(bytes)?);
            let data = usdc::CrateData::open(Cursor::new(bytes.to_vec()), true).map_err(wrong)?;
            return self.arcs.add(path, &data, measure_all);
        }
        let text = str::from_utf8(bytes).ok().filter(|text| Arcs::KEYWORDS.iter().any(|word| text.contains(word)));
        text.and_then(|text| usda::parse(text).ok()).map_or(Ok(()), |data| self.arcs.add(path, &data, measure_all))
    }
}

/// `a.usdz[b.usda]` as its two names.
fn split_package(name: &str) -> (&str, Option<&str>) {
    let start = name.to_ascii_lowercase().find(".usdz[").map(|at| at + ".usdz".len());
    match start.zip(name.strip_suffix(']')) {
        Some((start, name)) => (&name[..start], Some(&name[start + 1..])),
        None => (name, None),
    }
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

impl Resolver for Files {
    fn create_identifier(&self, asset_path: &str, from: Option<&ResolvedPath>) -> String {
        if asset_path.is_empty() || asset_path.contains("://") {
            return asset_path.to_owned();
        }
        let (name, inside) = split_package(asset_path);
        let path = self.locate(from.map_or_else(|| name.into(), |layer| anchor(name, layer)), inside);
        let layers = &mut self.state().layers;
        let depth = from.and_then(|layer| layers.get(&file_of(layer))).map_or(1, |depth| depth + 1);
        layers.entry(path.clone()).or_insert(depth);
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
