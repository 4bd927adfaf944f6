//! A plan whose kernels are compiled.

use std::collections::{HashMap, HashSet};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use spg_abi::ApiKind;
use spg_runtime::raw::RawPort;
use spg_runtime::{Error, Graph, Result};

use super::links::Origin;
use super::node::{Kind, Node};
use super::plan::Plan;
use super::stdlib;
use super::values::Assets;
use super::wiring::Wiring;
use super::work::Work;
use crate::Script;

/// Nodes that are ready to be added to a graph.
pub struct Pipeline {
    pub(super) plan: Plan,
    /// What runs each of the plan's nodes.
    pub(super) work: Vec<Work>,
    /// Each node's position, by its path.
    pub(super) positions: HashMap<String, usize>,
    pub(super) assets: Arc<Assets>,
}

impl Plan {
    /// Compiles each kernel once. A built-in takes the API of its neighbours, or else `preferred`.
    pub fn compile(self, preferred: Option<ApiKind>) -> Result<Arc<Pipeline>> {
        let positions: HashMap<_, _> = self.nodes.iter().map(|node| node.prim.path.clone()).zip(0..).collect();
        let mut scripts = self.open_scripts()?;
        let language_of = |node: &Node, scripts: &HashMap<PathBuf, Script>| match &node.kind {
            Kind::Script { kernel, .. } => Some(scripts[kernel].api()),
            Kind::Function(function) => Some(function.signature.api),
            Kind::BuiltIn(_) => None,
        };
        let mut usual = self.nodes.iter().find_map(|node| language_of(node, &scripts)).or(preferred);

        let mut work: Vec<Work> = Vec::new();
        for node in &self.nodes {
            let next = match &node.kind {
                Kind::Script { kernel, entry } => Work::Script(scripts[kernel].clone().entry(entry)),
                Kind::Function(function) => Work::Function(*function),
                Kind::BuiltIn(built_in) => {
                    let folder = self.scene.document.files.scratch()?;
                    stdlib::unpack(self.scene.built_ins, &folder)?;
                    let upstream = node.sources().find_map(|source| match &source.origin {
                        Origin::Output { node, .. } => work.get(positions[node]).map(Work::api),
                        Origin::Input(_) => None,
                    });
                    let first = upstream.or(usual).unwrap_or(ApiKind::Cuda);
                    let second = if first == ApiKind::Cuda { ApiKind::Vulkan } else { ApiKind::Cuda };
                    let mut open = |api: ApiKind| {
                        let kernel = built_in.kernel(&folder, api);
                        let script = scripts.get(&kernel).cloned().map_or_else(|| self.open_script(&kernel), Ok)?;
                        Ok(scripts.entry(kernel).or_insert(script).clone())
                    };
                    let script = open(first).or_else(|error| open(second).map_err(|_: Error| node.blame(error)))?;
                    usual.get_or_insert(script.api());
                    Work::BuiltIn(script, built_in)
                }
            };
            work.push(next);
        }
        Ok(Arc::new(Pipeline { plan: self, work, positions, assets: Arc::default() }))
    }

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
                let script = self.open_script(kernel);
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

    fn open_script(&self, kernel: &Path) -> Result<Script> {
        let files = &self.scene.document.files;
        files.depend_on(kernel);
        files.depend_on(&kernel.with_added_extension("lua"));
        let script = Script::open(kernel)?.limits(self.scene.limits);
        script.dependencies().for_each(|file| files.depend_on(file));
        Ok(match self.scene.log.clone() {
            Some(log) => script.log(move |message| log(message)),
            None => script,
        })
    }
}

impl Pipeline {
    /// The plan that it was compiled from.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The languages that a graph needs devices for, that of the first node first.
    pub fn apis(&self) -> Vec<ApiKind> {
        let first = self.work.first().map(Work::api);
        first.into_iter().chain(self.work.iter().map(Work::api).find(|it| Some(*it) != first)).collect()
    }

    /// The API of the first node that reads the input `name`.
    pub fn reader_of(&self, name: &str) -> Option<ApiKind> {
        let reads = |node: &Node| node.sources().any(|it| matches!(&it.origin, Origin::Input(input) if input == name));
        self.plan.nodes.iter().position(reads).map(|position| self.work[position].api())
    }

    /// Adds the nodes to a graph that has their devices, and gives the outputs. `inputs` holds every needed input.
    pub fn add_to(
        self: &Arc<Self>,
        graph: &mut Graph,
        inputs: &HashMap<String, RawPort>,
    ) -> Result<Vec<(String, RawPort)>> {
        let mut wiring = Wiring::new(self, graph, inputs, None);
        wiring.add_nodes()?;
        let outputs = self.plan.outputs.iter().map(|(name, source)| Ok((name.clone(), wiring.port(source, None)?)));
        let outputs = outputs.collect::<Result<_>>()?;
        wiring.close_loops().map(|()| outputs)
    }
}
