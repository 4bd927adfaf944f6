//! A decoded image, and how it becomes elements of a dtype.

use spg_abi::{Class, Dtype, Form, Number, Scalar};
use spg_runtime::Result;

use crate::io::array::{HostArray, Request, convert, dtype_of, opaque, white, with_alpha};
use crate::io::error::refusal;
use crate::io::memory::zeroed;

const MAX_SIDE: usize = 1 << 17;
const MAX_PIXELS: usize = 1 << 28;

/// Rows of pixels from the top, little-endian and without padding.
pub(super) struct Pixels {
    pub(super) width: usize,
    pub(super) height: usize,
    /// Grey, grey and alpha, RGB or RGBA, or more bands of a TIFF.
    pub(super) channels: usize,
    pub(super) scalar: Scalar,
    pub(super) bytes: Vec<u8>,
}

/// Whether its whole range stands for black to white.
pub(super) fn is_normalised(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Bool | Scalar::Uchar | Scalar::Ushort)
}

/// Refuses a size past the limits. A header is checked before any memory is set aside for what it claims.
pub(super) fn check_size(width: usize, height: usize) -> Result<()> {
    if width.max(height) > MAX_SIDE || width * height > MAX_PIXELS {
        return Err(refusal(
            format!(
                "its size of {width}×{height} is over the limit of {MAX_SIDE} pixels a side and {MAX_PIXELS} in all"
            ),
            "scale it down, split it or use .npy",
        ));
    }
    if width == 0 || height == 0 {
        return Err(refusal("an image needs at least one pixel", "only .npy holds an empty array"));
    }
    Ok(())
}

impl Pixels {
    pub(super) fn black(width: usize, height: usize, channels: usize, scalar: Scalar) -> Result<Self> {
        check_size(width, height)?;
        if width * height * channels > 4 * MAX_PIXELS {
            let cause = format!("its {channels} bands are over the limit of {} samples", 4 * MAX_PIXELS);
            return Err(refusal(cause, "split it or use .npy"));
        }
        Ok(Self { width, height, channels, scalar, bytes: zeroed(width * height * channels * scalar.size())? })
    }

    /// A resource seen as an image: one row, rows, or rows of scalars whose last axis is the channels.
    pub(super) fn of(array: HostArray) -> Result<Self> {
        let HostArray { description, bytes, .. } = array;
        let dtype = dtype_of(description.element)?;
        let (height, width, channels) = match (description.shape.lengths(), dtype.form()) {
            (&[width], Form::Vector(lanes)) => (1, width, lanes.into()),
            (&[height, width], Form::Vector(lanes)) => (height, width, lanes.into()),
            (&[height, width, lanes @ 1..=4], Form::Vector(1)) if !description.backing.is_texture() => {
                (height, width, lanes)
            }
            _ => return Err(refusal(format!("a {description} is not an image"), "save it as .npy")),
        };
        check_size(width, height)?;
        Ok(Self { width, height, channels, scalar: dtype.scalar(), bytes })
    }

    /// Four components of the file's own scalar, unless `request` states a dtype. More bands need a buffer of scalars.
    pub(super) fn into_array(mut self, request: &Request, mut warnings: Vec<String>) -> Result<HostArray> {
        let is_buffer = request.backing.is_some_and(|backing| backing.axes().is_none());
        let scalar = request.dtype.map_or(self.scalar, Dtype::scalar);
        let four = Dtype::new(self.scalar, Form::Vector(4));
        let fits_one_element = self.channels <= if request.dtype.or(four).is_some() { 4 } else { 1 };
        if !fits_one_element && is_buffer && request.dtype.is_none_or(|dtype| dtype.components() == 1) {
            let description = request.describe(Dtype::of(scalar), &[self.height, self.width, self.channels])?;
            return Ok(HostArray { description, bytes: self.with_scalar(scalar)?.bytes, warnings });
        }
        let dtype = request.dtype.or(four).unwrap_or(Dtype::of(self.scalar));
        let Form::Vector(lanes) = dtype.form() else {
            let cause = format!("an image has no `{dtype}` elements");
            return Err(refusal(cause, "state a scalar or a vector, such as `uchar4`"));
        };
        let description = request.describe(dtype, &[self.height, self.width])?;
        if self.channels > 4 {
            let bands = self.channels;
            warnings.push(format!("only the first 4 of its {bands} bands are read; a buffer of scalars takes all"));
            self = self.mapped(4, self.scalar, |old, new| new.copy_from_slice(&old[..new.len()]))?;
        }
        let bytes = self.with_channels(lanes.into())?.with_scalar(scalar)?.bytes;
        Ok(HostArray { description, bytes, warnings })
    }

    pub(super) fn pixel_size(&self) -> usize {
        self.channels * self.scalar.size()
    }

    pub(super) fn row(&self, y: usize) -> &[u8] {
        let size = self.width * self.pixel_size();
        &self.bytes[y * size..][..size]
    }

    pub(super) fn row_mut(&mut self, y: usize) -> &mut [u8] {
        let size = self.width * self.pixel_size();
        &mut self.bytes[y * size..][..size]
    }

    /// An image of the same size, each of whose pixels `rule` makes from the old one.
    pub(super) fn mapped(&self, channels: usize, scalar: Scalar, rule: impl Fn(&[u8], &mut [u8])) -> Result<Self> {
        let mut result = Self::black(self.width, self.height, channels, scalar)?;
        let targets = result.bytes.chunks_exact_mut(channels * scalar.size());
        self.bytes.chunks_exact(self.pixel_size()).zip(targets).for_each(|(old, new)| rule(old, new));
        Ok(result)
    }

    /// Adds or drops alpha, and spreads or gathers grey. Colour is never turned into grey.
    pub(super) fn with_channels(self, channels: usize) -> Result<Self> {
        if channels == self.channels {
            return Ok(self);
        }
        if (self.channels, channels) == (3, 4) {
            return Ok(Self { bytes: with_alpha(&self.bytes, self.scalar)?, channels, ..self });
        }
        let size = self.scalar.size();
        let all = |holds: &dyn Fn(&[u8]) -> bool| self.bytes.chunks_exact(self.pixel_size()).all(holds);
        let [red, green, blue] = if self.channels < 3 { [Some(0); 3] } else { [Some(0), Some(1), Some(2)] };
        let alpha = self.channels.is_multiple_of(2).then(|| self.channels - 1);
        let sources = match channels {
            3 | 4 => [red, green, blue, alpha],
            _ if self.channels < 3 || all(&|it| it[..2 * size] == it[size..3 * size]) => [red, alpha, None, None],
            2 if all(&|it| it[2 * size..3 * size].iter().all(|&byte| byte == 0)) => [red, green, None, None],
            _ => {
                return Err(refusal(
                    "it is a colour image, which needs a dtype of 3 or 4 components",
                    "or save it as grey",
                ));
            }
        };
        let opaque = opaque(self.scalar);
        self.mapped(channels, self.scalar, |old, new| {
            for (sample, source) in new.chunks_exact_mut(size).zip(sources) {
                sample.copy_from_slice(source.map_or(&opaque, |channel| &old[channel * size..][..size]));
            }
        })
    }

    /// White stays white between floats and 8- and 16-bit unsigned integers. Other integers keep their values.
    pub(super) fn with_scalar(self, scalar: Scalar) -> Result<Self> {
        let old_white = white(self.scalar);
        self.scaled(old_white, scalar)
    }

    /// The same, for a file that has a white of its own.
    pub(super) fn scaled(self, old_white: f64, scalar: Scalar) -> Result<Self> {
        let has_white = |scalar: Scalar| is_normalised(scalar) || scalar.class() == Class::Float;
        if !has_white(self.scalar) || !has_white(scalar) {
            return self.converted(scalar, Number::kept_as);
        }
        // Each frame of a video may need one of these two, which give the same as the general way.
        match (self.scalar, scalar) {
            (Scalar::Uchar, Scalar::Float) => {
                return self.each_sample(scalar, |[byte]| ((f64::from(byte) / old_white) as f32).to_le_bytes());
            }
            (Scalar::Float, Scalar::Uchar) => {
                return self.each_sample(scalar, |float| [(f64::from(f32::from_le_bytes(float)) * 255.0 + 0.5) as u8]);
            }
            _ => {}
        }
        self.converted(scalar, |number, to| {
            let level = number.to_f64() / old_white;
            Some(match is_normalised(to) {
                true => Number::Integer((level.clamp(0.0, 1.0) * white(to)).round() as i128),
                false => Number::Float(level),
            })
        })
    }

    fn each_sample<const OLD: usize, const NEW: usize>(
        self,
        scalar: Scalar,
        rule: impl Fn([u8; OLD]) -> [u8; NEW],
    ) -> Result<Self> {
        let mut bytes = zeroed(self.bytes.len() / OLD * NEW)?;
        self.bytes.as_chunks().0.iter().zip(bytes.as_chunks_mut().0).for_each(|(old, new)| *new = rule(*old));
        Ok(Self { bytes, scalar, ..self })
    }

    pub(super) fn converted(self, scalar: Scalar, rule: impl Fn(Number, Scalar) -> Option<Number>) -> Result<Self> {
        Ok(Self { bytes: convert(self.bytes, self.scalar, scalar, rule)?, scalar, ..self })
    }

    /// The image as a viewer shows it, given its Exif orientation.
    pub(super) fn upright(self, orientation: u16) -> Result<Self> {
        if !(2..=8).contains(&orientation) {
            return Ok(self);
        }
        let is_transposed = orientation >= 5;
        let (mirrors_x, mirrors_y) = (matches!(orientation, 2 | 3 | 7 | 8), matches!(orientation, 3 | 4 | 6 | 7));
        let (width, height) = if is_transposed { (self.height, self.width) } else { (self.width, self.height) };
        let size = self.pixel_size();
        let mut result = Self::black(width, height, self.channels, self.scalar)?;
        for (index, pixel) in result.bytes.chunks_exact_mut(size).enumerate() {
            let (x, y) = if is_transposed { (index / width, index % width) } else { (index % width, index / width) };
            let x = if mirrors_x { self.width - 1 - x } else { x };
            let y = if mirrors_y { self.height - 1 - y } else { y };
            pixel.copy_from_slice(&self.bytes[(y * self.width + x) * size..][..size]);
        }
        Ok(result)
    }
}
