//! A script as a node of a typed graph.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use spg_abi::Language;
use spg_runtime::by_name::AnyComposite;
use spg_runtime::raw::{NodeIo, NodeSpec, Payload, RawNode, RawPort, Recorder};
use spg_runtime::{Graph, Node, Port, PortType, Result, Variable};

use crate::node::{RawScriptNode, Wiring};
use crate::script::Script;

/// A script with its inputs wired by name, from [`Script::node`]. Name its outputs last, and give it to
/// [`Graph::add`], which returns `P`.
///
/// Only the script knows its ports' types, so [`Graph::run`] checks them, in every frame.
#[must_use = "a node does nothing until it is added to a graph"]
pub struct ScriptNode<P = ()> {
    script: Script,
    inputs: Vec<(String, Feed)>,
    checks: Vec<TypeCheck>,
    wiring: Wiring,
    ports: PhantomData<fn() -> P>,
}

enum Feed {
    Port(RawPort),
    Value(Payload),
}

type TypeCheck = fn(&Payload) -> Result<()>;

impl Script {
    /// Starts a node for a typed graph. Each node has its own Lua state and its own memory.
    pub fn node(&self) -> ScriptNode {
        ScriptNode {
            script: self.clone(),
            inputs: Vec::new(),
            checks: Vec::new(),
            wiring: Wiring::default(),
            ports: PhantomData,
        }
    }
}

impl ScriptNode {
    /// Wires a texture, a buffer or a composite to an input.
    pub fn input<T: PortType>(self, name: &str, port: Port<T>) -> Self {
        self.feed(name, Feed::Port(port.raw()))
    }

    /// Gives a value input: a dtype, a `Vec` of one, a `usize` or a `String`.
    pub fn value(self, name: &str, value: impl Any + Send + Sync) -> Self {
        self.feed(name, Feed::Value(Payload::Host(Arc::new(value))))
    }

    /// Gives a value input that can change between frames.
    pub fn variable<T>(self, name: &str, variable: Variable<T>) -> Self {
        self.feed(name, Feed::Port(variable.raw()))
    }

    /// Says that the values are text that somebody typed, so that they take the kernel's types, if they fit.
    pub fn untyped_values(mut self) -> Self {
        self.wiring.values_are_untyped = true;
        self
    }

    /// Gives all that the script describes, as the channels of one composite. It must describe those in `needed`.
    pub fn all_outputs(mut self, needed: &[&str]) -> ScriptNode<Port<AnyComposite>> {
        self.wiring.gives_all = true;
        self.with_outputs(needed.iter().copied(), Vec::new())
    }

    /// Names the one output that is wanted.
    pub fn output<T: PortType>(self, name: &str) -> ScriptNode<Port<T>> {
        self.outputs([name])
    }

    /// Names several outputs, for a tuple of as many [`Port`]s.
    pub fn outputs<P: Ports>(self, names: P::Names<'_>) -> ScriptNode<P> {
        self.with_outputs(names, P::checks())
    }

    fn with_outputs<'a, P>(self, names: impl IntoIterator<Item = &'a str>, checks: Vec<TypeCheck>) -> ScriptNode<P> {
        let wiring = Wiring { outputs: names.into_iter().map(str::to_owned).collect(), ..self.wiring };
        ScriptNode { script: self.script, inputs: self.inputs, checks, wiring, ports: PhantomData }
    }

    fn feed(mut self, name: &str, feed: Feed) -> Self {
        self.inputs.retain(|(earlier, _)| earlier != name);
        self.inputs.push((name.to_owned(), feed));
        self
    }
}

impl<P: Ports> Node for ScriptNode<P> {
    type Ports = P;

    fn add_to(self, graph: &mut Graph) -> P {
        let wire = |(name, feed)| match feed {
            Feed::Port(port) => (name, Some(port)),
            Feed::Value(value) => (name, Some(graph.add_value(value))),
        };
        let inputs: Vec<(String, _)> = self.inputs.into_iter().map(wire).collect();
        let Wiring { mut outputs, gives_all, .. } = self.wiring.clone();
        let names = inputs.iter().map(|(name, _)| name.clone()).collect();
        let script = self.script.raw_node(Wiring { inputs: names, ..self.wiring });
        let name = script.as_ref().map_or("script", RawScriptNode::entry).to_owned();
        let node = Box::new(Typed {
            script,
            language: self.script.module().language(),
            outputs: outputs.iter().cloned().zip(self.checks).collect(),
        });
        let first = if gives_all { outputs.len() } else { 0 };
        outputs.extend(gives_all.then(|| "all".to_owned()));
        P::from_raw(&graph.add_raw(NodeSpec { name, api: self.script.api(), inputs, outputs, node })[first..])
    }
}

struct Typed {
    /// Wiring cannot fail, so a script that does not load fails its first frame.
    script: Result<RawScriptNode>,
    language: Language,
    outputs: Vec<(String, TypeCheck)>,
}

impl RawNode for Typed {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        let script = self.script.as_mut().map_err(|error| error.clone())?;
        match self.language {
            Language::Cuda => io.with_storage_buffers(recorder, |recorder, io| script.run(recorder, io))?,
            Language::Slang => script.run(recorder, io)?,
        }
        self.outputs.iter().enumerate().try_for_each(|(index, (name, check))| {
            io.output(index)
                .map_or(Ok(()), check)
                .map_err(|error| error.context(format!("the script's output `{name}`")))
        })
    }

    fn roll_back(&mut self) {
        self.script.iter_mut().for_each(RawNode::roll_back);
    }

    fn reset(&mut self) -> Result<()> {
        self.script.iter_mut().try_for_each(RawNode::reset)
    }
}

/// What a [`ScriptNode`] can give: a [`Port`], or a tuple of two to six.
pub trait Ports: sealed::Sealed {
    /// An array with a name for each.
    type Names<'a>: IntoIterator<Item = &'a str>;
}

mod sealed {
    pub trait Sealed {
        fn checks() -> Vec<super::TypeCheck>;

        fn from_raw(raw: &[super::RawPort]) -> Self;
    }
}

macro_rules! ports {
    ($($count:literal: $($index:literal $port:ident)+;)+) => {$(
        #[allow(unused_parens, reason = "one port is no tuple")]
        impl<$($port: PortType),+> Ports for ($(Port<$port>),+) {
            type Names<'a> = [&'a str; $count];
        }

        #[allow(unused_parens, reason = "one port is no tuple")]
        impl<$($port: PortType),+> sealed::Sealed for ($(Port<$port>),+) {
            fn checks() -> Vec<TypeCheck> {
                vec![$(|payload| $port::from_payload(payload).map(drop)),+]
            }

            fn from_raw(raw: &[RawPort]) -> Self {
                ($(Port::from_raw(raw[$index])),+)
            }
        }
    )+};
}

ports! {
    1: 0 A;
    2: 0 A 1 B;
    3: 0 A 1 B 2 C;
    4: 0 A 1 B 2 C 3 D;
    5: 0 A 1 B 2 C 3 D 4 E;
    6: 0 A 1 B 2 C 3 D 4 E 5 F;
}
