//! Learns what outputs will look like, by running their nodes on devices that run nothing.
//!
//! A script that reads its own past cannot describe an output without that past, so likely stand-ins are tried for it.

use std::ops::Range;

use spg_abi::{ApiKind, Backing, Description, Dtype, Form, Scalar, Shape};
use spg_runtime::by_name::{AnyComposite, AnyResource};
use spg_runtime::raw::{NodeIo, Payload, RawDevice, RawNode, Recorder};
use spg_runtime::types::uchar4;
use spg_runtime::{Element, Error, Graph, Proofs, Result};

use super::links::Origin;
use super::node::Node;
use super::pipeline::Pipeline;
use super::usd::Datum;
use super::wiring::Wirer;

/// Tried in turn for a stand-in, after the dtype of its neighbour.
const LIKELY: [(Scalar, u8); 7] = {
    use Scalar::{Float, Half, Int, Uchar, Uint};
    [(Float, 4), (Uchar, 4), (Half, 4), (Float, 1), (Float, 2), (Uint, 1), (Int, 1)]
};

/// One frame of some of a pipeline's nodes.
pub(super) struct Rehearsal<'a> {
    pub(super) pipeline: &'a Pipeline,
    pub(super) nodes: Range<usize>,
    /// What those read from elsewhere.
    pub(super) given: Vec<(&'a Origin, &'a Payload)>,
    pub(super) frame: u64,
}

/// What a stand-in is made of. What is `None` is taken from its neighbour.
#[derive(Clone, Copy)]
struct Guess {
    dtype: Option<Dtype>,
    backing: Option<Backing>,
}

impl Rehearsal<'_> {
    /// The descriptions of these outputs.
    pub(super) fn describe(&self, outputs: &[Origin]) -> Result<Vec<Description>> {
        let likely = LIKELY.map(|(scalar, lanes)| Dtype::new(scalar, Form::Vector(lanes)));
        let mut first_error = None;
        for backing in [None, Some(Backing::Storage), Some(Backing::Tex2D), Some(Backing::Typed)] {
            for dtype in [None].into_iter().chain(likely) {
                match self.attempt(outputs, Guess { dtype, backing }) {
                    Ok(descriptions) => return Ok(descriptions),
                    Err(error) => drop(first_error.get_or_insert(error)),
                }
            }
        }
        if outputs.len() == 1 {
            return Err(first_error.expect("there was an attempt"));
        }
        // Each may need a guess of its own.
        Ok(outputs.chunks(1).map(|one| self.describe(one)).collect::<Result<Vec<_>>>()?.concat())
    }

    fn attempt(&self, outputs: &[Origin], guess: Guess) -> Result<Vec<Description>> {
        let mut graph = Graph::default();
        for api in [ApiKind::Cuda, ApiKind::Vulkan] {
            let device = RawDevice::dry(api);
            // The sizes of stand-ins are guesses.
            device.set_proofs(Proofs::Skipped);
            graph.add_raw_device(&device);
        }
        let mut wirer = Wirer::new(self.pipeline, &mut graph, Some(self.frame));
        for &(origin, payload) in &self.given {
            let port = wirer.graph.add_value(emptied(payload, wirer.graph)?);
            wirer.given.insert(origin.clone(), port);
        }
        for position in self.nodes.clone() {
            self.add_stand_ins(&mut wirer, &self.pipeline.plan.nodes[position], guess);
            let node = wirer.prepare(position)?;
            wirer.add(position, node);
        }
        let ports: Vec<_> = outputs.iter().filter_map(|output| wirer.present(output)).collect();
        ports.iter().for_each(|&port| graph.want(port));
        graph.run()?;
        let describe = |port| match graph.get_raw(port)? {
            Payload::Resource(resource) => Ok(*resource.description()),
            _ => Err(Error::other("a composite cannot be fed back").with_help("feed back its channels")),
        };
        ports.into_iter().map(describe).collect()
    }

    /// For each past that `reader` takes of an output that does not exist yet.
    fn add_stand_ins(&self, wirer: &mut Wirer, reader: &Node, guess: Guess) {
        let neighbour = reader.sources().find_map(|source| wirer.present(&source.origin));
        for source in reader.sources() {
            let is_lacking = wirer.present(&source.origin).is_none() && !wirer.pasts.contains_key(source);
            let Some(api) = self.pipeline.api_of(&source.origin).filter(|_| is_lacking) else { continue };
            let stand_in = StandIn { guess, api, product_shape: self.product_shape(reader) };
            let inputs = vec![("like".into(), neighbour)];
            let ports = wirer.add_helper("stand-in".into(), api, inputs, vec!["past".into()], stand_in);
            wirer.pasts.insert(source.clone(), ports[0]);
        }
    }

    fn product_shape(&self, node: &Node) -> Shape {
        let plan = &self.pipeline.plan;
        let product = plan.scene.products.above(&node.prim.path).map_or(&plan.product, |product| &product.prim);
        let edited = plan.scene.attributes.edits.get(&product.path, "resolution");
        let sides: Vec<usize> = match edited.as_ref().or(product.uniform("resolution")) {
            Some(Datum::Numbers(sides)) => sides.components().map(|side| side.to_f64().max(1.0) as usize).collect(),
            _ => Vec::new(),
        };
        if let [width, height] = sides[..] { [height, width] } else { [1, 1] }.into()
    }
}

/// The same descriptions, on the devices of `graph`.
fn emptied(payload: &Payload, graph: &Graph) -> Result<Payload> {
    let like = |resource: &AnyResource| graph.raw_device(resource.device().api())?.allocate(resource.description());
    Ok(match payload {
        Payload::Resource(resource) => Payload::Resource(like(resource)?),
        Payload::Composite(composite) => {
            let mut composite = AnyComposite::clone(composite);
            for (_, channel) in &mut composite.channels {
                *channel = like(channel)?;
            }
            Payload::Composite(composite.into())
        }
        value => value.clone(),
    })
}

/// The past in a rehearsal. It is shaped like its one input or, without that, like the product.
struct StandIn {
    guess: Guess,
    api: ApiKind,
    product_shape: Shape,
}

impl RawNode for StandIn {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        let like = io.input(0).and_then(|payload| payload.resources().next()).map(|resource| *resource.description());
        let element = self.guess.dtype.map(Into::into).or(like.map(|like| like.element));
        let backing = self.guess.backing.or(like.map(|like| like.backing)).unwrap_or(Backing::Tex2D);
        let shape = like.map(|it| it.shape).filter(|it| backing.axes().is_none_or(|axes| axes == it.lengths().len()));
        let description = Description {
            element: element.unwrap_or(uchar4::TYPE),
            backing,
            shape: shape.unwrap_or(self.product_shape),
        };
        recorder.create(self.api, &description).map(|it| io.set_output(0, Payload::Resource(it)))
    }
}
