//! The inputs that a node gets unasked when its RenderProduct has a camera.

use spg_abi::{Dtype, Form, Number, Numbers, Scalar, Value};
use spg_runtime::{Error, Result};

use crate::source::Source;
use crate::stage::{Attribute, Stage};

pub(crate) const SCENE: &str = "scene";
const TRANSFORM: &str = "sceneTransform";
const SCALE: &str = "sceneRenderScaleFactor";
const METERS: &str = "sceneMetersPerRenderUnit";

/// Those that the script may read. They are looked up in every frame, which other scripts need not pay for.
pub(crate) fn inputs_in(script: &Source) -> impl Iterator<Item = &'static str> {
    let is_read = |name: &&str| [".", "\"", "'"].iter().any(|before| script.text.contains(&format!("{before}{name}")));
    [SCENE, TRANSFORM, SCALE, METERS].into_iter().filter(is_read)
}

/// The value of one in this frame.
pub(crate) fn input(stage: &dyn Stage, name: &str, frame: u64) -> Result<Option<Value>> {
    let cameras = stage.product().map(|product| stage.attribute(product, "camera", frame)).transpose()?;
    let Some(Some(Attribute::Texts(cameras))) = cameras else { return Ok(None) };
    let Some(camera) = cameras.first() else { return Ok(None) };
    match name {
        TRANSFORM => stage.world_matrix(camera, frame)?.map(|matrix| floats(Form::Matrix(4), &matrix)).transpose(),
        SCALE => floats(Form::Vector(1), &[1.0]).map(Some),
        METERS => floats(Form::Vector(1), &[stage.meters_per_unit()]).map(Some),
        // A shader that traces rays has the geometry wired in its place.
        _ => Ok(Some(Value::Token("/".into()))),
    }
}

fn floats(form: Form, components: &[f64]) -> Result<Value> {
    let dtype = Dtype::new(Scalar::Float, form).expect("floats have every form");
    let numbers = Numbers::collect(dtype, false, components.iter().copied().map(Number::Float));
    numbers.map(Value::Numbers).map_err(Error::other)
}
