//! The zeros that stand in while there is no past: at the start of a feedback loop, and for a node that must wait.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use spg_abi::{ApiKind, Description};
use spg_runtime::Result;
use spg_runtime::raw::{NodeIo, NodeSpec, Payload, RawNode, RawPort, Recorder};

use super::links::{Feed, Origin, Source};
use super::node::Kind;
use super::pipeline::Pipeline;
use super::rehearsal::Rehearsal;
use super::wiring::Wirer;
use crate::log::Level;

/// The nodes from `start` on that feedback loops tie together, or that one alone.
///
/// Such stretches do not overlap and each is rehearsed by itself, so the time grows only with the number of nodes.
pub(super) fn stretch_from(pipeline: &Pipeline, start: usize) -> Range<usize> {
    let mut stretch = start..start + 1;
    let mut position = start;
    while position < stretch.end {
        let writers = pipeline.plan.nodes[position].sources().filter_map(|it| pipeline.position_of(&it.origin));
        stretch.end = writers.fold(stretch.end, |end, writer| end.max(writer + 1));
        position += 1;
    }
    stretch
}

/// Adds a history for each past that a node of `stretch` reads before its present exists. The caller must close them.
pub(super) fn open_loops(wirer: &mut Wirer, pipeline: &Arc<Pipeline>, stretch: Range<usize>) -> Vec<(RawPort, Origin)> {
    let mut seen = HashSet::new();
    let mut loops = Vec::new();
    let mut given = HashMap::new();
    for reader in stretch.clone() {
        for source in pipeline.plan.nodes[reader].sources() {
            match (wirer.present(&source.origin), pipeline.position_of(&source.origin)) {
                (Some(port), _) => drop(given.insert(source.origin.clone(), port)),
                (None, writer) if writer >= Some(reader) && seen.insert(source) => loops.push(source),
                _ => {}
            }
        }
    }
    if loops.is_empty() {
        return Vec::new();
    }
    let mut given: Vec<_> = given.into_iter().collect();
    given.sort_by(|one, other| one.0.cmp(&other.0));
    let inputs = given.iter().map(|(origin, port)| (origin.to_string(), Some(*port))).collect();
    let outputs: Vec<Origin> = loops.iter().map(|source| source.origin.clone()).collect();
    let names = outputs.iter().map(Origin::to_string).collect();
    let name = format!("shape of {}", outputs[0]);
    let api = pipeline.work[stretch.start].api();
    let given = given.into_iter().map(|(origin, _)| origin).collect();
    let models = Models { pipeline: pipeline.clone(), stretch, given, outputs, known: None };
    let models = wirer.add_helper(name, api, inputs, names, models);
    let open = |(source, model): (&Source, RawPort)| {
        let history = wirer.graph.add_history(model, source.frames_back);
        wirer.pasts.insert(source.clone(), history);
        (history, source.origin.clone())
    };
    loops.into_iter().zip(models).map(open).collect()
}

/// Gives resources that are described like later outputs of the same frame.
struct Models {
    pipeline: Arc<Pipeline>,
    stretch: Range<usize>,
    /// What each of its inputs is.
    given: Vec<Origin>,
    outputs: Vec<Origin>,
    /// The descriptions that were found, with those of the inputs at the time.
    known: Option<(Vec<Description>, Vec<Description>)>,
}

impl RawNode for Models {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        let given = || self.given.iter().enumerate().filter_map(|(index, origin)| Some((origin, io.input(index)?)));
        let shapes = || given().flat_map(|(_, payload)| payload.resources()).map(|resource| *resource.description());
        let (descriptions, _) = match &self.known {
            Some(known) if shapes().eq(known.1.iter().copied()) => known,
            _ => {
                let (pipeline, nodes) = (&*self.pipeline, self.stretch.clone());
                let rehearsal = Rehearsal { pipeline, nodes, given: given().collect(), frame: recorder.frame() };
                let found = (rehearsal.describe(&self.outputs)?, shapes().collect());
                &*self.known.insert(found)
            }
        };
        for (index, (origin, description)) in self.outputs.iter().zip(descriptions).enumerate() {
            let api = self.pipeline.api_of(origin).unwrap_or(ApiKind::Cuda);
            io.set_output(index, Payload::Resource(recorder.create(api, description)?));
        }
        Ok(())
    }
}

/// As in NVIDIA's runtime, a script is not called until the composites whose past it reads have one.
pub(super) fn wait_for_composites(spec: NodeSpec, pipeline: &Arc<Pipeline>, position: usize) -> NodeSpec {
    let node = &pipeline.plan.nodes[position];
    if !matches!(node.kind, Kind::Script { .. }) || node.sources().all(|source| source.frames_back == 0) {
        return spec;
    }
    let source = |(name, feed): &(String, Feed)| match feed {
        Feed::Resource(source) => Some((spec.inputs.iter().position(|(wired, _)| wired == name)?, source.clone())),
        Feed::Value(_) => None,
    };
    let sources = node.inputs.iter().filter_map(source).collect();
    let waiting = Waiting { script: spec.node, pipeline: pipeline.clone(), position, sources, runs: 0 };
    NodeSpec { node: Box::new(waiting), ..spec }
}

/// A script whose outputs are zeros while it waits.
struct Waiting {
    script: Box<dyn RawNode>,
    pipeline: Arc<Pipeline>,
    position: usize,
    /// What its resource inputs are, by their indices.
    sources: Vec<(usize, Source)>,
    /// Not the graph's frames, some of which are for other sensors.
    runs: usize,
}

impl RawNode for Waiting {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        let frame = recorder.frame();
        self.runs += 1;
        let lacks_past = |(index, source): &(usize, Source)| {
            self.runs <= source.frames_back && matches!(io.input(*index), Some(Payload::Composite(_)))
        };
        if !self.sources.iter().any(lacks_past) {
            return self.script.run(recorder, io);
        }
        let (pipeline, position) = (&*self.pipeline, self.position);
        let node = &pipeline.plan.nodes[position];
        let note = format!("{} gives zeros until the composite whose past it reads has one", node.prim.path);
        pipeline.plan.scene.attributes.log.say_once(Level::Info, note.clone(), || note);

        let given = self.sources.iter().filter_map(|(index, it)| Some((&it.origin, io.input(*index)?))).collect();
        let output = |port: &String| Origin::Output { node: node.prim.path.clone(), port: port.clone() };
        let outputs: Vec<Origin> = node.outputs.iter().map(output).collect();
        let descriptions = Rehearsal { pipeline, nodes: position..position + 1, given, frame }.describe(&outputs)?;
        for (index, description) in descriptions.iter().enumerate() {
            let zeros = recorder.create(pipeline.work[position].api(), description)?;
            recorder.zero(&zeros)?;
            io.set_output(index, Payload::Resource(zeros));
        }
        Ok(())
    }

    fn roll_back(&mut self) {
        self.runs -= 1;
        self.script.roll_back();
    }

    fn reset(&mut self) -> Result<()> {
        self.runs = 0;
        self.script.reset()
    }
}
