//! Node functions for callers that know them only by name: scenes and Python.

use std::marker::PhantomData;
use std::ops::Deref;

use spg_abi::ApiKind;

use super::literal::{Literal, ValueKind, Written};
use super::node::{Input, NodeIo, RawNode};
use super::outputs::Outputs;
use super::payload::Payload;
use super::port::{PortKind, PortType};
use crate::base::Result;
use crate::plan::Recorder;

/// A `#[spg::node]` function, described so that a scene can use it.
pub trait Described {
    /// Its name and ports.
    fn signature() -> Signature;

    /// Its documentation, types and defaults. It fails only if a default does.
    fn manual() -> Result<Manual>;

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

/// What else there is to know of a node function, in the order of its [`Signature`].
#[derive(Clone, Debug)]
pub struct Manual {
    /// Its doc comment.
    pub doc: &'static str,
    /// Each input's doc comment, and what it takes.
    pub inputs: Vec<(&'static str, Takes)>,
    /// What each output carries.
    pub outputs: Vec<PortKind>,
}

/// What a node's input takes.
#[derive(Clone, Debug)]
pub enum Takes {
    /// A resource or a composite.
    One(PortKind),
    /// One or none.
    Optional(PortKind),
    /// Any number of them.
    List(PortKind),
    /// A value.
    Value {
        /// `None` for a type that only Rust can give.
        kind: Option<ValueKind>,
        /// For such a type, [`Literal::None`] stands for any default.
        default: Option<Literal>,
    },
}

/// A `#[spg::node]` function whose types are chosen, for scenes and Python to call by its name.
#[derive(Clone, Copy, Debug)]
pub struct NodeFunction {
    #[doc(hidden)]
    pub signature: Signature,
    #[doc(hidden)]
    pub manual: fn() -> Result<Manual>,
    #[doc(hidden)]
    pub instance: fn() -> Box<dyn RawNode>,
}

impl NodeFunction {
    /// The function that `N` wires, as in `NodeFunction::of::<FadeNode<Cuda>>()`.
    pub fn of<N: Described>() -> Self {
        Self { signature: N::signature(), manual: N::manual, instance: N::instance }
    }

    /// Its name in Rust.
    pub fn name(&self) -> &'static str {
        self.signature.name
    }

    /// The API that runs its kernels.
    pub fn api(&self) -> ApiKind {
        self.signature.api
    }

    /// Records it once, with fresh memory. Each input has one payload, none if it is left out, or those of its list.
    #[doc(hidden)]
    pub fn record(&self, recorder: &mut Recorder, given: Vec<Vec<Payload>>) -> Result<Vec<Payload>> {
        let (mut payloads, mut inputs) = (Vec::new(), Vec::new());
        for (name, given) in self.signature.inputs.iter().zip(given) {
            let first = payloads.len();
            payloads.extend(given.into_iter().map(Some));
            inputs.push(Input {
                name: (*name).to_owned(),
                ports: (first..payloads.len()).collect(),
                is_optional: false,
            });
        }
        let outputs = payloads.len()..payloads.len() + self.signature.outputs.len();
        payloads.resize(outputs.end, None);
        let mut io = NodeIo { payloads: &mut payloads, inputs: &inputs, outputs: outputs.clone() };
        (self.instance)().run(recorder, &mut io)?;
        Ok(payloads.drain(outputs).flatten().collect())
    }
}

/// Turns a literal into a `T`.
pub(super) type Parse<T> = fn(&Literal) -> Result<T>;

/// Asks a type what it is. Where the type lacks the trait, method lookup goes on to `Unknown`, with no error.
pub struct Ask<T>(Unknown<T>);

/// The answers for a type that lacks the trait.
pub struct Unknown<T>(PhantomData<T>);

impl<T> Ask<T> {
    /// The question.
    pub const OF: Self = Self(Unknown(PhantomData));
}

impl<T> Deref for Ask<T> {
    type Target = Unknown<T>;

    fn deref(&self) -> &Unknown<T> {
        &self.0
    }
}

#[expect(missing_docs, reason = "only generated code calls them")]
impl<T: Written> Ask<T> {
    #[inline]
    pub fn parse(&self) -> Option<Parse<T>> {
        Some(Literal::parse)
    }

    pub fn value_kind(&self) -> Option<ValueKind> {
        Some(T::value_kind())
    }

    pub fn literal(&self, value: &(impl ToOwned<Owned = T> + ?Sized)) -> Literal {
        value.to_owned().to_literal()
    }
}

#[expect(missing_docs, reason = "only generated code calls it")]
impl<T: PortType> Ask<T> {
    pub fn port_kind(&self) -> PortKind {
        T::port_kind()
    }
}

#[expect(missing_docs, reason = "only generated code calls it")]
impl<T: Outputs> Ask<T> {
    pub fn output_kinds(&self) -> Vec<PortKind> {
        T::port_kinds()
    }
}

impl<T> Unknown<T> {
    #[inline]
    pub fn parse(&self) -> Option<Parse<T>> {
        None
    }

    pub fn value_kind(&self) -> Option<ValueKind> {
        None
    }

    pub fn literal<V: ?Sized>(&self, _: &V) -> Literal {
        Literal::None
    }

    pub fn port_kind(&self) -> PortKind {
        PortKind::Any
    }

    pub fn output_kinds(&self) -> Vec<PortKind> {
        Vec::new()
    }
}
