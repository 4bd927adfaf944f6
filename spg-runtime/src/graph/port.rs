//! The handles with which a graph is wired.

use std::marker::PhantomData;

use spg_abi::ElementType;

use super::payload::{Payload, rows_and_count};
use crate::base::backing::Backing;
use crate::base::{Element, Result};
use crate::typed::{Api, Resource};

/// A port of any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RawPort {
    pub(super) graph: u64,
    pub(super) index: usize,
}

macro_rules! handles {
    ($($(#[$doc:meta])+ $name:ident,)+) => {$(
        $(#[$doc])+
        pub struct $name<T>(RawPort, PhantomData<fn() -> T>);

        impl<T> $name<T> {
            #[doc(hidden)]
            pub fn from_raw(raw: RawPort) -> Self {
                Self(raw, PhantomData)
            }

            #[doc(hidden)]
            pub fn raw(self) -> RawPort {
                self.0
            }
        }

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}

        impl<T> std::fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.0.index).finish()
            }
        }
    )+};
}

handles! {
    /// A wire of a graph that carries a `T` each frame: an input of the graph or an output of a node.
    Port,
    /// A port that the graph computes and keeps after each frame: see [`Graph::output`](crate::Graph::output).
    Output,
    /// A value that can change between frames: see [`Graph::variable`](crate::Graph::variable).
    Variable,
    /// The open end of a loop: see [`Graph::feedback`](crate::Graph::feedback).
    Feedback,
}

/// A node's value input: a fixed `T` or a [`Variable`] of it. Both convert with `.into()`.
#[derive(Clone, Debug)]
pub struct Setting<T>(pub(super) Source<T>);

#[derive(Clone, Debug)]
pub(super) enum Source<T> {
    Fixed(T),
    Variable(RawPort),
}

impl<T> From<T> for Setting<T> {
    fn from(value: T) -> Self {
        Self(Source::Fixed(value))
    }
}

impl<T> From<Variable<T>> for Setting<T> {
    fn from(variable: Variable<T>) -> Self {
        Self(Source::Variable(variable.raw()))
    }
}

impl From<&str> for Setting<String> {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// What a [`Port`] can carry: a resource, a struct that derives `Composite`, or a `named::CustomPort`.
#[diagnostic::on_unimplemented(
    message = "a port cannot carry `{Self}`",
    note = "a node takes textures, buffers and `#[derive(spg::Composite)]` structs by `&`, and plain values by value",
    note = "it returns only resources and composites; a host value can travel as a composite's `#[param]`"
)]
pub trait PortType: Sized + 'static {
    /// What the port holds for it.
    #[doc(hidden)]
    fn to_payload(&self) -> Result<Payload>;

    /// The reverse, or why the port holds no such thing.
    #[doc(hidden)]
    fn from_payload(payload: &Payload) -> Result<Self>;

    // These two spare a resource the counting of its handles, which is much of what a small node costs.

    #[doc(hidden)]
    fn into_payload(self) -> Result<Payload> {
        self.to_payload()
    }

    #[doc(hidden)]
    fn within(_payload: &Payload) -> Option<&Self> {
        None
    }

    #[doc(hidden)]
    fn port_kind() -> PortKind {
        PortKind::Any
    }
}

/// What a port's type says of its payloads, so that a caller in another language can give such ones.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum PortKind {
    Any,
    AnyResource,
    Resource { element: ElementType, backing: spg_abi::Backing },
    Composite { name: &'static str, channels: &'static [&'static str], params: &'static [&'static str] },
}

impl PortKind {
    /// Whether it is a composite with the channels of a counted one.
    pub fn is_counted(&self) -> bool {
        matches!(*self, Self::Composite { channels: &[first, second], .. } if rows_and_count([first, second]).is_some())
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element, B: Backing, A: Api> PortType for Resource<T, B, A> {
    #[inline]
    fn to_payload(&self) -> Result<Payload> {
        Ok(Payload::Resource(self.raw().clone()))
    }

    #[inline]
    fn into_payload(self) -> Result<Payload> {
        Ok(Payload::Resource(self.into_raw()))
    }

    #[inline]
    fn within(payload: &Payload) -> Option<&Self> {
        if let Payload::Resource(resource) = payload { Self::view_raw(resource) } else { None }
    }

    #[inline]
    fn from_payload(payload: &Payload) -> Result<Self> {
        match payload {
            Payload::Resource(resource) => Self::from_raw(resource.clone()),
            other => Err(other.unexpected(&format!("a {} {}", T::TYPE, B::KIND))),
        }
    }

    fn port_kind() -> PortKind {
        PortKind::Resource { element: T::type_on(A::KIND), backing: B::KIND }
    }
}

/// What a port of this type becomes on the API `To`: see [`Graph::hand_over`](crate::Graph::hand_over).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be handed over to `{To}`",
    note = "a composite must be generic over its API, as in `struct Cloud<A: Api>`"
)]
pub trait HandOver<To: Api>: PortType {
    /// The same resources on `To`.
    type Moved: PortType;
}

impl<T: Element, B: Backing, A: Api, To: Api> HandOver<To> for Resource<T, B, A> {
    type Moved = Resource<T, B, To>;
}
