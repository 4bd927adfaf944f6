//! What `run` and `check` share: a kernel or a scene, made into a graph that is fed from the command line.

mod calibration;
mod context;
mod feed;
mod graph;
mod inputs;
mod kernel;
mod lidar;
mod scene;

pub(crate) use self::context::{Context, Mode};
pub(crate) use self::graph::Job;
pub(crate) use self::inputs::Inputs;
pub(crate) use self::kernel::script_path;
pub use self::lidar::add_lidar_capacity;
pub(crate) use self::scene::is_scene;
pub use self::scene::value_inputs_called;
use crate::arguments::JobArguments;
use crate::failure::{Failure, Result};
use crate::values::CameraFile;

/// Refuses a file of no known kind, and options that do not go with its kind.
pub(crate) fn check_usage(arguments: &JobArguments) -> Result {
    if !is_scene(&arguments.path) && !matches!(arguments.calibrations[..], [] | [CameraFile { node: None, .. }]) {
        return Err(Failure::usage("a kernel takes one --calibration FILE; only a scene has nodes to name"));
    }
    match (is_scene(&arguments.path), &arguments.entry, &arguments.product) {
        (true, Some(_), _) => Err(Failure::usage("--entry is for a kernel; a scene names its entry points itself")),
        (false, _, Some(_)) => Err(Failure::usage("--product is for a scene (.usda, .usdc or .usdz)")),
        (false, ..) => kernel::check_kind(&arguments.path),
        (true, ..) => Ok(()),
    }
}

/// The job that computes the outputs `wanted`, or all of them.
pub(crate) fn build(arguments: &JobArguments, inputs: &Inputs, wanted: &[&str], context: &Context) -> Result<Job> {
    if is_scene(&arguments.path) {
        scene::build(arguments, inputs, wanted, context)
    } else {
        kernel::build(arguments, inputs, wanted, context)
    }
}
