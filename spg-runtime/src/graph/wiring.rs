//! Building a graph from untyped ports. The typed methods and scenes both come through here.

use spg_abi::ApiKind;

use super::Graph;
use super::described::Described;
use super::dump::Dump;
use super::entries::{NodeEntry, Origin, PortEntry, Work};
use super::hand_over::HandOverWork;
use super::history::{History, Start};
use super::node::{Input, NodeSpec, Wires};
use super::payload::Payload;
use super::port::RawPort;
use crate::base::{Error, Result, unique_id};
use crate::plan::Recorder;
use crate::untyped::RawDevice;

/// The most nodes that a graph can have.
const MAX_NODES: usize = 100_000;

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
            scope: String::new(),
            miswired: None,
            schedule: None,
            follows_new_inputs: false,
            frames_run: 0,
            times: Default::default(),
            dump: Dump::from_environment(),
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
        self.add_port(self.scoped(name), Origin::Input, None)
    }

    /// Adds a value, which [`set_raw`](Self::set_raw) can change.
    pub fn add_value(&mut self, value: Payload) -> RawPort {
        self.add_port(String::new(), Origin::Value, Some(value))
    }

    /// Adds a node, and gives its outputs.
    pub fn add_raw(&mut self, spec: NodeSpec) -> Vec<RawPort> {
        let inputs = spec.inputs.chunk_by(|one, next| one.0 == next.0).map(|list| {
            let ports = list.iter().filter_map(|(_, port)| *port).collect();
            (&*list[0].0, Wires { ports, is_optional: false })
        });
        self.add_work(&spec.name, Some(spec.api), inputs, &spec.outputs, Work::Node(spec.node))
    }

    /// Adds a node function, with what feeds each of its signature's inputs.
    pub fn add_described<N: Described>(&mut self, inputs: Vec<impl Into<Wires>>) -> Vec<RawPort> {
        let signature = N::signature();
        let inputs = signature.inputs.iter().copied().zip(inputs.into_iter().map(Into::into));
        self.add_work(signature.name, Some(signature.api), inputs, signature.outputs, Work::Node(N::instance()))
    }

    /// Adds a port that gives, `frames` frames late, whatever [`close_history`](Self::close_history) names. Until
    /// then, and after `like` changes shape, it gives zeros shaped like `like`.
    pub fn add_history(&mut self, like: RawPort, frames: usize) -> RawPort {
        self.add_history_with(Start::ZerosOfEachShape, like, frames)
    }

    pub(super) fn add_history_with(&mut self, start: Start, like: RawPort, frames: usize) -> RawPort {
        let Some(history) = self.or_miswired(History::new(frames, start)) else { return like };
        let name = if frames == 1 { "1 frame ago".to_owned() } else { format!("{frames} frames ago") };
        self.add_filter(&name, like, &["output"], Work::History(history))[0]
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
    ///
    /// CUDA gets a typed buffer as a storage buffer, which is how a scene gives out its outputs.
    pub fn add_hand_over(&mut self, port: RawPort, to: &RawDevice, through_host: bool) -> RawPort {
        self.add_hand_over_with(port, to, through_host, false)
    }

    pub(super) fn add_hand_over_with(
        &mut self,
        port: RawPort,
        to: &RawDevice,
        through_host: bool,
        keeps_typed: bool,
    ) -> RawPort {
        self.add_raw_device(to);
        let from = self.recorder.devices().find(|device| *device != to);
        let work = Work::HandOver(HandOverWork::new(from, to, through_host, keeps_typed));
        self.add_filter(&format!("to {}", to.api()), port, &["output"], work)[0]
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
        self.ports[port].has_arrived = true;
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

    /// Adds a node of the graph's own, which has one input.
    pub(super) fn add_filter(&mut self, name: &str, input: RawPort, outputs: &[&str], work: Work) -> Vec<RawPort> {
        self.add_work(name, None, [("input", Some(input).into())], outputs, work)
    }

    fn add_work<'a>(
        &mut self,
        name: &str,
        api: Option<ApiKind>,
        inputs: impl IntoIterator<Item = (&'a str, Wires)>,
        outputs: &[impl ToString],
        work: Work,
    ) -> Vec<RawPort> {
        if self.nodes.len() == MAX_NODES {
            self.or_miswired::<()>(Err(
                Error::limit(format!("a graph has at most {MAX_NODES} nodes")).with_help("split it")
            ));
        }
        let mut name = self.scoped(name);
        let uses = *self.names.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1);
        if uses > 1 {
            name = format!("{name} #{uses}");
        }
        let input = |(name, Wires { ports, is_optional }): (&str, Wires)| {
            let ports = ports.into_iter().filter_map(|port| self.wired(port)).collect();
            Input { name: name.to_owned(), ports, is_optional }
        };
        let inputs = inputs.into_iter().map(input).collect();
        let (node, first) = (self.nodes.len(), self.ports.len());
        let ports = outputs.iter().map(|name| self.add_port(name.to_string(), Origin::Node(node), None)).collect();
        self.recorder.name_node(&name);
        if outputs.is_empty() {
            self.schedule = None;
        }
        self.nodes.push(NodeEntry { name, api, inputs, outputs: first..self.ports.len(), work });
        ports
    }

    /// A scene's nodes are named by their paths, which bring a slash of their own.
    fn scoped(&self, name: &str) -> String {
        let scope = self.scope.strip_suffix('/').filter(|_| name.starts_with('/')).unwrap_or(&self.scope);
        format!("{scope}{name}")
    }

    pub(super) fn add_port(&mut self, name: String, origin: Origin, payload: Option<Payload>) -> RawPort {
        self.ports.push(PortEntry { name, origin, wanted: false, has_arrived: false, is_new: false });
        self.payloads.push(payload);
        RawPort { graph: self.id, index: self.ports.len() - 1 }
    }

    pub(super) fn index(&self, port: RawPort) -> Result<usize> {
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
    pub(super) fn or_miswired<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.miswired.get_or_insert(error)).ok()
    }
}
