//! Images on the host.

use spg::prelude::*;
use spg::{Api, Result};

#[derive(Clone)]
pub(crate) struct Picture {
    pub(crate) size: Size2D,
    pub(crate) pixels: Vec<[u8; 4]>,
}

/// Sizes that do not divide a block, and every way that a row can end within a wide access and a block of them.
pub(crate) fn awkward_sizes() -> impl Iterator<Item = Size2D> {
    let every_width = (1..=70).map(|width| (width, 1 + width % 9));
    [(1, 5), (3, 2), (7, 1), (10, 257)].into_iter().chain(every_width).map(|(width, height)| Size2D { width, height })
}

/// Brightness by Rec. 601, from 0 to 255.
pub(crate) fn luma([r, g, b, _]: [u8; 4]) -> f64 {
    (299.0 * f64::from(r) + 587.0 * f64::from(g) + 114.0 * f64::from(b)) / 1000.0
}

impl Picture {
    pub(crate) fn from_fn(size: Size2D, mut pixel: impl FnMut(usize, usize) -> [u8; 4]) -> Self {
        Self { size, pixels: (0..size.width * size.height).map(|at| pixel(at % size.width, at / size.width)).collect() }
    }

    pub(crate) fn noise(size: Size2D, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed + size.width as u64 * 1000);
        Self::from_fn(size, |_, _| random.u32(..).to_le_bytes())
    }

    pub(crate) fn photograph() -> Self {
        let photo = image::load_from_memory(include_bytes!("../../../examples/data/chelsea.png")).unwrap().to_rgba8();
        let size = Size2D { width: photo.width() as usize, height: photo.height() as usize };
        Self { size, pixels: photo.pixels().map(|pixel| pixel.0).collect() }
    }

    pub(crate) fn read<A: Api>(texture: &Texture2D<uchar4, A>) -> Result<Self> {
        Ok(Self { size: texture.size(), pixels: texture.read()?.into_iter().map(Into::into).collect() })
    }

    pub(crate) fn texels(&self) -> Vec<uchar4> {
        self.pixels.iter().map(|&pixel| pixel.into()).collect()
    }

    pub(crate) fn upload<A: Api>(&self, device: &Device<A>) -> Result<Texture2D<uchar4, A>> {
        device.image_from(self.size, &self.texels())
    }

    /// The pixel there, or the nearest one on the edge.
    pub(crate) fn at(&self, x: isize, y: isize) -> [u8; 4] {
        let clamp = |at: isize, side: usize| (at.max(0) as usize).min(side - 1);
        self.pixels[clamp(y, self.size.height) * self.size.width + clamp(x, self.size.width)]
    }

    pub(crate) fn map(&self, change: impl Fn([u8; 4]) -> [u8; 4]) -> Self {
        Self { size: self.size, pixels: self.pixels.iter().copied().map(change).collect() }
    }

    pub(crate) fn zip(&self, other: &Self, join: impl Fn([u8; 4], [u8; 4]) -> [u8; 4]) -> Self {
        Self { size: self.size, pixels: self.pixels.iter().zip(&other.pixels).map(|(&a, &b)| join(a, b)).collect() }
    }

    /// A 2D Gaussian, cut off at three sigmas, rounded only at the end.
    pub(crate) fn blurred(&self, sigma: f64) -> Self {
        let radius = (3.0 * sigma).ceil() as isize;
        let taps: Vec<_> =
            (-radius..=radius).map(|step| (step, (-0.5 * (step as f64 / sigma).powi(2)).exp())).collect();
        let total = taps.iter().map(|tap| tap.1).sum::<f64>().powi(2);
        Self::from_fn(self.size, |x, y| {
            let mut sum = [0.0; 4];
            for (&(dx, across), &(dy, down)) in taps.iter().flat_map(|a| taps.iter().map(move |b| (a, b))) {
                let pixel = self.at(x as isize + dx, y as isize + dy);
                (0..4).for_each(|channel| sum[channel] += across * down * f64::from(pixel[channel]));
            }
            sum.map(|sum| (sum / total).round() as u8)
        })
    }

    #[track_caller]
    pub(crate) fn assert_within(&self, steps: u8, expected: &Self) {
        assert_eq!(self.size, expected.size);
        for (at, (found, wanted)) in self.pixels.iter().zip(&expected.pixels).enumerate() {
            let (x, y, size) = (at % self.size.width, at / self.size.width, self.size);
            let is_close = (0..4).all(|channel| found[channel].abs_diff(wanted[channel]) <= steps);
            assert!(is_close, "at ({x}, {y}) of {size:?}: expected {wanted:?} within {steps}, but got {found:?}");
        }
    }
}
