//! A video as an output.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::sync::mpsc::{self, SyncSender};
use std::thread::JoinHandle;

use spg::io::{Draft, HostArray, Request, convert_image};
use spg_abi::{Backing, Class, Description, Dtype, Form, Scalar};

use super::ffmpeg::{Encoding, Process};
use super::names::{STANDARD_STREAM, container_of};
use super::pace::{QUEUED_FRAMES, Rate};
use super::y4m::{Matrix, Y4mWriter};
use crate::failure::{Failure, Result};
use crate::{interrupt, report, save};

/// Takes the packed pixels of one frame.
type Encoder = Box<dyn FnMut(&[u8]) -> io::Result<()> + Send>;

pub(crate) struct Settings {
    /// ffmpeg's name for one.
    pub(crate) encoder: Option<String>,
    pub(crate) matrix: Matrix,
}

pub(crate) struct Writer {
    name: String,
    settings: Settings,
    /// `None` for Y4M.
    container: Option<&'static str>,
    /// It starts with the first frame, which gives the size. It ends before the file goes.
    running: Option<Running>,
    target: Target,
    is_closed: bool,
}

enum Target {
    File(Draft),
    Pipe(File),
}

struct Running {
    /// Of the first frame, as the graph gave it.
    description: Description,
    process: Option<Process>,
    frames: Option<SyncSender<HostArray>>,
    /// It says whether every frame was taken, or the pipe was closed before.
    thread: Option<JoinHandle<Result<bool>>>,
}

impl Writer {
    pub(crate) fn create(path: &Path, settings: Settings) -> Result<Self> {
        let container = container_of(path);
        let name = if path == STANDARD_STREAM { "standard output".into() } else { path.display().to_string() };
        if container.is_none() && settings.encoder.is_some() {
            return Err(Failure::usage(format!("{name} is Y4M, which has no encoder to choose")));
        }
        let target = match container {
            None if path == STANDARD_STREAM && io::stdout().is_terminal() => {
                return Err(Failure::usage("standard output is a terminal; pipe the Y4M stream on, or name a file"));
            }
            None if path == STANDARD_STREAM => Target::Pipe(report::take_standard_output()?),
            None if save::is_stream(path) => Target::Pipe(File::create(path).map_err(Failure::io("save", path))?),
            _ => Target::File(interrupt::temporary(|| Draft::create_raw(path), Draft::path)?),
        };
        Ok(Self { name, settings, container, running: None, target, is_closed: false })
    }

    /// Whether it is a pipe whose reader has seen enough.
    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Queues a frame. Of the first, it says what the video cannot keep.
    pub(crate) fn write(&mut self, frame: HostArray, rate: Rate) -> Result<Option<String>> {
        let loss = self.queue(frame, rate).map_err(|failure| self.blame(failure))?;
        Ok(loss.map(|loss| format!("{}: {loss}", self.name)))
    }

    /// Waits until all frames are written, and gives the file that is still to be published.
    pub(crate) fn finish(mut self) -> Result<Option<Draft>> {
        self.drain().map_err(|failure| self.blame(failure))?;
        Ok(if let Target::File(file) = self.target { Some(file) } else { None })
    }

    fn blame(&self, failure: Failure) -> Failure {
        failure.context(format_args!("cannot save {}", self.name))
    }

    fn queue(&mut self, frame: HostArray, rate: Rate) -> Result<Option<&'static str>> {
        let Some(Running { description, frames, .. }) = &self.running else { return self.start(frame, rate) };
        if frame.description != *description {
            let cause = format!("its first frame was a {description}, and this is a {}", frame.description);
            return Err(Failure::new(cause).help("a video has one size; save numbered images instead"));
        }
        if frames.as_ref().is_some_and(|frames| frames.send(frame).is_err()) {
            self.drain()?;
            self.is_closed = true;
        }
        Ok(None)
    }

    fn start(&mut self, first: HostArray, rate: Rate) -> Result<Option<&'static str>> {
        let description = first.description;
        let own =
            description.element.dtype().ok_or_else(|| Failure::new(format!("a {description} is not an image")))?;
        let encoding =
            self.container.map(|container| Encoding { container, encoder: self.settings.encoder.as_deref() });
        let is_deep = own.scalar() == Scalar::Ushort || own.scalar().class() == Class::Float;
        let keeps_depth = is_deep && matches!(self.settings.encoder.as_deref(), Some("ffv1" | "png"));
        let is_grey = own.components() == 1 && matches!(description.shape.lengths(), [_] | [_, _] | [_, _, 1]);
        let scalar = if keeps_depth { Scalar::Ushort } else { Scalar::Uchar };
        let dtype = Dtype::new(scalar, Form::Vector(if is_grey { 1 } else { 4 })).expect("both scalars have vectors");
        let mut request = Request::default();
        (request.backing, request.dtype) = (Some(Backing::Storage), Some(dtype));

        let first = convert_image(first, &request)?;
        let &[height, width] = first.description.shape.lengths() else { unreachable!("an image has two axes") };
        let (encoder, process): (Encoder, _) = match (&self.target, encoding) {
            (Target::File(file), Some(encoding)) => {
                let mut process = encoding.start(file.path(), dtype, [width, height], rate)?;
                let mut pipe = process.child.stdin.take().expect("it is piped");
                (Box::new(move |pixels| pipe.write_all(pixels)), Some(process))
            }
            (target, _) => {
                let file = match target {
                    Target::File(draft) => File::create(draft.path())?,
                    Target::Pipe(pipe) => pipe.try_clone()?,
                };
                let matrix = (!is_grey).then_some(self.settings.matrix);
                let mut writer = Y4mWriter::new(file, [width, height], rate.0, matrix);
                (Box::new(move |pixels| writer.write(pixels)), None)
            }
        };
        let (frames, queue) = mpsc::sync_channel(QUEUED_FRAMES);
        let thread =
            std::thread::Builder::new().spawn(move || encode([first].into_iter().chain(queue), &request, encoder))?;
        self.running = Some(Running { description, process, frames: Some(frames), thread: Some(thread) });
        Ok(match own.scalar().class() {
            Class::Float => Some("a video keeps floats clamped to 0..1, and a NaN as 0; .exr, .tiff and .npy keep all"),
            _ if is_deep && !keeps_depth => Some("it keeps 8 bits; a .mkv with the encoding ffv1 keeps 16"),
            _ => None,
        })
    }

    /// Ends the stream, and waits for the thread and for ffmpeg.
    fn drain(&mut self) -> Result {
        let Some(running) = &mut self.running else { return Ok(()) };
        let is_whole = running.join()?;
        match running.process.as_mut().map(Process::finish).transpose()? {
            Some(_) if !is_whole => Err(Failure::new("ffmpeg ended before it had every frame")),
            _ => Ok(()),
        }
    }
}

/// Says whether every frame was taken.
fn encode(frames: impl Iterator<Item = HostArray>, request: &Request, mut encoder: Encoder) -> Result<bool> {
    for frame in frames {
        match encoder(&convert_image(frame, request)?.bytes) {
            Err(cause) if cause.kind() == ErrorKind::BrokenPipe => return Ok(false),
            written => written?,
        }
    }
    Ok(true)
}

impl Running {
    fn join(&mut self) -> Result<bool> {
        self.frames = None;
        self.thread.take().map_or(Ok(true), |thread| thread.join().expect("the encoder does not panic"))
    }
}

/// After a failure, a pipe still gets whole frames.
impl Drop for Running {
    fn drop(&mut self) {
        self.process = None;
        self.frames = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
