//! The arithmetic of the texture unit, as measured on an H100. The CUDA manual's formula is off by up to 0.004.

use super::image::Image;
use crate::float::{Float, canonical};
use crate::program::Geometry;
use crate::{AddressMode, Channel, Sampler};

/// How coordinates along one axis become texels.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub(super) size: u32,
    pub(super) mode: AddressMode,
    /// For normalised coordinates, the bits below the point that the hardware keeps.
    pub(super) fraction_bits: Option<u32>,
}

/// The floor of a value well within the range of `i64`, without a call to the maths library.
#[inline]
fn floor(value: f64) -> i64 {
    let truncated = value as i64;
    truncated - i64::from(truncated as f64 > value)
}

impl Axis {
    pub(super) fn new(image: &Image<'_>, sampler: Sampler, index: usize) -> Self {
        let size = image.extent[index];
        // Larger textures get more bits, on their short sides too.
        let ([width, height, _], depth) =
            (image.extent, if image.geometry == Geometry::D3 { image.extent[2] } else { 1 });
        let longest = if index == 2 { 2 * depth } else { width.max(height).max(2 * depth) };
        let fraction_bits =
            sampler.normalized_coordinates.then_some(21 + u32::from(longest > 8192) + u32::from(longest > 65536));
        Self { size, mode: sampler.address[index], fraction_bits }
    }

    /// A coordinate in 512ths of a texel, rounded down.
    #[inline]
    pub(super) fn position(self, coordinate: f32) -> i64 {
        let coordinate = if coordinate.abs() >= f32::MIN_POSITIVE { f64::from(coordinate) } else { 0. };
        let Some(bits) = self.fraction_bits else { return floor(coordinate.clamp(-2., 2e9) * 512.) };
        let fixed = match self.mode {
            // Floats from 2^24 up are even, so all of them are the start of a period.
            AddressMode::Wrap | AddressMode::Mirror => {
                floor(coordinate.clamp(-16_777_216., 16_777_216.) * f64::from(1 << bits)) & ((2 << bits) - 1)
            }
            _ => floor(coordinate.clamp(-2., 3.) * f64::from(1 << bits)),
        };
        (fixed * i64::from(self.size)) >> (bits - 9)
    }

    /// The texel that stands at an index, or `None` for the border.
    #[inline]
    pub(super) fn texel(self, index: i64) -> Option<u32> {
        let size = i64::from(self.size);
        let texel = match self.mode {
            _ if (0..size).contains(&index) => index,
            AddressMode::Clamp => index.clamp(0, size - 1),
            AddressMode::Border => return None,
            AddressMode::Wrap => index.rem_euclid(size),
            AddressMode::Mirror => index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size)),
        };
        Some(texel as u32)
    }

    /// The two texels around a coordinate, and the weight of the second in 256ths.
    #[inline]
    fn neighbours(self, coordinate: f32) -> ([Option<u32>; 2], u32) {
        let mut position = (self.position(coordinate) - 255) >> 1;
        let texels = [self.texel(position >> 8), self.texel((position >> 8) + 1)];
        if self.mode == AddressMode::Clamp && texels[0] == texels[1] {
            position = 0;
        }
        (texels, position as u32 & 255)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Tap {
    pub(super) texel: Option<[u32; 3]>,
    /// In 256ths.
    pub(super) weight: u32,
    /// Whether an infinity or NaN here reaches the result, which it can though the weight rounds to zero.
    counts: bool,
}

/// The four or eight texels around a point, with x varying fastest.
pub(super) struct Footprint {
    taps: [Tap; 8],
    count: usize,
}

/// The value that reads as 1.
pub(super) fn largest(channel: Channel) -> i32 {
    ((1u32 << (8 * channel.size().min(2) - usize::from(channel.is_signed()))) - 1) as i32
}

pub(super) fn single_from_half(bits: u32) -> u32 {
    let number = Float::F16.widen(bits.into()) as f32;
    // The texture unit leaves a signalling NaN as it is.
    if number.is_nan() { (bits as i16 as u32) << 13 | 0x7f80_0000 } else { number.to_bits() }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

fn exponent(value: f64) -> i32 {
    (value.to_bits() >> 52 & 0x7ff) as i32 - 1023
}

impl Footprint {
    /// With a layer, the z of the point is not used.
    #[inline]
    pub(super) fn new(axes: [Axis; 3], point: [f32; 3], layer: Option<u32>) -> Self {
        let ((xs, a), (ys, b)) = (axes[0].neighbours(point[0]), axes[1].neighbours(point[1]));
        let (zs, c) = if layer.is_some() { ([layer; 2], 0) } else { axes[2].neighbours(point[2]) };
        let mut footprint = Self { taps: [Tap::default(); 8], count: if c == 0 { 4 } else { 8 } };
        for (slice, taps) in footprint.taps[..footprint.count].chunks_mut(4).enumerate() {
            // The weight is split by z, then x, then y. Ties go to the two corners on the diagonal.
            let whole = if slice == 0 { 256 - c } else { c };
            let right = (whole * a + 128) >> 8;
            let (lower_left, lower_right) = (((whole - right) * b + 127) >> 8, (right * b + 128) >> 8);
            let weights = [whole - right - lower_left, right - lower_right, lower_left, lower_right];
            for (corner, tap) in taps.iter_mut().enumerate() {
                let (column, line) = (corner % 2, corner / 2);
                let texel = xs[column].zip(ys[line]).zip(zs[slice]).map(|((x, y), z)| [x, y, z]);
                *tap = Tap { texel, weight: weights[corner], counts: (column == 0 || a != 0) && (line == 0 || b != 0) };
            }
        }
        footprint
    }

    pub(super) fn taps(&self) -> &[Tap] {
        &self.taps[..self.count]
    }

    /// Filters one channel, given its stored bits at each tap.
    #[inline]
    pub(super) fn blend(&self, channel: Channel, stored: impl Fn(usize) -> u32) -> f32 {
        let sum = |value: fn(u32) -> i32| -> i32 {
            self.taps().iter().enumerate().map(|(index, tap)| value(stored(index)) * tap.weight as i32).sum()
        };
        // Integers are filtered to 16 bits.
        let fixed = match channel {
            Channel::U8 => (sum(|bits| bits as i32) * 257 + 128) >> 8,
            Channel::I8 => {
                let sum = sum(|bits| (bits as i8).into());
                sum + ((sum + 64 + (sum >> 12) * 16) >> 7)
            }
            Channel::U16 => (sum(|bits| bits as i32) + 128) >> 8,
            Channel::I16 => (sum(|bits| (bits as i16).into()) + 128) >> 8,
            Channel::F16 => return self.blend_floats(11, -14, |tap| Float::F16.widen(stored(tap).into())),
            _ => {
                let value = |tap| f32::from_bits(Float::F32.flush(stored(tap).into()) as u32).into();
                return f32::from_bits(Float::F32.flush(self.blend_floats(24, -126, value).to_bits().into()) as u32);
            }
        };
        (fixed as f32 / if channel.is_signed() { 32767. } else { 65535. }).max(-1.)
    }

    /// The texels of a slice are lined up with the largest of them and cut to four bits more than their precision. The
    /// sum is rounded to that precision, with ties away from zero.
    fn blend_floats(&self, precision: i32, least_exponent: i32, value: impl Fn(usize) -> f64) -> f32 {
        let mut total = 0.;
        for (slice, taps) in self.taps().chunks(4).enumerate() {
            let values: [f64; 4] =
                std::array::from_fn(|corner| if taps[corner].counts { value(4 * slice + corner) } else { 0. });
            if values.iter().any(|value| !value.is_finite()) {
                total += values.iter().sum::<f64>();
                continue;
            }
            let weighted = || values.iter().zip(taps).filter(|(_, tap)| tap.weight > 0);
            let unit = weighted().map(|(&value, _)| exponent(value)).fold(least_exponent, i32::max) - precision - 3;
            let sum: i64 =
                weighted().map(|(value, tap)| (value * power_of_two(-unit)) as i64 * i64::from(tap.weight)).sum();
            total += sum as f64 * power_of_two(unit - 8);
        }
        if !total.is_finite() {
            return canonical(total as f32);
        }
        let unit = exponent(total).max(least_exponent) + 1 - precision;
        (((total.abs() * power_of_two(-unit) + 0.5) as i64 as f64) * power_of_two(unit)).copysign(total) as f32
    }
}
