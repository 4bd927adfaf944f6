//! What a page's bands mean. Those beyond its colours are kept as they are.

use spg_abi::Scalar;
use spg_runtime::Result;
use tiff::tags::{CompressionMethod, PhotometricInterpretation, Tag};

use super::page::Page;
use super::samples::compression;
use crate::io::array::white;
use crate::io::format::Format;
use crate::io::image::pixels::{Pixels, is_normalised};

const COEFFICIENTS: Tag = Tag::Unknown(529);
const REFERENCE_BLACK_WHITE: Tag = Tag::Unknown(532);
const INK_SET: Tag = Tag::Unknown(332);
const BT_601: [f32; 3] = [0.299, 0.587, 0.114];
const FULL_RANGE: [f32; 6] = [0.0, 255.0, 128.0, 255.0, 128.0, 255.0];

pub(super) enum Model {
    /// Grey, RGB or measurements.
    Direct {
        bits: u16,
        is_white_zero: bool,
    },
    /// All reds, all greens, then all blues.
    Palette(Vec<u8>),
    Cmyk,
    LumaChroma {
        weights: [f32; 3],
        range: [f32; 6],
    },
}

impl Model {
    pub(super) fn of(page: &mut Page) -> Result<Self> {
        use PhotometricInterpretation::{BlackIsZero, CMYK, RGB, RGBPalette, WhiteIsZero, YCbCr};
        let bits = page.number(Tag::BitsPerSample, 1);
        let bands = page.number(Tag::SamplesPerPixel, 1);
        let is_unsigned = page.number(Tag::SampleFormat, 1) == 1;
        let number = page.number(Tag::PhotometricInterpretation, u16::MAX);
        match (PhotometricInterpretation::from_u16(number), bits, bands) {
            (Some(BlackIsZero | RGB), ..) => Ok(Self::Direct { bits, is_white_zero: false }),
            (Some(WhiteIsZero), ..) => Ok(Self::Direct { bits, is_white_zero: true }),
            (Some(RGBPalette), ..=8, 1 | 2) | (Some(RGBPalette), 16, 1) if is_unsigned => {
                let map = Some(page.numbers(Tag::ColorMap)).filter(|map| map.len() >= 3 << bits);
                let map: Vec<u16> = map.ok_or_else(|| Format::Tiff.damaged("its palette is too short"))?;
                // Some writers fill only the low bytes, which libtiff makes up for too.
                let shift = if map.iter().all(|level| *level < 256) { 0 } else { 8 };
                Ok(Self::Palette(map.iter().map(|level| (level >> shift) as u8).collect()))
            }
            (Some(CMYK), 8 | 16, 4..) if is_unsigned && page.number(INK_SET, 1) == 1 => Ok(Self::Cmyk),
            (Some(YCbCr), 8, 3..) if is_unsigned => Self::luma_chroma(page),
            (model, ..) => {
                let model = model.map_or(format!("number {number}"), |model| format!("{model:?}"));
                Err(Format::Tiff.unsupported(format_args!("the colour model {model} in {bands} bands of {bits} bits")))
            }
        }
    }

    fn luma_chroma(page: &mut Page) -> Result<Self> {
        if compression(page) == CompressionMethod::ModernJPEG {
            return Ok(Self::LumaChroma { weights: BT_601, range: FULL_RANGE });
        }
        if page.numbers::<u16>(Tag::ChromaSubsampling) != [1, 1] {
            return Err(Format::Tiff.unsupported("subsampled chroma without JPEG compression"));
        }
        let weights = page.fractions(COEFFICIENTS).unwrap_or(BT_601);
        Ok(Self::LumaChroma { weights, range: page.fractions(REFERENCE_BLACK_WHITE).unwrap_or(FULL_RANGE) })
    }

    pub(super) fn apply(&self, mut bands: Pixels) -> Result<Pixels> {
        let (size, pixel_size) = (bands.scalar.size(), bands.pixel_size());
        match self {
            &Self::Direct { bits, is_white_zero } => {
                if bits < 8 {
                    let step = u8::MAX / ((1 << bits) - 1);
                    bands.bytes.iter_mut().for_each(|level| *level *= step);
                }
                // For numbers that have no white, the tag only tells a viewer how to show them.
                if is_white_zero && is_normalised(bands.scalar) {
                    let greys = bands.bytes.chunks_exact_mut(pixel_size).flat_map(|pixel| &mut pixel[..size]);
                    greys.for_each(|byte| *byte = !*byte);
                }
                Ok(bands)
            }
            Self::Palette(map) => bands.mapped(bands.channels + 2, Scalar::Uchar, |old, new| {
                let index = usize::from(level(&old[..size]));
                for (color, target) in new[..3].iter_mut().enumerate() {
                    *target = map[color * map.len() / 3 + index];
                }
                new[3..].copy_from_slice(&old[size..]);
            }),
            Self::Cmyk => bands.mapped(bands.channels - 1, bands.scalar, |old, new| {
                let white = white(bands.scalar) as f32;
                let ink = |band: usize| f32::from(level(&old[band * size..][..size]));
                for (color, target) in new.chunks_exact_mut(size).take(3).enumerate() {
                    let light = (white - ink(color)) * (1.0 - ink(3) / white);
                    target.copy_from_slice(&(light as u16).to_le_bytes()[..size]);
                }
                new[3 * size..].copy_from_slice(&old[4 * size..]);
            }),
            Self::LumaChroma { weights, range } => {
                for pixel in bands.bytes.chunks_exact_mut(pixel_size) {
                    let rgb = to_rgb(pixel, weights, range);
                    pixel[..3].copy_from_slice(&rgb);
                }
                Ok(bands)
            }
        }
    }
}

/// A sample of one or two bytes.
fn level(sample: &[u8]) -> u16 {
    u16::from_le_bytes([sample[0], sample.get(1).copied().unwrap_or(0)])
}

fn to_rgb(pixel: &[u8], weights: &[f32; 3], range: &[f32; 6]) -> [u8; 3] {
    let expanded = |band: usize, span: f32| {
        let (zero, full) = (range[2 * band], range[2 * band + 1]);
        (f32::from(pixel[band]) - zero) * span / (full - zero)
    };
    let luma = expanded(0, 255.0);
    let blue = luma + expanded(1, 127.0) * (2.0 - 2.0 * weights[2]);
    let red = luma + expanded(2, 127.0) * (2.0 - 2.0 * weights[0]);
    let green = (luma - weights[0] * red - weights[2] * blue) / weights[1];
    [red, green, blue].map(|color| color.round() as u8)
}
