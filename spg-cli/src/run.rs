//! `spg run`: frames from files to files.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressDrawTarget, ProgressStyle};

use crate::arguments::{MAX_FRAMES, RunArguments};
use crate::failure::{Failure, Result};
use crate::job::{self, Context, Inputs, Mode};
use crate::launches;
use crate::outputs::Outputs;
use crate::values::{Destination, FileName};
use crate::video::Reader;
use crate::watch::{self, FileList};

/// A run that is over sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);
/// How many frames the host may be ahead of the device, so that the bar tells the truth.
const MAX_FRAMES_AHEAD: u64 = 64;

pub(crate) fn run(arguments: &RunArguments) -> Result {
    let mode = Mode::Run(arguments.device);
    job::check_usage(&arguments.job)?;
    let inputs = Inputs::new(&arguments.job, mode)?;
    check_distinct(arguments)?;
    let mut files = inputs.files().chain(arguments.outputs.iter().map(|output| &output.file));
    if arguments.watch && files.any(FileName::is_standard_stream) {
        return Err(Failure::usage("--watch runs many times, and a pipe serves only once; name a file instead of `-`"));
    }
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
    context.depend_on([&arguments.job.path]);
    check_files(arguments, inputs, context)?;
    let mut outputs = Outputs::new(arguments)?;
    let wanted: Vec<&str> = arguments.outputs.iter().map(|output| output.name.as_str()).collect();
    let mut job = job::build(&arguments.job, inputs, &wanted, context)?;

    let has_video = job.videos().next().is_some();
    let frames = arguments.frames.unwrap_or(if has_video { MAX_FRAMES } else { 1 });
    let rate = arguments.fps.or_else(|| job.videos().find_map(Reader::rate)).unwrap_or_default();
    let length = job.videos().filter_map(Reader::length).chain(arguments.frames).min();
    let template = if length.is_some() { "{wide_bar} frame {pos} of {len}, {eta} left" } else { "frame {pos}" };
    context.progress.set_style(ProgressStyle::with_template(template)?);
    context.progress.set_length(length.unwrap_or(frames));
    let mut show_progress_at = Some(Instant::now() + PATIENCE);
    let blame = |frame: u64| move |it: Failure| if frames > 1 { it.context(format_args!("frame {frame}")) } else { it };

    let mut last = arguments.start;
    for (count, frame) in (0..frames).zip(arguments.start..) {
        if outputs.are_closed() {
            break;
        }
        if let Some(ended) = job.advance_videos()? {
            if arguments.frames.is_some() || ended.is_early {
                context.warn(format_args!("the run ends with {}, which has only {count} frames", ended.name));
            }
            break;
        }
        last = frame;
        let is_last = count + 1 == frames;
        // Any frame of a video may turn out to be the last.
        job.graph.make_reports(arguments.job.report.is_some() && (is_last || has_video));
        let outcome = job.run_frame(frame, context).and_then(|()| {
            if is_last || frame % MAX_FRAMES_AHEAD == 0 {
                job.graph.synchronize()?;
            }
            outputs.save(&job, frame, is_last, rate, context)
        });
        outcome.map_err(blame(frame))?;
        if count + 1 == MAX_FRAMES && arguments.frames.is_none() {
            context.warn(format_args!("the run ends at the limit of {MAX_FRAMES} frames"));
        }
        context.progress.inc(1);
        if show_progress_at.take_if(|time| !is_last && Instant::now() > *time).is_some() {
            context.progress.set_draw_target(ProgressDrawTarget::stderr());
        }
    }
    job.videos().filter_map(Reader::doubts).for_each(|doubts| context.warn(doubts));
    let finished = job.graph.synchronize().map_err(Failure::from).and_then(|()| outputs.finish(&job, last, context));
    finished.map_err(blame(last))?;
    arguments.job.report.as_ref().map_or(Ok(()), |path| launches::save(job.graph.report(), path))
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
    for name in inputs.files().filter(|name| !name.is_standard_stream()) {
        let count = if name.is_sequence() { usize::MAX } else { 1 };
        for path in frames.clone().take(count).map(|frame| name.at(frame)) {
            context.depend_on((!is_written(&path)).then_some(&path));
            path.metadata().map_err(|cause| with_frames_found(Failure::io("load", &path)(cause), name))?;
        }
    }
    arguments.job.report.as_deref().map_or(Ok(()), launches::check_folder)?;
    for file in written() {
        if file.is_video() && arguments.frames.is_none() && !inputs.files().any(FileName::is_video) {
            context.warn(format_args!("{file} gets one frame; give --frames for more"));
        }
        if (frames.end - frames.start > 1 || inputs.files().any(FileName::is_video)) && file.resembles_sequence() {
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
