//! Adds a pipeline's nodes to a graph, with the histories and hand-overs between them.

use std::collections::HashMap;
use std::sync::Arc;

use spg_abi::ApiKind;
use spg_runtime::raw::{NodeSpec, Payload, RawNode, RawPort};
use spg_runtime::{Graph, Result};

use super::feedback::{Model, Rehearsal, StandIn};
use super::links::{Feed, Origin, Source};
use super::mistake::wrong;
use super::node::Node;
use super::pipeline::Pipeline;
use super::plan::is_within;
use super::stage::SceneStage;
use super::usd::Timeline;
use super::values::Sampled;
use super::work::Placement;

pub(super) struct Wiring<'a> {
    pipeline: &'a Arc<Pipeline>,
    graph: &'a mut Graph,
    inputs: &'a HashMap<String, RawPort>,
    rehearsal: Option<Rehearsal>,
    /// The outputs of the nodes that have been added.
    outputs: Vec<Vec<RawPort>>,
    histories: HashMap<Source, RawPort>,
    handed_over: HashMap<(RawPort, ApiKind), RawPort>,
    /// Histories of outputs that did not exist yet.
    open_loops: Vec<(RawPort, Origin)>,
}

impl<'a> Wiring<'a> {
    pub(super) fn new(
        pipeline: &'a Arc<Pipeline>,
        graph: &'a mut Graph,
        inputs: &'a HashMap<String, RawPort>,
        rehearsal: Option<Rehearsal>,
    ) -> Self {
        let (outputs, histories, handed_over, open_loops) = Default::default();
        Self { pipeline, graph, inputs, rehearsal, outputs, histories, handed_over, open_loops }
    }

    pub(super) fn add_nodes(&mut self) -> Result<()> {
        let pipeline = self.pipeline;
        let scene = &pipeline.plan.scene;
        let attributes = scene.attributes();
        for (node, work) in pipeline.plan.nodes.iter().zip(&pipeline.work) {
            let api = work.api();
            let mut inputs = Vec::new();
            for (name, feed) in &node.inputs {
                let port = match feed {
                    Feed::Resource(source) => {
                        self.port(source, Some(node)).map(|port| self.on(api, port, &source.origin))?
                    }
                    Feed::Value(timeline) => match self.value(timeline, node, name, api) {
                        Some(port) => port,
                        None => continue,
                    },
                };
                inputs.push((name.clone(), port));
            }
            let product = scene.products().filter(|product| is_within(&node.prim.path, product)).last();
            let stage = Arc::new(SceneStage {
                attributes: attributes.clone(),
                product: product.map(str::to_owned),
                first_frame: self.first_frame(),
            });
            let placement = Placement { pipeline, node, inputs, stage, is_silent: self.rehearsal.is_some() };
            let spec = work.place(placement).map_err(|error| node.blame(error))?;
            self.outputs.push(self.graph.add_raw(spec));
        }
        Ok(())
    }

    pub(super) fn close_loops(mut self) -> Result<()> {
        for (history, origin) in std::mem::take(&mut self.open_loops) {
            let port = self.port(&Source { origin, frames_back: 0 }, None)?;
            self.graph.close_history(history, port);
        }
        Ok(())
    }

    /// The port of `source`, for the node `reader` or for the caller.
    pub(super) fn port(&mut self, source: &Source, reader: Option<&Node>) -> Result<RawPort> {
        if let Some(&history) = self.histories.get(source) {
            return Ok(history);
        }
        let history = match (self.present(&source.origin), &source.origin) {
            (Some(present), _) if source.frames_back == 0 => return Ok(present),
            (Some(present), _) => {
                let history = self.graph.add_history(present, source.frames_back);
                self.graph.close_history(history, present);
                history
            }
            (None, Origin::Input(name)) => {
                return Err(self.pipeline.plan.scene.blame(wrong(format!("nothing feeds its input `{name}`"))));
            }
            (None, Origin::Output { node, .. }) => self.feedback(source, node, reader),
        };
        self.histories.insert(source.clone(), history);
        Ok(history)
    }

    /// This frame's port, unless its node has yet to be added.
    fn present(&self, origin: &Origin) -> Option<RawPort> {
        match origin {
            Origin::Input(name) => self.inputs.get(name).copied(),
            Origin::Output { node, port } => {
                let position = self.pipeline.positions[node];
                Some(self.outputs.get(position)?[self.pipeline.plan.nodes[position].output_index(port)?])
            }
        }
    }

    /// The past of an output of `writer`, which runs after `reader` or is `reader`.
    fn feedback(&mut self, source: &Source, writer: &str, reader: Option<&Node>) -> RawPort {
        let api = self.pipeline.work[self.pipeline.positions[writer]].api();
        let neighbour = reader.into_iter().flat_map(Node::sources).find_map(|other| self.present(&other.origin));
        let name = format!("shape of {writer}");
        if let Some(rehearsal) = self.rehearsal {
            let stand_in = StandIn::new(rehearsal, api, &self.pipeline.plan.product);
            return self.add_helper(name, api, vec![("like".into(), neighbour)], stand_in);
        }
        let needed = self.pipeline.plan.inputs().iter().filter(|input| input.is_needed);
        let mut inputs: Vec<_> = needed.map(|it| (it.name.clone(), self.inputs.get(&it.name).copied())).collect();
        let names = inputs.iter().map(|(name, _)| name.clone()).collect();
        inputs.push(("like".into(), neighbour));
        let model = Model::new(self.pipeline.clone(), source.origin.clone(), api, names);
        let model = self.add_helper(name, api, inputs, model);
        let history = self.graph.add_history(model, source.frames_back);
        self.open_loops.push((history, source.origin.clone()));
        history
    }

    /// `port` on the device of `api`. An input may be on either, which the hand-over finds out each frame.
    fn on(&mut self, api: ApiKind, port: RawPort, origin: &Origin) -> RawPort {
        let is_there = match origin {
            Origin::Input(_) => [ApiKind::Cuda, ApiKind::Vulkan].iter().any(|it| self.graph.raw_device(*it).is_err()),
            Origin::Output { node, .. } => self.pipeline.work[self.pipeline.positions[node]].api() == api,
        };
        let Some(device) = self.graph.raw_device(api).ok().filter(|_| !is_there).cloned() else { return port };
        *self.handed_over.entry((port, api)).or_insert_with(|| self.graph.add_hand_over(port, &device, false))
    }

    fn value(&mut self, timeline: &Timeline, node: &Node, name: &str, api: ApiKind) -> Option<RawPort> {
        if !timeline.varies() {
            let value = self.pipeline.assets.value(timeline.samples().next()?.clone());
            return Some(self.graph.add_value(Payload::Value(value)));
        }
        let sampled = Sampled::new(timeline.clone(), self.pipeline.plan.scene.document.clock, self.first_frame());
        Some(self.add_helper(format!("{}.inputs:{name}", node.prim.path), api, Vec::new(), sampled))
    }

    fn add_helper(
        &mut self,
        name: String,
        api: ApiKind,
        inputs: Vec<(String, Option<RawPort>)>,
        node: impl RawNode + 'static,
    ) -> RawPort {
        self.graph.add_raw(NodeSpec { name, api, inputs, outputs: vec!["output".into()], node: Box::new(node) })[0]
    }

    fn first_frame(&self) -> u64 {
        self.rehearsal.map_or(0, |rehearsal| rehearsal.frame)
    }
}
