//! Finds and opens a scene's layers for openusd, within limits, and remembers which they were.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{self, Cursor};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use openusd::ar::{self, ResolvedPath};
use openusd::usda::parser::Parser;
use openusd::{sdf, usda, usdc};
use spg_build::internal::decode;

use super::arcs::Arcs;
use super::package::Package;
use super::value::anchor;
use super::{Outcome, binary, real_path, text};
use crate::scene::limits::{MAX_LAYER_BYTES, MAX_LAYER_NESTING, MAX_LAYERS, read_limited};

/// openusd goes by a layer's content only under this extension, so every layer is handed to it under that.
const BY_CONTENT: &str = ".usd";

/// The files of one scene. Unpacked packages stay on disk for as long as a clone lives.
#[derive(Clone, Default)]
pub struct Files(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    packages: Vec<Package>,
    /// Each layer that was asked for, with the length of the chain of layers that leads to it.
    layers: HashMap<PathBuf, usize>,
    /// The layer opened last, since each is opened twice: for its format, then to be read.
    latest: Option<(PathBuf, Vec<u8>)>,
    opened: Vec<PathBuf>,
    arcs: Arcs,
    faults: BTreeSet<String>,
    /// What openusd makes of each binary layer's negative `int64` values.
    unsigned: HashMap<PathBuf, HashSet<i64>>,
}

impl Files {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Every layer and package that was asked for, present or not.
    pub fn paths(&self) -> Vec<PathBuf> {
        let state = self.state();
        state.layers.keys().chain(state.packages.iter().map(|package| &package.file)).cloned().collect()
    }

    /// Whether `path` is a file that was taken out of a package.
    pub fn is_unpacked(&self, path: &Path) -> bool {
        self.state().packages.iter().any(|package| path.starts_with(&package.root))
    }

    /// A message with each unpacked file named as a part of its package.
    pub fn tidy(&self, message: impl ToString) -> String {
        self.state().packages.iter().rev().fold(message.to_string(), |message, package| {
            let [root, file] = [&package.root, &package.file].map(|path| format!("{}{MAIN_SEPARATOR}", path.display()));
            message.replace(&root, &file)
        })
    }

    /// Gives back the sign that openusd took from a value of `layer`.
    pub(super) fn restore_sign(&self, layer: &Path, value: sdf::Value) -> sdf::Value {
        let is_negative = |number: i64| self.state().unsigned.get(layer).is_some_and(|known| known.contains(&number));
        match value {
            sdf::Value::Int64(number) if is_negative(number) => sdf::Value::Int64((number as i32).into()),
            other => other,
        }
    }

    /// Why layers could not be read, with the file and line that openusd's own errors leave out.
    pub(super) fn faults(&self) -> Vec<String> {
        let state = self.state();
        state.faults.iter().cloned().chain(state.opened.iter().filter_map(|path| syntax_error(path))).collect()
    }

    /// The file that `path` stands for: itself, or for a package the layer named `inside` it or else its first.
    fn locate(&self, path: PathBuf, inside: Option<&str>) -> PathBuf {
        let path = real_path(&path);
        let mut state = self.state();
        if state.packages.iter().all(|package| package.file != path) && Package::is_at(&path) {
            let unpacked = match state.packages.iter().filter(|it| path.starts_with(&it.root)).count() {
                1.. if state.packages.len() > MAX_LAYER_NESTING => Err("it holds too many packages".into()),
                _ => Package::unpack(&path),
            };
            match unpacked {
                Ok(package) => state.packages.push(package),
                Err(cause) => state.faults.extend([format!("{}: {cause}", path.display())]),
            }
        }
        let Some(package) = state.packages.iter().find(|package| package.file == path) else { return path };
        let Some(inside) = inside else { return package.first_layer.clone() };
        let (name, deeper) = split_package(inside);
        let path = package.root.join(name);
        drop(state);
        self.locate(path, deeper)
    }

    fn open(&self, path: &Path) -> Outcome<Vec<u8>> {
        let mut state = self.state();
        if let Some((_, bytes)) = state.latest.take_if(|(latest, _)| latest == path) {
            return Ok(bytes);
        }
        let over =
            |limit: String| Err(format!("{}: the scene is over the limit of {limit}; flatten it", path.display()));
        if state.layers.len() > MAX_LAYERS {
            return over(format!("{MAX_LAYERS} layers"));
        }
        if state.layers.get(path).is_some_and(|&depth| depth > MAX_LAYER_NESTING) {
            return over(format!("{MAX_LAYER_NESTING} layers that each bring in the next"));
        }
        let bytes = read_layer(path)?;
        state.examine(path, &bytes).map_err(|cause| format!("{}: {cause}", path.display()))?;
        state.opened.push(path.to_owned());
        state.latest = Some((path.to_owned(), bytes.clone()));
        Ok(bytes)
    }
}

impl State {
    /// Refuses a layer that openusd would not survive. One that does not parse is left for it to refuse.
    fn examine(&mut self, path: &Path, bytes: &[u8]) -> Outcome<()> {
        // Earlier layers unfold further with each new one, but by much only where the chain is long.
        let measure_all = self.layers.get(path).is_some_and(|&depth| depth > 4);
        if bytes.starts_with(usdc::MAGIC) {
            self.unsigned.insert(path.to_owned(), binary::check(bytes)?);
            let data = usdc::CrateData::open(Cursor::new(bytes.to_vec()), true);
            return data.map_or(Ok(()), |data| self.arcs.add(path, &data, measure_all));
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

fn read_layer(path: &Path) -> Outcome<Vec<u8>> {
    let bytes = read_limited(path, MAX_LAYER_BYTES)?;
    if bytes.starts_with(usdc::MAGIC) {
        return Ok(bytes);
    }
    if bytes.starts_with(b"PK\x03\x04") {
        return Err(format!("{}: the package was not unpacked", path.display()));
    }
    let respelled = text::respell(&decode(&bytes));
    respelled.map(String::into_bytes).map_err(|(line, cause)| format!("{}:{line}: {cause}", path.display()))
}

fn syntax_error(path: &Path) -> Option<String> {
    let source = decode(&read_limited(path, MAX_LAYER_BYTES).ok()?);
    let respelled = text::respell(&source).ok()?;
    let mut parser = Parser::new(&respelled);
    let error = parser.parse().err()?;
    let cause = match error.root_cause().to_string() {
        cause if cause.starts_with("Unexpected end") => {
            "the file ends early; is a bracket or a quote left open?".into()
        }
        cause if cause == "()" || cause.starts_with("Logos error") => "unexpected character, or an open quote".into(),
        _ => format!("{error:#}"),
    };
    let line = parser.last_error_highlight().map_or(1, |highlight| highlight.line);
    let excerpt: String = source.lines().nth(line - 1).unwrap_or_default().trim().chars().take(120).collect();
    Some(format!("{}:{line}: syntax error: {cause}\n    {excerpt}", path.display()))
}

impl ar::Resolver for Files {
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
        let opened = self.open(&file_of(resolved)).inspect_err(|fault| self.state().faults.extend([fault.clone()]));
        Ok(Box::new(Cursor::new(opened.map_err(io::Error::other)?)))
    }
}

fn file_of(resolved: &ResolvedPath) -> PathBuf {
    resolved.with_extension("")
}
