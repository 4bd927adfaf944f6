//! Nodes as a graph runs them: with ports that are known by position and by name.

use std::any::Any;
use std::borrow::Cow;
use std::ops::Range;

use spg_abi::ApiKind;

use super::payload::Payload;
use super::port::{Port, PortType, RawPort};
use super::value;
use crate::base::{Error, Result};
use crate::plan::Recorder;

/// The work of one node.
pub trait RawNode: Send {
    /// Records one frame's work, and sets every output.
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()>;

    /// Takes back what the last `run` did to its memory, because that frame failed, here or later.
    fn roll_back(&mut self) {}
}

/// A node to add to a graph.
pub struct NodeSpec {
    /// What messages and drawings call it. A number is added if the graph already has the name.
    pub name: String,
    /// The API that runs its kernels.
    pub api: ApiKind,
    /// Its inputs by name, and what feeds each.
    pub inputs: Vec<(String, Option<RawPort>)>,
    /// The names of its outputs.
    pub outputs: Vec<String>,
    /// Its work.
    pub node: Box<dyn RawNode>,
}

/// A `#[spg::node]` function, described so that a scene can use it.
pub trait Described {
    /// Its name and ports.
    fn signature() -> Signature;

    /// Its work, with fresh memory.
    fn instance() -> Box<dyn RawNode>;
}

/// The name and ports of a node function.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// The function's name.
    pub name: &'static str,
    /// The API that runs its kernels.
    pub api: ApiKind,
    /// Its resource and value parameters, in order.
    pub inputs: &'static [&'static str],
    /// The fields of its result, or just `output`.
    pub outputs: &'static [&'static str],
}

/// A node's ports for one frame, by their positions in its [`NodeSpec`].
pub struct NodeIo<'a> {
    pub(super) payloads: &'a mut [Option<Payload>],
    pub(super) inputs: &'a [Input],
    pub(super) outputs: Range<usize>,
}

pub(super) struct Input {
    pub(super) name: String,
    pub(super) port: Option<usize>,
}

impl NodeIo<'_> {
    /// What an input holds, unless it is unwired.
    #[inline]
    pub fn input(&self, index: usize) -> Option<&Payload> {
        self.payloads[self.inputs.get(index)?.port?].as_ref()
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

    /// An input as a typed resource or composite.
    #[inline]
    pub fn resource<T: PortType>(&self, index: usize) -> Result<Option<T>> {
        self.input(index).map(T::from_payload).transpose().map_err(|error| self.blame(index, error))
    }

    /// An input as a Rust value.
    #[inline]
    pub fn value<T: Any + Clone>(&self, index: usize) -> Result<Option<Cow<'_, T>>> {
        let Some(payload) = self.input(index) else { return Ok(None) };
        if let Payload::Host(host) = payload
            && let Some(same_type) = host.downcast_ref()
        {
            return Ok(Some(Cow::Borrowed(same_type)));
        }
        let converted =
            payload.to_value().ok_or_else(|| payload.unexpected("a value")).and_then(|it| value::to_host(&it));
        converted.map(|host| Some(Cow::Owned(host))).map_err(|error| self.blame(index, error))
    }

    /// The error for a needed input that is unwired.
    #[cold]
    pub fn missing(&self, index: usize) -> Error {
        self.blame(index, Error::invalid("it has no default and nothing is wired to it").with_help("connect it"))
    }

    #[cold]
    fn blame(&self, index: usize, error: Error) -> Error {
        error.context(format!("input `{}`", self.inputs.get(index).map_or("?", |input| &input.name)))
    }
}

/// What a node can return: one [`PortType`], or a struct of them that derives `Outputs`.
#[diagnostic::on_unimplemented(
    message = "a node cannot return `{Self}`",
    note = "return a texture, a buffer or a composite, or several in a struct with `#[derive(spg::Outputs)]`"
)]
pub trait Outputs {
    /// What [`Graph::add`](crate::Graph::add) gives for it: a [`Port`], or a struct of them.
    type Ports;

    #[doc(hidden)]
    const NAMES: &'static [&'static str];

    #[doc(hidden)]
    fn store(self, io: &mut NodeIo<'_>) -> Result<()>;

    #[doc(hidden)]
    fn ports(raw: &[RawPort]) -> Self::Ports;
}

#[diagnostic::do_not_recommend]
impl<T: PortType> Outputs for T {
    type Ports = Port<T>;

    const NAMES: &'static [&'static str] = &["output"];

    #[inline]
    fn store(self, io: &mut NodeIo<'_>) -> Result<()> {
        self.to_payload().map(|payload| io.set_output(0, payload))
    }

    fn ports(raw: &[RawPort]) -> Port<T> {
        Port::from_raw(raw[0])
    }
}
