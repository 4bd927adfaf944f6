//! Add, Multiply, Scale and Swizzle on every format that they take.

use std::array::from_fn;
use std::fmt::Debug;

use spg::Result;
use spg::nodes::{self, NodeApi, Pixel};
use spg::prelude::*;

use super::picture::awkward_sizes;

in_both_languages!(bytes, halves, floats, scale_takes_its_defaults);

/// One channel, and the arithmetic expected of it.
trait Channel: Copy + Debug + Default + PartialEq {
    const ONE: Self;
    fn random(random: &mut fastrand::Rng) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
}

impl Channel for u8 {
    const ONE: Self = 255;

    fn random(random: &mut fastrand::Rng) -> Self {
        random.u8(..)
    }

    fn plus(self, other: Self) -> Self {
        self.saturating_add(other)
    }

    fn times(self, other: Self) -> Self {
        (u16::from(self) * u16::from(other) / 255) as u8
    }
}

impl Channel for f16 {
    const ONE: Self = f16::ONE;

    /// Few enough bits for every result to be exact, since Vulkan leaves the rounding of a stored half to the device.
    fn random(random: &mut fastrand::Rng) -> Self {
        f16::from_f32(f32::from(random.i8(-40..=40)) / 8.0)
    }

    fn plus(self, other: Self) -> Self {
        self + other
    }

    fn times(self, other: Self) -> Self {
        self * other
    }
}

impl Channel for f32 {
    const ONE: Self = 1.0;

    fn random(random: &mut fastrand::Rng) -> Self {
        (random.f32() - 0.5) * 2000.0
    }

    fn plus(self, other: Self) -> Self {
        self + other
    }

    fn times(self, other: Self) -> Self {
        self * other
    }
}

/// Checks all four nodes on the format that `pack` makes of `N` channels.
fn check<A: NodeApi, C: Channel, T: Pixel + Debug + PartialEq, const N: usize>(
    device: &Device<A>,
    pack: fn([C; N]) -> T,
) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    for size @ Size2D { width, height } in awkward_sizes().take(4) {
        let [a, b]: [Vec<[C; N]>; 2] =
            from_fn(|_| (0..width * height).map(|_| from_fn(|_| C::random(&mut random))).collect());
        let packed = |texels: &[[C; N]]| texels.iter().copied().map(pack).collect::<Vec<T>>();
        let (first, second) = (device.image_from(size, &packed(&a))?, device.image_from(size, &packed(&b))?);
        let what = format!("{} at {size:?}", std::any::type_name::<T>());

        let joined = |join: fn(C, C) -> C| -> Vec<T> {
            a.iter().zip(&b).map(|(p, q)| pack(from_fn(|channel| join(p[channel], q[channel])))).collect()
        };
        assert_eq!(device.run(|cx| nodes::add(cx, &first, &second))?.read()?, joined(C::plus), "add of {what}");
        assert_eq!(
            device.run(|cx| nodes::multiply(cx, &first, &second))?.read()?,
            joined(C::times),
            "product of {what}"
        );

        for pattern in ["xyzw", "WZYX", "1x0y", "y1z0", "0xxx"] {
            let pick = |texel: &[C; N], letter: u8| match letter.to_ascii_lowercase() {
                b'1' => C::ONE,
                letter => b"xyzw"[..N].iter().position(|&own| own == letter).map_or(C::default(), |at| texel[at]),
            };
            let expected: Vec<T> =
                a.iter().map(|texel| pack(from_fn(|at| pick(texel, pattern.as_bytes()[at])))).collect();
            assert_eq!(device.run(|cx| nodes::swizzle(cx, &first, pattern))?.read()?, expected, "{pattern} of {what}");
        }

        for (tenths_x, tenths_y) in [(5, 5), (30, 7), (0, 15)] {
            let scaled = device.run(|cx| nodes::scale(cx, &first, tenths_x as f32 / 10.0, tenths_y as f32 / 10.0))?;
            let to = Size2D { width: (width * tenths_x / 10).max(1), height: (height * tenths_y / 10).max(1) };
            let source = |x: usize, y: usize| a[y * height / to.height * width + x * width / to.width];
            let expected: Vec<T> =
                (0..to.width * to.height).map(|at| pack(source(at % to.width, at / to.width))).collect();
            assert_eq!((scaled.size(), scaled.read()?), (to, expected), "scale of {what}");
        }
    }
    Ok(())
}

fn bytes<A: NodeApi>(device: &Device<A>) -> Result<()> {
    check(device, |[only]: [u8; 1]| only)?;
    check(device, uchar2::from)?;
    check(device, uchar4::from)
}

fn halves<A: NodeApi>(device: &Device<A>) -> Result<()> {
    check(device, |[only]: [f16; 1]| only)?;
    check(device, half2::from)?;
    check(device, half4::from)
}

fn floats<A: NodeApi>(device: &Device<A>) -> Result<()> {
    check(device, |[only]: [f32; 1]| only)?;
    check(device, float2::from)?;
    check(device, float3::from)?;
    check(device, float4::from)
}

fn scale_takes_its_defaults<A: NodeApi>(device: &Device<A>) -> Result<()> {
    let mut graph = Graph::new(device);
    let input = graph.input::<Texture2D<f32, A>>("input");
    let input_again = graph.add(nodes::SwizzleNode { input });
    let half = graph.add(nodes::ScaleNode { input: input_again });
    let half = graph.output(half);
    graph.upload(input, Size2D { width: 4, height: 2 }, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0])?;
    graph.run()?;
    assert_eq!(graph.get(half)?.read()?, [1.0, 3.0]);
    Ok(())
}
