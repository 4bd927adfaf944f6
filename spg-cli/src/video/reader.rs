//! A video as an input.

use std::fs::File;
use std::io::{self, BufReader, IsTerminal, Read};
use std::path::Path;
use std::sync::mpsc::{self, Receiver};

use spg::io::{HostArray, Request, convert_image};
use spg_abi::Scalar;

use super::ffmpeg::{self, Facts, Process};
use super::names::{STANDARD_STREAM, is_y4m};
use super::pace::{QUEUED_FRAMES, Rate};
use super::y4m::{Matrix, Y4mReader};
use crate::failure::{Failure, Result};

/// Gives the next frame, or `None` after the last.
type Decoder = Box<dyn FnMut() -> Result<Option<HostArray>> + Send>;

pub(crate) struct Reader {
    name: String,
    frames: Receiver<Result<Option<HostArray>>>,
    process: Option<Process>,
    facts: Facts,
    count: u64,
}

impl Reader {
    /// Starts to decode frames into what `request` asks of an image.
    pub(crate) fn open(path: &Path, request: &Request, matrix: Matrix) -> Result<Self> {
        let name = if path == STANDARD_STREAM { "standard input".into() } else { path.display().to_string() };
        let is_grey = request.dtype.is_some_and(|dtype| dtype.components() == 1);
        let wants_depth = request.dtype.is_some_and(|dtype| dtype.scalar() != Scalar::Uchar);
        let opened = match is_y4m(path) {
            true => open_y4m(path, is_grey, wants_depth, matrix),
            false => open_other(path, is_grey, wants_depth),
        };
        let (mut decoder, process, facts) = opened.map_err(|it| it.context(format_args!("cannot load {name}")))?;

        let (sender, frames) = mpsc::sync_channel(QUEUED_FRAMES);
        let request = request.clone();
        let mut next = move || decoder()?.map(|frame| Ok(convert_image(frame, &request)?)).transpose();
        // It is never joined, since it may be waiting for a pipe that stays open.
        std::thread::Builder::new().spawn(move || {
            loop {
                let frame = next();
                let is_last = !matches!(frame, Ok(Some(_)));
                if sender.send(frame).is_err() || is_last {
                    break;
                }
            }
        })?;
        Ok(Self { name, frames, process, facts, count: 0 })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn rate(&self) -> Option<Rate> {
        self.facts.rate
    }

    /// About how many frames it has, if it says.
    pub(crate) fn length(&self) -> Option<u64> {
        self.facts.length
    }

    /// Waits for the next frame. After `None` it must not be asked again.
    pub(crate) fn next(&mut self) -> Result<Option<HostArray>> {
        let frame = self.frames.recv().expect("the decoder says when it ends");
        let frame = frame.and_then(|frame| if frame.is_none() { self.end().map(|()| None) } else { Ok(frame) });
        self.count += 1;
        frame.map_err(|failure| failure.context(format_args!("cannot load {}", self.name)))
    }

    /// Tells the end of the video from the end of what can be read.
    fn end(&mut self) -> Result {
        let count = self.count;
        let help = "if it is truncated or damaged, `ffmpeg -i IN OUT` saves what can be read";
        match self.process.as_mut().map_or(Ok(None), Process::finish) {
            Err(failure) => Err(failure.help(help)),
            Ok(Some(said)) if count == 0 || self.length().is_some_and(|length| count + 1 < length) => {
                Err(Failure::new(format!("it is truncated or damaged after {count} frames: ffmpeg says{said}"))
                    .help(help))
            }
            Ok(_) if self.facts.is_cut_short => {
                Err(Failure::new(format!("it is truncated after {count} frames, within a packet")).help(help))
            }
            Ok(_) if count == 0 => Err(Failure::new("it has no frame")),
            Ok(_) => Ok(()),
        }
    }

    /// A warning of what ffmpeg has complained of, for the end of a run. It hides damage as well as it can.
    pub(crate) fn doubts(&self) -> Option<String> {
        let said = self.process.as_ref()?.complaints().ok()??;
        Some(format!("{} may be damaged: ffmpeg says{said}", self.name))
    }
}

fn open_y4m(
    path: &Path,
    is_grey: bool,
    wants_depth: bool,
    matrix: Matrix,
) -> Result<(Decoder, Option<Process>, Facts)> {
    let stream: Box<dyn Read + Send> = match path == STANDARD_STREAM {
        true if io::stdin().is_terminal() => {
            return Err(Failure::new("it is a terminal").help("pipe a Y4M stream in, or name a file"));
        }
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path)?),
    };
    let mut reader = Y4mReader::new(BufReader::new(stream))?;
    let scalar = if wants_depth && reader.is_deep() { Scalar::Ushort } else { Scalar::Uchar };
    let facts = Facts { rate: reader.rate.map(Rate), length: None, is_cut_short: false };
    Ok((Box::new(move || Ok(reader.next_frame(matrix, is_grey, scalar)?)), None, facts))
}

fn open_other(path: &Path, is_grey: bool, wants_depth: bool) -> Result<(Decoder, Option<Process>, Facts)> {
    if !path.metadata()?.is_file() {
        return Err(Failure::new("it is no plain file").help("through a pipe, send Y4M: name it `-`, or NAME.y4m"));
    }
    let facts = ffmpeg::probe(path)?;
    let mut process = ffmpeg::decode(path, is_grey, wants_depth)?;
    let mut stream = BufReader::new(process.child.stdout.take().expect("it is piped"));
    Ok((Box::new(move || ffmpeg::next_frame(&mut stream)), Some(process), facts))
}
