//! `--calibration`: a camera's file as values.

use spg::Size2D;
use spg::io::Calibration;
use spg_abi::Description;

use super::context::Context;
use crate::failure::{Failure, Result};
use crate::values::{Assignment, CameraFile};

/// An array with a shorter side is taken for points or a matrix.
const MIN_IMAGE_SIDE: usize = 9;

/// One `--calibration`.
pub(super) struct Camera {
    file: CameraFile,
    calibration: Calibration,
}

impl Camera {
    pub(super) fn read_all(files: &[CameraFile], context: &Context) -> Result<Vec<Self>> {
        context.depend_on(files.iter().map(|file| &file.path));
        files.iter().map(|file| Ok(Self { file: file.clone(), calibration: Calibration::read(&file.path)? })).collect()
    }

    /// The values that a `--set` for each part of the file would give. `takers` counts the inputs that have a name.
    pub(super) fn values(&self, takers: impl Fn(&str) -> usize) -> Result<Vec<Assignment>> {
        let camera = &self.calibration;
        let name = |part: &str| self.file.node.as_ref().map_or(part.into(), |node| format!("{node}.{part}"));
        let unfit =
            |cause: String| Failure::new(cause).context(format_args!("cannot use {}", self.file.path.display()));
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
            ("model", camera.model.clone()),
        ];
        let values = parts.into_iter().map(|(part, text)| Assignment::new(name(part), &text));
        Ok(values.filter(|value| takers(&value.name) > 0).collect())
    }

    /// A warning if there are images and none has its size. That is no error, since a node may resize or unpack one.
    pub(super) fn misfit<'a>(&self, inputs: impl Iterator<Item = &'a Description>) -> Option<String> {
        let Size2D { width, height } = self.calibration.size?;
        let sizes = inputs.filter_map(|input| input.shape.lengths().first_chunk::<2>());
        let images: Vec<_> = sizes.filter(|sides| sides.iter().all(|&side| side >= MIN_IMAGE_SIDE)).collect();
        let [rows, columns] = images.first().filter(|_| !images.contains(&&[height, width]))?;
        Some(format!(
            "{} is for images of {width}×{height}, but the input is {columns}×{rows}; \
             resize it first, or use a calibration for that size",
            self.file.path.display()
        ))
    }
}
