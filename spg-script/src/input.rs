//! All that a script sees of an input.

use std::any::Any;
use std::sync::Arc;

use spg_abi::{Description, Value};
use spg_runtime::raw::Payload;
use spg_runtime::{Error, ErrorKind, Result};

use crate::item::InputPlace;

/// An input without its contents.
#[derive(Clone, Debug)]
pub enum Input {
    /// A texture or a buffer.
    Resource(Description),
    /// A number, vector, matrix, array, token or asset.
    Value(Value),
    /// A sensor's named buffers and values.
    Composite {
        /// What it is called; if that is empty, scripts see the input's name.
        name: Arc<str>,
        /// What it is.
        doc: Arc<str>,
        /// The buffers.
        channels: Vec<(Arc<str>, Description)>,
        /// The values.
        params: Vec<(Arc<str>, Value)>,
    },
}

/// One of a node's inputs as of the last frame.
pub(crate) struct Seen {
    pub(crate) name: String,
    pub(crate) input: Option<Input>,
    /// Whether the script has yet to be told of a change.
    pub(crate) is_changed: bool,
    /// The Rust value that `input` was converted from. It cannot change while this shares it.
    host: Option<Arc<dyn Any + Send + Sync>>,
}

impl Seen {
    pub(crate) fn new(name: String, input: Option<Input>) -> Self {
        Self { name, input, is_changed: true, host: None }
    }

    #[inline]
    pub(crate) fn update(&mut self, payload: Option<&Payload>) -> Result<()> {
        // A caller whose inputs come and go feeds `()` for one that is absent.
        let payload = payload.filter(|payload| !matches!(payload, Payload::Host(host) if host.is::<()>()));
        let is_same = match (payload, &self.input) {
            (None, None) => true,
            (Some(Payload::Resource(now)), Some(Input::Resource(before))) => now.description() == before,
            (Some(Payload::Value(now)), Some(Input::Value(before))) => is_same_value(now, before),
            (Some(Payload::Host(now)), _) => self.host.as_ref().is_some_and(|before| Arc::ptr_eq(now, before)),
            (Some(Payload::Composite(now)), Some(Input::Composite { name, doc, channels, params })) => {
                (&now.name, &now.doc) == (name, doc)
                    && are_same(&now.channels, channels, |now, before| now.description() == before)
                    && are_same(&now.params, params, is_same_value)
            }
            _ => false,
        };
        if is_same { Ok(()) } else { self.replace(payload) }
    }

    fn replace(&mut self, payload: Option<&Payload>) -> Result<()> {
        self.input = match payload {
            None => None,
            Some(Payload::Resource(resource)) => Some(Input::Resource(*resource.description())),
            Some(Payload::Composite(composite)) => Some(Input::Composite {
                name: composite.name.clone(),
                doc: composite.doc.clone(),
                channels: composite.channels.iter().map(|(name, it)| (name.clone(), *it.description())).collect(),
                params: composite.params.clone(),
            }),
            Some(value) => Some(Input::Value(value.to_value().ok_or_else(|| unknown_type(&self.name))?)),
        };
        self.host = if let Some(Payload::Host(host)) = payload { Some(host.clone()) } else { None };
        self.is_changed = true;
        Ok(())
    }
}

/// The description that an input, or a channel of one, has now.
pub(crate) fn description_at(inputs: &[Seen], place: InputPlace) -> Option<Description> {
    match (inputs.get(place.input)?.input.as_ref()?, place.channel) {
        (Input::Resource(description), None) => Some(*description),
        (Input::Composite { channels, .. }, Some(channel)) => channels.get(channel).map(|channel| channel.1),
        _ => None,
    }
}

pub(crate) fn unknown_type(name: &str) -> Error {
    let message =
        format!("input `{name}` has a type that scripts lack; use a dtype, a `Vec` of one, a `usize` or a `String`");
    Error::new(ErrorKind::Invalid, message)
}

fn are_same<A, B>(now: &[(Arc<str>, A)], before: &[(Arc<str>, B)], is_same: impl Fn(&A, &B) -> bool) -> bool {
    now.len() == before.len()
        && now.iter().zip(before).all(|(now, before)| now.0 == before.0 && is_same(&now.1, &before.1))
}

/// Equality that reads no shared array.
fn is_same_value(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Numbers(a), Value::Numbers(b)) => {
            a.dtype() == b.dtype() && a.is_array() == b.is_array() && is_same_data(a.bytes(), b.bytes())
        }
        (Value::Asset { path, bytes: Ok(a) }, Value::Asset { path: other, bytes: Ok(b) }) => {
            path == other && is_same_data(a, b)
        }
        _ => a == b,
    }
}

pub(crate) fn is_same_data(a: &Arc<[u8]>, b: &Arc<[u8]>) -> bool {
    Arc::ptr_eq(a, b) || a == b
}
