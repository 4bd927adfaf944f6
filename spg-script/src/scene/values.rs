//! A scene's values as nodes and scripts get them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use spg_abi::{Dtype, Numbers, Scalar, Value};
use spg_runtime::Result;
use spg_runtime::raw::{Literal, NodeIo, Payload, RawNode, Recorder};

use super::attributes::Attributes;
use super::limits::{MAX_ASSET_BYTES, read_limited};
use super::links::Chain;
use super::mistake::mistake;
use super::usd::{Asset, Datum};

/// Turns data into values, reading each asset once however many nodes name it.
#[derive(Default)]
pub(super) struct Assets(Mutex<HashMap<PathBuf, Value>>);

impl Assets {
    fn value(&self, datum: Datum) -> Value {
        let Datum::Asset(asset) = &datum else { return value_of(datum) };
        let mut read = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        read.entry(asset.file.clone()).or_insert_with(|| value_of(datum)).clone()
    }
}

fn value_of(datum: Datum) -> Value {
    match datum {
        Datum::Numbers(numbers) => Value::Numbers(numbers),
        Datum::Token(token) => Value::Token(token),
        Datum::Asset(Asset { file, name }) => {
            let bytes = if name.is_empty() { Ok(Vec::new()) } else { read_limited(&file, MAX_ASSET_BYTES) };
            let bytes = bytes.map(Arc::from).map_err(|error| error.to_string().into());
            Value::Asset { path: if file.exists() { file } else { name.into() }.into(), bytes }
        }
        Datum::Texts(texts) => {
            let bytes: Vec<u8> = texts.iter().flat_map(|text| text.bytes().chain([0])).collect();
            Value::Numbers(Numbers::from_bytes(Dtype::of(Scalar::Uchar), true, bytes).expect("any bytes are uchars"))
        }
    }
}

/// A node with no device work, whose outputs are the value inputs of one of the scene's.
pub(super) struct Values {
    attributes: Attributes,
    assets: Arc<Assets>,
    first_frame: u64,
    /// Whether they go as Python's do, so that no number is cut to fit.
    are_exact: bool,
    /// The version of the host's edits that the values follow.
    version: u64,
    inputs: Vec<Input>,
}

struct Input {
    chain: Chain,
    /// Kept while the datum stays the same, so that an asset is not read and an array not uploaded again.
    current: Option<(Datum, Value)>,
    /// Whether `current` holds until the host changes something.
    is_steady: bool,
}

impl Values {
    pub(super) fn new(attributes: &Attributes, assets: &Arc<Assets>, first_frame: u64, are_exact: bool) -> Self {
        let (attributes, assets) = (attributes.clone(), assets.clone());
        Self { attributes, assets, first_frame, are_exact, version: 0, inputs: Vec::new() }
    }

    pub(super) fn add(&mut self, chain: Chain) {
        self.inputs.push(Input { chain, current: None, is_steady: false });
    }
}

impl Input {
    fn update(&mut self, attributes: &Attributes, assets: &Assets, frame: u64) -> Result<()> {
        let time = attributes.document.clock.time_of(frame);
        let edited = attributes.edits.first_of(&self.chain.attributes);
        let authored = self.chain.timeline.as_ref().filter(|_| edited.is_none());
        let datum = edited.or_else(|| authored?.at(time)).ok_or_else(|| {
            let cause = format!("{} is blocked at time code {time}", self.chain.attributes[0]);
            mistake(cause, "replace that `None` with a value")
        })?;
        self.is_steady = authored.is_none_or(|timeline| !timeline.varies());
        if self.current.as_ref().is_none_or(|(held, _)| *held != datum) {
            // Assets that come and go are not kept.
            let is_lasting = self.is_steady && authored.is_some();
            let value = if is_lasting { assets.value(datum.clone()) } else { value_of(datum.clone()) };
            self.current = Some((datum, value));
        }
        Ok(())
    }
}

impl RawNode for Values {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        let version = self.attributes.edits.version();
        for (index, input) in self.inputs.iter_mut().enumerate() {
            if !input.is_steady || version != self.version {
                input.update(&self.attributes, &self.assets, self.first_frame + recorder.frame())?;
            }
            if let Some((_, value)) = &input.current {
                let payload = match self.are_exact {
                    true => Payload::Host(Arc::new(Literal::from(value))),
                    false => Payload::Value(value.clone()),
                };
                io.set_output(index, payload);
            }
        }
        self.version = version;
        Ok(())
    }
}
