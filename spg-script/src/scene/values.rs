//! A scene's values as nodes and scripts get them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use spg_abi::{Dtype, Numbers, Scalar, Value};
use spg_runtime::Result;
use spg_runtime::raw::{NodeIo, Payload, RawNode, Recorder};

use super::limits::{MAX_ASSET_BYTES, read_limited};
use super::mistake::mistake;
use super::usd::{Asset, Clock, Datum, Timeline};

/// Turns data into values, reading each asset once however many nodes name it.
#[derive(Default)]
pub(super) struct Assets(Mutex<HashMap<PathBuf, Value>>);

impl Assets {
    pub(super) fn value(&self, datum: Datum) -> Value {
        let Datum::Asset(asset) = &datum else { return value_of(datum) };
        let mut read = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        read.entry(asset.file.clone()).or_insert_with(|| value_of(datum)).clone()
    }
}

pub(super) fn value_of(datum: Datum) -> Value {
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

/// A node with no device work, whose one output is a time-sampled value.
pub(super) struct Sampled {
    timeline: Timeline,
    clock: Clock,
    first_frame: u64,
    /// Kept while the datum stays the same, so that an asset is not read and an array not uploaded again.
    current: Option<(Datum, Value)>,
}

impl Sampled {
    pub(super) fn new(timeline: Timeline, clock: Clock, first_frame: u64) -> Self {
        Self { timeline, clock, first_frame, current: None }
    }
}

impl RawNode for Sampled {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        let time = self.clock.time_of(self.first_frame + recorder.frame());
        let datum = self.timeline.at(time).ok_or_else(|| {
            mistake(format!("its value is blocked at time code {time}"), "replace that `None` with a value")
        })?;
        self.current.take_if(|(held, _)| *held != datum);
        let (_, value) = self.current.get_or_insert_with(|| (datum.clone(), value_of(datum)));
        io.set_output(0, Payload::Value(value.clone()));
        Ok(())
    }
}
