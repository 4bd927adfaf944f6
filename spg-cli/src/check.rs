//! `spg check`: compiles, and runs one frame on devices that only check.

use std::fmt::Display;

use spg::named::{Kernel, Payload};

use crate::arguments::JobArguments;
use crate::failure::{Failure, Result};
use crate::job::{self, Context, Inputs, Mode, script_path};
use crate::{launches, report};

pub(crate) fn run(arguments: &JobArguments, deny_warnings: bool) -> Result {
    job::check_usage(arguments)?;
    let inputs = Inputs::new(arguments, Mode::Check)?;
    let context = Context::new(Mode::Check, arguments.proofs.into(), None);
    let findings = if job::is_scene(&arguments.path) || script_path(&arguments.path).exists() {
        check_bindings(arguments, &inputs, &context)
    } else {
        check_kernel(arguments, &inputs, &context)
    }?;
    match context.warnings() {
        1 if deny_warnings => Err(Failure::new("there was a warning, and --deny-warnings is set")),
        count @ 2.. if deny_warnings => {
            Err(Failure::new(format!("there were {count} warnings, and --deny-warnings is set")))
        }
        _ => report::print(format_args!("ok: {}{}", arguments.path.display(), findings.concat())),
    }
}

/// Gives a line for each output.
fn check_bindings(arguments: &JobArguments, inputs: &Inputs, context: &Context) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    let first_frames = inputs.files().filter_map(|name| Some(*name.frames_found()?.start()));
    let frame = first_frames.max().unwrap_or(0);
    let mut job = job::build(arguments, inputs, &[], context)?;
    job.graph.make_reports(true);
    job.advance_videos()?;
    job.run_frame(frame, context)?;
    job.graph.report().iter().flat_map(|report| &report.warnings).for_each(|warning| context.warn(warning));
    arguments.report.iter().try_for_each(|path| launches::save(job.graph.report(), path))?;
    for (name, port) in &job.outputs {
        match job.graph.get(*port)? {
            Payload::Resource(resource) => lines.push(line(name, resource.description())),
            Payload::Composite(all) if name.is_empty() => {
                lines.extend(all.channels.iter().map(|(name, output)| line(name, output.description())));
            }
            Payload::Composite(ref cloud) if let Some([(_, rows), _]) = cloud.counted() => {
                lines.push(line(name, format_args!("the counted rows of a {}", rows.description())));
            }
            _ => lines.push(line(name, "composite")),
        }
    }
    Ok(lines)
}

/// Gives a line for each entry point.
fn check_kernel(arguments: &JobArguments, inputs: &Inputs, context: &Context) -> Result<Vec<String>> {
    let module = arguments.compiler.loader().load(&arguments.path)?;
    let kernels = match &arguments.entry {
        None => module.kernels().to_vec(),
        Some(name) => vec![module.kernel(name)?],
    };
    module.warnings().iter().for_each(|warning| context.warn(warning));
    let mut told = Vec::new();
    for warning in kernels.iter().flat_map(|kernel| &kernel.interface().warnings) {
        if !told.contains(&warning) {
            context.warn(format_args!("{}: {}", warning.location, warning.message));
            told.push(warning);
        }
    }
    if inputs.names().next().is_some() {
        context.warn(format_args!(
            "the inputs were not checked, since there is no {}",
            script_path(&arguments.path).display()
        ));
    }
    kernels.iter().try_for_each(Kernel::check)?;
    arguments.report.iter().try_for_each(|path| launches::save(None, path))?;
    Ok(kernels.iter().map(Kernel::name).map(|name| line(name, "entry point")).collect())
}

fn line(name: &str, what: impl Display) -> String {
    format!("\n  {name}: {what}")
}
