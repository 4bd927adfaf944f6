//! The zeros that a feedback loop starts from.
//!
//! They must look like an output whose script has not described it yet, and cannot without them. So the frame is
//! rehearsed on devices that run nothing, with likely stand-ins for the past, until the output has been described.

use std::collections::HashMap;
use std::sync::Arc;

use spg_abi::{ApiKind, Backing, Description, Dtype, Form, Scalar, Shape};
use spg_runtime::raw::{AnyComposite, NodeIo, Payload, RawDevice, RawNode, Recorder};
use spg_runtime::types::uchar4;
use spg_runtime::{Element, Error, Graph, Result};

use super::links::{Origin, Source};
use super::pipeline::Pipeline;
use super::usd::{Datum, Prim};
use super::wiring::Wiring;

/// Tried in turn for a stand-in, after the dtype of its neighbour.
const LIKELY: [(Scalar, u8); 7] = {
    use Scalar::{Float, Half, Int, Uchar, Uint};
    [(Float, 4), (Uchar, 4), (Half, 4), (Float, 1), (Float, 2), (Uint, 1), (Int, 1)]
};

/// One attempt at a frame. What is `None` is taken from the stand-in's neighbour.
#[derive(Clone, Copy)]
pub(super) struct Rehearsal {
    pub(super) frame: u64,
    dtype: Option<Dtype>,
    backing: Option<Backing>,
}

/// Gives a resource that is described like a later output of the same frame. Its inputs are the graph's, then a
/// neighbour.
pub(super) struct Model {
    pipeline: Arc<Pipeline>,
    of: Origin,
    api: ApiKind,
    input_names: Vec<String>,
    /// The description that was found, with those of the inputs at the time.
    known: Option<(Description, Vec<Description>)>,
}

impl Model {
    pub(super) fn new(pipeline: Arc<Pipeline>, of: Origin, api: ApiKind, input_names: Vec<String>) -> Self {
        Self { pipeline, of, api, input_names, known: None }
    }

    fn discover(&self, io: &NodeIo<'_>, frame: u64) -> Result<Description> {
        let likely = LIKELY.map(|(scalar, lanes)| Dtype::new(scalar, Form::Vector(lanes)));
        let mut first_error = None;
        for backing in [None, Some(Backing::Storage), Some(Backing::Tex2D), Some(Backing::Typed)] {
            for dtype in [None].into_iter().chain(likely) {
                match self.rehearse(io, Rehearsal { frame, dtype, backing }) {
                    Ok(description) => return Ok(description),
                    Err(error) => drop(first_error.get_or_insert(error)),
                }
            }
        }
        Err(first_error.expect("there was an attempt"))
    }

    fn rehearse(&self, io: &NodeIo<'_>, rehearsal: Rehearsal) -> Result<Description> {
        let mut graph = Graph::without_devices();
        let devices = [ApiKind::Cuda, ApiKind::Vulkan].map(RawDevice::dry);
        devices.iter().for_each(|device| graph.add_raw_device(device));
        let mut inputs = HashMap::new();
        for (index, name) in self.input_names.iter().enumerate() {
            let payload = io.input(index).ok_or_else(|| io.missing(index))?;
            inputs.insert(name.clone(), graph.add_value(emptied(payload, &devices[0])?));
        }
        let mut wiring = Wiring::new(&self.pipeline, &mut graph, &inputs, Some(rehearsal));
        wiring.add_nodes()?;
        let port = wiring.port(&Source { origin: self.of.clone(), frames_back: 0 }, None)?;
        graph.want(port);
        graph.run()?;
        match graph.get_raw(port)? {
            Payload::Resource(resource) => Ok(*resource.description()),
            _ => Err(Error::other("a composite cannot be fed back; feed back its channels")),
        }
    }
}

impl RawNode for Model {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        let inputs = || (0..=self.input_names.len()).filter_map(|index| io.input(index));
        let shapes = || inputs().flat_map(Payload::resources).map(|resource| *resource.description());
        let description = match &self.known {
            Some((description, before)) if shapes().eq(before.iter().copied()) => *description,
            _ => self.known.insert((self.discover(io, recorder.frame())?, shapes().collect())).0,
        };
        recorder.create(self.api, &description).map(|model| io.set_output(0, Payload::Resource(model)))
    }
}

/// The same descriptions, on a device that holds nothing.
fn emptied(payload: &Payload, device: &RawDevice) -> Result<Payload> {
    Ok(match payload {
        Payload::Resource(resource) => Payload::Resource(device.allocate(resource.description())?),
        Payload::Composite(composite) => {
            let mut composite = AnyComposite::clone(composite);
            for (_, channel) in &mut composite.channels {
                *channel = device.allocate(channel.description())?;
            }
            Payload::Composite(composite.into())
        }
        value => value.clone(),
    })
}

/// The past in a rehearsal. It is shaped like its one input or, without that, like the product.
pub(super) struct StandIn {
    rehearsal: Rehearsal,
    api: ApiKind,
    product_shape: Shape,
}

impl StandIn {
    pub(super) fn new(rehearsal: Rehearsal, api: ApiKind, product: &Prim) -> Self {
        let sides: Vec<usize> = match product.uniform("resolution") {
            Some(Datum::Numbers(sides)) => sides.components().map(|side| side.to_f64().max(1.0) as usize).collect(),
            _ => Vec::new(),
        };
        let product_shape = if let [width, height] = sides[..] { [height, width] } else { [1, 1] }.into();
        Self { rehearsal, api, product_shape }
    }
}

impl RawNode for StandIn {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        let like = io.input(0).and_then(|payload| payload.resources().next()).map(|resource| *resource.description());
        let element = self.rehearsal.dtype.map(Into::into).or(like.map(|like| like.element));
        let backing = self.rehearsal.backing.or(like.map(|like| like.backing)).unwrap_or(Backing::Tex2D);
        let shape = like.map(|it| it.shape).filter(|it| backing.axes().is_none_or(|axes| axes == it.lengths().len()));
        let description = Description {
            element: element.unwrap_or(uchar4::TYPE),
            backing,
            shape: shape.unwrap_or(self.product_shape),
        };
        recorder.create(self.api, &description).map(|it| io.set_output(0, Payload::Resource(it)))
    }
}
