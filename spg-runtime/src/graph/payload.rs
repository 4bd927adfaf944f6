//! What travels along a graph's wires.

use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;

use spg_abi::{Backing, Number, Scalar, Shape, Value};

use super::value;
use crate::base::{Error, Result};
use crate::plan::Recorder;
use crate::untyped::{AnyResource, WeakResource};

/// What a port holds in one frame. Clones share it.
#[derive(Clone, Debug)]
pub enum Payload {
    /// A texture or buffer.
    Resource(AnyResource),
    /// Named buffers and values.
    Composite(Arc<AnyComposite>),
    /// A value from a scene or the command line.
    Value(Value),
    /// A value from Rust.
    Host(Arc<dyn Any + Send + Sync>),
}

/// A sensor's output: channels on the device and parameters on the host, by name.
#[derive(Clone, Debug, Default)]
pub struct AnyComposite {
    /// What it is called.
    pub name: Arc<str>,
    /// What it is.
    pub doc: Arc<str>,
    /// Its buffers.
    pub channels: Vec<(Arc<str>, AnyResource)>,
    /// Its values.
    pub params: Vec<(Arc<str>, Value)>,
}

impl AnyComposite {
    /// Waits for the count of a counted composite, such as a point cloud, and views just that many rows.
    ///
    /// Such a composite has two channels: `Count`, which is one integer, and `Points` or `Values`, which is a storage
    /// buffer whose first axis is the capacity. Any other gives `None`.
    pub fn read_counted(&self) -> Result<Option<AnyResource>> {
        let Some([(_, rows), (_, count)]) = self.counted() else { return Ok(None) };
        let scalar = count.description().element.dtype().map_or(Scalar::Uint, |dtype| dtype.scalar());
        rows.first_rows(Number::read(scalar, &count.read()?).to_f64() as usize).map(Some)
    }

    /// The rows and the count of a counted composite.
    #[doc(hidden)]
    pub fn counted(&self) -> Option<[&(Arc<str>, AnyResource); 2]> {
        let [first, second] = &self.channels[..] else { return None };
        let [rows, count] = rows_and_count([&first.0, &second.0])?.map(|place| &self.channels[place]);
        let (of_rows, of_count) = (rows.1.description(), count.1.description());
        let is_count =
            matches!(of_count.element.dtype()?.scalar(), Scalar::Int | Scalar::Uint) && of_count.bytes() == 4;
        let has_rows = of_rows.backing == Backing::Storage && !of_rows.shape.lengths().is_empty();
        (is_count && has_rows).then_some([rows, count])
    }
}

/// Where the rows and the count are among two channels. Beside other names, such as `Sums`, a count is not of rows.
pub(super) fn rows_and_count(names: [&str; 2]) -> Option<[usize; 2]> {
    match names {
        ["Points" | "Values", "Count"] => Some([0, 1]),
        ["Count", "Points" | "Values"] => Some([1, 0]),
        _ => None,
    }
}

impl AnyResource {
    /// A view of a storage buffer with its first axis cut to at most `count`.
    #[doc(hidden)]
    pub fn first_rows(&self, count: usize) -> Result<Self> {
        let mut lengths = self.description().shape.lengths().to_vec();
        lengths.iter_mut().take(1).for_each(|rows| *rows = count.min(*rows));
        self.view(0, self.description().element, Shape::new(&lengths).expect("it has as many axes as before"))
    }
}

impl Payload {
    /// The value that it is, unless it is a resource, a composite, or a Rust type that scripts do not know.
    #[doc(hidden)]
    pub fn to_value(&self) -> Option<Value> {
        match self {
            Self::Value(value) => Some(value.clone()),
            Self::Host(host) => value::from_host(&**host),
            Self::Resource(_) | Self::Composite(_) => None,
        }
    }

    /// The resource that it is, or a composite's channels.
    #[doc(hidden)]
    pub fn resources(&self) -> impl Iterator<Item = &AnyResource> {
        let (own, channels) = match self {
            Self::Resource(resource) => (Some(resource), &[][..]),
            Self::Composite(composite) => (None, &composite.channels[..]),
            Self::Value(_) | Self::Host(_) => (None, &[][..]),
        };
        own.into_iter().chain(channels.iter().map(|(_, channel)| channel))
    }

    /// The same, with each resource replaced.
    pub(crate) fn map_resources(&self, mut replace: impl FnMut(&AnyResource) -> Result<AnyResource>) -> Result<Self> {
        match self {
            Self::Resource(resource) => replace(resource).map(Self::Resource),
            Self::Composite(composite) => {
                let mut composite = AnyComposite::clone(composite);
                for (_, channel) in &mut composite.channels {
                    *channel = replace(channel)?;
                }
                Ok(Self::Composite(Arc::new(composite)))
            }
            Self::Value(_) | Self::Host(_) => Ok(self.clone()),
        }
    }

    pub(crate) fn unexpected(&self, expected: &str) -> Error {
        let found = match self {
            Self::Resource(resource) => format!("a {}", resource.description()),
            Self::Composite(_) => "a composite".to_owned(),
            Self::Value(_) | Self::Host(_) => "a value".to_owned(),
        };
        Error::invalid(format!("expected {expected}, but got {found}")).with_help("wire it to a port of that kind")
    }
}

/// An input as a node gets it: what the port holds, or something converted from that.
pub enum Given<'a, T> {
    Own(&'a T),
    Converted(T),
}

impl<T> Deref for Given<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        match self {
            Self::Own(value) => value,
            Self::Converted(value) => value,
        }
    }
}

/// A payload that does not keep a pool from reusing its resources.
pub(super) enum WeakPayload {
    Resource(WeakResource),
    /// All but its channels, and those.
    Composite(AnyComposite, Vec<(Arc<str>, WeakResource)>),
    OnHost(Payload),
}

impl From<Payload> for WeakPayload {
    #[inline]
    fn from(payload: Payload) -> Self {
        match payload {
            Payload::Resource(resource) => Self::Resource(resource.downgrade()),
            Payload::Composite(composite) => {
                let mut rest = Arc::unwrap_or_clone(composite);
                let channels = rest.channels.drain(..).map(|(name, channel)| (name, channel.downgrade())).collect();
                Self::Composite(rest, channels)
            }
            Payload::Value(_) | Payload::Host(_) => Self::OnHost(payload),
        }
    }
}

impl WeakPayload {
    pub(super) fn upgrade(&self, recorder: &mut Recorder) -> Option<Payload> {
        match self {
            Self::Resource(resource) => recorder.take_back(resource).map(Payload::Resource),
            Self::Composite(rest, channels) => {
                let channels =
                    channels.iter().map(|(name, channel)| Some((name.clone(), recorder.take_back(channel)?)));
                Some(Payload::Composite(Arc::new(AnyComposite {
                    channels: channels.collect::<Option<_>>()?,
                    ..rest.clone()
                })))
            }
            Self::OnHost(payload) => Some(payload.clone()),
        }
    }
}
