//! Building a graph from untyped ports. The typed methods and scenes both come through here.

use std::any::Any;
use std::sync::Arc;

use spg_abi::ApiKind;

use super::Graph;
use super::entries::{NodeEntry, Origin, PortEntry, Work};
use super::hand_over::HandOverWork;
use super::history::History;
use super::node::{Described, Input, NodeSpec};
use super::payload::Payload;
use super::port::{RawPort, Setting, Source};
use crate::base::{Error, Result, unique_id};
use crate::plan::Recorder;
use crate::untyped::RawDevice;

/// The most nodes that a graph can have.
const MAX_NODES: usize = 100_000;

impl<T: Any + Send + Sync> Setting<T> {
    #[doc(hidden)]
    pub fn into_port(self, graph: &mut Graph) -> RawPort {
        match self.0 {
            Source::Fixed(value) => graph.add_value(Payload::Host(Arc::new(value))),
            Source::Variable(port) => port,
        }
    }
}

#[doc(hidden)]
impl Graph {
    /// A graph with no device yet.
    pub fn without_devices() -> Self {
        Self {
            id: unique_id(),
            nodes: Vec::new(),
            ports: Vec::new(),
            payloads: Vec::new(),
            names: Default::default(),
            miswired: None,
            schedule: None,
            timed: false,
            last_outputs: Vec::new(),
            snapshots: Vec::new(),
            recorder: Recorder::default(),
        }
    }

    /// Gives the graph its device for one API.
    pub fn add_raw_device(&mut self, device: &RawDevice) {
        let added = self.recorder.add_device(device);
        self.or_miswired(added);
    }

    /// The graph's device for one API.
    pub fn raw_device(&self, api: ApiKind) -> Result<&RawDevice> {
        self.recorder.device(api)
    }

    /// Adds an input that [`set_raw`](Self::set_raw) must fill.
    pub fn add_input(&mut self, name: &str) -> RawPort {
        self.add_port(name.to_owned(), Origin::Input, None)
    }

    /// Adds a value, which [`set_raw`](Self::set_raw) can change.
    pub fn add_value(&mut self, value: Payload) -> RawPort {
        self.add_port(String::new(), Origin::Value, Some(value))
    }

    /// Adds a node, and gives its outputs.
    pub fn add_raw(&mut self, spec: NodeSpec) -> Vec<RawPort> {
        self.add_work(spec.name, Some(spec.api), spec.inputs, spec.outputs, Work::Node(spec.node))
    }

    /// Adds a node function, with what feeds each of its signature's inputs.
    pub fn add_described<N: Described>(&mut self, inputs: Vec<Option<RawPort>>) -> Vec<RawPort> {
        let signature = N::signature();
        self.add_raw(NodeSpec {
            name: signature.name.to_owned(),
            api: signature.api,
            inputs: signature.inputs.iter().map(|&name| name.to_owned()).zip(inputs).collect(),
            outputs: signature.outputs.iter().map(|&name| name.to_owned()).collect(),
            node: N::instance(),
        })
    }

    /// Adds a port that gives, `frames` frames late, whatever [`close_history`](Self::close_history) names. Until
    /// then, and after `like` changes shape, it gives zeros shaped like `like`.
    pub fn add_history(&mut self, like: RawPort, frames: usize) -> RawPort {
        let Some(history) = self.or_miswired(History::new(None, frames)) else { return like };
        let name = if frames == 1 { "1 frame ago".to_owned() } else { format!("{frames} frames ago") };
        self.add_filter(name, like, Work::History(history))
    }

    /// Names the port that a history remembers.
    pub fn close_history(&mut self, history: RawPort, of: RawPort) {
        let Some((history, of)) = self.wired(history).zip(self.wired(of)) else { return };
        if let Origin::Node(node) = self.ports[history].origin
            && let Work::History(history) = &mut self.nodes[node].work
            && history.of.replace(of).is_some()
        {
            self.or_miswired::<()>(
                Err(Error::invalid("a feedback loop was closed twice").with_help("close each once")),
            );
        }
        self.schedule = None;
    }

    /// Adds a port with the same contents on `to`. The graph must already have the device that the port is on.
    pub fn add_hand_over(&mut self, port: RawPort, to: &RawDevice, through_host: bool) -> RawPort {
        self.add_raw_device(to);
        let from = self.recorder.devices().find(|device| *device != to);
        let work = Work::HandOver(HandOverWork::new(from, to, through_host));
        self.add_filter(format!("to {}", to.api()), port, work)
    }

    /// Makes the graph compute a port, and keep it after each frame.
    pub fn want(&mut self, port: RawPort) {
        if let Some(port) = self.wired(port) {
            self.ports[port].wanted = true;
            self.schedule = None;
        }
    }

    /// Sets an input or a value for the frames to come.
    pub fn set_raw(&mut self, port: RawPort, payload: Payload) -> Result<()> {
        let port = self.settable(port)?;
        self.payloads[port] = Some(payload);
        Ok(())
    }

    /// What a wanted port held in the last frame.
    pub fn get_raw(&self, port: RawPort) -> Result<&Payload> {
        // An input that became an output since the last frame may still share its resource with a history.
        let is_history = |resource| {
            self.nodes.iter().any(|node| matches!(&node.work, Work::History(history) if history.holds(resource)))
        };
        let index = self.index(port)?;
        let is_new_input = self.schedule.is_none() && matches!(self.ports[index].origin, Origin::Input);
        self.payloads[index]
            .as_ref()
            .filter(|payload| !(is_new_input && payload.resources().any(is_history)))
            .ok_or_else(|| Error::invalid("no frame has computed this output yet").with_help("call `run` first"))
    }

    pub(super) fn settable(&self, port: RawPort) -> Result<usize> {
        let index = self.index(port)?;
        match self.ports[index].origin {
            Origin::Input | Origin::Value => Ok(index),
            Origin::Node(node) => {
                Err(Error::invalid(format!("node `{}` computes this port, so it cannot be fed", self.nodes[node].name))
                    .with_help("feed a port that `input` made"))
            }
        }
    }

    fn add_filter(&mut self, name: String, input: RawPort, work: Work) -> RawPort {
        self.add_work(name, None, vec![("input".to_owned(), Some(input))], vec!["output".to_owned()], work)[0]
    }

    fn add_work(
        &mut self,
        mut name: String,
        api: Option<ApiKind>,
        inputs: Vec<(String, Option<RawPort>)>,
        outputs: Vec<String>,
        work: Work,
    ) -> Vec<RawPort> {
        if self.nodes.len() == MAX_NODES {
            self.or_miswired::<()>(Err(
                Error::limit(format!("a graph has at most {MAX_NODES} nodes")).with_help("split it")
            ));
        }
        let uses = *self.names.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1);
        if uses > 1 {
            name = format!("{name} #{uses}");
        }
        let inputs =
            inputs.into_iter().map(|(name, port)| Input { name, port: port.and_then(|it| self.wired(it)) }).collect();
        let (node, first) = (self.nodes.len(), self.ports.len());
        let ports = outputs.into_iter().map(|name| self.add_port(name, Origin::Node(node), None)).collect();
        self.nodes.push(NodeEntry { name, api, inputs, outputs: first..self.ports.len(), work });
        ports
    }

    fn add_port(&mut self, name: String, origin: Origin, payload: Option<Payload>) -> RawPort {
        self.ports.push(PortEntry { name, origin, wanted: false });
        self.payloads.push(payload);
        RawPort { graph: self.id, index: self.ports.len() - 1 }
    }

    fn index(&self, port: RawPort) -> Result<usize> {
        if port.graph == self.id {
            return Ok(port.index);
        }
        Err(Error::invalid("a port of another graph was used")
            .with_help("get its output there, and feed that to an input here"))
    }

    fn wired(&mut self, port: RawPort) -> Option<usize> {
        self.or_miswired(self.index(port))
    }

    /// Keeps the first wiring mistake for `run` to report, so that wiring needs no `?`.
    fn or_miswired<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.miswired.get_or_insert(error)).ok()
    }
}
