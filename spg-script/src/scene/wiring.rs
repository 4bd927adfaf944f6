//! Adds a pipeline's nodes to a graph one by one, with the histories and hand-overs between them.

use std::collections::HashMap;
use std::sync::Arc;

use spg_abi::ApiKind;
use spg_runtime::raw::{NodeSpec, RawNode, RawPort};
use spg_runtime::{Graph, Result};

use super::geometry::GeometryFeed;
use super::links::{Feed, Origin, Source};
use super::node::Node;
use super::pipeline::Pipeline;
use super::sensor::{Sensor, SensorValues};
use super::stage::SceneStage;
use super::unasked::Unasked;
use super::values::Values;
use super::work::{Placement, Work};
use crate::camera::SCENE;

pub(super) struct Wirer<'a> {
    pipeline: &'a Pipeline,
    pub(super) graph: &'a mut Graph,
    /// The frame of the scene that the graph rehearses, if it does.
    rehearsed: Option<u64>,
    /// What comes from outside the nodes that are added here.
    pub(super) given: HashMap<Origin, RawPort>,
    /// The past of an output must be put here before its reader, unless its node has been added.
    pub(super) pasts: HashMap<Source, RawPort>,
    /// The outputs of the nodes that have been added, by their positions.
    outputs: HashMap<usize, Vec<RawPort>>,
    handed_over: HashMap<(RawPort, ApiKind), RawPort>,
    /// The stage's geometry, on each device that traces it.
    geometries: HashMap<ApiKind, RawPort>,
}

impl<'a> Wirer<'a> {
    pub(super) fn new(pipeline: &'a Pipeline, graph: &'a mut Graph, rehearsed: Option<u64>) -> Self {
        let (given, pasts, outputs, handed_over, geometries) = Default::default();
        Self { pipeline, graph, rehearsed, given, pasts, outputs, handed_over, geometries }
    }

    /// A new instance of a node with its inputs wired, for [`add`](Self::add).
    pub(super) fn prepare(&mut self, position: usize) -> Result<NodeSpec> {
        let Pipeline { plan, work, .. } = self.pipeline;
        let (node, work) = (&plan.nodes[position], &work[position]);
        let life = Arc::new(());
        let values = self.add_values(node, work, &life);
        let mut inputs = Vec::new();
        for (name, feed) in &node.inputs {
            let port = match feed {
                Feed::Resource(source) => Some(self.port_on(work.api(), source)),
                Feed::Value(_) => values.get(name).copied(),
            };
            inputs.extend(port.map(|port| (name.clone(), port)));
        }
        self.add_unasked(node, work, &mut inputs).map_err(|error| node.blame(error))?;
        let stage = Arc::new(SceneStage {
            attributes: plan.scene.attributes.clone(),
            product: plan.scene.products.above(&node.prim.path).map(|product| product.prim.path.clone()),
            first_frame: self.rehearsed.unwrap_or(0),
        });
        let placement = Placement { node, inputs, stage, life, is_silent: self.rehearsed.is_some() };
        work.place(placement).map_err(|error| node.blame(error))
    }

    pub(super) fn add(&mut self, position: usize, node: NodeSpec) {
        self.outputs.insert(position, self.graph.add_raw(node));
    }

    /// Adds a node that is not the scene's own.
    pub(super) fn add_helper(
        &mut self,
        name: String,
        api: ApiKind,
        inputs: Vec<(String, Option<RawPort>)>,
        outputs: Vec<String>,
        node: impl RawNode + 'static,
    ) -> Vec<RawPort> {
        self.graph.add_raw(NodeSpec { name, api, inputs, outputs, node: Box::new(node) })
    }

    /// This frame's port, unless its node has yet to be added.
    pub(super) fn present(&self, origin: &Origin) -> Option<RawPort> {
        let added = || {
            let Origin::Output { node, port } = origin else { return None };
            let position = self.pipeline.positions[node];
            Some(self.outputs.get(&position)?[self.pipeline.plan.nodes[position].output_index(port)?])
        };
        added().or_else(|| self.given.get(origin).copied())
    }

    pub(super) fn port(&mut self, source: &Source) -> RawPort {
        if let Some(&past) = self.pasts.get(source) {
            return past;
        }
        let present = self.present(&source.origin).expect("what a node reads is given or added before it");
        if source.frames_back == 0 {
            return present;
        }
        let past = self.graph.add_history(present, source.frames_back);
        self.graph.close_history(past, present);
        self.pasts.insert(source.clone(), past);
        past
    }

    /// The port on the device of `api`. What is given may be on either, which the hand-over finds out each frame.
    fn port_on(&mut self, api: ApiKind, source: &Source) -> RawPort {
        let port = self.port(source);
        let is_there = match self.pipeline.api_of(&source.origin).filter(|_| !self.given.contains_key(&source.origin)) {
            Some(own) => own == api,
            None => [ApiKind::Cuda, ApiKind::Vulkan].iter().any(|it| self.graph.raw_device(*it).is_err()),
        };
        let Some(device) = self.graph.raw_device(api).ok().filter(|_| !is_there).cloned() else { return port };
        *self.handed_over.entry((port, api)).or_insert_with(|| self.graph.add_hand_over(port, &device, false))
    }

    /// Adds to `inputs` what a node that traces rays gets with nothing authored.
    fn add_unasked(&mut self, node: &Node, work: &Work, inputs: &mut Vec<(String, RawPort)>) -> Result<()> {
        let Some(unasked) = Unasked::of(work, inputs)? else { return Ok(()) };
        let (scene, api, first_frame) = (&self.pipeline.plan.scene, work.api(), self.rehearsed.unwrap_or(0));
        let sensor = Sensor::above(scene, &node.prim.path)?;
        if !self.geometries.contains_key(&api) {
            let feed = GeometryFeed::new(&scene.geometry, &scene.attributes, api, first_frame);
            let ports = self.add_helper("geometry".into(), api, Vec::new(), vec![SCENE.into()], feed);
            self.geometries.insert(api, ports[0]);
        }
        inputs.push((unasked.geometry.into(), self.geometries[&api]));

        let values = SensorValues::new(sensor, &unasked.values, unasked.takes_lens, first_frame)?;
        let names: Vec<String> = values.names().map(str::to_owned).collect();
        if !names.is_empty() {
            let sides = unasked.sides.map(|(name, port)| (name.to_owned(), port)).to_vec();
            let ports = self.add_helper(format!("sensor of {}", node.prim.path), api, sides, names.clone(), values);
            inputs.extend(names.into_iter().zip(ports));
        }
        Ok(())
    }

    /// The port of each value input that has a value.
    fn add_values(&mut self, node: &Node, work: &Work, life: &Arc<()>) -> HashMap<String, RawPort> {
        let attributes = &self.pipeline.plan.scene.attributes;
        let mut values = Values::new(attributes, &self.pipeline.assets, self.rehearsed.unwrap_or(0), work.is_exact());
        let mut names = Vec::new();
        for (name, chain) in node.values() {
            if chain.has_value() || attributes.edits.first_of(&chain.attributes).is_some() {
                names.push(name.to_owned());
                values.add(chain.clone());
            } else {
                attributes.edits.leave_unwired(&chain.attributes, life);
            }
        }
        if names.is_empty() {
            return HashMap::new();
        }
        let ports =
            self.add_helper(format!("values of {}", node.prim.path), work.api(), Vec::new(), names.clone(), values);
        names.into_iter().zip(ports).collect()
    }
}
