//! What `#[derive(Composite)]` builds on.

use std::any::{Any, type_name};
use std::sync::Arc;

use super::Graph;
use super::entries::Work;
use super::node::{NodeIo, RawNode};
use super::payload::{AnyComposite, Payload};
use super::port::{Port, PortType, RawPort};
use super::value;
use crate::base::backing::Backing;
use crate::base::{Element, Error, Result};
use crate::plan::Recorder;
use crate::typed::{Api, Resource};
use crate::untyped::AnyResource;

/// A struct that derives `Composite`: see [`Graph::channels`].
#[diagnostic::on_unimplemented(message = "`{Self}` has no channels", note = "only a `#[derive(spg::Composite)]` has")]
pub trait HasChannels: PortType {
    /// A struct with a [`Port`] for each channel, under its field's name.
    type Ports;

    #[doc(hidden)]
    const CHANNELS: &'static [&'static str];

    #[doc(hidden)]
    fn ports(raw: &[RawPort]) -> Self::Ports;
}

impl Graph {
    /// The ports of a composite's channels, as in `graph.channels(sweep).coordinates`. Nothing is copied.
    pub fn channels<T: HasChannels>(&mut self, composite: Port<T>) -> T::Ports {
        let split = Work::Node(Box::new(Split(T::CHANNELS)));
        T::ports(&self.add_filter("channels", composite.raw(), T::CHANNELS, split))
    }
}

/// Gives out a composite's channels of these names.
struct Split(&'static [&'static str]);

impl RawNode for Split {
    fn run(&mut self, _: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        let composite = io.input(0).ok_or_else(|| io.missing(0))?.clone();
        let channels = &CompositeReader::new(&composite)?.0.channels;
        for (index, name) in self.0.iter().enumerate() {
            io.set_output(index, find(channels, "channel", name, PortType::to_payload)?);
        }
        Ok(())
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
