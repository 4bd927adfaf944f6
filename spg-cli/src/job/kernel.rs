//! A kernel and its launch script as a job.

use std::path::{Path, PathBuf};

use spg::Graph;
use spg::named::{Module, Payload};
use spg::script::Script;

use super::calibration::Camera;
use super::context::Context;
use super::feed::Feed;
use super::graph::Job;
use super::inputs::{Inputs, member};
use crate::arguments::JobArguments;
use crate::failure::{Failure, Result};
use crate::report;

pub(crate) fn script_path(kernel: &Path) -> PathBuf {
    kernel.with_added_extension("lua")
}

/// Refuses what is no kernel, with a word on the likely slips.
pub(super) fn check_kind(path: &Path) -> Result {
    if Module::is_kernel(path) {
        return Ok(());
    }
    let failure = Failure::new(format!("{} is neither a kernel nor a scene", path.display()));
    Err(match path.with_extension("") {
        kernel if Module::is_kernel(&kernel) => failure.help(format!("name the kernel, {}", kernel.display())),
        _ => failure.help(format!(
            "name a kernel (.{}) or a scene (.usda, .usdc, .usdz)",
            Module::extensions().collect::<Vec<_>>().join(", .")
        )),
    })
}

pub(super) fn build(arguments: &JobArguments, inputs: &Inputs, wanted: &[&str], context: &Context) -> Result<Job> {
    let kernel = &arguments.path;
    context.depend_on([kernel, &script_path(kernel)]);
    let mut script = Script::open_with(kernel, &arguments.compiler.loader())?.log(context.log());
    context.depend_on(script.dependencies());
    if let Some(entry) = &arguments.entry {
        script = script.entry(entry);
    }

    let mut owners: Vec<&str> = Vec::new();
    for source in &inputs.resources {
        let owner = source.name.split_once('.').map_or(&*source.name, |(composite, _)| composite);
        owners.extend((!owners.contains(&owner)).then_some(owner));
    }
    let values = inputs.values.iter().filter(|it| !owners.iter().any(|owner| member(&it.name, owner).is_some()));
    // Only a note, since a script may put a name together as it runs.
    for name in owners.iter().copied().chain(values.clone().map(|it| &*it.name)).filter(|name| !script.mentions(name)) {
        report::note(format_args!("note: {} does not mention the input `{name}`", script_path(kernel).display()));
    }

    let cameras = Camera::read_all(&arguments.calibrations, context)?;
    let mut calibrated = Vec::new();
    for camera in &cameras {
        calibrated.extend(camera.values(|name| script.mentions(name).into())?);
    }
    calibrated.retain(|value| inputs.names().all(|name| name != value.name));

    let mut graph = Graph::default();
    let device = context.device(script.api())?;
    graph.add_any_device(&device);
    let feeds = owners.iter().map(|name| Feed::new(inputs, name, &[], graph.input(name), device.clone()));
    let feeds: Vec<_> = feeds.collect::<Result<_>>()?;
    let mut node = script.node().untyped_values();
    for (name, feed) in owners.iter().zip(&feeds) {
        node = node.input(name, feed.port);
    }
    for assignment in values.chain(&calibrated) {
        let port = graph.input(&assignment.name);
        graph.feed(port, &Payload::Value(assignment.value.clone()))?;
        node = node.input(&assignment.name, port);
    }
    let all = graph.add(node.all_outputs(wanted));
    Ok(Job { outputs: vec![(String::new(), graph.output(all.cast()))], graph, feeds, cameras })
}
