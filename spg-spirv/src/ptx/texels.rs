//! Between the bits of a texel and the numbers that a shader sees.

use spg_abi::Scalar::{self, Float, Half, Int, Uint};
use spg_abi::{ApiKind, Class, Dtype, rules};

use super::arithmetic::{extract, insert};
use super::maths::fraction;
use super::translator::Values;
use super::value::{Like, Value};

/// Adding it to a float from 0 to 255 leaves the nearest whole number in the low byte, quicker than a conversion does.
const ROUNDER: f64 = (3 << 22) as f64;

/// The format of a texture or typed buffer, and how the shader reads it.
#[derive(Clone, Copy)]
pub(super) struct Format {
    scalar: Scalar,
    channels: usize,
    /// Whether its bytes stand for 0 to 1.
    is_normalized: bool,
}

impl Format {
    /// `None` if it cannot be read that way.
    pub(super) fn new(dtype: Dtype, read: Class) -> Option<Self> {
        let scalar = dtype.scalar();
        let is_normalized = read == Class::Float && rules::reads_normalized(ApiKind::Vulkan, dtype);
        let fits = is_normalized || (read == Class::Float) == (scalar.class() == Class::Float);
        Some(Self { scalar, channels: dtype.texel_channels().filter(|_| fits)?, is_normalized })
    }

    pub(super) fn bytes(self) -> usize {
        self.channels * self.scalar.size()
    }

    /// Whether a texel is one 32-bit number.
    pub(super) fn is_word(self) -> bool {
        self.channels == 1 && self.bytes() == 4
    }

    /// The type in which a channel is read.
    pub(super) fn read(self) -> Scalar {
        match self.scalar.class() {
            Class::Unsigned if !self.is_normalized => Uint,
            Class::Signed => Int,
            _ => Float,
        }
    }

    /// Four channels from those that a texel has. The others are 0, or 1 for alpha.
    pub(super) fn complete<'a>(self, channels: &[Value<'a>]) -> Values<'a> {
        let channel = |at: usize| if at < self.channels { channels[at] } else { i64::from(at == 3).like(channels[0]) };
        (0..4).map(channel).collect()
    }

    /// The four channels of a texel that is held in these words.
    pub(super) fn decode<'a>(self, words: &[Value<'a>]) -> Values<'a> {
        let bits = 8 * self.scalar.size();
        let channel = |at: usize| {
            let word = words[at * bits / 32];
            let [start, count] = [at * bits % 32, bits].map(|number| word.out.uint(number as u32));
            match self.scalar {
                _ if bits == 32 => word.cast(self.read()),
                _ if self.is_normalized => fraction(extract(word, start, count), 255),
                Half => (word >> start).convert(Scalar::Ushort).cast(Half).widen(),
                _ => extract(word.cast(self.read()), start, count),
            }
        };
        self.complete(&(0..self.channels).map(channel).collect::<Values>())
    }

    /// The words that hold a texel. Numbers that its channels cannot hold become the nearest that they can.
    pub(super) fn encode<'a>(self, given: &[Value<'a>]) -> Values<'a> {
        let bits = 8 * self.scalar.size();
        let channel = |at: usize| {
            let value = given.get(at).map_or(0.like(given[0]), |&value| value).widen();
            // Vulkan holds `uchar4` normalised, so there the sign of the shader's own type counts.
            let is_picture = self.channels == 4 && self.scalar == Scalar::Uchar;
            match self.scalar.class() {
                _ if bits == 32 => value,
                _ if self.is_normalized => value.apply("cvt.sat.f32", &[]).mul_add(255, ROUNDER),
                Class::Float => value.convert(Half).unsigned().widen(),
                Class::Signed => value.signed().max(-1 << (bits - 1)).min((1 << (bits - 1)) - 1),
                Class::Unsigned if is_picture && value.ty == Int => value.max(0).min(255),
                Class::Unsigned => value.unsigned().min((1 << bits) - 1),
            }
            .cast(Uint)
        };
        let pack = |channels: &[Value<'a>]| {
            let uint = |number: usize| channels[0].out.uint(number as u32);
            (1..channels.len()).fold(channels[0], |word, at| insert(word, channels[at], uint(at * bits), uint(bits)))
        };
        (0..self.channels).map(channel).collect::<Values>().chunks(32 / bits).map(pack).collect()
    }
}
