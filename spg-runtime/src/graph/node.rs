//! Nodes as a graph runs them: with ports that are known by position and by name.

use std::ops::Range;

use smallvec::SmallVec;
use spg_abi::{ApiKind, Backing, Description};

use super::payload::{Given, Payload};
use super::port::{Port, PortType, RawPort};
use crate::base::{Error, Result};
use crate::plan::Recorder;
use crate::untyped::AnyResource;

/// The work of one node.
pub trait RawNode: Send {
    /// Records one frame's work, and sets every output.
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()>;

    /// Takes back what the last `run` did to its memory, because that frame failed, here or later.
    fn roll_back(&mut self) {}

    /// Forgets all that earlier frames left in its memory.
    fn reset(&mut self) -> Result<()> {
        Ok(())
    }
}

/// A node to add to a graph.
pub struct NodeSpec {
    /// What messages and drawings call it. A number is added if the graph already has the name.
    pub name: String,
    /// The API that runs its kernels.
    pub api: ApiKind,
    /// Its inputs by name, and what feeds each. Neighbours of one name make a list.
    pub inputs: Vec<(String, Option<RawPort>)>,
    /// The names of its outputs.
    pub outputs: Vec<String>,
    /// Its work.
    pub node: Box<dyn RawNode>,
}

/// A node's ports for one frame, by their positions in its [`NodeSpec`].
pub struct NodeIo<'a> {
    pub(super) payloads: &'a mut [Option<Payload>],
    pub(super) inputs: &'a [Input],
    pub(super) outputs: Range<usize>,
}

pub(super) struct Input {
    pub(super) name: String,
    /// At most one, unless it is a list.
    pub(super) ports: SmallVec<[usize; 1]>,
    /// Whether the node can run while they hold nothing.
    pub(super) is_optional: bool,
}

/// What feeds one input of a node function.
pub struct Wires {
    pub(super) ports: Vec<RawPort>,
    pub(super) is_optional: bool,
}

impl Wires {
    /// For an input that the node can do without.
    pub fn optional<T>(port: Option<Port<T>>) -> Self {
        Self { is_optional: true, ..port.map(Port::raw).into() }
    }

    /// For an input that is a list.
    pub fn list<T>(ports: Vec<Port<T>>) -> Self {
        Self { ports: ports.into_iter().map(Port::raw).collect(), is_optional: false }
    }
}

impl From<Option<RawPort>> for Wires {
    fn from(port: Option<RawPort>) -> Self {
        Self { ports: port.into_iter().collect(), is_optional: false }
    }
}

impl NodeIo<'_> {
    /// What an input holds, unless it is unwired.
    #[inline]
    pub fn input(&self, index: usize) -> Option<&Payload> {
        self.payloads[*self.inputs.get(index)?.ports.first()?].as_ref()
    }

    /// Sets an output.
    #[inline]
    pub fn set_output(&mut self, index: usize, payload: Payload) {
        self.payloads[self.outputs.clone()][index] = Some(payload);
    }

    /// What an output has been set to.
    #[inline]
    pub fn output(&self, index: usize) -> Option<&Payload> {
        self.payloads[self.outputs.clone()].get(index)?.as_ref()
    }

    /// Runs `work` with a storage buffer in the place of each typed buffer among the inputs, as CUDA C++ needs.
    pub fn with_storage_buffers(
        &mut self,
        recorder: &mut Recorder,
        work: impl FnOnce(&mut Recorder, &mut NodeIo<'_>) -> Result<()>,
    ) -> Result<()> {
        let is_typed =
            |it: &AnyResource| (it.description().backing, it.device().api()) == (Backing::Typed, ApiKind::Cuda);
        let ports = || self.inputs.iter().flat_map(|input| input.ports.iter().copied());
        if !ports().flat_map(|port| &self.payloads[port]).flat_map(Payload::resources).any(is_typed) {
            return work(recorder, self);
        }
        let mut to_storage = |given: &AnyResource| {
            if !is_typed(given) {
                return Ok(given.clone());
            }
            let copy =
                recorder.create(ApiKind::Cuda, &Description { backing: Backing::Storage, ..*given.description() })?;
            recorder.copy(given, &copy).map(|()| copy)
        };
        let mut payloads = vec![None; self.payloads.len()];
        for port in ports() {
            payloads[port] = self.payloads[port].as_ref().map(|it| it.map_resources(&mut to_storage)).transpose()?;
        }
        let outputs = self.outputs.clone();
        work(recorder, &mut NodeIo { payloads: &mut payloads, inputs: self.inputs, outputs: outputs.clone() })?;
        self.payloads[outputs.clone()].swap_with_slice(&mut payloads[outputs]);
        Ok(())
    }

    /// An input as a typed resource or composite.
    #[inline]
    pub fn resource<T: PortType>(&self, index: usize) -> Result<Option<Given<'_, T>>> {
        match self.input(index).and_then(T::within) {
            Some(own) => Ok(Some(Given::Own(own))),
            None => self.owned(index).map(|owned| owned.map(Given::Converted)),
        }
    }

    pub(super) fn owned<T: PortType>(&self, index: usize) -> Result<Option<T>> {
        self.input(index).map(T::from_payload).transpose().map_err(|error| self.blame(index, error))
    }

    /// An input that is a list of typed resources or composites.
    pub fn list<T: PortType>(&self, index: usize) -> Result<Vec<T>> {
        let ports = self.inputs.get(index).into_iter().flat_map(|input| &input.ports);
        let payloads = ports.filter_map(|&port| self.payloads[port].as_ref());
        payloads.map(T::from_payload).collect::<Result<_>>().map_err(|error| self.blame(index, error))
    }

    /// The error for a needed input that is unwired.
    #[cold]
    pub fn missing(&self, index: usize) -> Error {
        self.blame(index, Error::invalid("it has no default and nothing is wired to it").with_help("connect it"))
    }

    #[cold]
    pub(super) fn blame(&self, index: usize, error: Error) -> Error {
        error.context(format!("input `{}`", self.inputs.get(index).map_or("?", |input| &input.name)))
    }
}
