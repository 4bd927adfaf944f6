//! Y4M streams: a line of parameters, and then frames of planar YUV.

use std::io::{BufRead, Read, Write};

use spg_abi::{Backing, Description, Dtype, Form, Scalar};
use spg_runtime::{Error, Result};

use super::pixels::{Pixels, check_size};
use crate::io::array::{HostArray, white};
use crate::io::error::refusal;

const MAX_LINE_BYTES: u64 = 4096;

/// The weights of red and blue in luma, which a stream does not state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matrix([f32; 2]);

#[allow(missing_docs, reason = "the names say it all")]
impl Matrix {
    pub const BT601: Self = Self([0.299, 0.114]);
    pub const BT709: Self = Self([0.2126, 0.0722]);
    pub const BT2020: Self = Self([0.2627, 0.0593]);
}

impl Matrix {
    /// Luma and colours are in 0..1, and chroma in ±0.5.
    fn to_rgb(self, luma: f32, u: f32, v: f32) -> [f32; 3] {
        let [of_red, of_blue] = self.0;
        let (red, blue) = (luma + 2.0 * (1.0 - of_red) * v, luma + 2.0 * (1.0 - of_blue) * u);
        [red, (luma - of_red * red - of_blue * blue) / (1.0 - of_red - of_blue), blue]
    }

    fn to_yuv(self, [red, green, blue]: [f32; 3]) -> [f32; 3] {
        let [of_red, of_blue] = self.0;
        let luma = of_red * red + (1.0 - of_red - of_blue) * green + of_blue * blue;
        [luma, (blue - luma) / (2.0 * (1.0 - of_blue)), (red - luma) / (2.0 * (1.0 - of_red))]
    }
}

/// Reads frames as RGBA or as grey.
pub struct Y4mReader<R> {
    stream: R,
    width: usize,
    height: usize,
    /// Frames and the seconds that they take, if the stream says.
    pub rate: Option<[u32; 2]>,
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
    pub fn new(mut stream: R) -> Result<Self> {
        let help = "`ffmpeg -i VIDEO -f yuv4mpegpipe -` writes one";
        let header = line(&mut stream)?.ok_or_else(|| refusal("it is empty, and no Y4M stream", help))?;
        let header = header.strip_prefix("YUV4MPEG2 ").ok_or_else(|| refusal("it is no Y4M stream", help))?;
        let header = header.strip_suffix('\n').ok_or_else(|| damaged("its header does not end"))?;
        let parameter = |key: &str| header.split_ascii_whitespace().find_map(|word| word.strip_prefix(key));
        let side = |key| parameter(key).and_then(|digits| digits.parse::<u32>().ok()).map(|side| side as usize);
        let (width, height) = side("W").zip(side("H")).ok_or_else(|| damaged("its header has no size"))?;
        check_size(width, height)?;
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
    pub fn next_frame(&mut self, matrix: Matrix, is_grey: bool, scalar: Scalar) -> Result<Option<HostArray>> {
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

        let mut pixels = Pixels::black(self.width, self.height, if is_grey { 1 } else { 4 }, scalar)?;
        match (self.sample_size(), scalar.size()) {
            (1, 1) => self.convert::<1, 1>(matrix, &mut pixels),
            (1, _) => self.convert::<1, 2>(matrix, &mut pixels),
            (_, 1) => self.convert::<2, 1>(matrix, &mut pixels),
            _ => self.convert::<2, 2>(matrix, &mut pixels),
        }
        let dtype = Dtype::new(scalar, Form::Vector(pixels.channels as u8)).expect("both scalars have vectors");
        let shape = [self.height, self.width].into();
        Ok(Some(HostArray::new(Description { element: dtype.into(), backing: Backing::Storage, shape }, pixels.bytes)))
    }

    /// Whether its samples have more than 8 bits.
    pub fn is_deep(&self) -> bool {
        self.sampling.bits > 8
    }

    fn sample_size(&self) -> usize {
        1 + usize::from(self.is_deep())
    }

    fn chroma_size(&self) -> [usize; 2] {
        self.sampling.chroma.map_or([0, 0], |[x, y]| [self.width.div_ceil(1 << x), self.height.div_ceil(1 << y)])
    }

    /// Chroma is repeated, as OpenCV does. The constants are the bytes of a sample, before and after.
    fn convert<const FROM: usize, const TO: usize>(&self, matrix: Matrix, pixels: &mut Pixels) {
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
        let (channels, white) = (pixels.channels, white(pixels.scalar) as f32);
        for y in 0..self.height {
            for (x, pixel) in pixels.row_mut(y).as_chunks_mut::<TO>().0.chunks_exact_mut(channels).enumerate() {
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

/// Writes 8-bit frames: grey as it is, and RGBA as YUV of limited range whose chroma is not subsampled.
pub struct Y4mWriter<W> {
    stream: W,
    /// `None` for grey.
    matrix: Option<Matrix>,
    /// Until it is written.
    header: String,
    planes: Vec<u8>,
}

impl<W: Write> Y4mWriter<W> {
    /// The frames are grey if there is no matrix.
    pub fn new(stream: W, size: [usize; 2], rate: [u32; 2], matrix: Option<Matrix>) -> Self {
        let ([width, height], [frames, seconds]) = (size, rate);
        let colour = if matrix.is_some() { "C444 XCOLORRANGE=LIMITED" } else { "Cmono XCOLORRANGE=FULL" };
        let header = format!("YUV4MPEG2 W{width} H{height} F{frames}:{seconds} Ip A1:1 {colour}\n");
        Self { stream, matrix, header, planes: Vec::new() }
    }

    /// Writes the packed pixels of one frame.
    pub fn write(&mut self, pixels: &[u8]) -> std::io::Result<()> {
        self.stream.write_all((std::mem::take(&mut self.header) + "FRAME\n").as_bytes())?;
        let Some(matrix) = self.matrix else { return self.stream.write_all(pixels) };
        let pixels = pixels.as_chunks::<4>().0;
        self.planes.resize(3 * pixels.len(), 0);
        for (at, &[red, green, blue, _]) in pixels.iter().enumerate() {
            let [luma, u, v] = matrix.to_yuv([red, green, blue].map(|level| f32::from(level) * (1.0 / 255.0)));
            // The halves round to the nearest.
            self.planes[at] = (16.5 + 219.0 * luma) as u8;
            self.planes[pixels.len() + at] = (128.5 + 224.0 * u) as u8;
            self.planes[2 * pixels.len() + at] = (128.5 + 224.0 * v) as u8;
        }
        self.stream.write_all(&self.planes)
    }
}
