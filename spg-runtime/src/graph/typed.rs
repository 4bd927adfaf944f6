//! What the macros build on.

use std::any::{Any, type_name};
use std::sync::Arc;

use super::node::{NodeIo, RawNode};
use super::payload::{AnyComposite, Payload};
use super::value;
use crate::base::backing::Backing;
use crate::base::{Element, Error, Result};
use crate::plan::Recorder;
use crate::typed::{Api, Resource};
use crate::untyped::AnyResource;

/// The signature of the adapter that `#[spg::node]` writes around a function.
type Adapter<Memory> = fn(&mut Recorder, &mut NodeIo<'_>, &mut Memory) -> Result<()>;

/// A node that calls `adapter` each frame with the memory that it keeps for it.
pub fn function_node<Memory: Default + Clone + Send + 'static>(adapter: Adapter<Memory>) -> Box<dyn RawNode> {
    Box::new(FunctionNode { adapter, memory: Memory::default(), before: Memory::default() })
}

struct FunctionNode<Memory> {
    adapter: Adapter<Memory>,
    memory: Memory,
    before: Memory,
}

impl<Memory: Clone + Send> RawNode for FunctionNode<Memory> {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        self.before.clone_from(&self.memory);
        (self.adapter)(recorder, io, &mut self.memory)
    }

    fn roll_back(&mut self) {
        self.memory.clone_from(&self.before);
    }
}

/// Turns a struct that derives `Composite` into a payload.
pub struct CompositeWriter(AnyComposite);

impl CompositeWriter {
    /// Starts one with the struct's name and documentation.
    pub fn new(name: &str, doc: &str) -> Self {
        Self(AnyComposite { name: name.into(), doc: doc.into(), ..AnyComposite::default() })
    }

    /// Adds a channel.
    pub fn channel(&mut self, name: &str, channel: &impl Channel) {
        self.0.channels.push((name.into(), channel.to_raw()));
    }

    /// Adds a parameter.
    pub fn param<T: Any>(&mut self, name: &str, param: &T) -> Result<()> {
        let value = value::from_host(param).ok_or_else(|| {
            Error::invalid(format!("parameter `{name}` of `{}` is a `{}`", self.0.name, type_name::<T>()))
                .with_help("use a dtype, a `Vec` of one, a `usize` or a `String`")
        })?;
        self.0.params.push((name.into(), value));
        Ok(())
    }

    /// The payload.
    pub fn finish(self) -> Payload {
        Payload::Composite(Arc::new(self.0))
    }
}

/// Turns a payload into a struct that derives `Composite`.
pub struct CompositeReader<'a>(&'a AnyComposite);

impl<'a> CompositeReader<'a> {
    /// Starts on a payload, which must be a composite.
    pub fn new(payload: &'a Payload) -> Result<Self> {
        match payload {
            Payload::Composite(composite) => Ok(Self(composite)),
            other => Err(other.unexpected("a composite")),
        }
    }

    /// A channel.
    pub fn channel<C: Channel>(&self, name: &str) -> Result<C> {
        find(&self.0.channels, "channel", name, |channel| C::from_raw(channel.clone()))
    }

    /// A parameter.
    pub fn param<T: Any>(&self, name: &str) -> Result<T> {
        find(&self.0.params, "parameter", name, value::to_host)
    }
}

/// A field of a composite that is on the device.
#[diagnostic::on_unimplemented(
    message = "a composite's channel cannot be a `{Self}`",
    label = "this is not a texture or a buffer",
    note = "mark a field that is a value on the host with `#[param]`"
)]
pub trait Channel: Sized {
    fn to_raw(&self) -> AnyResource;

    fn from_raw(raw: AnyResource) -> Result<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: Element, B: Backing, A: Api> Channel for Resource<T, B, A> {
    fn to_raw(&self) -> AnyResource {
        self.raw().clone()
    }

    fn from_raw(raw: AnyResource) -> Result<Self> {
        Resource::from_raw(raw)
    }
}

fn find<T, R>(entries: &[(Arc<str>, T)], what: &str, name: &str, convert: impl FnOnce(&T) -> Result<R>) -> Result<R> {
    let Some((_, entry)) = entries.iter().find(|(known, _)| **known == *name) else {
        let known: Vec<&str> = entries.iter().map(|(known, _)| &**known).collect();
        return Err(Error::invalid(format!("the composite has no {what} `{name}`"))
            .with_help(format!("it has [{}]", known.join(", "))));
    };
    convert(entry).map_err(|error| error.context(format!("{what} `{name}`")))
}
