//! A decoded image, and how it becomes elements of a dtype.

use spg_abi::{Class, Dtype, Form, Number, Scalar};
use spg_runtime::Result;

use crate::io::array::{HostArray, Request, convert, dtype_of};
use crate::io::error::{invalid, refusal};
use crate::io::memory::zeroed;

const MAX_SIDE: usize = 1 << 17;
const MAX_PIXELS: usize = 1 << 28;

/// Rows of pixels from the top, little-endian and without padding.
pub(in crate::io) struct Pixels {
    pub(super) width: usize,
    pub(super) height: usize,
    /// Grey, grey and alpha, RGB or RGBA.
    pub(super) channels: usize,
    pub(super) scalar: Scalar,
    pub(super) bytes: Vec<u8>,
}

/// Whether its whole range stands for black to white.
pub(super) fn is_normalised(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Bool | Scalar::Uchar | Scalar::Ushort)
}

/// The number that stands for white, and for opaque.
fn white(scalar: Scalar) -> f64 {
    match scalar {
        Scalar::Uchar => u8::MAX.into(),
        Scalar::Ushort => u16::MAX.into(),
        _ => 1.0,
    }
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
        Ok(Self { width, height, channels, scalar, bytes: zeroed(width * height * channels * scalar.size())? })
    }

    /// A resource seen as an image: one row, rows, or rows of scalars whose last axis is the channels.
    pub(super) fn of(array: HostArray) -> Result<Self> {
        let HostArray { description, bytes } = array;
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

    /// Four components of the file's own scalar, unless `request` states a dtype.
    pub(in crate::io) fn into_array(self, request: &Request) -> Result<HostArray> {
        let own = Dtype::new(self.scalar, Form::Vector(4)).unwrap_or(Dtype::of(self.scalar));
        let dtype = request.dtype.unwrap_or(own);
        let Form::Vector(lanes) = dtype.form() else {
            return Err(refusal(
                format!("an image has no `{dtype}` elements"),
                "state a scalar or a vector, such as `uchar4`",
            ));
        };
        let description = request.describe(dtype, &[self.height, self.width])?;
        let bytes = self.with_channels(lanes.into())?.with_scalar(dtype.scalar())?.bytes;
        Ok(HostArray { description, bytes })
    }

    pub(super) fn pixel_size(&self) -> usize {
        self.channels * self.scalar.size()
    }

    /// Adds or drops alpha, and spreads or gathers grey. Colour is never turned into grey.
    pub(super) fn with_channels(self, channels: usize) -> Result<Self> {
        if channels == self.channels {
            return Ok(self);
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
        let mut opaque = [0; 8];
        Number::Float(white(self.scalar)).write(self.scalar, &mut opaque).map_err(invalid)?;

        let mut result = Self::black(self.width, self.height, channels, self.scalar)?;
        for (old, new) in self.bytes.chunks_exact(self.pixel_size()).zip(result.bytes.chunks_exact_mut(channels * size))
        {
            if (self.channels, channels) == (3, 4) {
                new[..old.len()].copy_from_slice(old);
                new[old.len()..].copy_from_slice(&opaque[..size]);
                continue;
            }
            for (sample, source) in new.chunks_exact_mut(size).zip(sources) {
                sample.copy_from_slice(source.map_or(&opaque[..size], |channel| &old[channel * size..][..size]));
            }
        }
        Ok(result)
    }

    /// White stays white between floats and 8- and 16-bit unsigned integers. Other integers keep their values.
    pub(super) fn with_scalar(self, scalar: Scalar) -> Result<Self> {
        let has_white = |scalar: Scalar| is_normalised(scalar) || scalar.class() == Class::Float;
        if !has_white(self.scalar) || !has_white(scalar) {
            return self.converted(scalar, Number::kept_as);
        }
        let old_white = white(self.scalar);
        self.converted(scalar, |number, to| {
            let level = number.to_f64() / old_white;
            Some(match is_normalised(to) {
                true => Number::Integer((level.clamp(0.0, 1.0) * white(to)).round() as i128),
                false => Number::Float(level),
            })
        })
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
