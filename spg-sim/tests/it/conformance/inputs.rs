//! The inputs of the conformance kernels. Changing them calls for a new recording.

use bytemuck::{Pod, Zeroable};

pub(crate) const THREADS: usize = 256;

/// `Row` in conformance.cuh.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Row {
    l: [u64; 3],
    d: [u64; 3],
    y: u64,
    i: [u32; 3],
    f: [u32; 3],
    h: [u32; 3],
    b: [u32; 3],
    x: u32,
    t: [f32; 3],
}

/// SplitMix64. A crate's generator could change its sequence, and with it every recording.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    /// From 0 to 1.
    pub(crate) fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// The bits of a float of the given widths: mostly near 1, so that sums round, but sometimes anything.
    fn float(&mut self, exponent_bits: u32, fraction_bits: u32) -> u64 {
        let any = self.bits() >> (63 - exponent_bits - fraction_bits);
        let exponent = (1 << (exponent_bits - 1)) - 4 + self.bits() % 9;
        let moderate = any & !(((1 << exponent_bits) - 1) << fraction_bits) | exponent << fraction_bits;
        if self.bits().is_multiple_of(4) { any } else { moderate }
    }
}

/// Zeros, ones, subnormals, the ends of the normal range, infinities and NaNs.
fn float_edges(exponent_bits: u32, fraction_bits: u32) -> [u64; 12] {
    let (sign, least_normal) = (1 << (exponent_bits + fraction_bits), 1 << fraction_bits);
    let (infinity, one) = (sign - least_normal, sign / 2 - least_normal);
    let (quiet, signalling) = (infinity | least_normal >> 1 | 5, sign | infinity | 3);
    [0, sign, one - 1, sign | one, 1, sign | (least_normal - 1), least_normal, infinity - 1]
        .into_iter()
        .chain([infinity, sign | infinity, quiet, signalling])
        .collect::<Vec<_>>()
        .try_into()
        .unwrap()
}

fn integer_edges(bits: u32) -> [u64; 12] {
    let (sign, half) = (1u64 << (bits - 1), 1 << (bits / 2));
    [0, 1, 7, bits.into(), (bits - 1).into(), 0x8000, half - 1, half, sign - 1, sign, !6, !0]
}

/// Ties, and the neighbourhood of the limits of every narrower type.
fn hard_to_convert() -> Vec<f64> {
    let power = |exponent: i32| f64::from_bits(((1023 + exponent) as u64) << 52);
    let mut values =
        vec![0.5, 1.5, 2.5, 0.49999997, 127.5, 255.5, 32767.5, 65504., 65519., 65520., 65535.5, 88.8, 1e22];
    values.extend([-150, -149, -130, -25, -24, -14, 23, 31, 32, 63, 64, 127].map(power));
    values.extend([1. + power(-8), 1. + power(-11), 1. + power(-24), power(-126) - power(-152), power(31) - 0.5]);
    values.extend([power(128) - power(103), 3. * power(-25), std::f64::consts::PI, 105_616.]);
    values.iter().flat_map(|&value| [value, -value]).collect()
}

pub(crate) fn rows() -> Vec<Row> {
    let (mut random, hard) = (Random(1), hard_to_convert());
    let row = |index: usize| {
        let mut triple = |edges: [u64; 12], fresh: &dyn Fn(&mut Random) -> u64| {
            let (first, second) = (index % 12, index / 12);
            let chosen = [first, second, (first * 5 + second * 7 + 1) % 12];
            chosen.map(|edge| if second < 12 { edges[edge] } else { fresh(&mut random) })
        };
        let l = triple(integer_edges(64), &|random| (random.bits() as i64 >> (random.bits() % 4 * 13)) as u64);
        let i = triple(integer_edges(32), &|random| (random.bits() as i32 >> (random.bits() % 3 * 9)) as u64);
        let [d, f, h, b] = [(11, 52), (8, 23), (5, 10), (8, 7)]
            .map(|(exponent, fraction)| triple(float_edges(exponent, fraction), &|r| r.float(exponent, fraction)));
        let (x, y) = match index.checked_sub(12).map(|index| hard.get(index)) {
            None => (f[0] as u32, d[0]),
            Some(Some(&value)) => ((value as f32).to_bits(), value.to_bits()),
            Some(None) => (random.float(8, 23) as u32, random.float(11, 52)),
        };
        let pairs = |low: [u64; 3]| std::array::from_fn(|k| (low[k] | low[(k + 1) % 3] << 16) as u32);
        // The first rows fall on texel centres and edges.
        let mut coordinate = || if index < 32 { (random.bits() % 64) as f64 / 64. } else { random.unit() };
        let t = [(); 3].map(|()| (coordinate() * 4. - 1.5) as f32);
        Row { l, d, y, i: i.map(|bits| bits as u32), f: f.map(|bits| bits as u32), h: pairs(h), b: pairs(b), x, t }
    };
    (0..THREADS).map(row).collect()
}
