//! What `#[spg::node]` builds on.

use std::any::Any;
use std::sync::Arc;

use spg_abi::Value;

use super::described::Parse;
use super::literal::Literal;
use super::node::{NodeIo, RawNode, Wires};
use super::payload::{Given, Payload};
use super::port::{Setting, Source};
use super::{Graph, value};
use crate::base::Result;
use crate::plan::Recorder;

/// The signature of the adapter that `#[spg::node]` writes around a function.
type Adapter = fn(&mut Recorder, &mut NodeIo<'_>, &mut [Memory]) -> Result<()>;

/// A node that calls `adapter` each frame with the memory that it keeps for it.
pub fn function_node(memories: Vec<Memory>, adapter: Adapter) -> Box<dyn RawNode> {
    Box::new(FunctionNode { adapter, memories })
}

struct FunctionNode {
    adapter: Adapter,
    memories: Vec<Memory>,
}

impl RawNode for FunctionNode {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        self.memories.iter_mut().for_each(|memory| memory.0.begin_frame());
        (self.adapter)(recorder, io, &mut self.memories)
    }

    fn roll_back(&mut self) {
        self.memories.iter_mut().for_each(|memory| memory.0.roll_back());
    }

    fn reset(&mut self) -> Result<()> {
        self.memories.iter_mut().for_each(|memory| memory.0.reset());
        Ok(())
    }
}

/// What a node can take by value.
#[diagnostic::on_unimplemented(
    message = "a node cannot take `{Self}` by value",
    label = "a value is `Clone + Send + Sync + 'static`",
    note = "take a texture, a buffer or a composite as `&T`, and a list of them as `&[&T]`"
)]
pub trait NodeValue: Any + Send + Sync + Clone {}

#[diagnostic::do_not_recommend]
impl<T: Any + Send + Sync + Clone> NodeValue for T {}

/// What a graph does with a node's values of `T`. Only `new` has a bound, so a wrong type is reported once.
pub struct ValueType<T> {
    share: fn(T) -> Payload,
    read: Read<T>,
    clone: fn(&T) -> T,
}

type Read<T> = fn(&Payload, Option<Parse<T>>) -> Result<Given<'_, T>>;

impl<T> ValueType<T> {
    /// Those of a type that is fit.
    #[inline]
    #[expect(clippy::new_without_default, reason = "only generated code calls it")]
    pub fn new() -> Self
    where
        T: NodeValue,
    {
        Self { share: |value| Payload::Host(Arc::new(value)), read, clone: T::clone }
    }

    /// What feeds such an input, if it is given.
    pub fn wires(self, graph: &mut Graph, setting: Option<Setting<T>>) -> Wires {
        let port = setting.map(|setting| match setting.0 {
            Source::Fixed(value) => graph.add_value((self.share)(value)),
            Source::Variable(port) => port,
        });
        port.into()
    }

    /// What such an input holds, unless it is unwired.
    #[inline]
    pub fn borrowed<'a>(
        &self,
        io: &'a NodeIo<'_>,
        index: usize,
        parse: Option<Parse<T>>,
    ) -> Result<Option<Given<'a, T>>> {
        let given = io.input(index).map(|payload| (self.read)(payload, parse));
        given.transpose().map_err(|error| io.blame(index, error))
    }

    /// A clone of that.
    #[inline]
    pub fn owned(&self, io: &NodeIo<'_>, index: usize, parse: Option<Parse<T>>) -> Result<Option<T>> {
        Ok(self.borrowed(io, index, parse)?.as_deref().map(self.clone))
    }
}

#[inline]
fn read<T: Any>(payload: &Payload, parse: Option<Parse<T>>) -> Result<Given<'_, T>> {
    if let Payload::Host(host) = payload
        && let Some(same_type) = host.downcast_ref()
    {
        return Ok(Given::Own(same_type));
    }
    convert(payload, parse).map(Given::Converted)
}

fn convert<T: Any>(payload: &Payload, parse: Option<Parse<T>>) -> Result<T> {
    if let Payload::Host(host) = payload
        && let Some(literal) = host.downcast_ref::<Literal>()
    {
        return parse.ok_or_else(value::only_from_rust::<T>)?(literal);
    }
    let value = payload.to_value().ok_or_else(|| payload.unexpected("a value"))?;
    // The first way is quick for a large array, and reads an asset.
    match (value::to_host(&value), parse, &value) {
        (Err(error), _, Value::Asset { bytes: Err(_), .. }) => Err(error),
        (Err(_), Some(parse), _) => parse(&Literal::from(&value)),
        (converted, ..) => converted,
    }
}

/// What a node can keep between frames.
#[diagnostic::on_unimplemented(
    message = "a node cannot keep `{Self}` between frames",
    label = "what a node takes by `&mut` is its memory, which is `Default + Clone + Send + 'static`",
    note = "keep a resource as `&mut State<..>`, and anything else that cannot be cloned in an `Arc`",
    note = "a node cannot write its input; take that by `&`, and return a new resource"
)]
pub trait NodeMemory: Default + Clone + Send + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Default + Clone + Send + 'static> NodeMemory for T {}

/// One `&mut` parameter of a node. Its type is hidden, so that a wrong one is reported only at that parameter.
pub struct Memory(Box<dyn Revertible>);

impl Memory {
    /// Memory that starts as the default `T`.
    pub fn new<T: NodeMemory>() -> Self {
        Self(Box::new(Versions { now: T::default(), before: T::default() }))
    }

    /// What it holds, as the type that it was made with.
    #[inline]
    pub fn get<T: NodeMemory>(&mut self) -> &mut T {
        let versions: Option<&mut Versions<T>> = (&mut *self.0 as &mut dyn Any).downcast_mut();
        &mut versions.expect("the adapter names one type for each parameter").now
    }
}

trait Revertible: Any + Send {
    fn begin_frame(&mut self);

    fn roll_back(&mut self);

    fn reset(&mut self);
}

struct Versions<T> {
    now: T,
    before: T,
}

impl<T: NodeMemory> Revertible for Versions<T> {
    fn begin_frame(&mut self) {
        self.before.clone_from(&self.now);
    }

    fn roll_back(&mut self) {
        self.now.clone_from(&self.before);
    }

    fn reset(&mut self) {
        *self = Self { now: T::default(), before: T::default() };
    }
}
