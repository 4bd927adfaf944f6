//! A composed USD stage. Nothing outside this module meets openusd.

mod arcs;
mod binary;
mod files;
mod package;
mod prim;
mod text;
mod timeline;
mod tokens;
mod value;

use std::collections::HashMap;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use openusd::pcp;
use openusd::usd::Stage;

pub use self::files::Files;
pub(super) use self::prim::{Prim, Property};
pub(super) use self::timeline::Timeline;
pub(super) use self::value::{Datum, dtype_named};
use super::Outcome;

/// Enough for openusd's recursion at the limits on nesting, unoptimised.
const STACK_BYTES: usize = 64 << 20;
const DAMAGED: &str = "a layer is damaged, or uses a part of USD that spg cannot read; save the scene again as .usda";

type Question = Box<dyn FnOnce(&Stage) + Send>;

/// A stage cannot leave the thread that opened it, so it gets its own, and prims are fetched from there when needed.
pub(super) struct Document {
    questions: Option<Sender<Question>>,
    thread: Option<JoinHandle<()>>,
    prims: Mutex<HashMap<String, Option<Arc<Prim>>>>,
    files: Files,
    clock: Clock,
}

/// The time code of each frame.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    start: f64,
    step: f64,
}

/// A reference, payload or sublayer that could not be followed.
pub(super) struct BrokenArc {
    /// The prim that has it, or `None` for a sublayer.
    pub(super) prim: Option<String>,
    pub(super) message: String,
}

impl Document {
    pub(super) fn open(path: &Path, files: Files) -> Outcome<Self> {
        let root = path.to_str().ok_or("its path is not UTF-8, as USD needs; rename it")?.to_owned();
        let (questions, asked) = mpsc::channel::<Question>();
        let (report, opened) = mpsc::channel();
        let resolver = files.clone();
        let serve = move || match guarded(|| Stage::builder().resolver(resolver).open(&root).map_err(explain)) {
            Ok(stage) => {
                let _ = report.send(Ok(Clock::of(&stage)));
                asked.into_iter().for_each(|question| question(&stage));
            }
            Err(cause) => drop(report.send(Err(cause))),
        };
        let builder = std::thread::Builder::new().name("spg-usd".into()).stack_size(STACK_BYTES);
        let thread = builder.spawn(serve).map_err(|cause| format!("cannot start a thread to read it: {cause}"))?;
        match opened.recv().unwrap_or_else(|_| Err(DAMAGED.into())) {
            Ok(clock) => {
                Ok(Self { questions: Some(questions), thread: Some(thread), prims: Mutex::default(), files, clock })
            }
            Err(cause) => Err(guarded(|| Ok(files.faults()))?.into_iter().min_by_key(is_sequel).unwrap_or(cause)),
        }
    }

    pub(super) fn files(&self) -> &Files {
        &self.files
    }

    pub(super) fn clock(&self) -> Clock {
        self.clock
    }

    pub(super) fn prim(&self, path: &str) -> Outcome<Option<Arc<Prim>>> {
        let mut prims = self.prims.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = prims.get(path) {
            return Ok(known.clone());
        }
        let (owned, files) = (path.to_owned(), self.files.clone());
        let prim = self.ask(move |stage| Prim::read(stage, &files, &owned))?.map(Arc::new);
        // A script may ask for ever new paths that are not there.
        if prim.is_some() {
            prims.insert(path.to_owned(), prim.clone());
        }
        Ok(prim)
    }

    pub(super) fn prims_of_types(&self, types: &'static [&str]) -> Outcome<Vec<Arc<Prim>>> {
        let paths = self.ask(|stage| prim::find(stage, types))?;
        paths.iter().filter_map(|path| self.prim(path).transpose()).collect()
    }

    /// What composing the prims seen so far could not follow.
    pub(super) fn broken_arcs(&self) -> Outcome<Vec<BrokenArc>> {
        let files = self.files.clone();
        self.ask(move |stage| {
            let errors = stage.composition_errors();
            let faults = if errors.is_empty() { Vec::new() } else { files.faults() };
            Ok(errors.iter().filter_map(|error| BrokenArc::of(error, &faults)).collect())
        })
    }

    fn ask<T: Send + 'static>(&self, question: impl FnOnce(&Stage) -> Outcome<T> + Send + 'static) -> Outcome<T> {
        let (answer, answered) = mpsc::channel();
        if let Some(questions) = &self.questions {
            let _ = questions.send(Box::new(move |stage| drop(answer.send(guarded(|| question(stage))))));
        }
        answered.recv().unwrap_or_else(|_| Err(DAMAGED.into()))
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

    pub(super) fn time_of(self, frame: u64) -> f64 {
        self.start + frame as f64 * self.step
    }
}

impl BrokenArc {
    fn of(error: &pcp::Error, faults: &[String]) -> Option<Self> {
        use pcp::Error as E;
        let why = |layer: &str| {
            let name = Path::new(layer).file_name().unwrap_or_default().to_string_lossy();
            let fault = faults.iter().filter(|fault| fault.contains(&*name)).min_by_key(is_sequel);
            fault.cloned().unwrap_or_else(|| error.to_string())
        };
        let (prim, message) = match error {
            E::UnresolvedSublayer { asset_path, introduced_by } => {
                let prim = asset_path.contains("://").then(String::new);
                (prim, format!("the sublayer {asset_path} of {introduced_by} was not found"))
            }
            E::MalformedSublayer { asset_path, .. } => (None, why(asset_path)),
            E::SublayerCycle { .. } => (None, error.to_string()),
            E::UnresolvedLayer { asset_path, site_path, .. } => {
                (Some(site_path.to_string()), format!("{site_path} refers to {asset_path}, which was not found"))
            }
            E::MalformedLayer { asset_path, site_path, .. } => (Some(site_path.to_string()), why(asset_path)),
            E::InvalidPrimPath { site_path, .. }
            | E::UnresolvedPrimPath { site_path, .. }
            | E::MissingDefaultPrim { site_path, .. }
            | E::InvalidDefaultPrim { site_path, .. }
            | E::InvalidExpression { site_path, .. } => (Some(site_path.to_string()), error.to_string()),
            E::ArcCycle(cycle) => (Some(cycle.composing.to_string()), error.to_string()),
            E::InvalidExternalTargetPath { property, .. } => {
                (Some(property.prim_path().to_string()), error.to_string())
            }
            _ => return None,
        };
        Some(Self { prim, message })
    }
}

/// Whether the fault only follows from another.
fn is_sequel(fault: &impl AsRef<str>) -> bool {
    fault.as_ref().ends_with("was not unpacked")
}

/// openusd panics on some damaged files.
fn guarded<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(DAMAGED.into()))
}

/// An error with the chain of its causes.
fn explain(error: impl Display) -> String {
    format!("{error:#}")
}

/// One spelling for each file. Windows' canonical paths are not used, since compilers refuse them.
fn real_path(path: &Path) -> PathBuf {
    let canonical = if cfg!(windows) { None } else { path.canonicalize().ok() };
    canonical.or_else(|| std::path::absolute(path).ok()).unwrap_or_else(|| path.to_owned())
}
