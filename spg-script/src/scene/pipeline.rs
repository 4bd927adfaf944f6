//! A plan whose kernels are compiled.

use std::collections::{HashMap, HashSet};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use spg_abi::{ApiKind, Language};
use spg_load::Loader;
use spg_runtime::{Error, Result};

use super::links::Origin;
use super::node::{Kind, Node};
use super::plan::Plan;
use super::stdlib;
use super::values::Assets;
use super::work::{Work, own_language};
use crate::script::Script;

/// Nodes that are ready to be added to a graph.
pub(super) struct Pipeline {
    pub(super) plan: Plan,
    /// What runs each of the plan's nodes.
    pub(super) work: Vec<Work>,
    /// Each node's position, by its path.
    pub(super) positions: HashMap<String, usize>,
    pub(super) assets: Arc<Assets>,
}

impl Pipeline {
    /// Compiles each kernel once. A built-in takes the language of its neighbours, or else that of `preferred`.
    ///
    /// A function for both APIs takes that of what feeds it, or else `preferred`, or else that of the other nodes.
    pub(super) fn compile(plan: Plan, preferred: Option<ApiKind>) -> Result<Self> {
        let positions: HashMap<_, _> = plan.nodes.iter().map(|node| node.prim.path.clone()).zip(0..).collect();
        let mut scripts = plan.open_scripts()?;
        let language_of = |node: &Node, scripts: &HashMap<PathBuf, Script>| match &node.kind {
            Kind::Script { kernel, .. } => Some(scripts[kernel].module().language()),
            Kind::Function(function) => function.only_api().map(own_language),
            Kind::BuiltIn(_) => None,
        };
        let mut usual = plan.nodes.iter().find_map(|node| language_of(node, &scripts)).or(preferred.map(own_language));
        let loader = Loader::new().slang_on(plan.scene.loader.api(Language::Slang));

        let mut work: Vec<Work> = Vec::new();
        for node in &plan.nodes {
            let upstream = node.sources().find_map(|source| match &source.origin {
                Origin::Output { node, .. } => work.get(positions[node]),
                Origin::Input(_) => None,
            });
            let next = match &node.kind {
                Kind::Script { kernel, entry } => Work::Script(scripts[kernel].clone().entry(entry)),
                Kind::Function(function) => {
                    let api = upstream.map(Work::api).or(preferred);
                    let api = api.unwrap_or(plan.scene.loader.api(usual.unwrap_or(Language::Slang)));
                    Work::Function(function.clone(), function.on(api))
                }
                Kind::BuiltIn(built_in) => {
                    let folder = plan.scene.attributes.document.files.scratch()?;
                    stdlib::unpack(plan.scene.built_ins, &folder)?;
                    let first = upstream.map(Work::language).or(usual).unwrap_or(Language::Cuda);
                    let second = if first == Language::Cuda { Language::Slang } else { Language::Cuda };
                    let mut open = |language: Language| {
                        let kernel = built_in.kernel(&folder, language);
                        let script =
                            scripts.get(&kernel).cloned().map_or_else(|| plan.open_script(&kernel, &loader), Ok)?;
                        Ok(scripts.entry(kernel).or_insert(script).clone())
                    };
                    let script = open(first).or_else(|error| open(second).map_err(|_: Error| node.blame(error)))?;
                    usual.get_or_insert(script.module().language());
                    Work::BuiltIn(script, built_in)
                }
            };
            work.push(next);
        }
        Ok(Self { plan, work, positions, assets: Arc::default() })
    }

    /// The position of the node that gives `origin`, unless that is an input.
    pub(super) fn position_of(&self, origin: &Origin) -> Option<usize> {
        match origin {
            Origin::Output { node, .. } => Some(self.positions[node]),
            Origin::Input(_) => None,
        }
    }

    pub(super) fn api_of(&self, origin: &Origin) -> Option<ApiKind> {
        self.position_of(origin).map(|position| self.work[position].api())
    }
}

impl Plan {
    /// Opens the scene's own kernels, a thread for each core.
    fn open_scripts(&self) -> Result<HashMap<PathBuf, Script>> {
        let mut first_users: Vec<(&PathBuf, &Node)> = Vec::new();
        let mut seen = HashSet::new();
        for node in &self.nodes {
            if let Kind::Script { kernel, .. } = &node.kind {
                first_users.extend(seen.insert(kernel).then_some((kernel, node)));
            }
        }
        let waiting = Mutex::new(first_users.iter());
        let opened = Mutex::new(HashMap::new());
        let work = || {
            let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
            for (kernel, _) in std::iter::from_fn(next) {
                let script = self.open_script(kernel, &self.scene.loader);
                opened.lock().unwrap_or_else(PoisonError::into_inner).insert(*kernel, script);
            }
        };
        std::thread::scope(|scope| {
            let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
            // This thread does the share of any that cannot be started.
            (1..cores.min(first_users.len())).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
            work();
        });
        let opened = opened.into_inner().unwrap_or_else(PoisonError::into_inner);
        let script = |&(kernel, node): &(&PathBuf, &Node)| {
            opened[kernel].clone().map(|script| (kernel.clone(), script)).map_err(|error| node.blame(error))
        };
        first_users.iter().map(script).collect()
    }

    fn open_script(&self, kernel: &Path, loader: &Loader) -> Result<Script> {
        let files = &self.scene.attributes.document.files;
        files.depend_on(kernel);
        files.depend_on(&kernel.with_added_extension("lua"));
        let script = Script::open_with(kernel, loader)?.limits(self.scene.limits);
        script.dependencies().for_each(|file| files.depend_on(file));
        Ok(match self.scene.sink.clone() {
            Some(log) => script.log(move |message| log(message)),
            None => script,
        })
    }
}
