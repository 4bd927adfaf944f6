//! What runs a node: a script, a built-in or a Rust function.

use std::sync::Arc;

use spg_abi::{ApiKind, Language, Scalar};
use spg_runtime::Result;
use spg_runtime::by_name::NodeFunction;
use spg_runtime::raw::{NodeIo, NodeSpec, Payload, RawNode, RawPort, Recorder};

use super::node::Node;
use super::registry::Function;
use super::stage::SceneStage;
use super::stdlib::BuiltIn;
use crate::node::Wiring;
use crate::script::Script;
use crate::stage::Stage;

pub(super) enum Work {
    Script(Script),
    BuiltIn(Script, &'static BuiltIn),
    /// With its form for the API that was chosen.
    Function(Function, NodeFunction),
}

/// A node's connections in one graph.
pub(super) struct Placement<'a> {
    pub(super) node: &'a Node,
    pub(super) inputs: Vec<(String, RawPort)>,
    pub(super) stage: Arc<SceneStage>,
    /// Held for as long as the node lives.
    pub(super) life: Arc<()>,
    /// Whether its script's messages are dropped.
    pub(super) is_silent: bool,
}

impl Work {
    pub(super) fn api(&self) -> ApiKind {
        match self {
            Self::Script(script) | Self::BuiltIn(script, _) => script.api(),
            Self::Function(_, chosen) => chosen.api(),
        }
    }

    /// A function counts as of its API's own language.
    pub(super) fn language(&self) -> Language {
        match self {
            Self::Script(script) | Self::BuiltIn(script, _) => script.module().language(),
            Self::Function(_, chosen) => own_language(chosen.api()),
        }
    }

    pub(super) fn is_exact(&self) -> bool {
        matches!(self, Self::Function(function, _) if function.is_exact)
    }

    /// A new instance, with memory of its own.
    pub(super) fn place(&self, placement: Placement) -> Result<NodeSpec> {
        let Placement { node, inputs: wired, stage, life, is_silent } = placement;
        let name = node.prim.path.clone();
        let instance = |script: Script| -> Result<Box<dyn RawNode>> {
            let inputs = wired.iter().map(|(name, _)| name.clone()).collect();
            let (outputs, stage) = (node.outputs.clone(), Some(stage.clone() as Arc<dyn Stage>));
            let wiring = Wiring { inputs, outputs, stage, ..Wiring::default() };
            Ok(Box::new(if is_silent { script.log(|_| {}) } else { script }.raw_node(wiring)?))
        };
        let mut inputs: Vec<_> = wired.iter().map(|(name, port)| (name.clone(), Some(*port))).collect();
        let work = match self {
            Self::Script(script) => instance(script.clone())?,
            Self::BuiltIn(script, built_in) => {
                let entry = built_in.name.to_lowercase();
                let general = instance(script.clone().entry(&entry))?;
                match script.module().language() {
                    Language::Cuda => general,
                    Language::Slang => Box::new(ByFormat {
                        general,
                        integer: instance(script.clone().entry(format!("{entry}_uint")))?,
                    }),
                }
            }
            Self::Function(function, chosen) => {
                let mut places: Vec<_> = (0..chosen.signature.inputs.len()).map(|index| ((index, 0), None)).collect();
                for (name, port) in &wired {
                    places.push((function.input_place(name)?, Some(*port)));
                }
                places.sort_by_key(|(place, _)| *place);
                let named = |((index, _), port): ((usize, u64), _)| (chosen.signature.inputs[index].to_owned(), port);
                inputs = places.into_iter().map(named).collect();
                (chosen.instance)()
            }
        };
        let work = Box::new(InScene { work, language: self.language(), _stage: stage, _life: life });
        Ok(NodeSpec { name, api: self.api(), inputs, outputs: node.outputs.clone(), node: work })
    }
}

pub(super) fn own_language(api: ApiKind) -> Language {
    if api == ApiKind::Cuda { Language::Cuda } else { Language::Slang }
}

struct InScene {
    work: Box<dyn RawNode>,
    language: Language,
    /// Keeps the unpacked files on disk.
    _stage: Arc<SceneStage>,
    _life: Arc<()>,
}

impl RawNode for InScene {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        match self.language {
            Language::Cuda => io.with_storage_buffers(recorder, |recorder, io| self.work.run(recorder, io)),
            Language::Slang => self.work.run(recorder, io),
        }
    }

    fn roll_back(&mut self) {
        self.work.roll_back();
    }

    fn reset(&mut self) -> Result<()> {
        self.work.reset()
    }
}

/// A built-in in Slang, where `uchar` and `uchar2` are integers and need an entry point of their own.
struct ByFormat {
    general: Box<dyn RawNode>,
    integer: Box<dyn RawNode>,
}

impl RawNode for ByFormat {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        let first = (0..).map_while(|index| io.input(index)).flat_map(Payload::resources).next();
        let dtype = first.and_then(|resource| resource.description().element.dtype());
        let is_integer = dtype.is_some_and(|dtype| dtype.scalar() == Scalar::Uchar && dtype.components() < 4);
        if is_integer { &mut self.integer } else { &mut self.general }.run(recorder, io)
    }

    fn roll_back(&mut self) {
        self.general.roll_back();
        self.integer.roll_back();
    }

    fn reset(&mut self) -> Result<()> {
        self.general.reset().and_then(|()| self.integer.reset())
    }
}
