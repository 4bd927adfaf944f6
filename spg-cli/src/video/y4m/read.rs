//! Reading a Y4M stream.

use std::io::{BufRead, Read};

use spg::io::HostArray;
use spg::{Error, ErrorKind, Result};
use spg_abi::{Backing, Description, Dtype, Form, Scalar};

use super::matrix::Matrix;

const MAX_LINE_BYTES: u64 = 4096;
/// As for an image. It bounds what a damaged header makes us read for one frame.
const MAX_PIXELS: u64 = 1 << 28;

/// Reads frames as RGBA or as grey.
pub(crate) struct Y4mReader<R> {
    stream: R,
    width: usize,
    height: usize,
    /// Frames and the seconds that they take, if the stream says.
    pub(crate) rate: Option<[u32; 2]>,
    sampling: Sampling,
    is_full_range: bool,
    frames: u64,
    planes: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Sampling {
    /// By how many bits x and y shift to find their chroma. `None` is grey.
    chroma: Option<[usize; 2]>,
    bits: u32,
    has_alpha: bool,
}

impl Sampling {
    fn named(name: &str) -> Option<Self> {
        let kinds = [
            ("mono", None),
            ("411", Some([2, 0])),
            ("420", Some([1, 1])),
            ("422", Some([1, 0])),
            ("444", Some([0, 0])),
        ];
        let (rest, chroma) = kinds.into_iter().find_map(|(kind, chroma)| Some((name.strip_prefix(kind)?, chroma)))?;
        let bits = match rest {
            "" | "jpeg" | "mpeg2" | "paldv" | "alpha" => 8,
            _ => rest.trim_start_matches('p').parse().ok().filter(|bits| (8..=16).contains(bits))?,
        };
        Some(Self { chroma, bits, has_alpha: rest == "alpha" })
    }
}

fn refusal(cause: impl std::fmt::Display, help: &str) -> Error {
    Error::new(ErrorKind::Invalid, cause).with_help(help)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    refusal(format!("the Y4M stream is truncated or damaged ({cause})"), "check the program that wrote it")
}

/// The next line, with its end if it has one. `None` at the end of the stream.
fn line(stream: &mut impl BufRead) -> Result<Option<String>> {
    let mut bytes = Vec::new();
    stream.take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)?;
    Ok((!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned()))
}

impl<R: BufRead> Y4mReader<R> {
    /// Reads the stream's header.
    pub(crate) fn new(mut stream: R) -> Result<Self> {
        let help = "`ffmpeg -i VIDEO -f yuv4mpegpipe -` writes one";
        let header = line(&mut stream)?.ok_or_else(|| refusal("it is empty, and no Y4M stream", help))?;
        let header = header.strip_prefix("YUV4MPEG2 ").ok_or_else(|| refusal("it is no Y4M stream", help))?;
        let header = header.strip_suffix('\n').ok_or_else(|| damaged("its header does not end"))?;
        let parameter = |key: &str| header.split_ascii_whitespace().find_map(|word| word.strip_prefix(key));
        let side = |key| parameter(key).and_then(|digits| digits.parse::<u32>().ok()).map(|side| side as usize);
        let (width, height) = side("W").zip(side("H")).ok_or_else(|| damaged("its header has no size"))?;
        if !(1..=MAX_PIXELS).contains(&(width as u64 * height as u64)) {
            let cause = format!("its size of {width}×{height} is empty, or over the limit of {MAX_PIXELS} pixels");
            return Err(refusal(cause, "scale it to another size"));
        }
        let name = parameter("C").unwrap_or("420");
        let sampling = Sampling::named(name).ok_or_else(|| {
            refusal(format!("the Y4M colour space `{name:.40}` is unsupported"), "convert it with `-pix_fmt yuv444p`")
        })?;
        let rate = parameter("F").and_then(|rate| {
            let (frames, seconds) = rate.split_once(':')?;
            Some([frames.parse().ok()?, seconds.parse().ok()?]).filter(|rate| !rate.contains(&0))
        });
        let is_full_range = parameter("XCOLORRANGE=").map_or(sampling.chroma.is_none(), |range| range == "FULL");
        Ok(Self { stream, width, height, rate, sampling, is_full_range, frames: 0, planes: Vec::new() })
    }

    /// The next frame, as its luma alone or as RGBA, in `uchar` or `ushort`. `None` at the end of the stream.
    pub(crate) fn next_frame(&mut self, matrix: Matrix, is_grey: bool, scalar: Scalar) -> Result<Option<HostArray>> {
        let Some(marker) = line(&mut self.stream)? else { return Ok(None) };
        let number = self.frames;
        if !marker.starts_with("FRAME") || !marker.ends_with('\n') {
            return Err(damaged(format_args!("its frame {number} does not start with FRAME")));
        }
        let Sampling { has_alpha, .. } = self.sampling;
        let [width, height] = self.chroma_size();
        let samples = self.width * self.height * (1 + usize::from(has_alpha)) + 2 * width * height;
        let needed = samples * self.sample_size();
        self.planes.clear();
        let held = (&mut self.stream).take(needed as u64).read_to_end(&mut self.planes)?;
        if held < needed {
            return Err(damaged(format_args!("its frame {number} has {held} of {needed} bytes")));
        }
        self.frames += 1;

        let channels = if is_grey { 1 } else { 4 };
        let dtype = Dtype::new(scalar, Form::Vector(channels as u8)).expect("both scalars have vectors");
        let shape = [self.height, self.width].into();
        let description = Description { element: dtype.into(), backing: Backing::Storage, shape };
        let mut pixels = Vec::new();
        pixels.try_reserve_exact(description.bytes()).map_err(std::io::Error::from)?;
        pixels.resize(description.bytes(), 0);
        match (self.sample_size(), scalar.size()) {
            (1, 1) => self.convert::<1, 1>(matrix, channels, &mut pixels),
            (1, _) => self.convert::<1, 2>(matrix, channels, &mut pixels),
            (_, 1) => self.convert::<2, 1>(matrix, channels, &mut pixels),
            _ => self.convert::<2, 2>(matrix, channels, &mut pixels),
        }
        Ok(Some(HostArray::new(description, pixels)))
    }

    /// Whether its samples have more than 8 bits.
    pub(crate) fn is_deep(&self) -> bool {
        self.sampling.bits > 8
    }

    fn sample_size(&self) -> usize {
        1 + usize::from(self.is_deep())
    }

    fn chroma_size(&self) -> [usize; 2] {
        self.sampling.chroma.map_or([0, 0], |[x, y]| [self.width.div_ceil(1 << x), self.height.div_ceil(1 << y)])
    }

    /// Chroma is repeated, as OpenCV does. The constants are the bytes of a sample, before and after.
    fn convert<const FROM: usize, const TO: usize>(&self, matrix: Matrix, channels: usize, pixels: &mut [u8]) {
        let Sampling { chroma, bits, has_alpha } = self.sampling;
        let (step, top) = ((1 << (bits - 8)) as f32, ((1 << bits) - 1) as f32);
        let (black, luma_scale, chroma_scale) = match self.is_full_range {
            true => (0.0, top.recip(), top.recip()),
            false => (16.0 * step, (219.0 * step).recip(), (224.0 * step).recip()),
        };
        let samples = self.planes.as_chunks::<FROM>().0;
        let sample = |at: usize| f32::from(samples[at].iter().rev().fold(0_u16, |it, &byte| it << 8 | u16::from(byte)));
        let [chroma_width, chroma_height] = self.chroma_size();
        let (luma_plane, chroma_plane) = (self.width * self.height, chroma_width * chroma_height);
        let white = ((1_u32 << (8 * TO)) - 1) as f32;
        for (y, row) in pixels.as_chunks_mut::<TO>().0.chunks_exact_mut(self.width * channels).enumerate() {
            for (x, pixel) in row.chunks_exact_mut(channels).enumerate() {
                let luma = (sample(y * self.width + x) - black) * luma_scale;
                let [red, green, blue] = chroma.filter(|_| channels > 1).map_or([luma; 3], |[x_shift, y_shift]| {
                    let at = luma_plane + (y >> y_shift) * chroma_width + (x >> x_shift);
                    let [u, v] = [at, at + chroma_plane].map(|at| (sample(at) - 128.0 * step) * chroma_scale);
                    matrix.to_rgb(luma, u, v)
                });
                let alpha =
                    if has_alpha { sample(luma_plane + 2 * chroma_plane + y * self.width + x) / top } else { 1.0 };
                for (target, level) in pixel.iter_mut().zip([red, green, blue, alpha]) {
                    target.copy_from_slice(&((level.min(1.0) * white + 0.5) as u16).to_le_bytes()[..TO]);
                }
            }
        }
    }
}
