//! A product's camera, as the values of a node function that traces rays.

use std::sync::Arc;

use spg_abi::{Dtype, Form, Number, Numbers, Scalar, Value};
use spg_runtime::Result;
use spg_runtime::raw::{Literal, NodeIo, Payload, RawNode, Recorder};

use super::attributes::Attributes;
use super::composed::ComposedScene;
use super::mistake::{mistake, wrong};
use super::transform;
use super::usd::{Datum, Prim};
use crate::stage::DEFAULT_METERS_PER_UNIT;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quantity {
    Pose,
    MetersPerUnit,
    CameraMatrix,
    /// Across, or down.
    Side(usize),
    /// Near, or far.
    Clipping(usize),
}

impl Quantity {
    /// What a function's parameter of this name gets.
    pub(super) fn called(name: &str) -> Option<Self> {
        Some(match name {
            "pose" => Self::Pose,
            "meters_per_unit" => Self::MetersPerUnit,
            "camera_matrix" => Self::CameraMatrix,
            "width" => Self::Side(0),
            "height" => Self::Side(1),
            "near" => Self::Clipping(0),
            "far" => Self::Clipping(1),
            _ => return None,
        })
    }
}

/// A product and what its `camera` points to, which may be any prim with a transform.
pub(super) struct Sensor {
    attributes: Attributes,
    product: Arc<Prim>,
    camera: Arc<Prim>,
}

impl Sensor {
    /// That of the product above the node at `path`.
    pub(super) fn above(scene: &ComposedScene, path: &str) -> Result<Self> {
        let refusal = |cause: String, help: &str| mistake(format!("it traces rays, but {cause}"), help);
        let Some(product) = scene.products.above(path).map(|product| product.prim.clone()) else {
            return Err(refusal("is under no RenderProduct".into(), "move it under one that has a `rel camera`"));
        };
        let help = "point the product's `rel camera` to a Camera, or to an Xform for a lidar";
        let Some(target) = product.texts("camera").first() else {
            return Err(refusal(format!("{} has no camera", product.path), help));
        };
        match scene.attributes.prim(target)? {
            Some(camera) if camera.is_xformable => Ok(Self { attributes: scene.attributes.clone(), product, camera }),
            Some(_) => Err(refusal(format!("its camera {target} has no transform"), help)),
            None => Err(refusal(format!("its camera {target} is not an active prim"), help)),
        }
    }

    fn varies(&self) -> Result<bool> {
        let above = self.camera.ancestors().map(|path| self.attributes.document.prim(path));
        let above = above.collect::<Result<Vec<_>>>()?;
        Ok(above.iter().flatten().chain([&self.product, &self.camera]).any(|prim| prim.varies()))
    }

    /// `authored` has the sides that the node is given in place of the product's.
    fn value(&self, quantity: Quantity, authored: [Option<f64>; 2], time: f64) -> Result<Value> {
        let meters = self.attributes.document.meters_per_unit.unwrap_or(DEFAULT_METERS_PER_UNIT);
        let size = || -> Result<[f64; 2]> {
            let sides: [f64; 2] = self.positive(&self.product, "resolution", time)?;
            Ok([0, 1].map(|axis| authored[axis].unwrap_or(sides[axis])))
        };
        let (scalar, form, numbers) = match quantity {
            Quantity::Pose => {
                let matrix = transform::world(&self.attributes, &self.camera, time)?;
                (Scalar::Double, Form::Matrix(4), (0..16).map(|at| matrix[at % 4 * 4 + at / 4]).collect())
            }
            Quantity::CameraMatrix => (Scalar::Double, Form::Matrix(3), self.camera_matrix(size()?, time)?.to_vec()),
            Quantity::MetersPerUnit => (Scalar::Double, Form::Vector(1), vec![meters]),
            Quantity::Side(axis) => (Scalar::Int, Form::Vector(1), vec![size().map(|sides| sides[axis])?]),
            Quantity::Clipping(end) => {
                let range: [f64; 2] = self.numbers(&self.camera, "clippingRange", time)?;
                (Scalar::Double, Form::Vector(1), vec![range[end] * meters])
            }
        };
        let dtype = Dtype::new(scalar, form).expect("these are all dtypes");
        Numbers::collect(dtype, false, numbers.into_iter().map(Number::Float)).map(Value::Numbers).map_err(wrong)
    }

    /// As in OpenCV: y runs down, and the centres of pixels are at whole numbers.
    fn camera_matrix(&self, [width, height]: [f64; 2], time: f64) -> Result<[f64; 9]> {
        let Self { product, camera, .. } = self;
        let projection = self.token(camera, "projection", time)?;
        if &*projection != "perspective" {
            let cause = format!("the camera {} is {projection}, which a camera matrix cannot describe", camera.path);
            return Err(mistake(cause, "set its `projection` to \"perspective\""));
        }
        let positive = |prim, name| self.positive(prim, name, time).map(|[number]| number);
        let (across, down) = (positive(camera, "horizontalAperture")?, positive(camera, "verticalAperture")?);
        let aspect = positive(product, "pixelAspectRatio")? * width / height;
        let (across, down) = match &*self.token(product, "aspectRatioConformPolicy", time)? {
            "expandAperture" => (across.max(down * aspect), down.max(across / aspect)),
            "cropAperture" => (across.min(down * aspect), down.min(across / aspect)),
            "adjustApertureWidth" => (down * aspect, down),
            "adjustApertureHeight" => (across, across / aspect),
            "adjustPixelAspectRatio" => (across, down),
            other => {
                let cause = format!("{}: USD has no `aspectRatioConformPolicy` called `{other}`", product.path);
                return Err(mistake(cause, "use one such as \"expandAperture\""));
            }
        };
        let focal_length = positive(camera, "focalLength")?;
        let [right] = self.numbers(camera, "horizontalApertureOffset", time)?;
        let [up] = self.numbers(camera, "verticalApertureOffset", time)?;
        let (fx, cx) = (width * focal_length / across, width * (0.5 - right / across) - 0.5);
        let (fy, cy) = (height * focal_length / down, height * (0.5 + up / down) - 0.5);
        Ok([fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0])
    }

    fn datum(&self, prim: &Prim, name: &str, time: f64) -> Result<Option<Datum>> {
        Ok(self.attributes.own(prim, name)?.and_then(|timeline| timeline.at(time)))
    }

    fn token(&self, prim: &Prim, name: &str, time: f64) -> Result<Arc<str>> {
        match self.datum(prim, name, time)? {
            Some(Datum::Token(token)) => Ok(token),
            _ => Err(wrong(format!("{}.{name} must be a token", prim.path))),
        }
    }

    fn numbers<const N: usize>(&self, prim: &Prim, name: &str, time: f64) -> Result<[f64; N]> {
        let numbers: Vec<f64> = match self.datum(prim, name, time)? {
            Some(Datum::Numbers(numbers)) => numbers.components().map(Number::to_f64).collect(),
            _ => Vec::new(),
        };
        numbers
            .try_into()
            .map_err(|it: Vec<_>| wrong(format!("{}.{name} has {} numbers, and needs {N}", prim.path, it.len())))
    }

    fn positive<const N: usize>(&self, prim: &Prim, name: &str, time: f64) -> Result<[f64; N]> {
        let numbers = self.numbers(prim, name, time)?;
        match numbers.iter().find(|number| !(number.is_finite() && **number > 0.0)) {
            Some(number) => Err(wrong(format!("{}.{name} has {number}, but must be finite and over 0", prim.path))),
            None => Ok(numbers),
        }
    }
}

/// A node with no device work, whose outputs are a sensor's values. Its inputs are an authored width and height.
pub(super) struct SensorValues {
    sensor: Sensor,
    outputs: Vec<(&'static str, Quantity)>,
    first_frame: u64,
    varies: bool,
    /// The version of the host's edits and the authored sides that `values` follow.
    follows: Option<(u64, [Option<f64>; 2])>,
    values: Vec<Value>,
}

impl SensorValues {
    /// It gives those of the `wanted` that this sensor has.
    pub(super) fn new(
        sensor: Sensor,
        wanted: &[(&'static str, Quantity)],
        takes_lens: bool,
        first_frame: u64,
    ) -> Result<Self> {
        let is_camera = sensor.camera.type_name == "Camera";
        if !is_camera && wanted.iter().any(|(_, quantity)| *quantity == Quantity::CameraMatrix) {
            let cause = format!("it needs a lens, but {} is not a Camera", sensor.camera.path);
            return Err(mistake(cause, "make it one, or give the node `inputs:cameraMatrix`"));
        }
        let is_known = |(_, quantity): &(_, Quantity)| match quantity {
            Quantity::Side(_) => is_camera,
            // A Camera that only holds a lidar's place does not say how far that sees.
            Quantity::Clipping(_) => is_camera && takes_lens,
            _ => true,
        };
        let outputs = wanted.iter().copied().filter(is_known).collect();
        Ok(Self { varies: sensor.varies()?, sensor, outputs, first_frame, follows: None, values: Vec::new() })
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.outputs.iter().map(|(name, _)| *name)
    }
}

impl RawNode for SensorValues {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        let authored = [0, 1].map(|axis| io.input(axis).and_then(number_in));
        let now = Some((self.sensor.attributes.edits.version(), authored));
        if self.varies || self.follows != now {
            let time = self.sensor.attributes.document.clock.time_of(self.first_frame + recorder.frame());
            let values = self.outputs.iter().map(|&(_, quantity)| self.sensor.value(quantity, authored, time));
            self.values = values.collect::<Result<_>>()?;
            self.follows = now;
        }
        for (index, value) in self.values.iter().enumerate() {
            io.set_output(index, Payload::Value(value.clone()));
        }
        Ok(())
    }
}

/// The node itself refuses a side that is no number.
fn number_in(payload: &Payload) -> Option<f64> {
    let given = match payload {
        Payload::Host(host) if let Some(literal) = host.downcast_ref::<Literal>() => literal.clone(),
        other => Literal::from(&other.to_value()?),
    };
    match given.items().first().unwrap_or(&given) {
        Literal::Number(number) => Some(number.to_f64()),
        _ => None,
    }
}
