//! The thread that holds a stage, and what can be asked of it.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::JoinHandle;

use openusd::usd::Stage;
use openusd::{pcp, sdf};
use spg_runtime::{Error, Result};

use super::files::SceneFiles;
use super::opinions::read_prim;
use super::outline::Outline;
use super::paths::is_remote;
use super::prim::Prim;
use super::traversal::{self, Found};
use crate::scene::mistake::{mistake, wrong};

/// Enough for openusd's recursion at the limits on nesting, unoptimised.
const STACK_BYTES: usize = 64 << 20;

type Question = Box<dyn FnOnce(&Stage) + Send>;

/// A stage cannot leave the thread that opened it, so it gets its own, and prims are fetched from there when needed.
pub(in crate::scene) struct Document {
    questions: Option<Sender<Question>>,
    thread: Option<JoinHandle<()>>,
    prims: Mutex<HashMap<String, Option<Arc<Prim>>>>,
    broken: OnceLock<Result<HashMap<String, Vec<Error>>>>,
    pub(in crate::scene) files: SceneFiles,
    pub(in crate::scene) clock: Clock,
    pub(in crate::scene) meters_per_unit: Option<f64>,
}

/// The time code of each frame.
#[derive(Clone, Copy)]
pub(in crate::scene) struct Clock {
    start: f64,
    step: f64,
}

/// A reference, payload or sublayer that could not be followed.
pub(in crate::scene) struct BrokenArc {
    /// The prim that has it, or `None` for a sublayer.
    pub(in crate::scene) prim: Option<String>,
    pub(in crate::scene) error: Error,
    /// Whether it names a MaterialX file, which holds no geometry.
    pub(in crate::scene) is_material: bool,
}

impl Document {
    pub(in crate::scene) fn open(path: &Path, files: SceneFiles) -> Result<Self> {
        let root = path.to_str().ok_or_else(|| mistake("its path is not UTF-8, as USD needs", "rename it"))?;
        let (questions, asked) = mpsc::channel::<Question>();
        let (report, opened) = mpsc::channel();
        let (root, resolver) = (root.to_owned(), files.clone());
        let open = move || {
            let stage = Stage::builder().resolver(resolver.clone()).open(&root);
            stage.map_err(|cause| resolver.fault(&root, None).unwrap_or_else(|| wrong(cause)))
        };
        let serve = move || match guarded(open) {
            Ok(stage) => {
                let _ = report.send(Ok((Clock::of(&stage), meters_per_unit(&stage))));
                asked.into_iter().for_each(|question| question(&stage));
            }
            Err(error) => drop(report.send(Err(error))),
        };
        let builder = std::thread::Builder::new().name("spg-usd".into()).stack_size(STACK_BYTES);
        let thread = builder.spawn(serve).map_err(|cause| Error::from(cause).context("cannot start a thread"))?;
        let (clock, meters_per_unit) = opened.recv().map_err(|_| damaged())??;
        Ok(Self {
            questions: Some(questions),
            thread: Some(thread),
            prims: Mutex::default(),
            broken: OnceLock::new(),
            files,
            clock,
            meters_per_unit,
        })
    }

    pub(in crate::scene) fn prim(&self, path: &str) -> Result<Option<Arc<Prim>>> {
        let mut prims = self.prims.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = prims.get(path) {
            return Ok(known.clone());
        }
        let (owned, files) = (path.to_owned(), self.files.clone());
        let prim = self.ask(move |stage| read_prim(stage, &files, &owned))?.map(Arc::new);
        // A script may ask for ever new paths that are not there.
        if prim.is_some() {
            prims.insert(path.to_owned(), prim.clone());
        }
        Ok(prim)
    }

    pub(in crate::scene) fn find(&self, types: &'static [&str]) -> Result<Vec<Found>> {
        self.ask(|stage| traversal::find(stage, types))
    }

    /// The prims that lead to gprims, with the properties that are `wanted`. The instances `apart` share nothing.
    pub(in crate::scene) fn outline(&self, wanted: fn(&str) -> bool, apart: HashSet<String>) -> Result<Outline> {
        let files = self.files.clone();
        self.ask(move |stage| Outline::read(stage, &files, wanted, &apart))
    }

    /// What composing the prims seen so far could not follow.
    pub(in crate::scene) fn broken_arcs(&self) -> Result<Vec<BrokenArc>> {
        let files = self.files.clone();
        self.ask(move |stage| {
            Ok(stage.composition_errors().iter().filter_map(|it| BrokenArc::of(it, &files)).collect())
        })
    }

    /// Those of the prim at `path` and of its ancestors, once the whole stage has been composed.
    pub(in crate::scene) fn arcs_broken_above(&self, path: &str) -> Result<impl Iterator<Item = &Error>> {
        let by_prim = self.broken.get_or_init(|| {
            let mut by_prim = HashMap::<String, Vec<Error>>::new();
            for BrokenArc { prim, error, .. } in self.broken_arcs()? {
                by_prim.entry(prim.unwrap_or_default()).or_default().push(error);
            }
            Ok(by_prim)
        });
        let by_prim = by_prim.as_ref().map_err(Error::clone)?;
        let ends = path.match_indices('/').skip(1).map(|(end, _)| end).chain([path.len()]);
        Ok(ends.filter_map(move |end| by_prim.get(&path[..end])).flatten())
    }

    fn ask<T: Send + 'static>(&self, question: impl FnOnce(&Stage) -> Result<T> + Send + 'static) -> Result<T> {
        let (answer, answered) = mpsc::channel();
        if let Some(questions) = &self.questions {
            let _ = questions.send(Box::new(move |stage| drop(answer.send(guarded(|| question(stage))))));
        }
        answered.recv().map_err(|_| damaged())?
    }
}

impl Drop for Document {
    /// Waits for the thread, whose stage keeps unpacked files on disk.
    fn drop(&mut self) {
        self.questions = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Clock {
    fn of(stage: &Stage) -> Self {
        let root = stage.root_layer();
        let states_rates = root.has_time_codes_per_second() && root.has_frames_per_second();
        let step = root.time_codes_per_second() / root.frames_per_second();
        Self { start: root.start_time_code(), step: if states_rates && step.is_normal() { step } else { 1.0 } }
    }

    pub(in crate::scene) fn time_of(self, frame: u64) -> f64 {
        self.start + frame as f64 * self.step
    }
}

impl BrokenArc {
    fn of(error: &pcp::Error, files: &SceneFiles) -> Option<Self> {
        use pcp::Error as E;
        let unreadable = |layer: &str, from: &str| files.fault(layer, Some(from)).unwrap_or_else(|| wrong(error));
        let is_material = matches!(
            error,
            E::UnresolvedLayer { asset_path, .. } | E::MalformedLayer { asset_path, .. } if asset_path.ends_with(".mtlx")
        );
        let (prim, error) = match error {
            E::UnresolvedSublayer { asset_path, introduced_by } => {
                let prim = is_remote(asset_path).then(String::new);
                (prim, wrong(format!("the sublayer {asset_path} of {introduced_by} was not found")))
            }
            E::MalformedSublayer { asset_path, introduced_by, .. } => (None, unreadable(asset_path, introduced_by)),
            E::SublayerCycle { .. } => (None, wrong(error)),
            E::UnresolvedLayer { asset_path, site_path, .. } => {
                (Some(site_path.to_string()), wrong(format!("{site_path} refers to {asset_path}, which was not found")))
            }
            E::MalformedLayer { asset_path, introduced_by, site_path, .. } => {
                (Some(site_path.to_string()), unreadable(asset_path, introduced_by))
            }
            E::InvalidPrimPath { site_path, .. }
            | E::UnresolvedPrimPath { site_path, .. }
            | E::MissingDefaultPrim { site_path, .. }
            | E::InvalidDefaultPrim { site_path, .. }
            | E::InvalidExpression { site_path, .. } => (Some(site_path.to_string()), wrong(error)),
            E::ArcCycle(cycle) => (Some(cycle.composing.to_string()), wrong(error)),
            E::InvalidExternalTargetPath { property, .. } => (Some(property.prim_path().to_string()), wrong(error)),
            _ => return None,
        };
        Some(Self { prim, error, is_material })
    }
}

fn meters_per_unit(stage: &Stage) -> Option<f64> {
    match *stage.root_layer().data().try_field(&sdf::Path::abs_root(), "metersPerUnit").ok()?? {
        sdf::Value::Double(meters) => Some(meters),
        sdf::Value::Float(meters) => Some(meters.into()),
        sdf::Value::Int(meters) => Some(meters.into()),
        sdf::Value::Int64(meters) => Some(meters as f64),
        _ => None,
    }
}

/// openusd panics on some damaged files.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| damaged())?
}

fn damaged() -> Error {
    mistake("a layer is damaged, or uses a part of USD that spg cannot read", "save the scene again as .usda")
}
