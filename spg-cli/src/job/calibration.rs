//! `--calibration`: a camera's file as values.

use spg::io::Calibration;

use super::context::Context;
use crate::failure::{Failure, Result};
use crate::values::{Assignment, CameraFile};

/// The values that a `--set` for each part of the file would give. `takers` counts the inputs that have a name.
pub(super) fn values(given: &CameraFile, takers: impl Fn(&str) -> usize, context: &Context) -> Result<Vec<Assignment>> {
    context.depend_on([&given.path]);
    let camera = Calibration::read(&given.path)?;
    let name = |part: &str| given.node.as_ref().map_or(part.into(), |node| format!("{node}.{part}"));
    let unfit = |cause: String| Failure::new(cause).context(format_args!("cannot use {}", given.path.display()));
    if takers(&name("camera_matrix")) == 0 {
        let cause = format!("nothing that runs has the input `{}`", name("camera_matrix"));
        return Err(unfit(cause).help("declare it, and `coefficients` and `model`, where they are needed"));
    }
    // Its four coefficients would pass for an ordinary lens's.
    if camera.model == "equidistant" && takers(&name("model")) < takers(&name("coefficients")) {
        let cause = "it is a fisheye's, and what takes `coefficients` has no input `model`".into();
        return Err(unfit(cause).help("declare that input, as a token"));
    }
    let array = |numbers: &[f64]| numbers.iter().map(|number| format!("{number:?},")).collect::<String>();
    let parts = [
        ("camera_matrix", array(camera.camera_matrix.as_flattened())),
        ("coefficients", array(&camera.coefficients)),
        ("rectification", array(camera.rectification.as_flattened())),
        ("projection", array(camera.projection.as_flattened())),
        ("model", camera.model),
    ];
    let values = parts.into_iter().map(|(part, text)| Assignment::new(name(part), &text));
    Ok(values.filter(|value| takers(&value.name) > 0).collect())
}
