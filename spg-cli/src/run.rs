//! `spg run`: frames from files to files.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressDrawTarget, ProgressStyle};
use spg::io::Draft;

use crate::arguments::RunArguments;
use crate::failure::{Failure, Result};
use crate::job::{self, Context, Inputs, Job, Mode};
use crate::values::{Destination, FileName};
use crate::watch::{self, FileList};
use crate::{interrupt, launches};

/// A run that is over sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);
/// How many frames the host may be ahead of the device, so that the bar tells the truth.
const MAX_FRAMES_AHEAD: u64 = 64;

pub(crate) fn run(arguments: &RunArguments) -> Result {
    let mode = Mode::Run(arguments.device);
    job::check_usage(&arguments.job)?;
    let inputs = Inputs::new(&arguments.job, mode)?;
    check_distinct(arguments)?;
    let watcher = FileList::of_watcher();
    if arguments.watch && watcher.is_none() {
        return watch::run(arguments.job.compiler.includes.clone());
    }
    let context = Context::new(mode, arguments.job.proofs.into(), watcher);
    let outcome = run_once(arguments, &inputs, &context);
    context.progress.finish_and_clear();
    outcome
}

fn run_once(arguments: &RunArguments, inputs: &Inputs, context: &Context) -> Result {
    let RunArguments { job, outputs, frames, .. } = arguments;
    context.depend_on([&job.path]);
    check_files(arguments, inputs, context)?;
    let wanted: Vec<&str> = outputs.iter().map(|output| output.name.as_str()).collect();
    let mut job = job::build(job, inputs, &wanted, context)?;

    let style = ProgressStyle::with_template("{wide_bar} frame {pos} of {len}, {eta} left")?;
    context.progress.set_style(style);
    context.progress.set_length(*frames);
    let mut show_progress_at = Some(Instant::now() + PATIENCE);
    let numbers = arguments.frame_numbers();
    for frame in numbers.clone() {
        let is_last = frame + 1 == numbers.end;
        let report = arguments.job.report.as_ref().filter(|_| is_last);
        job.graph.make_reports(report.is_some());
        let due = outputs.iter().filter(|output| is_last || output.file.is_sequence());
        let outcome = job.run_frame(frame, context).and_then(|()| {
            if is_last || frame % MAX_FRAMES_AHEAD == 0 {
                job.graph.synchronize()?;
            }
            save(&job, due, frame, context)?;
            report.map_or(Ok(()), |path| launches::save(job.graph.report(), path))
        });
        outcome.map_err(|it| if *frames > 1 { it.context(format_args!("frame {frame}")) } else { it })?;
        context.progress.inc(1);
        if show_progress_at.take_if(|time| !is_last && Instant::now() > *time).is_some() {
            context.progress.set_draw_target(ProgressDrawTarget::stderr());
        }
    }
    Ok(())
}

/// Saves all of a frame's outputs or, unless renaming one fails, none.
fn save<'a>(job: &Job, outputs: impl Iterator<Item = &'a Destination>, frame: u64, context: &Context) -> Result {
    let mut drafts = Vec::new();
    for Destination { name, file } in outputs {
        let mut draft = draft(file, frame)?;
        if let Some(loss) = draft.write(&job.output(name)?)? {
            context.warn_once(format!("{file}: {loss}"));
        }
        drafts.push(draft);
    }
    Ok(interrupt::postponed(|| drafts.into_iter().try_for_each(Draft::publish))?)
}

fn draft(file: &FileName, frame: u64) -> spg::Result<Draft> {
    interrupt::temporary(|| Draft::create(file.at(frame)), Draft::path)
}

/// Names that meet at all nearly always do so in the first frame or in the last.
fn check_distinct(arguments: &RunArguments) -> Result {
    let frames = arguments.frame_numbers();
    for frame in [frames.start, frames.end - 1] {
        let mut paths: HashSet<_> = arguments.job.report.iter().map(|path| std::path::absolute(path).ok()).collect();
        for Destination { file, .. } in &arguments.outputs {
            if !paths.insert(std::path::absolute(file.at(frame)).ok()) {
                return Err(Failure::usage(format!("two outputs go to {file}; give each a file of its own")));
            }
        }
    }
    Ok(())
}

/// Finds a missing input or folder before any time is spent.
fn check_files(arguments: &RunArguments, inputs: &Inputs, context: &Context) -> Result {
    let frames = arguments.frame_numbers();
    let written = || arguments.outputs.iter().map(|output| &output.file);
    // Watching a file that the run itself replaces would never end.
    let is_written = |path: &Path| written().any(|file| file.at(frames.end - 1) == path);
    for name in inputs.files() {
        let count = if name.is_sequence() { usize::MAX } else { 1 };
        for path in frames.clone().take(count).map(|frame| name.at(frame)) {
            context.depend_on((!is_written(&path)).then_some(&path));
            path.metadata().map_err(|cause| with_frames_found(Failure::io("load", &path)(cause), name))?;
        }
    }
    arguments.job.report.as_deref().map_or(Ok(()), launches::check_folder)?;
    for file in written() {
        draft(file, frames.start)?;
        if arguments.frames > 1 && file.resembles_sequence() {
            context.warn(format_args!(
                "{file} gets only the last frame; to number the frames, write {{frame:04}}, %04d or ####"
            ));
        }
    }
    Ok(())
}

fn with_frames_found(failure: Failure, name: &FileName) -> Failure {
    let Some(found) = name.frames_found() else { return failure };
    let (first, last) = found.into_inner();
    let count = (last - first).saturating_add(1);
    failure.help(format!("{name} has the frames {first} to {last}, which are `--start {first} --frames {count}`"))
}
